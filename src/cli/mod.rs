//! The command line: arguments, files and terminals. The analysis itself is in the library.

mod analyze;
mod check;
mod completions;
mod datalog;
mod explain;
mod files;
mod fmt;
mod formats;
mod input;
pub mod memory;
mod progress;
mod rules;
mod simulate;
mod tinyscript;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// How a command ended. The order is that of precedence when several results are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// Done, or everything is proved.
    Success,
    /// Nothing is violated, but something is unknown.
    Unknown,
    /// Something is violated.
    Violated,
    /// The input or the usage is wrong.
    BadInput,
}

/// A static analyser for mobile systems written in the pi-calculus.
#[derive(Parser)]
#[command(name = "pidl", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The most memory for large tables, in MiB
    #[arg(long, global = true, value_name = "MIB", default_value_t = 8192, display_order = 900)]
    max_memory: u32,
}

#[derive(Subcommand)]
enum Command {
    /// Find where names flow, what escapes, and how many copies of each agent can run
    Analyze(analyze::Arguments),
    /// Prove properties, or show runs that break them
    Check {
        #[command(flatten)]
        arguments: check::Arguments,
        #[command(flatten)]
        tinyscript: tinyscript::CheckFlags,
    },
    /// Analyse a system again at each save, and show what changed
    Watch(watch::Arguments),
    /// Say why a name may reach a variable, how it escapes, or what bounds an agent
    Explain(explain::Arguments),
    /// Print a random run of a system
    Simulate(simulate::Arguments),
    /// Print a system in pidl's notation
    Fmt(fmt::Arguments),
    /// Write the base relations of a system or a Tinyscript program as `.facts` files
    Facts(datalog::FactsArguments),
    /// Print the built-in flow rules as one Datalog program
    Rules(datalog::RulesArguments),
    /// Run a Datalog program or a Tinyscript program
    Run {
        #[command(flatten)]
        arguments: datalog::RunArguments,
        #[command(flatten)]
        tinyscript: tinyscript::RunFlags,
    },
    /// Print a script that completes pidl's arguments in a shell
    Completions(completions::Arguments),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let Arguments { command, max_memory } = Arguments::parse();
    memory::limit_to(max_memory);
    let outcome = run(command).unwrap_or_else(|error| {
        files::report_failure(&error);
        Outcome::BadInput
    });
    ExitCode::from(match outcome {
        Outcome::Success => 0,
        Outcome::Violated => 1,
        Outcome::BadInput => 2,
        Outcome::Unknown => 3,
    })
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Analyze(arguments) => analyze::run(&arguments),
        Command::Check { arguments, tinyscript } if tinyscript.apply_to(&arguments.files) => {
            tinyscript::check(&arguments, &tinyscript)
        }
        Command::Check { arguments, .. } => check::run(&arguments),
        Command::Watch(arguments) => watch::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Simulate(arguments) => simulate::run(&arguments),
        Command::Fmt(arguments) => fmt::run(&arguments),
        Command::Facts(arguments) if tinyscript::is_program(&arguments.file) => tinyscript::facts(&arguments),
        Command::Facts(arguments) => datalog::facts(&arguments),
        Command::Rules(arguments) => datalog::rules(&arguments),
        Command::Run { arguments, tinyscript } if tinyscript::is_program(&arguments.program) => {
            tinyscript::run(&arguments.program, &tinyscript)
        }
        Command::Run { arguments, .. } => datalog::run(&arguments),
    }
}
