//! Where a budget made the result coarser.

use crate::system::AgentId;

/// What a budget cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// Too many pairs of agents may meet, so flow's results stand, with the grammar of its meetings as markers.
    Pairs,
    /// Markers have too many letters, so only the most recent ones are told apart.
    Letters,
    /// Too many variables are in scope for the equality domain.
    Equalities,
    /// Some meetings were admitted without asking whether both agents can run together.
    Meetings,
    /// The search for invariants ended before every bound was known to be the best.
    Bounds,
    /// The search for bounds for each instance ended early, or the part was too large for it.
    Instances,
}

/// Says that a budget cut the precision of some parts of a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    /// What it cut.
    pub loss: Loss,
    /// How many parts, each of which shares no name with another.
    pub parts: usize,
    /// How many agents those have.
    pub agents: usize,
    /// The first of those agents.
    pub first: AgentId,
}
