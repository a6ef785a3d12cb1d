//! `pidl check`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use pidl::report::verdicts::{self, Checked, Status};

use super::input::SystemFlags;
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
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Sarif,
}

impl Arguments {
    /// Writes the report that the flags ask for, and returns what the verdicts mean for the exit code.
    pub fn report(&self, checked: &[Checked]) -> Result<Outcome> {
        let path = self.output.as_deref();
        let by_extension = || Format::from_str(path?.extension()?.to_str()?, true).ok();
        files::write_output(path, |out| match self.format.or_else(by_extension).unwrap_or(Format::Table) {
            Format::Table => {
                checked.iter().for_each(|file| files::print_diagnostics(&file.source, &file.findings));
                verdicts::write_table(checked, files::wants_colour(path), out)
            }
            Format::Json => verdicts::write_json(checked, out),
            Format::Sarif => verdicts::write_sarif(checked, out),
        })?;
        Ok(match checked.iter().flat_map(|file| &file.verdicts).map(|verdict| verdict.status).max() {
            None | Some(Status::Proved) => Outcome::Success,
            Some(Status::Unknown) => Outcome::Unknown,
            Some(Status::Violated) => Outcome::Violated,
        })
    }
}

pub fn run(_: &Arguments) -> Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or(format!("give a number above 0 and at most {MAX_TIMEOUT_SECONDS}"))
}
