//! `pidl simulate`

use std::path::PathBuf;

use anyhow::Result;
use pidl::report::verdicts::{Story, write_trace};
use pidl::verify::run::Run;

use super::input::SystemFlags;
use super::{Outcome, files};

const MAX_STEPS: i64 = 1_000_000;

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl simulate examples/ftp.pi --seed 7 --steps 20")]
pub struct Arguments {
    /// The system; `-` is standard input
    file: PathBuf,
    /// One seed always gives the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most steps to take
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(..=MAX_STEPS))]
    steps: u32,
    /// The form of the run
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    #[command(flatten)]
    system: SystemFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let system = arguments.system.load(&arguments.file)?;
    files::print_diagnostics(&system.source, &system.warnings);
    let run = Run::random(&system.core, &arguments.system.free().into(), arguments.seed, arguments.steps as usize);
    let story = Story::new(&system, &run);
    let json = (arguments.format == Format::Json).then(|| story.json()).transpose()?;
    files::write_output(None, |out| {
        if let Some(trace) = json {
            return writeln!(out, "{{\"version\":1,\"trace\":{trace}}}");
        }
        write_trace(&system.source, &story.trace(), "", files::wants_colour(None), out)?;
        if run.script().steps.len() < arguments.steps as usize {
            writeln!(out, "No step is possible.")?;
        }
        Ok(())
    })?;
    Ok(Outcome::Success)
}
