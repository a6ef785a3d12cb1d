//! `pidl fmt`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::input::DialectFlag;
use super::{Outcome, files};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl fmt examples/ring.pi")]
pub struct Arguments {
    /// Systems in any notation, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    notation: DialectFlag,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "PATH", conflicts_with_all = ["write", "check"])]
    output: Option<PathBuf>,
    /// Replace each file with its formatted text
    #[arg(short, long, conflicts_with = "check")]
    write: bool,
    /// Change nothing: name the files that are not formatted, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    ensure!(
        arguments.output.is_none() || arguments.files.len() == 1,
        "`--output` takes one FILE, since a file holds one system"
    );
    files::refuse_overwriting(arguments.output.as_deref(), &arguments.files)?;
    let outcomes = arguments.files.iter().map(|path| {
        format_file(arguments, path).unwrap_or_else(|error| {
            files::report_failure(&error);
            Outcome::BadInput
        })
    });
    Ok(outcomes.fold(Outcome::Success, Outcome::max))
}

fn format_file(arguments: &Arguments, path: &Path) -> Result<Outcome> {
    ensure!(!arguments.write || path != Path::new("-"), "`--write` cannot replace standard input");
    let source = files::read_source(path)?;
    let formatted = pidl::syntax::format(source.text(), arguments.notation.dialect)
        .map_err(|errors| files::rejected(&source, &errors))?;
    let is_formatted = formatted == source.text();
    if is_formatted && (arguments.check || arguments.write) {
        return Ok(Outcome::Success);
    }
    if arguments.check {
        files::write_output(None, |out| writeln!(out, "{} is not formatted", source.name()))?;
        return Ok(Outcome::Violated);
    }
    let target = if arguments.write { Some(path) } else { arguments.output.as_deref() };
    files::write_output(target, |out| {
        if target.is_none() && arguments.files.len() > 1 {
            writeln!(out, "// ==> {} <==", source.name())?;
        }
        out.write_all(formatted.as_bytes())
    })?;
    Ok(Outcome::Success)
}
