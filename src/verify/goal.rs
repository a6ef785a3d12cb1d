//! A property, with everything that it names resolved in a core system.

use crate::system::{AgentId, VarId};

/// What must hold in every reachable state. Lists of agents are sorted and have no repeats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// At most `limit` threads of the group run.
    Count {
        /// The threads that count.
        group: Group,
        /// How many may run together.
        limit: u64,
    },
    /// No two different threads, one of each group, run together. Both groups have a key, or neither.
    Exclusive(Group, Group),
    /// Some number bounds the threads of these agents.
    Bounded(Vec<AgentId>),
    /// The intruder knows no name made by these restrictions.
    Secret(Vec<VarId>),
    /// No name made by one of `names` is received into one of `variables`.
    Never {
        /// Restrictions, free names or the intruder.
        names: Vec<VarId>,
        /// Parameters of inputs.
        variables: Vec<VarId>,
    },
    /// In each thread of each agent, the names in its two variables have the same marker.
    SameInstance(Vec<(AgentId, VarId, VarId)>),
}

/// Agents, each with the variable that is its key under `per`. All have a key, or none.
///
/// Threads with keys count together only when their keys hold the same name.
pub type Group = Vec<(AgentId, Option<VarId>)>;

/// A step with its names and markers forgotten. `None` is the intruder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meeting {
    /// The input or resource.
    pub receiver: Option<AgentId>,
    /// The output.
    pub sender: Option<AgentId>,
}

impl Goal {
    /// The goal that at most `limit` threads of `agents` run.
    pub fn at_most(agents: &[AgentId], limit: u64) -> Self {
        Goal::Count { group: agents.iter().map(|&agent| (agent, None)).collect(), limit }
    }

    /// The agents whose threads the goal is about. One may come twice.
    pub fn agents(&self) -> Vec<AgentId> {
        match self {
            Goal::Bounded(agents) => agents.clone(),
            Goal::SameInstance(pairs) => pairs.iter().map(|&(agent, ..)| agent).collect(),
            _ => self.members().map(|(agent, _)| agent).collect(),
        }
    }

    /// The variables that the goal reads in the threads of each agent.
    pub fn variables(&self) -> impl Iterator<Item = (AgentId, VarId)> {
        let pairs = if let Goal::SameInstance(pairs) = self { pairs.as_slice() } else { &[] };
        let keys = self.members().filter_map(|(agent, key)| Some((agent, key?)));
        keys.chain(pairs.iter().flat_map(|&(agent, u, v)| [(agent, u), (agent, v)]))
    }

    /// The restrictions and free names whose names the goal follows.
    pub fn names(&self) -> &[VarId] {
        match self {
            Goal::Secret(names) | Goal::Never { names, .. } => names,
            _ => &[],
        }
    }

    fn members(&self) -> impl Iterator<Item = (AgentId, Option<VarId>)> {
        let groups: [&[_]; 2] = match self {
            Goal::Count { group, .. } => [group, &[]],
            Goal::Exclusive(first, second) => [first, second],
            _ => [&[], &[]],
        };
        groups.into_iter().flatten().copied()
    }
}
