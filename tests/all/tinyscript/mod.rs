//! Tinyscript: the language, the policies, and the handling of Z3.

mod language;
mod policies;
mod random;
#[cfg(target_os = "linux")]
mod solver;

use crate::support::{Folder, Ran};

/// Runs `pidl COMMAND p.tinyscript FLAGS` on a program.
fn pidl(command: &str, program: &str, flags: &[&str]) -> Ran {
    Folder::with(&[("p.tinyscript", program)]).pidl(&[&[command, "p.tinyscript"], flags].concat())
}

/// The verdict on one policy, as JSON.
fn verdict(program: &str, policy: &str, flags: &[&str]) -> serde_json::Value {
    pidl("check", program, &[&["--policy", policy, "--format", "json"], flags].concat()).json()["verdicts"][0].take()
}
