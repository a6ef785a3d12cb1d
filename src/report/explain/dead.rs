//! Why something never happens: why an agent never runs, and why two agents never meet.

use std::collections::BTreeMap;

use super::Explainer;
use super::sentence::{Sentence, say};
use crate::analysis::Analysis;
use crate::ids::Table;
use crate::report::analysis::Report;
use crate::system::{Action, AgentId, BlockId, Entry, Form, Guard, VarId};

/// What the reasons for dead code look things up in.
pub struct Obstacles {
    /// For a block that never starts, the outermost such block around it.
    outermost: Table<BlockId, BlockId>,
    /// The first agent for each name of a channel, direction, arity, and whether it is dead.
    users: BTreeMap<(VarId, bool, usize, bool), AgentId>,
}

impl Obstacles {
    fn new(Report { system, analysis, .. }: Report<'_>) -> Self {
        let core = &system.core;
        let mut outermost: Table<BlockId, BlockId> = Table::default();
        for block in core.blocks.ids() {
            let dead_parent = core.parent(block).filter(|&parent| !analysis.starts(parent));
            outermost.push(dead_parent.map_or(block, |parent| outermost[parent]));
        }
        let mut users = BTreeMap::new();
        for agent in system.agents() {
            let (sends, is_dead) = (core.agents[agent].action == Action::Output, !analysis.is_reachable(agent));
            for name in names_at(analysis, agent, core.agents[agent].channel) {
                users.entry((name, sends, core.names[agent].len(), is_dead)).or_insert(agent);
            }
        }
        Self { outermost, users }
    }
}

fn names_at(analysis: &Analysis, agent: AgentId, variable: VarId) -> Vec<VarId> {
    if analysis.is_reachable(agent) { analysis.holds_at(agent, variable) } else { analysis.holds(variable).to_vec() }
}

impl Explainer<'_> {
    pub(super) fn why_dead(&self, agent: AgentId) -> Vec<Sentence> {
        let Report { system, analysis, .. } = self.report;
        let block = self.obstacles().outermost[system.core.agents[agent].block];
        match system.core.blocks[block] {
            Entry::After(first) if system.written.agents[first].form == Form::Definition => {
                vec![say!("It is part of {}, which is never called.", first), self.why_alone(first)]
            }
            Entry::After(first) if analysis.meetings_of(&system.core, first).next().is_none() => {
                let waits = match system.core.agents[first].action {
                    Action::Output => "It comes after {}, whose message is never received.",
                    Action::Input | Action::Resource => "It comes after {}, which never gets a message.",
                };
                vec![say!(waits, first), self.why_alone(first)]
            }
            Entry::Arm(_, Some(guard)) => vec![self.why_never_passed(block, guard)],
            _ => vec![say!("Counting shows that no state has a copy of it, or of what would start it.")],
        }
    }

    /// Why `agent`, which may run, is in no meeting.
    pub(super) fn why_alone(&self, agent: AgentId) -> Sentence {
        let Report { system, analysis, .. } = self.report;
        let (core, users) = (&system.core, &self.obstacles().users);
        let (channel, sends) = (core.agents[agent].channel, core.agents[agent].action == Action::Output);
        let (names, arity) = (analysis.holds_at(agent, channel), core.names[agent].len());
        let partner = |is_dead| names.iter().find_map(|&name| users.get(&(name, !sends, arity, is_dead)).copied());
        let of_any_arity =
            |&name: &VarId| users.range((name, !sends, 0, false)..=(name, !sends, usize::MAX, true)).next();
        if let Some(other) = partner(false) {
            let (sender, receiver) = if sends { (agent, other) } else { (other, agent) };
            self.why_apart(Some(sender), Some(receiver))
        } else if names.iter().any(|name| analysis.escaped().binary_search(name).is_ok()) {
            if sends { self.why_apart(Some(agent), None) } else { self.why_apart(None, Some(agent)) }
        } else if let Some(other) = partner(true) {
            say!("{} could meet it, but never runs.", other)
        } else if system.written.binders[channel].hidden {
            say!("The file has no call of it.")
        } else if let Some((_, &other)) = names.iter().find_map(of_any_arity) {
            say!("{} uses the same channel, but with another number of names.", other)
        } else {
            say!(if sends { "Nothing receives on {}." } else { "Nothing sends on {}." }, channel)
        }
    }

    /// Why two parties never meet, although both may run and flow gives them a channel.
    pub(super) fn why_apart(&self, sender: Option<AgentId>, receiver: Option<AgentId>) -> Sentence {
        let by_counting = self.meets(self.without_counting(), sender, receiver);
        match (sender.zip(receiver), by_counting) {
            (Some(_), true) => {
                say!("Counting shows that {} and {} never run together on one channel.", sender, receiver)
            }
            (Some(_), false) => {
                say!("Markers show that {} and {} never hold the same instance of a channel.", sender, receiver)
            }
            (None, true) => {
                let words = "Counting shows that the {} never knows the channel of {} while that agent runs.";
                say!(words, VarId::INTRUDER, sender.or(receiver))
            }
            (None, false) => {
                let words = "Markers show that the {} never knows the instance of the channel that {} holds.";
                say!(words, VarId::INTRUDER, sender.or(receiver))
            }
        }
    }

    pub(super) fn meets(&self, analysis: &Analysis, sender: Option<AgentId>, receiver: Option<AgentId>) -> bool {
        let core = &self.report.system.core;
        let mut meetings = sender.or(receiver).into_iter().flat_map(|agent| analysis.meetings_of(core, agent));
        meetings.any(|at| at.senders.binary_search(&sender).is_ok() && at.receivers.binary_search(&receiver).is_ok())
    }

    fn why_never_passed(&self, block: BlockId, Guard { left, right, equal }: Guard) -> Sentence {
        let template = match (equal, self.flow_alone().starts(block)) {
            (false, _) => "It needs {} and {} to differ, but they always hold the same name there.",
            (true, false) => "It needs {} and {} to be equal, but no name reaches both.",
            (true, true) if self.without_counting().starts(block) => {
                "It needs {} and {} to be equal, but counting rules out the meetings that would give both one name."
            }
            (true, true) => {
                "It needs {} and {} to be equal, but markers show that they never hold the same name there."
            }
        };
        say!(template, left, right)
    }

    fn obstacles(&self) -> &Obstacles {
        self.obstacles.get_or_init(|| Obstacles::new(self.report))
    }
}
