//! The judge of every violation. It trusts the machine and nothing that searches.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Repeat, Run, Script, repeat};
use crate::system::{Action, Core, VarId};
use crate::verify::goal::{Goal, Group};
use crate::verify::machine::{Context, Machine, Marker, Name, Step, Thread};

/// Runs `script`, and accepts it if every step is possible and the end breaks `goal`.
pub fn replay(core: &Core, context: &Context, goal: &Goal, script: &Script) -> Option<Run> {
    let mut stage = Stage::new(Machine::start(core, context, &script.equal)?);
    for step in &script.steps {
        stage.perform(step)?;
    }
    stage.judge(goal, script)
}

/// A machine, and what the markers of a script stand for in it.
#[derive(Clone)]
pub(super) struct Stage<'a> {
    pub machine: Machine<'a>,
    instances: FxHashMap<Marker, Marker>,
    intruder_names: FxHashMap<Marker, Name>,
    steps: Vec<Step>,
}

impl<'a> Stage<'a> {
    pub fn new(machine: Machine<'a>) -> Self {
        let instances = FxHashMap::from_iter([(Marker::EMPTY, Marker::EMPTY)]);
        Self { machine, instances, intruder_names: FxHashMap::default(), steps: Vec::new() }
    }

    /// Takes a step of the script.
    pub fn perform(&mut self, step: &Step) -> Option<()> {
        let [receiver, sender] = [step.receiver, step.sender].map(|end| end.map(|end| self.thread(end).ok_or(())));
        self.perform_with(step, receiver.transpose().ok()?, sender.transpose().ok()?)
    }

    /// Takes a step of the script, with these threads of the machine at its ends.
    pub fn perform_with(&mut self, step: &Step, receiver: Option<Thread>, sender: Option<Thread>) -> Option<()> {
        let taken = match (receiver, sender) {
            (Some(receiver), Some(sender)) => self.machine.communicate(receiver, sender),
            (None, sender) => self.machine.intercept(sender?),
            (Some(receiver), None) => {
                let names = step.names.iter().map(|&name| self.name(name)).collect::<Option<_>>()?;
                self.machine.inject(receiver, names)
            }
        }?;
        if receiver.is_some_and(|receiver| self.machine.core().agents[receiver.agent].action == Action::Resource) {
            self.instances.insert(step.continues, taken.continues);
        }
        self.steps.push(taken);
        Some(())
    }

    /// The machine's thread for one of the script, if its instance has started.
    pub fn thread(&self, thread: Thread) -> Option<Thread> {
        Some(Thread { marker: *self.instances.get(&thread.marker)?, ..thread })
    }

    /// Accepts the steps taken if what `claim` points at breaks `goal`.
    pub fn judge(mut self, goal: &Goal, claim: &Script) -> Option<Run> {
        let threads: Vec<Thread> = claim.threads.iter().map(|&thread| self.running(thread)).collect::<Option<_>>()?;
        threads.iter().all_unique().then_some(())?;
        let name = match claim.name {
            Some(name) => Some(self.name(name)?),
            None => None,
        };
        let repeat = match &claim.repeat {
            Some(Repeat { from, successors }) => {
                let successors = successors.iter().map(|&(old, new)| Some((self.thread(old)?, self.running(new)?)));
                Some(Repeat { from: *from, successors: successors.collect::<Option<_>>()? })
            }
            None => None,
        };
        let script = Script { equal: claim.equal.clone(), steps: self.steps, threads, name, repeat };
        let mut machine = self.machine;
        breaks(&mut machine, goal, &script).then(|| {
            let bindings = script.threads.iter().map(|&thread| bindings(&machine, goal, thread)).collect();
            Run { script, markers: machine.markers().clone(), bindings }
        })
    }

    fn running(&mut self, thread: Thread) -> Option<Thread> {
        self.thread(thread).filter(|&thread| self.machine.claim(thread))
    }

    fn name(&mut self, name: Name) -> Option<Name> {
        if name.origin != VarId::INTRUDER || name.marker == Marker::EMPTY {
            return Some(Name { marker: *self.instances.get(&name.marker)?, ..name });
        }
        let rank = self.intruder_names.len() + 1;
        Some(*self.intruder_names.entry(name.marker).or_insert_with(|| self.machine.intruder_name(rank)))
    }
}

/// What the properties mean. The threads of `script` run in `machine`, and all differ.
fn breaks(machine: &mut Machine, goal: &Goal, script: &Script) -> bool {
    let threads = script.threads.as_slice();
    match goal {
        Goal::Count { group, limit } => {
            let keys: Option<Vec<_>> = threads.iter().map(|&thread| key(machine, group, thread)).collect();
            keys.is_some_and(|keys| keys.len() as u64 > *limit && keys.iter().all_equal())
        }
        Goal::Exclusive(first, second) => threads.iter().collect_tuple().is_some_and(|(&one, &other)| {
            key(machine, first, one).is_some_and(|held| key(machine, second, other) == Some(held))
        }),
        Goal::Bounded(agents) => repeat::grows_for_ever(machine, agents, script),
        Goal::Secret(names) => {
            script.name.is_some_and(|name| names.contains(&name.origin) && machine.claim_known(name))
        }
        Goal::Never { names, variables } => script.name.zip(script.steps.last()).is_some_and(|(name, last)| {
            let parameters = last.receiver.map_or(&[][..], |receiver| &machine.core().names[receiver.agent]);
            let mut received = parameters.iter().zip(&last.names);
            names.contains(&name.origin) && received.any(|(var, &sent)| sent == name && variables.contains(var))
        }),
        Goal::SameInstance(pairs) => threads.iter().cartesian_product(pairs).any(|(&thread, &(agent, u, v))| {
            thread.agent == agent && machine.value(thread, u).marker != machine.value(thread, v).marker
        }),
    }
}

/// What `thread` counts under in `group`, if it belongs to it.
pub(in crate::verify) fn key(machine: &Machine, group: &Group, thread: Thread) -> Option<Option<Name>> {
    let at = group.binary_search_by_key(&thread.agent, |&(agent, _)| agent).ok()?;
    Some(group[at].1.map(|var| machine.canonical(machine.value(thread, var))))
}

fn bindings(machine: &Machine, goal: &Goal, thread: Thread) -> Vec<(VarId, Name)> {
    let named = goal.variables().filter(|&(agent, _)| agent == thread.agent).map(|(_, var)| var);
    machine.core().uses(thread.agent).chain(named).unique().map(|var| (var, machine.value(thread, var))).collect()
}
