//! `pidl facts`, `pidl rules` and `pidl run`

mod run;
mod workers;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use pidl::datalog::builtin::FLOW;
use pidl::datalog::{Database, Program, Transfer};
use pidl::facts::{self, Labels};

pub use self::run::{RunArguments, run};
pub use self::workers::EngineFlags;
use super::input::SystemFlags;
use super::{Outcome, files};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl facts examples/ftp.pi -D facts")]
pub struct FactsArguments {
    /// The system or program, or `-` for standard input
    pub file: PathBuf,
    /// The folder to write the files to
    #[arg(short = 'D', long, value_name = "DIR", default_value = ".")]
    pub output_dir: PathBuf,
    #[command(flatten)]
    system: SystemFlags,
}

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl rules > flow.dl && pidl run flow.dl -F facts -D results")]
pub struct RulesArguments {}

pub fn facts(arguments: &FactsArguments) -> Result<Outcome> {
    let system = arguments.system.load(&arguments.file)?;
    let program = FLOW.program();
    let database = facts::database(program, &system.core, arguments.system.free(), &[], &Labels);
    write_facts(program, &database, &arguments.output_dir)?;
    Ok(Outcome::Success)
}

pub fn rules(_: &RulesArguments) -> Result<Outcome> {
    files::write_output(None, |out| out.write_all(FLOW.texts().join("\n").as_bytes()))?;
    Ok(Outcome::Success)
}

/// Writes the files that the `.input` directives of a built-in program read.
pub fn write_facts(program: &Program, database: &Database, folder: &Path) -> Result<()> {
    let inputs = program.inputs().expect("built-in programs have no wrong parameters");
    write_relations(program, database, &inputs, folder)
}

/// Writes relations into `folder`, or to standard output if that is `-` or they ask for it.
pub fn write_relations(program: &Program, database: &Database, transfers: &[Transfer], folder: &Path) -> Result<()> {
    for transfer in transfers {
        let Some(file) = transfer.file.as_ref().filter(|_| folder != Path::new("-")) else {
            files::write_output(None, |out| {
                let relation = &program[transfer.relation];
                writeln!(out, "---------------\n{}", relation.name)?;
                if folder == Path::new("-") {
                    writeln!(out, "{}", relation.columns.iter().map(|column| &column.name).join("\t"))?;
                }
                writeln!(out, "===============")?;
                database.write(transfer, out)?;
                writeln!(out, "===============")
            })?;
            continue;
        };
        let path = folder.join(file);
        let parent = path.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent).with_context(|| format!("cannot make the folder {}", parent.display()))?;
        files::write_output(Some(&path), |out| database.write(transfer, out))?;
    }
    Ok(())
}
