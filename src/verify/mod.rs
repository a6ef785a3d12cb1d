//! Properties: a proof, or a run that breaks them.
//!
//! [`check`] reads what it can off the analysis. For the rest, proofs on the [`counter`] system race
//! a [`search`] of the concrete states. Only a run that the [`machine`] has replayed is a violation.

pub mod counter;
mod evident;
mod goal;
mod guide;
pub mod machine;
mod property;
mod race;
pub mod run;
pub mod search;

use std::time::{Duration, Instant};

pub use self::evident::evident_proof;
pub use self::goal::{Goal, Group, Meeting};
pub use self::guide::follow;
pub use self::property::Property;
pub(crate) use self::property::Resolver;
pub use self::race::{MAX_SEARCH_BYTES, decide};
use crate::Stop;
use crate::analysis::Analysis;
use crate::system::{AgentId, Core};

/// Decides `properties` in order, one at each call of `next`.
///
/// Each has `timeout`, or its share of the time until the deadline of `stop` if that is less.
pub fn check<'a>(
    core: &'a Core,
    analysis: &'a Analysis,
    properties: &'a [Property],
    timeout: Duration,
    stop: &'a Stop,
) -> impl Iterator<Item = (&'a Property, Answer)> {
    properties.iter().enumerate().map(move |(done, property)| {
        let now = Instant::now();
        let share = stop.deadline().map(|end| end.saturating_duration_since(now) / (properties.len() - done) as u32);
        let deadline = now.checked_add(share.map_or(timeout, |share| share.min(timeout)));
        (property, decide(core, analysis, &property.goal, &stop.child(deadline)))
    })
}

/// What became of a goal.
#[derive(Debug)]
pub enum Answer {
    /// It holds in every run.
    Proved(Proof),
    /// This run breaks it.
    Violated(Box<run::Run>),
    /// Something ran out.
    Unknown(Shortfall),
}

/// Why a goal holds.
#[derive(Debug)]
pub enum Proof {
    /// None of these agents ever starts.
    Unreachable(Vec<AgentId>),
    /// The bounds that the analysis has for these agents add up to few enough.
    Bounds(Vec<AgentId>),
    /// Each key is made by the instance that holds it, and an instance starts an agent once.
    OwnName,
    /// The keys of the two sides come from different restrictions.
    DifferentNames,
    /// No such name flows to the intruder.
    NoEscape,
    /// No such name flows into such a variable.
    NoFlow,
    /// The analysis shows that the two markers are one.
    SameMarker,
    /// A certificate on the counter system, checked in exact arithmetic.
    Counted(counter::Proof),
    /// No state breaks it.
    Exhausted {
        /// How many there are, up to renaming and without the parts that cannot matter.
        states: usize,
    },
}

/// What ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// The stop signal was due.
    Time,
    /// The search was too large, and no other method had an answer.
    Memory,
}
