//! `pidl check`

use super::Outcome;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    pub files: Vec<std::path::PathBuf>,
}

pub fn run(_: &Arguments) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}
