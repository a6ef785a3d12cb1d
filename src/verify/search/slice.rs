//! The part of a system that can bear on a goal.
//!
//! No thread can stop another from moving, and every goal is broken by having *enough* of something.
//! So a run that breaks it still does when the steps that lead to nothing of use are left out.

use std::collections::VecDeque;

use crate::analysis::{Analysis, Meeting};
use crate::ids::{Groups, Id, Table, id_type};
use crate::system::{Action, AgentId, Binder, BlockId, Core, Entry, VarId};
use crate::verify::Goal;

id_type! {
    /// A position in [`Analysis::meetings`].
    MeetingId
}

pub struct Slice {
    /// The agents whose threads the goal counts or looks at.
    pub watched: Table<AgentId, bool>,
    /// The agents whose step may be of use: it starts something kept, or teaches the intruder.
    pub wanted: Table<AgentId, bool>,
    /// The agents that are watched, wanted, or a partner of a wanted one.
    pub kept: Table<AgentId, bool>,
    /// For a kept agent, how many meetings lie between it and the goal, if all partners are at hand.
    pub distance: Table<AgentId, u32>,
    /// The blocks that lead to a kept agent.
    pub useful: Table<BlockId, bool>,
    /// The variables whose name may come to be compared, by a match or by the goal, without passing
    /// through the intruder. In any other variable, one name that it knows is as good as another.
    pub compared: Table<VarId, bool>,
}

impl Slice {
    pub fn new(core: &Core, analysis: &Analysis, goal: &Goal) -> Self {
        let meetings = analysis.meetings(core);
        let members = meetings.iter().enumerate().flat_map(|(at, meeting)| {
            meeting.senders.iter().chain(&meeting.receivers).flatten().map(move |&agent| (agent, MeetingId::at(at)))
        });
        let no_agents = Table::filled(core.agents.len(), false);
        let mut slicer = Slicer {
            core,
            analysis,
            meetings,
            meetings_of: Groups::from_pairs(core.agents.len(), members),
            slice: Self {
                watched: no_agents.clone(),
                wanted: no_agents.clone(),
                kept: no_agents,
                distance: Table::filled(core.agents.len(), 0),
                useful: Table::filled(core.blocks.len(), false),
                compared: Table::filled(core.binders.len(), false),
            },
            pending: VecDeque::new(),
            distance: 0,
            leaks_matter: false,
        };
        slicer.seed(goal);
        slicer.find_partners();
        slicer.find_compared(goal);
        slicer.slice
    }
}

struct Slicer<'a> {
    core: &'a Core,
    analysis: &'a Analysis,
    meetings: &'a [Meeting],
    meetings_of: Groups<AgentId, MeetingId>,
    slice: Slice,
    /// Wanted agents whose partners are not kept yet, the nearest first, each with the distance of its partners.
    pending: VecDeque<(AgentId, u32)>,
    /// The distance of the agents that are being kept.
    distance: u32,
    leaks_matter: bool,
}

impl Slicer<'_> {
    fn seed(&mut self, goal: &Goal) {
        self.slice.useful[BlockId::ROOT] = true;
        for agent in goal.agents() {
            self.slice.watched[agent] = true;
            self.keep(agent);
        }
        match goal {
            Goal::Secret(_) => self.want_leaks(),
            Goal::Never { variables, .. } => {
                for &var in variables {
                    if let Binder::Parameter(agent) = self.core.binders[var] {
                        self.want(agent);
                    }
                }
            }
            _ => {}
        }
        // The intruder has a name that is declared known as soon as it is made.
        for &name in goal.names().iter().filter(|name| self.analysis.options().known.contains(name)) {
            self.lead_to(self.core.scope(name));
        }
    }

    fn keep(&mut self, agent: AgentId) {
        if self.analysis.is_reachable(agent) && !std::mem::replace(&mut self.slice.kept[agent], true) {
            self.slice.distance[agent] = self.distance;
            self.lead_to(self.core.agents[agent].block);
        }
    }

    fn want(&mut self, agent: AgentId) {
        if self.analysis.is_reachable(agent) && !std::mem::replace(&mut self.slice.wanted[agent], true) {
            self.pending.push_back((agent, self.distance + 1));
        }
    }

    fn lead_to(&mut self, mut block: BlockId) {
        while !std::mem::replace(&mut self.slice.useful[block], true) {
            match self.core.blocks[block] {
                Entry::Arm(fork, _) => block = self.core.forks[fork],
                Entry::After(agent) => self.want(agent),
                Entry::Start => {}
            }
        }
    }

    fn want_leaks(&mut self) {
        if std::mem::replace(&mut self.leaks_matter, true) {
            return;
        }
        let (core, analysis) = (self.core, self.analysis);
        let is_private = |&name: &VarId| matches!(core.binders[name], Binder::Restriction(_));
        for meeting in self.meetings.iter().filter(|meeting| meeting.receivers.contains(&None)) {
            for &sender in meeting.senders.iter().flatten() {
                if core.names[sender].iter().any(|&var| analysis.holds(var).iter().any(is_private)) {
                    self.want(sender);
                }
            }
        }
    }

    fn find_partners(&mut self) {
        let mut sides_done = vec![[false; 2]; self.meetings.len()];
        while let Some((agent, distance)) = self.pending.pop_front() {
            self.distance = distance;
            self.keep(agent);
            let sends = self.core.agents[agent].action == Action::Output;
            for at in self.meetings_of.range(agent) {
                let id = self.meetings_of.values()[at].index();
                if std::mem::replace(&mut sides_done[id][usize::from(sends)], true) {
                    continue;
                }
                let meeting = &self.meetings[id];
                for &partner in if sends { &meeting.receivers } else { &meeting.senders } {
                    match partner {
                        Some(partner) => self.keep(partner),
                        None => self.want_leaks(),
                    }
                }
            }
        }
    }

    fn find_compared(&mut self, goal: &Goal) {
        let (core, slice) = (self.core, &mut self.slice);
        let guards = core.blocks.iter().filter_map(|(block, entry)| match entry {
            Entry::Arm(_, Some(guard)) if slice.useful[block] => Some([guard.left, guard.right]),
            _ => None,
        });
        let mut pending: Vec<VarId> = guards.flatten().chain(goal.variables().map(|(_, var)| var)).collect();
        if let Goal::Never { names, variables } = goal {
            pending.extend(names.iter().chain(variables));
        }
        let mut positions_done = rustc_hash::FxHashSet::default();
        while let Some(var) = pending.pop() {
            let seen = std::mem::replace(&mut slice.compared[var], true);
            let (false, Binder::Parameter(receiver)) = (seen, core.binders[var]) else { continue };
            let position = core.names[receiver].iter().take_while(|&&other| other != var).count();
            for &id in self.meetings_of[receiver].iter().filter(|&&id| positions_done.insert((id, position))) {
                let senders = self.meetings[id.index()].senders.iter().flatten();
                pending.extend(senders.map(|&sender| core.names[sender][position]));
            }
        }
    }
}
