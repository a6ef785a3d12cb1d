//! `pidl run` on a Tinyscript program.

use std::path::Path;

use anyhow::Result;
use dashu_int::IBig;
use itertools::Itertools;
use pidl::tinyscript::{Effect, Halt, MAX_BITS, Machine, Program, Value, VariableId, parse_number};
use pidl::{Diagnostic, Source, Span};

use crate::cli::{Outcome, files};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Tinyscript")]
pub struct RunFlags {
    /// Give a variable its first value; may be repeated
    #[arg(long, value_name = "NAME=INTEGER", value_parser = parse_input)]
    set: Vec<(String, IBig)>,
    /// The most steps that the run may take
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    steps: u64,
}

/// Prints each output on a line, and the last state to standard error.
pub fn run(path: &Path, flags: &RunFlags) -> Result<Outcome> {
    let program = super::load(path)?;
    let inputs = flags.set.iter().map(|(name, number)| Ok((variable(&program, name)?, number.clone())));
    let mut machine = Machine::new(&program, inputs.collect::<Result<Vec<_>>>()?);
    let mut problem = None;
    files::write_output(None, |out| {
        while machine.upcoming().is_some() && problem.is_none() {
            match advance(&program, &mut machine, flags.steps) {
                Ok(Effect::Printed) => writeln!(out, "{}", machine.values()[VariableId::STDOUT].iter().format(""))?,
                Ok(_) => {}
                Err(diagnostic) => problem = Some(*diagnostic),
            }
        }
        Ok(())
    })?;
    if let Some(problem) = problem {
        return Err(files::rejected(&program.source, &[problem]));
    }
    if machine.upcoming().is_none() {
        let set = machine.values().iter().skip(1).filter_map(|(variable, value)| Some((variable, value.as_ref()?)));
        let state = set.map(|(variable, value)| format!(", {} = {value}", program.name(variable))).sorted().join("");
        files::print_to_stderr(&format!("ended at step {}{state}", machine.steps()));
    }
    Ok(Outcome::Success)
}

fn advance(program: &Program, machine: &mut Machine, limit: u64) -> Result<Effect, Box<Diagnostic>> {
    let span = machine.upcoming().map(|at| program.span(at)).unwrap_or_default();
    let error = |message: &str| Diagnostic::error(span, message);
    let too_large = || error(&format!("a number here grows past the limit of {MAX_BITS} bits"));
    let effect = machine.advance();
    let is_too_large = |variable| matches!(machine.values()[variable], Some(Value::TooLarge(_)));
    Err(Box::new(match effect {
        _ if machine.steps() > limit => {
            error(&format!("the run is still going at the limit of {limit} steps")).with_help("raise it with --steps")
        }
        Ok(Effect::Assigned(variable)) if is_too_large(variable) => too_large(),
        Ok(Effect::Printed) if is_too_large(VariableId::STDOUT) => too_large(),
        Ok(effect) => return Ok(effect),
        Err(Halt::TooLarge) => too_large(),
        Err(Halt::Idles) => error("this loop never ends: a pass through it changes nothing"),
        Err(Halt::Unset(variable)) => {
            let name = program.name(variable);
            error(&format!("`{name}` is read before it is assigned"))
                .with_help(format!("give it a first value with `--set {name}=0`"))
        }
    }))
}

fn variable(program: &Program, name: &str) -> Result<VariableId> {
    program.variable(name).ok_or_else(|| {
        let problem = Diagnostic::error(Span::new(0, name.len()), format!("the program has no variable `{name}`"));
        let problem = problem.suggesting(name, program.variables().map(|variable| program.name(variable)));
        files::rejected(&Source::new("--set", name), &[problem])
    })
}

fn parse_input(text: &str) -> Result<(String, IBig), String> {
    let (name, number) = text.split_once('=').ok_or("write a name, `=` and an integer, as in `x=1`")?;
    let number =
        parse_number(number.trim()).ok_or(format!("the value must be an integer of at most {MAX_BITS} bits"))?;
    Ok((name.trim().to_owned(), number))
}
