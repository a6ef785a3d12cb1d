//! `pidl simulate`

use super::Outcome;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}
