//! `pidl analyze`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use pidl::analysis::{Analysis, Cache, Options, Passes};
use pidl::extension::{Extension, Rules};
use pidl::flow::{Engine, Flow};
use pidl::report::analysis::Report;
use pidl::report::verdicts::Verdict;
use pidl::{Stop, System};

use super::datalog::EngineFlags;
use super::formats::{DetailFlags, Format};
use super::input::SystemFlags;
use super::progress::Progress;
use super::rules::{RuleFlags, explain};
use super::{Outcome, files};

/// The phases of one file, with its report.
const PHASES: u64 = 6;

#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Examples:\n  pidl analyze examples/ftp.pi --table\n  pidl analyze examples/ftp.pi -o report.html"
)]
pub struct Arguments {
    /// Systems; `-` is standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The same as `--format table`
    #[arg(long, conflicts_with = "format")]
    table: bool,
    /// The form of the report [default: from the extension of --output, or table]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to a file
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
    /// Print the time of each phase to standard error
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(clap::Args)]
pub struct PassFlags {
    /// The passes to run; flow always does
    #[arg(long, value_enum, value_delimiter = ',', default_value = "flow,markers,counting")]
    passes: Vec<Pass>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Pass {
    /// Which names reach which variables
    Flow,
    /// Between which instances
    Markers,
    /// How many copies of each agent
    Counting,
}

impl PassFlags {
    pub fn passes(&self) -> Passes {
        Passes { markers: self.passes.contains(&Pass::Markers), counting: self.passes.contains(&Pass::Counting) }
    }
}

struct Analysed {
    system: System,
    analysis: Analysis,
    extension: Extension,
    verdicts: Vec<Verdict>,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let path = arguments.output.as_deref();
    let format = arguments.format.or(arguments.table.then_some(Format::Table)).unwrap_or_else(|| Format::of_path(path));
    files::refuse_overwriting(path, &arguments.files)?;
    if arguments.files.len() > 1 && !format.holds_several_files() {
        bail!("this format shows one system; run pidl once for each file");
    }

    arguments.rules.refuse_shared_folder(arguments.files.len())?;
    let rules = arguments.rules.load()?;

    let mut progress = Progress::new(PHASES * arguments.files.len() as u64, arguments.timings);
    let results: Vec<_> =
        arguments.files.iter().map(|file| analyse(arguments, file, format, &rules, &progress)).collect();
    if path.is_none() || results.iter().any(Result::is_err) {
        progress.hide();
    }
    let outcome = if results.iter().any(Result::is_err) { Outcome::BadInput } else { Outcome::Success };
    let analysed: Vec<_> =
        results.into_iter().filter_map(|result| result.inspect_err(files::report_failure).ok()).flatten().collect();

    // A report that lacks a file must not replace one that is whole.
    if analysed.len() < arguments.files.len() && path.is_some() {
        return Ok(outcome);
    }

    let reports = analysed.iter().map(|Analysed { system, analysis, extension, verdicts }| Report {
        system,
        analysis,
        extension,
        verdicts,
    });
    progress.phase("report", || {
        files::write_output(path, |out| {
            reports.clone().enumerate().try_for_each(|(at, report)| {
                out.write_all(if at > 0 && format == Format::Table { b"\n" } else { b"" })?;
                arguments.details.write(report, format, path, out)
            })
        })
    })?;
    progress.hide();
    for report in reports.filter(|_| !format.has_findings()) {
        files::print_diagnostics(&report.system.source, &report.findings().cloned().collect::<Vec<_>>());
    }
    // The process ends here, and freeing a large result takes as long as a pass.
    std::mem::forget(analysed);
    Ok(outcome)
}

/// Gives `None` on a process of a cluster that is not the one to report.
fn analyse(
    arguments: &Arguments,
    file: &Path,
    format: Format,
    rules: &Rules,
    progress: &Progress,
) -> Result<Option<Analysed>> {
    let system = progress.phase("parse", || arguments.system.load(file))?;
    let known = rules.known(&system, arguments.system.free(), &Stop::default()).map_err(explain)?;
    let options = Options { free: arguments.system.free(), passes: arguments.passes.passes(), known };
    let engine = arguments.engine.engine()?;
    // Another engine runs on the whole system, whether that is needed or not: it was asked for.
    let mut ready = None;
    if !matches!(engine, Engine::Ascent) {
        let Some(flow) = progress.phase("flow", || Flow::on(&system.core, options.free, &options.known, &engine))?
        else {
            return Ok(None);
        };
        ready = Some(flow);
    }
    let flow =
        || ready.unwrap_or_else(|| progress.phase("flow", || Flow::new(&system.core, options.free, &options.known)));
    let analysis = progress
        .phase("markers and counting", || Analysis::reusing(&system.core, &options, &mut Cache::default(), flow));
    let extension =
        progress.phase("rules", || rules.evaluate(&system, &analysis, &Stop::default())).map_err(explain)?;
    arguments.rules.write(rules.users(), &extension)?;
    let verdicts = progress.phase("assertions", || format.verdicts(&system, &analysis))?;
    Ok(Some(Analysed { system, analysis, extension, verdicts }))
}
