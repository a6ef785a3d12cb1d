//! Shows which phase is running when work takes long, and how long each one took.

use std::cell::Cell;
use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::files;

const QUIET_TIME: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// The phases of one piece of work. Dropping it clears the bar.
pub struct Progress {
    timings: bool,
    /// The time of all phases that have ended.
    timed: Cell<Duration>,
    bar: ProgressBar,
    /// The thread that draws the bar, and the channel whose closing ends it.
    drawer: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn new(phases: u64, timings: bool) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} [{bar:20}] {msg} ({elapsed})").expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(phases), ProgressDrawTarget::hidden())
            .with_style(style.progress_chars("=> "));
        let drawer = std::io::stderr().is_terminal().then(|| {
            let ((sender, receiver), bar) = (mpsc::channel(), bar.clone());
            let is_running = move |time| receiver.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let draw = move || {
                if is_running(QUIET_TIME) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while is_running(TICK) {
                        bar.tick();
                    }
                }
                bar.finish_and_clear();
            };
            (sender, thread::spawn(draw))
        });
        Self { timings, timed: Cell::default(), bar, drawer }
    }

    /// Runs `work`. Its time is without that of the phases inside it.
    pub fn phase<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let (outer, started, timed_before) = (self.bar.message(), Instant::now(), self.timed.get());
        self.bar.set_message(name);
        let result = work();
        let own = started.elapsed().saturating_sub(self.timed.get() - timed_before);
        self.timed.set(self.timed.get() + own);
        self.bar.set_message(outer);
        self.bar.inc(1);
        if self.timings {
            let milliseconds = own.as_secs_f64() * 1e3;
            self.bar.suspend(|| files::print_to_stderr(&format!("{name:<22} {milliseconds:>10.1} ms")));
        }
        result
    }

    /// Clears the bar for good, before anything else is written to the terminal.
    pub fn hide(&mut self) {
        if let Some((sender, thread)) = self.drawer.take() {
            drop(sender);
            // A failure to draw must not end the command.
            let _ = thread.join();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.hide();
    }
}
