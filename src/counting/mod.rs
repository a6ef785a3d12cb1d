//! The counting pass: how many threads of each agent can run, and which agents never run together.
//!
//! It forgets names, and works on the state equation of the net that is left. Searches only propose
//! weights: nothing counts until [`Invariant::check`](crate::net::Invariant::check) has accepted them.

mod admission;
mod bounds;
mod counters;
mod program;
mod propagation;
mod simplex;
mod supply;

pub(crate) use admission::admissible;
pub(crate) use bounds::Counts;
pub use bounds::{Reason, Sum};
pub(crate) use counters::Counters;

/// Work that is left, in entries of a matrix. It depends on size alone, so results never depend on time.
#[derive(Debug)]
pub(crate) struct Budget(usize);

impl Budget {
    /// What the linear programs of one stage may spend on a part with this many agents.
    pub fn for_part(agents: usize) -> Self {
        // In a very large part no affordable budget gets past the first few agents, so little is spent.
        Self(if agents > 20_000 { 1_000_000 } else { (400_000 + 4_000 * agents).min(8_000_000) })
    }

    /// Gives `None`, and leaves nothing, if `work` is more than there is.
    pub fn spend(&mut self, work: usize) -> Option<()> {
        let rest = self.0.checked_sub(work);
        self.0 = rest.unwrap_or(0);
        rest.map(drop)
    }
}
