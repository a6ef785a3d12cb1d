//! The communication graph: who may meet whom, and who starts whom. The page and DOT both draw it.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::analysis::Report;
use crate::ids::{Groups, Table};
use crate::system::{AgentId, BlockId, Entry, Form, System, VarId};

/// A group with more pairs than this, and several agents on each side, is drawn through a hub.
const MAX_DIRECT_PAIRS: usize = 6;
/// A label names this many channels, and counts the rest.
const MAX_LABELLED: usize = 2;

/// The meetings of one report, merged where they differ only in their channel.
pub struct Graph<'a> {
    system: &'a System,
    groups: Vec<Group<'a>>,
    groups_by_agent: Groups<AgentId, usize>,
    starters: Table<BlockId, Option<AgentId>>,
    started: Groups<AgentId, AgentId>,
}

/// Says that each sender may meet each receiver, on each of the channels. `None` is the intruder.
pub struct Group<'a> {
    /// What made the channels.
    pub channels: Vec<VarId>,
    /// Outputs, in order.
    pub senders: &'a [Option<AgentId>],
    /// Inputs and resources, in order.
    pub receivers: &'a [Option<AgentId>],
}

/// What an edge joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// An agent that the user wrote.
    Agent(AgentId),
    /// The intruder.
    Intruder,
    /// The channel of a large group, by the group's place. It keeps the edges linear in the agents.
    Hub(usize),
}

/// An arrow of the picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The sender, or the agent that starts another.
    pub from: Node,
    /// The receiver, or the agent that is started.
    pub to: Node,
    /// What made the channels on which they may meet. With none, `from` starts `to`.
    pub channels: Vec<VarId>,
}

impl<'a> Graph<'a> {
    /// Takes time in proportion to the lists of the analysis's meetings.
    pub fn new(Report { system, analysis, .. }: Report<'a>) -> Self {
        let core = &system.core;
        let mut merged = IndexMap::<_, Vec<VarId>, FxBuildHasher>::default();
        for meeting in analysis.meetings(core) {
            merged.entry((&meeting.senders[..], &meeting.receivers[..])).or_default().push(meeting.name);
        }
        let groups = merged.into_iter().map(|((senders, receivers), channels)| Group { channels, senders, receivers });
        let groups = groups.collect_vec();
        let parties = groups.iter().enumerate().flat_map(|(at, group)| {
            group.senders.iter().chain(group.receivers).flatten().map(move |&agent| (agent, at))
        });
        let mut starters: Table<BlockId, Option<AgentId>> = Table::default();
        for &entry in core.blocks.values() {
            starters.push(match entry {
                Entry::Start => None,
                Entry::After(agent) => Some(agent),
                Entry::Arm(fork, _) => starters[core.forks[fork]],
            });
        }
        let started = core.agents.iter().filter_map(|(id, agent)| Some((starters[agent.block]?, id)));
        let started = Groups::from_pairs(core.agents.len(), started);
        let groups_by_agent = Groups::from_pairs(core.agents.len(), parties);
        Self { system, groups, groups_by_agent, starters, started }
    }

    /// Every group, hidden agents included.
    pub fn groups(&self) -> &[Group<'a>] {
        &self.groups
    }

    /// The places of the groups that `agent` is in.
    pub fn group_ids_of(&self, agent: AgentId) -> &[usize] {
        &self.groups_by_agent[agent]
    }

    /// The groups that `agent` is in.
    pub fn groups_of(&self, agent: AgentId) -> impl Iterator<Item = &Group<'a>> {
        self.group_ids_of(agent).iter().map(|&at| &self.groups[at])
    }

    /// The agent whose step starts `agent`, perhaps through a choice or a match. It may be hidden.
    pub fn starter(&self, agent: AgentId) -> Option<AgentId> {
        self.starters[self.system.core.agents[agent].block]
    }

    /// The agents that `agent` is the starter of.
    pub fn started_by(&self, agent: AgentId) -> &[AgentId] {
        &self.started[agent]
    }

    /// The edges between what the user wrote and the intruder: first who starts whom, then the meetings.
    pub fn edges(&self) -> Vec<Edge> {
        let is_written = |agent: &AgentId| self.system.written.agents[*agent].form != Form::Hidden;
        let mut edges = IndexMap::<(Node, Node), Vec<VarId>, FxBuildHasher>::default();
        for (at, group) in self.groups.iter().enumerate() {
            let mut add = |from, to| edges.entry((from, to)).or_default().extend(&group.channels);
            let [senders, receivers] = [group.senders, group.receivers]
                .map(|side| side.iter().flatten().copied().filter(is_written).map(Node::Agent).collect_vec());
            if group.senders[0].is_none() {
                receivers.iter().for_each(|&receiver| add(Node::Intruder, receiver));
            }
            if group.receivers[0].is_none() {
                senders.iter().for_each(|&sender| add(sender, Node::Intruder));
            }
            if senders.len().min(receivers.len()) > 1 && senders.len() * receivers.len() > MAX_DIRECT_PAIRS {
                senders.iter().for_each(|&sender| add(sender, Node::Hub(at)));
                receivers.iter().for_each(|&receiver| add(Node::Hub(at), receiver));
            } else {
                senders.iter().cartesian_product(&receivers).for_each(|(&sender, &receiver)| add(sender, receiver));
            }
        }
        let starts = self.system.agents().filter_map(|agent| {
            let starter = std::iter::successors(self.starter(agent), |&inner| self.starter(inner)).find(is_written)?;
            Some(Edge { from: Node::Agent(starter), to: Node::Agent(agent), channels: Vec::new() })
        });
        let meetings = edges.into_iter().map(|((from, to), channels)| Edge {
            from,
            to,
            channels: channels.into_iter().sorted().dedup().collect(),
        });
        starts.chain(meetings).collect()
    }

    /// Some channels as the label of an edge or a hub: `a, b +3`.
    pub fn label(&self, channels: &[VarId]) -> String {
        let shown = channels.iter().take(MAX_LABELLED).map(|&name| self.system.name(name)).join(", ");
        match channels.len().saturating_sub(MAX_LABELLED) {
            0 => shown,
            rest => format!("{shown} +{rest}"),
        }
    }
}
