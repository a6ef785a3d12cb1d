//! A seeded random run.

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Context, Machine, Name, Step, Thread};
use crate::system::{Action, Core, FreeNames, VarId};

/// How many names of its own the intruder draws from. With few, it often sends one twice.
const INTRUDER_NAMES: usize = 3;

/// A machine that takes a random step at each call of `next`, until none is possible.
///
/// Every choice is settled as it starts, so [`Machine::threads`] is the whole state.
pub struct Walk<'a> {
    machine: Machine<'a>,
    rng: Rng,
    equal: Vec<Vec<VarId>>,
    /// For each channel, the threads that wait on it.
    ports: FxHashMap<Name, Vec<Port>>,
    /// The ports on which a step is possible, each as its channel and its position there.
    ready: IndexSet<(Name, usize), FxBuildHasher>,
    /// How much of the intruder's knowledge `ready` takes into account.
    learned: usize,
}

#[derive(Default)]
struct Port {
    arity: usize,
    receivers: Vec<Thread>,
    senders: Vec<Thread>,
}

impl<'a> Walk<'a> {
    /// Starts a run. Where the context allows it, about half of the seeds take some free names for one.
    pub fn new(core: &'a Core, context: &'a Context, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut equal = Vec::new();
        if context.free == FreeNames::Open && rng.bool() {
            equal.resize(core.free_names().count(), Vec::new());
            for name in core.free_names() {
                let group = rng.usize(..equal.len());
                equal[group].push(name);
            }
            equal = equal.into_iter().filter(|group| group.len() > 1).sorted().collect();
        }
        let machine = Machine::start(core, context, &equal).expect("open free names may be equal");
        let mut walk =
            Self { machine, rng, equal, ports: FxHashMap::default(), ready: IndexSet::default(), learned: 0 };
        walk.settle();
        walk
    }

    /// The current state.
    pub fn machine(&self) -> &Machine<'a> {
        &self.machine
    }

    /// The groups of free names that this run takes for one.
    pub fn equal(&self) -> &[Vec<VarId>] {
        &self.equal
    }

    fn settle(&mut self) {
        let core = self.machine.core;
        while let Some(&(fork, marker)) = self.machine.open_choices.last() {
            let arms = core.arms(fork);
            self.machine.choose(arms[self.rng.usize(..arms.len())], marker);
        }
        for thread in self.machine.take_started() {
            let (channel, arity) = (self.machine.channel(thread), core.names[thread.agent].len());
            let ports = self.ports.entry(channel).or_default();
            let at = ports.iter().position(|port| port.arity == arity).unwrap_or_else(|| {
                ports.push(Port { arity, ..Port::default() });
                ports.len() - 1
            });
            match core.agents[thread.agent].action {
                Action::Output => ports[at].senders.push(thread),
                _ => ports[at].receivers.push(thread),
            }
            self.review(channel);
        }
        while let Some(&name) = self.machine.known.get_index(self.learned) {
            self.learned += 1;
            self.review(name);
        }
    }

    fn review(&mut self, channel: Name) {
        let ends_needed = if self.machine.knows(channel) { 1 } else { 2 };
        for (at, port) in self.ports.get(&channel).into_iter().flatten().enumerate() {
            if usize::from(!port.receivers.is_empty()) + usize::from(!port.senders.is_empty()) >= ends_needed {
                self.ready.insert((channel, at));
            } else {
                self.ready.swap_remove(&(channel, at));
            }
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let Self { machine, rng, ports, ready, .. } = self;
        let (channel, at) = ready[rng.choice(0..ready.len())?];
        let Port { arity, receivers, senders } = &mut ports.get_mut(&channel)?[at];
        let direct = !receivers.is_empty() && !senders.is_empty() && (!machine.knows(channel) || rng.u8(..5) < 3);
        let sends = rng.usize(..receivers.len() + senders.len()) < senders.len();
        let sender = (direct || sends).then(|| senders.swap_remove(rng.usize(..senders.len())));
        let receiver = (direct || !sends).then(|| {
            let at = rng.usize(..receivers.len());
            let stays = machine.core.agents[receivers[at].agent].action == Action::Resource;
            if stays { receivers[at] } else { receivers.swap_remove(at) }
        });
        let step = match (receiver, sender) {
            (Some(receiver), Some(sender)) => machine.communicate(receiver, sender),
            (None, sender) => machine.intercept(sender?),
            (Some(receiver), None) => {
                let names = (0..*arity).map(|_| machine.random_known_name(rng)).collect();
                machine.inject(receiver, names)
            }
        };
        self.review(channel);
        self.settle();
        step
    }
}

impl Machine<'_> {
    /// A name that the intruder could send.
    pub(crate) fn random_known_name(&mut self, rng: &mut Rng) -> Name {
        let learned = self.known.get_index(rng.usize(..=self.known.len())).copied();
        learned.unwrap_or_else(|| self.intruder_name(rng.usize(..INTRUDER_NAMES)))
    }
}
