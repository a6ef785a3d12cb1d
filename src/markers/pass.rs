//! The least fixpoint of the marker pass: which steps are taken, and in what order.
//!
//! Values only grow, in lattices of finite height, so it ends. What one step computes is in
//! `meeting.rs` and `guard.rs`.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::agenda::Agenda;
use super::equalities::Equalities;
use super::plan::{Candidate, Plan};
use super::solution::Solution;
use super::store::{Meet, Store, Value};
use super::windows::Home;
use crate::analysis::{Gate, Options};
use crate::ids::{Groups, Table};
use crate::system::{Action, Agent, AgentId, Binder, BlockId, Core, VarId};

/// The pass in progress. It takes a step only once the step's [`Gate`] has been admitted.
pub struct Pass<'a> {
    pub(super) core: &'a Core,
    pub(super) options: &'a Options,
    pub(super) plan: &'a Plan,
    pub(super) store: &'a mut Store,
    pub(super) equalities: Option<Equalities>,
    /// The markers of each block's threads, beside the empty word.
    pub(super) threads: Table<BlockId, Value>,
    /// For each slot, the pairs of a thread's marker and a name's marker.
    pub(super) values: Vec<Value>,
    /// For each name, the pairs of a marker of the intruder's and that of a name which it knows.
    pub(super) knowledge: Table<VarId, Value>,
    /// The pairs of a sender's marker and that of a name which it gave to the intruder.
    leaks: IndexMap<(VarId, Home), Value, FxBuildHasher>,
    candidates_in: Groups<BlockId, u32>,
    agenda: Agenda,
    /// When each block last changed and each candidate was last tried, on a clock that counts tries.
    changed_at: Table<BlockId, usize>,
    tried_at: Vec<usize>,
    /// When each agent last went on to its continuation in a way that no partner narrows.
    went_on_at: Table<AgentId, usize>,
    clock: usize,
    work: usize,
    happens: Vec<bool>,
    /// `None` admits every gate.
    admitted: Option<FxHashSet<Gate>>,
    waiting: IndexSet<Gate, FxBuildHasher>,
}

impl<'a> Pass<'a> {
    /// Starts the root block. Gates are admitted from the start unless the counting pass is on.
    pub fn new(
        core: &'a Core,
        options: &'a Options,
        plan: &'a Plan,
        equalities: Option<Equalities>,
        store: &'a mut Store,
    ) -> Self {
        let agenda = Agenda::new(core, &plan.candidates);
        let intruder = agenda.intruder();
        let block_of = move |party: Option<AgentId>| party.map_or(intruder, |agent| core.agents[agent].block);
        let sides = plan
            .candidates
            .iter()
            .zip(0..)
            .flat_map(|(at, id)| [(block_of(at.receiver), id), (block_of(at.sender), id)]);
        let mut pass = Self {
            core,
            options,
            plan,
            store,
            equalities,
            threads: Table::filled(core.blocks.len(), Value::BOTTOM),
            values: vec![Value::BOTTOM; plan.slots.count()],
            knowledge: Table::filled(core.binders.len(), Value::BOTTOM),
            leaks: IndexMap::default(),
            candidates_in: Groups::from_pairs(core.blocks.len() + 1, sides),
            agenda,
            changed_at: Table::filled(core.blocks.len() + 1, 0),
            tried_at: vec![0; plan.candidates.len()],
            went_on_at: Table::filled(core.agents.len(), 0),
            clock: 1,
            work: 0,
            happens: vec![false; plan.candidates.len()],
            admitted: options.passes.counting.then(FxHashSet::default),
            waiting: IndexSet::default(),
        };
        if options.free.has_intruder() {
            pass.knowledge[VarId::INTRUDER] = Value::INTRUDERS_OWN;
            core.free_names().for_each(|name| pass.knowledge[name] = Value::INTRUDER);
        }
        pass.start(BlockId::ROOT, Value::START, |_, _, _| Value::BOTTOM);
        pass
    }

    /// Takes every admitted step until nothing changes. Gives `None` if the work runs past the plan's allowance.
    pub fn run(&mut self) -> Option<()> {
        while let Some(block) = self.agenda.pop() {
            for at in self.candidates_in.range(block) {
                let id = self.candidates_in.values()[at] as usize;
                if self.tried_at[id] <= self.changed_at[block] {
                    self.clock += 1;
                    self.tried_at[id] = self.clock;
                    self.happens[id] |= self.meet(id).is_some();
                }
            }
            if block != self.agenda.intruder() {
                let core = self.core;
                core.forks_in(block).iter().flat_map(|&fork| core.arms(fork)).for_each(|&arm| self.pick(block, arm));
            }
            if self.work > self.plan.allowance {
                return None;
            }
        }
        Some(())
    }

    /// The gates of the steps that markers allow, and that have not been admitted.
    pub fn waiting(&self) -> Vec<Gate> {
        self.waiting.iter().copied().collect()
    }

    /// Lets the steps behind `gate` be taken.
    pub fn admit(&mut self, gate: Gate) {
        self.waiting.swap_remove(&gate);
        self.admitted.iter_mut().for_each(|admitted| admitted.extend([gate]));
        self.touch(self.core.agents[gate.agent()].block);
    }

    /// Lets every step be taken, now and later.
    pub fn admit_all(&mut self) {
        self.admitted = None;
        self.waiting().into_iter().for_each(|gate| self.admit(gate));
    }

    /// Whether each block has started.
    pub fn started(&self) -> Table<BlockId, bool> {
        self.threads.values().iter().map(|thread| thread.is_some()).collect()
    }

    /// The meetings that have happened, each as a name, a receiver and a sender.
    pub fn meetings(&self) -> Vec<(VarId, Option<AgentId>, Option<AgentId>)> {
        let happened = self.plan.candidates.iter().zip(&self.happens).filter(|(_, happens)| **happens);
        happened.map(|(&Candidate { name, receiver, sender, .. }, _)| (name, receiver, sender)).collect()
    }

    /// The values that were reached, apart from the store.
    pub fn finish(self) -> Solution {
        let pair = |value: &Value| self.store.pair(*value).cloned();
        let mut leaks: Vec<_> =
            self.leaks.iter().filter_map(|(&(name, home), at)| Some((name, home, pair(at)?))).collect();
        leaks.sort_by_key(|&(name, home, _)| (name, home));
        Solution {
            slots: self.plan.slots.clone(),
            windows: self.plan.windows.clone(),
            threads: self.threads.values().iter().map(pair).collect(),
            values: self.values.iter().map(pair).collect(),
            leaks,
            equalities: self.equalities,
        }
    }

    /// The pairs of a marker of `block`'s threads and that of a name of `name` in `var`.
    pub(super) fn value(&self, block: BlockId, var: VarId, name: VarId) -> Value {
        if self.core.is_constant(var) {
            return if name == var { self.threads[block] } else { Value::BOTTOM };
        }
        self.plan.slots.find(block, var, name).map_or(Value::BOTTOM, |slot| self.values[slot])
    }

    /// Starts `block` with the markers `thread`. `value` gives each name of each variable that it does not restrict.
    pub(super) fn start(
        &mut self,
        block: BlockId,
        thread: Value,
        mut value: impl FnMut(&mut Self, VarId, VarId) -> Value,
    ) {
        let (core, slots) = (self.core, &self.plan.slots);
        let mut changed = grow(self.store, &mut self.threads[block], thread);
        for (var, range) in slots.of_block(block) {
            let is_fresh = core.binders[var] == Binder::Restriction(block);
            for (slot, &name) in range.zip(slots.names(var)) {
                let found = if is_fresh { self.store.diagonal(thread) } else { value(self, var, name) };
                changed |= grow(self.store, &mut self.values[slot], found);
            }
        }
        self.work += 1 + slots.count_in(block);
        if changed {
            self.touch(block);
            for &name in core.restrictions_in(block).iter().filter(|&&name| self.options.is_known(name)) {
                self.leak(name, Home::of_block(core, block), self.value(block, name, name));
            }
        }
    }

    /// Tells the intruder the names in `value`, whose first word is the marker of a thread of `sender`.
    pub(super) fn leak(&mut self, name: VarId, sender: Home, value: Value) {
        if grow(self.store, self.leaks.entry((name, sender)).or_default(), value) {
            let thread = self.store.first(value);
            let marker = self.store.meet(Meet::Seconds, thread, value);
            let known = self.store.meet(Meet::Chain, Value::INTRUDER, marker);
            if grow(self.store, &mut self.knowledge[name], known) {
                self.touch(self.agenda.intruder());
            }
        }
    }

    /// Whether a step behind `gate` may be taken. If not, the gate waits for the counting pass.
    pub(super) fn passes(&mut self, gate: Gate) -> bool {
        let Some(admitted) = &self.admitted else { return true };
        let agent = self.core.agents[gate.agent()];
        let always_runs = agent.action == Action::Resource && agent.block == BlockId::ROOT;
        let always_known = matches!(gate, Gate::Knows(_, name) if !self.options.may_be_secret(self.core, name));
        let passes = always_runs || always_known || admitted.contains(&gate);
        if !passes {
            self.waiting.insert(gate);
        }
        passes
    }

    /// Whether `agent` need not go on to its continuation, because it has since its block last changed.
    ///
    /// On a constant channel, a partner has no say in how it goes on, unless that `takes` something from it.
    pub(super) fn has_gone_on(&mut self, agent: AgentId, takes: bool) -> bool {
        let Agent { channel, block, .. } = self.core.agents[agent];
        let is_alone = !takes && self.core.is_constant(channel);
        is_alone && std::mem::replace(&mut self.went_on_at[agent], self.clock) > self.changed_at[block]
    }

    /// Has the steps of `block` tried again.
    pub(super) fn touch(&mut self, block: BlockId) {
        self.changed_at[block] = self.clock;
        self.agenda.push(block);
    }
}

fn grow(store: &mut Store, value: &mut Value, more: Value) -> bool {
    let joined = store.join(*value, more);
    std::mem::replace(value, joined) != joined
}
