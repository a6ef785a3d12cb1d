//! `pidl watch`

mod saves;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pidl::Source;
use pidl::extension::Rules;
use pidl::report::changes::{self, Revision};
use pidl::report::verdicts::{self, Checked};
use pidl::watch::{Change, Refusal, Session, Settings};

use self::saves::Saves;
use super::analyze::PassFlags;
use super::formats::{DetailFlags, Format};
use super::input::SystemFlags;
use super::rules::{self, RuleFlags};
use super::{Outcome, check, files, memory};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl watch examples/ftp.pi -o report.html")]
pub struct Arguments {
    /// A system
    file: PathBuf,
    /// The form of the changes on standard output
    #[arg(long, value_enum, default_value = "table")]
    format: Stream,
    /// Also keep a full report current, in the format that the extension names
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    details: DetailFlags,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    system: SystemFlags,
    #[command(flatten)]
    rules: RuleFlags,
    /// The time for each of the file's assertions
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = check::parse_seconds)]
    timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stream {
    /// The table at first, and then a line for each change
    Table,
    /// One line for each save
    Json,
}

struct Watch<'a> {
    arguments: &'a Arguments,
    session: Session,
    /// The texts of the rule files that the session has.
    rule_texts: Vec<Source>,
}

/// Runs until it is interrupted, or until nobody reads its output.
pub fn run(arguments: &Arguments) -> Result<Outcome> {
    ensure!(arguments.file != Path::new("-"), "standard input cannot be watched; name a file");
    let inputs = [std::slice::from_ref(&arguments.file), &arguments.rules.paths].concat();
    files::refuse_overwriting(arguments.output.as_deref(), &inputs)?;
    // A wrong path is a mistake in the command, which no save will mend.
    for path in &inputs {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    }
    ensure!(!arguments.file.is_dir(), "{} is a folder; name a file", arguments.file.display());
    memory::keep_freed_memory();
    let mut saves = Saves::new(inputs)?;
    let settings = Settings {
        dialect: arguments.system.notation.dialect,
        free: arguments.system.free(),
        passes: arguments.passes.passes(),
        markers: arguments.details.markers,
        timeout: arguments.timeout,
    };
    let mut watch = Watch { arguments, session: Session::new(settings), rule_texts: Vec::new() };
    for number in 1.. {
        let started = Instant::now();
        let result = watch.analyse();
        match watch.show(number, started.elapsed(), &result) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            shown => shown.context("cannot write the output")?,
        }
        drop(result);
        saves.wait()?;
    }
    Ok(Outcome::Success)
}

impl Watch<'_> {
    fn analyse(&mut self) -> Result<Change> {
        let Arguments { file, output, details, rules, .. } = self.arguments;
        let texts = rules.read()?;
        if !texts.iter().map(|at| (at.name(), at.text())).eq(self.rule_texts.iter().map(|at| (at.name(), at.text()))) {
            self.session.set_rules(Rules::compile(texts.clone()).map_err(rules::explain)?);
            self.rule_texts = texts;
        }
        let source = files::read_source(file)?;
        let change = self.session.update(source.clone()).map_err(|refusal| match refusal {
            Refusal::Text(errors) => files::rejected(&source, &errors),
            Refusal::Rules(error) => rules::explain(error),
        })?;
        // Files are current by the time that their revision is announced. The session has moved on,
        // so the change is shown even if one of them cannot be written.
        let (report, path) = (change.after.report(), output.as_deref());
        let write_report = |_| files::write_output(path, |out| details.write(report, Format::of_path(path), path, out));
        let written = [path.map_or(Ok(()), write_report), rules.write(self.session.rules().users(), report.extension)];
        written.iter().filter_map(|result| result.as_ref().err()).for_each(files::report_failure);
        Ok(change)
    }

    fn show(&self, number: usize, time: Duration, result: &Result<Change>) -> io::Result<()> {
        let (details, out) = (&self.arguments.details, &mut io::stdout().lock());
        match (result, self.arguments.format) {
            (Ok(change), Stream::Json) => Revision { number, time, change }.write_json(details.markers, out)?,
            (Err(error), Stream::Json) => {
                changes::write_error_json(
                    number,
                    &anstream::adapter::strip_str(&format!("{error:#}")).to_string(),
                    out,
                )?;
            }
            (Ok(change), Stream::Table) => {
                let (report, layout) = (change.after.report(), details.layout(None));
                Revision { number, time, change }.write_text(layout, out)?;
                if !report.verdicts.is_empty() {
                    let (source, verdicts) = (report.system.source.clone(), report.verdicts.to_vec());
                    let checked =
                        Checked { source, verdicts, notes: Vec::new(), findings: Vec::new(), relations: Vec::new() };
                    verdicts::write_table(&[checked], layout.colour, out)?;
                    writeln!(out)?;
                }
                files::print_diagnostics(&report.system.source, &report.findings().cloned().collect::<Vec<_>>());
            }
            (Err(error), Stream::Table) => {
                writeln!(out, "Revision {number} has no result, so the last good one stands.")?;
                files::report_failure(error);
            }
        }
        out.flush()
    }
}
