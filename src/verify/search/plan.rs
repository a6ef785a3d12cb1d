//! What the search needs to know of each agent, worked out once for a goal.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::slice::Slice;
use crate::Meter;
use crate::analysis::Analysis;
use crate::ids::{Groups, Table};
use crate::system::{Action, AgentId, Binder, BlockId, Core, Entry, VarId};
use crate::verify::Goal;

/// The most variables that all agents together may keep. A long chain of inputs makes this quadratic.
const MAX_LIVE_VARIABLES: usize = 1 << 25;

pub struct Plan<'a> {
    pub core: &'a Core,
    pub slice: Slice,
    /// Whether the goal compares markers, so that states may only be renamed marker by marker.
    pub by_marker: bool,
    /// The sorted variables that a thread of each agent must remember. A name made outside every
    /// resource is the same in all threads, so no thread stores it.
    pub live: Table<AgentId, Vec<VarId>>,
    /// Whether a thread's own marker can show in a name that the goal compares.
    pub shows_marker: Table<AgentId, bool>,
    /// The first agent that is known to behave the same. Only bare outputs have another than themselves.
    pub class: Table<AgentId, AgentId>,
    /// The resources that run from start to end on each name. States leave them out.
    pub permanent: Groups<VarId, AgentId>,
    /// For an output with one possible partner, and no rival for it, that partner.
    pub only_partner: Table<AgentId, Option<AgentId>>,
    /// For an input that starts one plain input and nothing else, that input.
    pub next_link: Table<AgentId, Option<AgentId>>,
    /// How many arms lie between a block and the prefix before it.
    arm_depth: Table<BlockId, u32>,
}

impl<'a> Plan<'a> {
    /// `None` if it would take too much memory.
    pub fn new(core: &'a Core, analysis: &Analysis, goal: &Goal, meter: &Meter) -> Option<Self> {
        meter.spend(20 * core.agents.len() as u64);
        let mut arm_depth = Table::<BlockId, u32>::default();
        for &entry in core.blocks.values() {
            arm_depth.push(if let Entry::Arm(fork, _) = entry { arm_depth[core.forks[fork]] + 1 } else { 0 });
        }
        let mut plan = Self {
            core,
            slice: Slice::new(core, analysis, goal),
            by_marker: matches!(goal, Goal::SameInstance(_)),
            live: Table::filled(core.agents.len(), Vec::new()),
            shows_marker: Table::filled(core.agents.len(), false),
            class: core.agents.ids().collect(),
            permanent: Groups::default(),
            only_partner: Table::filled(core.agents.len(), None),
            next_link: Table::default(),
            arm_depth,
        };
        let roots = plan.kept_in(BlockId::ROOT).filter(|&agent| plan.is_permanent(agent)).collect_vec();
        plan.permanent = Groups::from_pairs(core.binders.len(), roots.iter().map(|&id| (core.agents[id].channel, id)));
        plan.next_link = core.agents.ids().map(|agent| plan.find_next_link(agent)).collect();
        plan.find_classes();
        plan.find_only_partners();
        plan.find_live(goal).map(|()| plan)
    }

    pub fn kept_in(&self, block: BlockId) -> impl Iterator<Item = AgentId> {
        self.core.agents_in(block).iter().copied().filter(|&agent| self.slice.kept[agent])
    }

    pub fn useful_arms(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let arms = self.core.forks_in(block).iter().flat_map(|&fork| self.core.arms(fork));
        arms.copied().filter(|&arm| self.slice.useful[arm])
    }

    pub fn useful_body(&self, agent: AgentId) -> Option<BlockId> {
        self.core.agents[agent].body.filter(|&body| self.slice.useful[body])
    }

    pub fn is_permanent(&self, agent: AgentId) -> bool {
        let found = self.core.agents[agent];
        found.action == Action::Resource && found.block == BlockId::ROOT && !self.slice.watched[agent]
    }

    /// Whether `var` holds the same name wherever it is in scope.
    pub fn is_constant(&self, var: VarId) -> bool {
        !matches!(self.core.binders[var], Binder::Parameter(_)) && self.core.resource_making(var).is_none()
    }

    /// Whether two agents that start together lie in different arms of one fork.
    pub fn exclude_each_other(&self, one: AgentId, other: AgentId) -> bool {
        let mut blocks = [one, other].map(|agent| self.core.agents[agent].block);
        while blocks[0] != blocks[1] {
            let forks = blocks.map(|block| match self.core.blocks[block] {
                Entry::Arm(fork, _) => Some(fork),
                _ => None,
            });
            let deeper = usize::from(self.arm_depth[blocks[1]] > self.arm_depth[blocks[0]]);
            match forks[deeper] {
                Some(_) if forks[0] == forks[1] => return true,
                Some(fork) => blocks[deeper] = self.core.forks[fork],
                None => break,
            }
        }
        false
    }

    fn find_next_link(&self, agent: AgentId) -> Option<AgentId> {
        let body = self.useful_body(agent)?;
        let next = self.kept_in(body).exactly_one().ok()?;
        let alone = self.useful_arms(body).next().is_none() && self.core.restrictions_in(body).is_empty();
        (alone && self.core.agents[next].action == Action::Input && !self.slice.watched[next]).then_some(next)
    }

    fn find_classes(&mut self) {
        let core = self.core;
        let mut first = FxHashMap::default();
        for (id, agent) in core.agents.iter().filter(|&(id, _)| self.slice.kept[id] && !self.slice.watched[id]) {
            if agent.action == Action::Output && self.useful_body(id).is_none() {
                self.class[id] = *first.entry((agent.channel, &core.names[id])).or_insert(id);
            }
        }
    }

    /// Calls and silent steps are of this kind, but so is any use of a private channel like theirs.
    fn find_only_partners(&mut self) {
        let core = self.core;
        let mut is_sent = Table::filled(core.binders.len(), false);
        core.agents.ids().flat_map(|agent| core.uses(agent).skip(1)).for_each(|var| is_sent[var] = true);
        let users = core.agents.iter().filter(|&(id, _)| self.slice.kept[id]).map(|(id, agent)| (agent.channel, id));
        for (channel, users) in Groups::from_pairs(core.binders.len(), users).iter() {
            let sends = |agent: &&AgentId| core.agents[**agent].action == Action::Output;
            let Ok(&receiver) = users.iter().filter(|agent| !sends(agent)).exactly_one() else { continue };
            let found = core.agents[receiver];
            if is_sent[channel] || core.binders[channel] != Binder::Restriction(found.block) {
                continue;
            }
            for &sender in users.iter().filter(sends) {
                let block = core.agents[sender].block;
                let has_no_rival = match found.action {
                    // An output that restarts its own resource would only fill states with copies.
                    Action::Resource => Some(block) != found.body,
                    _ => users.len() == 2 && block == found.block && !self.slice.watched[receiver],
                };
                let fits = core.names[sender].len() == core.names[receiver].len();
                self.only_partner[sender] = (has_no_rival && fits).then_some(receiver);
            }
        }
    }

    fn find_live(&mut self, goal: &Goal) -> Option<()> {
        let core = self.core;
        goal.variables().for_each(|(agent, var)| self.live[agent].push(var));
        let mut needs = Table::<BlockId, Vec<VarId>>::filled(core.blocks.len(), Vec::new());
        let mut makes_compared = Table::filled(core.blocks.len(), false);
        let mut total = 0;
        for block in core.blocks.ids().rev() {
            if !self.slice.useful[block] {
                continue;
            }
            let mut needed = Vec::new();
            makes_compared[block] = core.restrictions_in(block).iter().any(|&name| self.slice.compared[name]);
            for agent in self.kept_in(block).collect_vec() {
                let body = self.useful_body(agent);
                let later = body.map(|body| std::mem::take(&mut needs[body])).unwrap_or_default();
                let read = core.uses(agent).chain(later).chain(self.live[agent].iter().copied());
                self.live[agent] = read.filter(|&var| !self.is_constant(var)).sorted_unstable().dedup().collect();
                needed.extend(&self.live[agent]);
                let goes_on = body.filter(|_| self.by_marker && core.agents[agent].action != Action::Resource);
                self.shows_marker[agent] = goes_on.is_some_and(|body| makes_compared[body]);
                makes_compared[block] |= self.shows_marker[agent];
            }
            for arm in self.useful_arms(block) {
                needed.append(&mut needs[arm]);
                makes_compared[block] |= makes_compared[arm];
            }
            if let Entry::Arm(_, Some(guard)) = core.blocks[block] {
                needed.extend([guard.left, guard.right]);
            }
            total += needed.len();
            (total <= MAX_LIVE_VARIABLES).then_some(())?;
            needed.retain(|&var| core.scope(var) < block);
            needs[block] = needed;
        }
        Some(())
    }
}
