//! A signal that long computations poll, so that a deadline or a user can end them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Tells a computation when to give up. Clones share their signal. The default never stops.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    deadline: Option<Instant>,
    /// The signals of the enclosing computations, then this one's own.
    signals: Vec<Arc<AtomicBool>>,
}

impl Stop {
    /// A signal that is due when this one is, when `deadline` has passed, or when it is raised itself.
    pub fn child(&self, deadline: Option<Instant>) -> Self {
        let signals = self.signals.iter().cloned().chain([Arc::default()]).collect();
        Self { deadline: self.deadline.into_iter().chain(deadline).min(), signals }
    }

    /// Makes this signal due, with its clones and children. Only a [`Stop::child`] can be raised.
    pub fn raise(&self) {
        if let Some(own) = self.signals.last() {
            own.store(true, Ordering::Relaxed);
        }
    }

    /// Whether the computation should give up now.
    pub fn is_due(&self) -> bool {
        self.signals.iter().any(|signal| signal.load(Ordering::Relaxed))
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The time at which it becomes due on its own.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }
}
