//! The commands on Tinyscript programs.

use super::Outcome;

#[derive(clap::Args)]
#[group(skip)]
pub struct CheckFlags {}

#[derive(clap::Args)]
#[group(skip)]
pub struct RunFlags {}

pub fn check(_: &super::check::Arguments, _: &CheckFlags) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}

pub fn facts(_: &super::datalog::FactsArguments) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}

pub fn run(_: &std::path::Path, _: &RunFlags) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}

pub fn is_program(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension == "tinyscript")
}
