//! What the benchmarks share: generated systems, and the cost of a process.

pub mod families;

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

/// What one run of a command took, and what it printed.
#[derive(Clone, Debug)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
    pub stdout: String,
}

pub fn pidl(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pidl"));
    command.args(arguments);
    command
}

/// Whether the benchmark `name` was asked for, as in `cargo bench -- name`. Without names, all are.
pub fn is_selected(name: &str) -> bool {
    let filters: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}

/// The fastest of `runs` runs.
pub fn fastest(runs: usize, command: &mut Command) -> Cost {
    (0..runs).map(|_| measure(command)).min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("there is a run")
}

/// Runs `command`, which must succeed or find a violation.
#[expect(clippy::zombie_processes, reason = "`wait_for` reaps the child")]
pub fn measure(command: &mut Command) -> Cost {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdout = String::new();
    child.stdout.take().expect("it is piped").read_to_string(&mut stdout).expect("it prints text");
    let (status, cost) = wait_for(&child);
    assert!(status.success() || stdout.contains("violated"), "{command:?} failed");
    Cost { seconds: start.elapsed().as_secs_f64(), stdout, ..cost }
}

/// How `child` ended, with its CPU time and its peak memory.
pub fn wait_for(child: &Child) -> (ExitStatus, Cost) {
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, and both pointers are valid for the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) > 0);
        usage
    };
    let seconds_of = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let rss_per_mib = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    let cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    let peak_mib = usage.ru_maxrss as f64 / f64::from(rss_per_mib);
    (ExitStatus::from_raw(status), Cost { seconds: 0.0, cpu_seconds, peak_mib, stdout: String::new() })
}
