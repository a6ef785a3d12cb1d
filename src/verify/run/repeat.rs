//! Steps that can repeat for ever.
//!
//! The semantics cannot tell names apart but by comparing them. So if some steps leave behind a
//! copy of every older thread that they used, with its names replaced one for one, the same steps
//! can be taken on those copies, and leave copies again.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::causes::Causes;
use super::replay::Stage;
use super::{Repeat, Run, Script};
use crate::Meter;
use crate::system::{Action, AgentId, Binder, Core, Entry, VarId};
use crate::verify::Goal;
use crate::verify::machine::{Context, Machine, Name, Step, Thread};

/// How many assignments of successors are tried for one stretch of steps.
const MAX_ASSIGNMENTS: usize = 200;
/// In a longer run, a stretch begins and ends just after a thread that counts has started.
const MAX_STEPS_CUT_ANYWHERE: usize = 64;

/// Whether the repeating part of `script`, which `machine` has run, adds a thread of `agents` in every round.
pub(super) fn grows_for_ever(machine: &Machine, agents: &[AgentId], script: &Script) -> bool {
    let Some(Repeat { from, successors }) = script.repeat.as_ref().filter(|it| it.from < script.steps.len()) else {
        return false;
    };
    let causes = Causes::new(machine.core(), &script.steps);
    let round = Round::new(machine, &causes, &script.steps, *from);
    let mut renaming = Renaming::default();
    successors.iter().map(|(old, _)| old).eq(&round.used)
        && successors.iter().map(|(_, new)| new).all_unique()
        && successors.iter().all(|&(old, new)| round.passes_on(old, new, &mut renaming))
        && round.adds(agents, &script.threads)
}

/// Looks in `run`, which ends with many threads of `agents`, for the earliest steps that repeat.
pub fn find_loop(core: &Core, context: &Context, agents: &[AgentId], run: &Run, meter: &Meter) -> Option<Run> {
    // Making one thread at a time cuts the run into stretches that are likely to be alike.
    let causes = Causes::new(core, &run.script.steps);
    let births = run.script.threads.iter().filter_map(|&thread| causes.birth(thread)).sorted();
    let script = run.script.with_steps(causes.schedule(births));
    let mut stage = Stage::new(Machine::start(core, context, &script.equal)?);
    script.steps.iter().try_for_each(|step| stage.perform(step))?;
    let machine = stage.machine.clone();
    let Script { steps, threads, equal, .. } = stage.judge(&Goal::at_most(agents, 0), &script)?.script;

    let causes = Causes::new(core, &steps);
    let ends = steps.iter().flat_map(|step| step.receiver.into_iter().chain(step.sender));
    let cast: Vec<Thread> = ends.chain(threads.iter().copied()).chain(machine.threads()).unique().collect();
    let lives = cast.into_iter().map(|thread| (thread.agent, (thread, causes.birth(thread), causes.death(thread))));
    let lives = lives.into_group_map();
    let cuts: Vec<usize> = if steps.len() <= MAX_STEPS_CUT_ANYWHERE {
        (0..=steps.len()).collect()
    } else {
        threads.iter().map(|&thread| causes.birth(thread).map_or(0, |birth| birth + 1)).sorted().dedup().collect()
    };
    let stretches =
        cuts.iter().enumerate().flat_map(|(at, &end)| cuts[..at].iter().rev().map(move |&from| (from, end)));
    for (from, end) in stretches {
        meter.spend(20 * steps.len() as u64).then_some(())?;
        let alive = |agent: &AgentId| {
            let lives = lives.get(agent).into_iter().flatten();
            let lives = lives.filter(|(_, birth, death)| *birth < Some(end) && death.is_none_or(|death| death >= end));
            lives.map(|&(thread, ..)| thread).collect_vec()
        };
        let round = Round::new(&machine, &causes, &steps[..end], from);
        let threads: Vec<Thread> = agents.iter().flat_map(alive).filter(|&thread| round.starts(thread)).collect();
        if !round.adds(agents, &threads) {
            continue;
        }
        let candidates: Vec<Vec<Thread>> = round.used.iter().map(|old| alive(&old.agent)).collect();
        let Some(successors) = round.assign(&candidates, meter) else { continue };
        let repeat = Some(Repeat { from, successors });
        let claim = Script { equal: equal.clone(), steps: steps[..end].to_vec(), threads, name: None, repeat };
        if let Some(run) = super::replay(core, context, &Goal::Bounded(agents.to_vec()), &claim) {
            return Some(run);
        }
    }
    None
}

/// The steps from one index to the end.
struct Round<'a> {
    machine: &'a Machine<'a>,
    causes: &'a Causes<'a>,
    from: usize,
    end: usize,
    /// The threads that these steps use and earlier steps started.
    used: IndexSet<Thread, FxBuildHasher>,
}

/// A one-to-one map from the names of one round to those of the next.
#[derive(Clone, Default)]
struct Renaming {
    forward: IndexMap<Name, Name, FxBuildHasher>,
    backward: FxHashMap<Name, Name>,
}

impl<'a> Round<'a> {
    fn new(machine: &'a Machine<'a>, causes: &'a Causes<'a>, steps: &[Step], from: usize) -> Self {
        let ends = steps[from..].iter().flat_map(|step| step.receiver.into_iter().chain(step.sender));
        let used = ends.filter(|&thread| causes.birth(thread) < Some(from)).collect();
        Self { machine, causes, from, end: steps.len(), used }
    }

    fn starts(&self, thread: Thread) -> bool {
        self.causes.birth(thread) >= Some(self.from)
    }

    fn is_resource(&self, thread: Thread) -> bool {
        self.machine.core().agents[thread.agent].action == Action::Resource
    }

    /// Whether more of `remaining` are new threads of `agents` than the round takes away.
    fn adds(&self, agents: &[AgentId], remaining: &[Thread]) -> bool {
        let counts = |thread: &&Thread| agents.binary_search(&thread.agent).is_ok();
        let taken = self.used.iter().filter(counts).filter(|&&thread| !self.is_resource(thread));
        remaining.iter().filter(counts).filter(|&&thread| self.starts(thread)).count() > taken.count()
    }

    /// Whether `new` can take the part of `old`. It must be a thread that the next round leaves behind too.
    fn passes_on(&self, old: Thread, new: Thread, renaming: &mut Renaming) -> bool {
        let core = self.machine.core();
        let is_free = |name: Name| core.binders[name.origin] == Binder::Free;
        let known_before = |name, index| self.machine.knows(name) && self.causes.lesson(name, usize::MAX) < Some(index);
        // A name that is known from its creation may be intercepted later, which hides when it was learned.
        let maybe_known =
            |name: Name| known_before(name, self.from) || self.machine.context().declares_known(name.origin);
        old.agent == new.agent
            && (self.starts(new) || self.is_resource(new) && self.used.contains(&new))
            && outer_variables(core, old.agent).all(|var| {
                let (was, becomes) = (self.machine.value(old, var), self.machine.value(new, var));
                (was == becomes || !is_free(was) && !is_free(becomes))
                    && (was == becomes || !maybe_known(was) || known_before(becomes, self.end))
                    && *renaming.forward.entry(was).or_insert(becomes) == becomes
                    && *renaming.backward.entry(becomes).or_insert(was) == was
            })
    }

    /// Picks a successor for each used thread from its candidates, by backtracking.
    fn assign(&self, candidates: &[Vec<Thread>], meter: &Meter) -> Option<Vec<(Thread, Thread)>> {
        let mut partial = vec![(Vec::new(), Renaming::default())];
        for _ in 0..MAX_ASSIGNMENTS + self.used.len() {
            let (successors, renaming) = partial.pop()?;
            let Some(&old) = self.used.get_index(successors.len()) else { return Some(successors) };
            for &new in &candidates[successors.len()] {
                meter.spend(50 + 4 * renaming.forward.len() as u64);
                let mut renaming = renaming.clone();
                if successors.iter().all(|&(_, taken)| taken != new) && self.passes_on(old, new, &mut renaming) {
                    partial.push(([successors.as_slice(), &[(old, new)]].concat(), renaming));
                }
            }
        }
        None
    }
}

/// The variables that `agent` or anything after it reads, and that are bound outside it.
fn outer_variables(core: &Core, agent: AgentId) -> impl Iterator<Item = VarId> {
    let mut read: Vec<VarId> = core.uses(agent).collect();
    let mut blocks = Vec::from_iter(core.agents[agent].body);
    while let Some(block) = blocks.pop() {
        if let Entry::Arm(_, Some(guard)) = core.blocks[block] {
            read.extend([guard.left, guard.right]);
        }
        read.extend(core.agents_in(block).iter().flat_map(|&inner| core.uses(inner)));
        blocks.extend(core.agents_in(block).iter().filter_map(|&inner| core.agents[inner].body));
        blocks.extend(core.forks_in(block).iter().flat_map(|&fork| core.arms(fork)));
    }
    read.into_iter().filter(move |&var| core.scope(var) <= core.agents[agent].block)
}
