//! `pidl check`

mod worker;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use pidl::report::verdicts::{self, Checked, Status};
use pidl::{Severity, Stop};

use super::input::SystemFlags;
use super::rules::RuleFlags;
use super::{Outcome, files};

/// Longer limits would overflow the clock when they are added up.
const MAX_TIMEOUT_SECONDS: f64 = 1e7;

#[derive(clap::Args, Clone)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl check examples/token-ring.pi --assert 'count(crit![]) <= 1'")]
pub struct Arguments {
    /// Systems, or Tinyscript programs; `-` is standard input
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// A property to decide after the file's own assertions; may be repeated
    #[arg(long = "assert", value_name = "PROPERTY")]
    pub assertions: Vec<String>,
    /// The time for each property
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    pub timeout: Duration,
    /// The form of the report [default: from the extension of --output, or table]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to a file
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    system: SystemFlags,
    #[command(flatten)]
    pub rules: RuleFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Json,
    Sarif,
}

impl Arguments {
    fn format(&self) -> Format {
        let by_extension = || Format::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        self.format.or_else(by_extension).unwrap_or(Format::Table)
    }

    /// Writes the report that the flags ask for, and returns what its contents mean for the exit code.
    pub fn report(&self, checked: &[Checked]) -> Result<Outcome> {
        let path = self.output.as_deref();
        files::refuse_overwriting(path, &self.files)?;
        files::write_output(path, |out| match self.format() {
            Format::Table => {
                checked.iter().for_each(|file| files::print_diagnostics(&file.source, &file.findings));
                verdicts::write_table(checked, files::wants_colour(path), out)
            }
            Format::Json => verdicts::write_json(checked, out),
            Format::Sarif => verdicts::write_sarif(checked, out),
        })?;
        if checked.iter().flat_map(|file| &file.findings).any(|finding| finding.severity == Severity::Error) {
            return Ok(Outcome::Violated);
        }
        Ok(match checked.iter().flat_map(|file| &file.verdicts).map(|verdict| verdict.status).max() {
            None | Some(Status::Proved) => Outcome::Success,
            Some(Status::Unknown) => Outcome::Unknown,
            Some(Status::Violated) => Outcome::Violated,
        })
    }
}

/// A file that cannot be read does not keep the others from being checked.
pub fn run(arguments: &Arguments) -> Result<Outcome> {
    arguments.rules.refuse_shared_folder(arguments.files.len())?;
    let rules = arguments.rules.load()?;
    let sources: Vec<_> = arguments.files.iter().map(|path| files::read_source(path)).collect();
    let interrupt = Stop::default().child(None);
    let raised = interrupt.clone();
    ctrlc::set_handler(move || raised.raise())?;
    let (mut checked, mut outcome) = (Vec::new(), Outcome::Success);
    for source in sources {
        match source.and_then(|source| worker::check_file(arguments, &rules, source, &interrupt)) {
            Ok(file) => checked.push(file),
            Err(error) => {
                files::report_failure(&error);
                outcome = Outcome::BadInput;
            }
        }
    }
    // A report that lacks a file must not replace one that is whole.
    if outcome == Outcome::BadInput && arguments.output.is_some() {
        return Ok(outcome);
    }
    if checked.iter().any(|file| !file.verdicts.is_empty() || rules.users().is_some()) {
        return Ok(outcome.max(arguments.report(&checked)?));
    }
    checked.iter().for_each(|file| files::print_diagnostics(&file.source, &file.findings));
    anyhow::ensure!(
        checked.is_empty(),
        "there is nothing to check: write `assert PROPERTY;` in the file, or pass --assert or --rules"
    );
    Ok(outcome)
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or(format!("give a number above 0 and at most {MAX_TIMEOUT_SECONDS}"))
}
