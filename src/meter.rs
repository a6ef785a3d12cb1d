//! Work as a clock. Methods that race are ranked by the work they did, so the same one always wins.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::stop::Stop;

/// The stop signal reads the time, so it is polled only once in this many units.
const POLL_UNITS: u64 = 10_000;

/// Counts the work of one thread. A unit is about what it takes to touch one entry of a table.
#[derive(Debug)]
pub struct Meter {
    stop: Stop,
    spent: Cell<u64>,
    next_poll: Cell<u64>,
    /// The least work with which a rival has answered.
    limit: Arc<AtomicU64>,
}

impl Meter {
    /// A meter that runs until `stop` is due.
    pub fn new(stop: &Stop) -> Self {
        Self::limited(stop, u64::MAX)
    }

    /// A meter that also ends when more than `units` are spent.
    pub fn limited(stop: &Stop, units: u64) -> Self {
        Self { stop: stop.clone(), spent: Cell::new(0), next_poll: Cell::new(0), limit: Arc::new(units.into()) }
    }

    /// A meter for another thread, which ends when it can no longer beat this one, and the reverse.
    pub fn rival(&self) -> Self {
        Self { limit: self.limit.clone(), ..Self::new(&self.stop) }
    }

    /// Records work, and says whether to go on. After one `false`, every answer is `false`.
    #[inline]
    pub fn spend(&self, units: u64) -> bool {
        let spent = self.spent.get().saturating_add(units);
        self.spent.set(spent);
        if spent >= self.next_poll.get() {
            if self.stop.is_due() {
                return false;
            }
            self.next_poll.set(spent.saturating_add(POLL_UNITS));
        }
        spent <= self.limit.load(Ordering::Relaxed)
    }

    /// The work so far.
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Records that this thread has an answer, so that rivals stop once they have worked as much.
    pub fn finish(&self) {
        self.limit.fetch_min(self.spent(), Ordering::Relaxed);
    }

    /// The signal, for computations that cannot count their work.
    pub fn stop(&self) -> &Stop {
        &self.stop
    }
}
