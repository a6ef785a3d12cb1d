//! Z3 as a child process, started at the first question.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use pidl::Stop;
use pidl::tinyscript::{Solver, SolverFailure};

/// What Z3 is told to print after each reply.
const END_OF_REPLY: &str = "end-of-reply";
const MAX_MEMORY_MB: u32 = 4096;
/// A solver that has printed this much in its life is not answering questions.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct Z3 {
    program: PathBuf,
    running: Option<Process>,
}

impl Z3 {
    pub fn new(program: PathBuf) -> Self {
        Self { program, running: None }
    }

    fn start(&self) -> Result<Process, SolverFailure> {
        Process::start(Command::new(&self.program).args(["-in", &format!("-memory:{MAX_MEMORY_MB}")])).map_err(
            |error| {
                let cause =
                    if error.kind() == ErrorKind::NotFound { "not found".to_owned() } else { error.to_string() };
                SolverFailure::Broken(format!(
                    "this needs Z3 (`{}`: {cause}); install it with `apt install z3`, `brew install z3` or \
                 `pip install z3-solver`, or name it with --z3",
                    self.program.display()
                ))
            },
        )
    }
}

impl Solver for Z3 {
    fn exchange(&mut self, commands: &str, stop: &Stop) -> Result<String, SolverFailure> {
        // The process is kept only once it has replied. Dropping it on any other path kills it.
        let process = self.running.take().map_or_else(|| self.start(), Ok)?;
        let died = || SolverFailure::Broken("Z3 ended without an answer".to_owned());
        process.commands.send(format!("{commands}\n(echo \"{END_OF_REPLY}\")\n")).map_err(|_| died())?;
        let mut reply = String::new();
        while !stop.is_due() {
            match process.lines.recv_timeout(POLL_INTERVAL) {
                Ok(line) if line.trim().trim_matches('"') == END_OF_REPLY => {
                    self.running = Some(process);
                    return Ok(reply);
                }
                Ok(line) if line.trim_start().starts_with("(error") => return Err(SolverFailure::unexpected(&line)),
                Ok(line) => reply.extend([&line, "\n"]),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(died()),
            }
        }
        Err(SolverFailure::OutOfTime)
    }
}

/// A thread serves each pipe, so that a solver that neither reads nor writes cannot hold pidl past its deadline.
struct Process {
    child: Child,
    commands: Sender<String>,
    lines: Receiver<String>,
}

impl Process {
    fn start(command: &mut Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        tie_to_this_process(command);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (commands, pending) = mpsc::channel::<String>();
        thread::spawn(move || pending.iter().try_for_each(|text| input.write_all(text.as_bytes())));
        let (sender, lines): (SyncSender<String>, _) = mpsc::sync_channel(1024);
        let output = BufReader::new(io::Read::take(output, MAX_OUTPUT_BYTES));
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Self { child, commands, lines })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SAFETY: the child leads its own group and has not been waited for, so no other process can have its id.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL);
        }
        // Both fail only if the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The child dies with pidl, however pidl ends. It gets a group, so that what a wrapper script starts is killed too.
#[cfg(target_os = "linux")]
fn tie_to_this_process(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: `prctl` is safe to call between `fork` and `exec`, and touches no memory here.
    unsafe {
        command.process_group(0).pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
}
