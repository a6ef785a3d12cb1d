//! Which steps of a run each step needs. Any order that respects this is a run too.

use rustc_hash::FxHashMap;

use super::Script;
use crate::system::{Action, AgentId, Binder, BlockId, Core, Entry, VarId};
use crate::verify::machine::{Marker, Name, Step, Thread};

/// An index of steps that have their true markers.
pub struct Causes<'a> {
    core: &'a Core,
    steps: &'a [Step],
    /// The step after which an agent's continuation starts under a marker.
    continued: FxHashMap<(AgentId, Marker), usize>,
    /// The step in which the intruder first receives a name.
    intercepted: FxHashMap<Name, usize>,
}

impl<'a> Causes<'a> {
    pub fn new(core: &'a Core, steps: &'a [Step]) -> Self {
        let (mut continued, mut intercepted) = (FxHashMap::default(), FxHashMap::default());
        for (index, step) in steps.iter().enumerate() {
            continued.extend(step.sender.map(|sender| ((sender.agent, sender.marker), index)));
            continued.extend(step.receiver.map(|receiver| ((receiver.agent, step.continues), index)));
            for &name in step.names.iter().filter(|_| step.receiver.is_none()) {
                intercepted.entry(name).or_insert(index);
            }
        }
        Self { core, steps, continued, intercepted }
    }

    /// The step that starts `thread`. `None` if it runs from the start.
    pub fn birth(&self, thread: Thread) -> Option<usize> {
        self.start_of(self.core.agents[thread.agent].block, thread.marker)
    }

    /// The step that ends `thread`, if one does.
    pub fn death(&self, thread: Thread) -> Option<usize> {
        let ends = self.core.agents[thread.agent].action != Action::Resource;
        self.continued.get(&(thread.agent, thread.marker)).copied().filter(|_| ends)
    }

    /// The step from which the intruder knows `name`, given that it does before step `needed`.
    pub fn lesson(&self, name: Name, needed: usize) -> Option<usize> {
        if name.origin == VarId::INTRUDER || self.core.binders[name.origin] == Binder::Free {
            return None;
        }
        // A name that was not intercepted is one that the intruder knows from its creation.
        let intercepted = self.intercepted.get(&name).copied().filter(|&index| index < needed);
        intercepted.or_else(|| self.start_of(self.core.scope(name.origin), name.marker))
    }

    /// The steps that `targets` need, each just before it is needed, with the targets in the order given.
    pub fn schedule(&self, targets: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.steps.len()]);
        for target in targets {
            let mut stack = vec![(target, false)];
            while let Some((index, causes_done)) = stack.pop() {
                if causes_done {
                    order.push(index);
                } else if !std::mem::replace(&mut seen[index], true) {
                    stack.push((index, true));
                    let first_cause = stack.len();
                    stack.extend(self.of(index).map(|cause| (cause, false)));
                    stack[first_cause..].sort_unstable_by(|one, other| other.cmp(one));
                }
            }
        }
        order
    }

    fn of(&self, index: usize) -> impl Iterator<Item = usize> {
        let Step { receiver, sender, channel, names, .. } = &self.steps[index];
        let sent = names.iter().filter(|_| sender.is_none());
        let known = sent.chain((sender.is_none() || receiver.is_none()).then_some(channel));
        let births = receiver.iter().chain(sender).filter_map(|&thread| self.birth(thread));
        births.chain(known.filter_map(move |&name| self.lesson(name, index)))
    }

    fn start_of(&self, mut block: BlockId, marker: Marker) -> Option<usize> {
        loop {
            match self.core.blocks[block] {
                Entry::Start => return None,
                Entry::After(agent) => return self.continued.get(&(agent, marker)).copied(),
                Entry::Arm(fork, _) => block = self.core.forks[fork],
            }
        }
    }
}

impl Script {
    /// The same claim with the steps at `indices`, in that order.
    pub(super) fn with_steps(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self {
            equal: self.equal.clone(),
            steps: indices.into_iter().map(|index| self.steps[index].clone()).collect(),
            threads: self.threads.clone(),
            name: self.name,
            repeat: None,
        }
    }
}
