//! Who may meet whom. A busy channel has quadratically many pairs, so they are kept in groups.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::flow::Flow;
use crate::system::{Action, AgentId, Core, VarId};

/// Says that each of some senders may meet each of some receivers, on a name made by `name`.
///
/// Both lists are in order and not empty, and their agents have one arity. `None` is the intruder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meeting {
    /// A restriction, a free name, or the intruder.
    pub name: VarId,
    /// Outputs.
    pub senders: Vec<Option<AgentId>>,
    /// Inputs and resources.
    pub receivers: Vec<Option<AgentId>>,
}

/// What must be true at once for a step to be taken. Markers ask, and counting answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    /// This receiver and this sender run.
    Together(AgentId, AgentId),
    /// This agent runs, and the intruder knows a name of this restriction.
    Knows(AgentId, VarId),
}

impl Gate {
    /// An agent that takes the step.
    pub fn agent(self) -> AgentId {
        let (Gate::Together(agent, _) | Gate::Knows(agent, _)) = self;
        agent
    }
}

impl Meeting {
    /// Each receiver with each sender. The intruder does not meet itself.
    pub fn pairs(&self) -> impl Iterator<Item = (Option<AgentId>, Option<AgentId>)> {
        let pairs = self.receivers.iter().copied().cartesian_product(self.senders.iter().copied());
        pairs.filter(|&pair| pair != (None, None))
    }

    /// Its senders and receivers, without the intruder.
    pub fn agents(&self) -> impl Iterator<Item = AgentId> + Clone {
        self.senders.iter().chain(&self.receivers).flatten().copied()
    }

    /// The meetings of all agents whose channels may hold the same name.
    pub(super) fn allowed_by(core: &Core, flow: &Flow) -> Vec<Self> {
        let mut ends = Vec::new();
        for (id, agent) in core.agents.iter().filter(|(_, agent)| flow.reachable[agent.block]) {
            ends.extend(flow.holds[agent.channel].iter().map(|&name| (name, core.names[id].len() as u32, id)));
        }
        ends.sort_unstable();
        let meetings = ends.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)).map(|ends| {
            let name = ends[0].0;
            let side = |sends: bool| {
                let agents =
                    ends.iter().map(|end| end.2).filter(|&at| (core.agents[at].action == Action::Output) == sends);
                flow.escaped.binary_search(&name).is_ok().then_some(None).into_iter().chain(agents.map(Some)).collect()
            };
            Self { name, senders: side(true), receivers: side(false) }
        });
        meetings.filter(Self::happens).collect()
    }

    /// Groups the receivers that have the same senders. Each of `pairs` is a name, a receiver and a sender.
    pub(super) fn grouping(mut pairs: Vec<(VarId, Option<AgentId>, Option<AgentId>)>) -> Vec<Self> {
        pairs.sort_unstable();
        let mut groups = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for run in pairs.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)) {
            let (name, receiver, _) = run[0];
            // The intruder takes any arity, so each of its meetings stands alone.
            let width = if receiver.is_none() { 1 } else { run.len() };
            for run in run.chunks(width) {
                let senders = run.iter().map(|pair| pair.2).collect_vec();
                let alone = receiver.filter(|_| senders == [None]);
                groups.entry((name, senders, alone)).or_default().push(receiver);
            }
        }
        groups.into_iter().map(|((name, senders, _), receivers)| Self { name, senders, receivers }).collect()
    }

    /// Whether it has some pair.
    pub(super) fn happens(&self) -> bool {
        self.pairs().next().is_some()
    }
}
