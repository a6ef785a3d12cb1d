//! `pidl completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Outcome, files};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:\n  pidl completions bash > ~/.local/share/bash-completion/completions/pidl")]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "pidl", &mut script);
    files::write_output(None, |out| out.write_all(&script))?;
    Ok(Outcome::Success)
}
