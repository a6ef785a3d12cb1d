//! Limits on work. They count steps and never time, so a result within one is the same on every run.

use crate::Meter;

/// The units that make one of a [`Meter`]'s. Scanning an array is cheaper than its lookups.
const METER_UNIT: u64 = 8;
/// The work between two reports to the meter.
const REPORT_INTERVAL: u64 = 1 << 13;

/// Counts work on a [`Meter`], and caps parts of it. A unit is about one entry of an array scanned.
#[derive(Debug)]
pub struct Budget<'a> {
    meter: &'a Meter,
    used: u64,
    reported: u64,
    limit: u64,
}

/// A cap was reached, or the meter said to give up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spent;

impl<'a> Budget<'a> {
    /// A budget that lasts as long as `meter` does.
    pub fn new(meter: &'a Meter) -> Self {
        Self { meter, used: 0, reported: 0, limit: u64::MAX }
    }

    /// Records `work`.
    ///
    /// # Errors
    /// If that was too much. Every later call under the same cap fails too.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Spent> {
        self.used += work as u64;
        if self.used - self.reported >= REPORT_INTERVAL {
            if !self.meter.spend((self.used - self.reported) / METER_UNIT) {
                return Err(Spent);
            }
            self.reported = self.used;
        }
        if self.used > self.limit { Err(Spent) } else { Ok(()) }
    }

    /// The work recorded so far.
    pub fn used(&self) -> u64 {
        self.used
    }

    /// Runs `job` under a cap of `limit` more units.
    pub fn within<T>(&mut self, limit: u64, job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.limit;
        self.limit = outer.min(self.used.saturating_add(limit));
        let result = job(self);
        self.limit = outer;
        result
    }
}
