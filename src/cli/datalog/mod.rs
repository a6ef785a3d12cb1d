//! `pidl facts`, `pidl rules` and `pidl run`

use super::Outcome;

#[derive(clap::Args)]
#[group(skip)]
pub struct FactsArguments {
    pub file: std::path::PathBuf,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct RulesArguments {}

#[derive(clap::Args)]
#[group(skip)]
pub struct RunArguments {
    pub program: std::path::PathBuf,
}

pub fn facts(_: &FactsArguments) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}

pub fn rules(_: &RulesArguments) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}

pub fn run(_: &RunArguments) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}
