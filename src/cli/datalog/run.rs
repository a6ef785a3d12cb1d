//! `pidl run PROGRAM.dl`

use std::path::{Path, PathBuf};

use anyhow::Result;
use pidl::Source;
use pidl::datalog::{Database, Failure, Located, Options, Program, RelationId, Transfer};

use super::workers::WorkerFlags;
use super::write_relations;
use crate::cli::{Outcome, files};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl run examples/datalog/routes.dl -F examples/datalog -D -")]
pub struct RunArguments {
    /// The program, or `-` for Datalog on standard input
    pub program: PathBuf,
    /// The folder of the `.facts` files
    #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
    fact_dir: PathBuf,
    /// The folder for the `.csv` files, or `-` for standard output
    #[arg(short = 'D', long, value_name = "DIR", default_value = ".")]
    output_dir: PathBuf,
    /// Stop when the relations hold more tuples than this
    #[arg(long, value_name = "N", default_value_t = Options::default().max_tuples)]
    max_tuples: u64,
    /// Stop a recursion that computes new values after this many rounds
    #[arg(long, value_name = "N", default_value_t = Options::default().max_rounds)]
    max_rounds: u32,
    #[command(flatten)]
    workers: WorkerFlags,
}

pub fn run(arguments: &RunArguments) -> Result<Outcome> {
    let source = files::read_source(&arguments.program)?;
    let program = Program::compile(&[source.text()]).map_err(|errors| rejected(&source, errors))?;
    let inputs = program.inputs().map_err(|error| rejected(&source, [*error]))?;
    let outputs = program.outputs().map_err(|error| rejected(&source, [*error]))?;
    let cluster = arguments.workers.cluster()?;
    let database = load(&program, &inputs, &arguments.fact_dir)?;
    let &RunArguments { max_tuples, max_rounds, .. } = arguments;
    let options = Options { threads: arguments.workers.threads(), max_tuples, max_rounds, ..Options::default() };
    let solved = match &cluster {
        Some(cluster) => program.run_in(cluster, database, &options),
        None => program.run(database, &options).map(Some),
    };
    if let Some(results) = solved.map_err(|failure| explain(&source, failure))? {
        write_relations(&program, &results, &outputs, &arguments.output_dir)?;
        let mut sized = program.relations().iter().enumerate().filter(|(_, relation)| relation.prints_size);
        files::write_output(None, |out| {
            sized.try_for_each(|(index, relation)| {
                writeln!(out, "{}\t{}", relation.name, results.size(RelationId(index)))
            })
        })?;
    }
    Ok(Outcome::Success)
}

fn load(program: &Program, inputs: &[Transfer], folder: &Path) -> Result<Database> {
    let (mut database, needed) = (Database::new(program), program.needed());
    for input in inputs.iter().filter(|input| needed[input.relation.0]) {
        // Joining keeps a file that is called `-` from meaning standard input.
        let facts = files::read_source(&input.file.as_ref().map_or("-".into(), |file| folder.join(file)))?;
        let warning = database.read(input, facts.text()).map_err(|error| files::rejected(&facts, &[*error]))?;
        files::print_diagnostics(&facts, warning.as_slice());
    }
    Ok(database)
}

fn explain(source: &Source, failure: Failure) -> anyhow::Error {
    match failure {
        Failure::Rule(error) => rejected(source, [*error]),
        Failure::Limit(error) => {
            let help = "bound the recursion, or raise `--max-rounds` or `--max-tuples`";
            files::rejected(source, &[error.diagnostic.with_help(help)])
        }
        other => other.into(),
    }
}

fn rejected(source: &Source, errors: impl IntoIterator<Item = Located>) -> anyhow::Error {
    files::rejected(source, &Vec::from_iter(errors.into_iter().map(|error| error.diagnostic)))
}
