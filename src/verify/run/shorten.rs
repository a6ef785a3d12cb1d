//! Makes a run as short as taking out single steps can.

use itertools::Itertools;

use super::causes::Causes;
use super::replay::Stage;
use super::{Run, Script};
use crate::Meter;
use crate::Stop;
use crate::system::{Action, Core};
use crate::verify::Goal;
use crate::verify::machine::{Context, Machine, Step, Thread};

/// The work after which the run is reported as it is by then.
const BUDGET_UNITS: u64 = 20_000_000;
const UNITS_PER_STEP: u64 = 40;

/// A run that still breaks `goal`, which must not be `bounded`, and is no longer than `run`.
pub fn shorten(core: &Core, context: &Context, goal: &Goal, run: Run, stop: &Stop) -> Run {
    let Some(machine) = Machine::start(core, context, &run.script.equal) else { return run };
    let editor = Editor { start: Stage::new(machine), goal, meter: Meter::limited(stop, BUDGET_UNITS) };
    let mut best = editor.attempt(&needed(core, goal, &run.script)).unwrap_or(run);
    let mut index = best.script.steps.len();
    while index > 0 && editor.meter.spend(0) {
        index -= 1;
        let shorter = edits(&best.script, index).find_map(|script| editor.attempt(&script));
        if let Some(shorter) = shorter {
            best = editor.attempt(&needed(core, goal, &shorter.script)).unwrap_or(shorter);
            index = best.script.steps.len();
        }
    }
    for group in (0..best.script.equal.len()).rev() {
        let mut script = best.script.clone();
        script.equal.remove(group);
        best = super::replay(core, context, goal, &script).unwrap_or(best);
    }
    best
}

/// The steps that the breach depends on, in their order.
fn needed(core: &Core, goal: &Goal, script: &Script) -> Script {
    let causes = Causes::new(core, &script.steps);
    let last = match goal {
        Goal::Never { .. } => script.steps.len().checked_sub(1),
        _ => script.name.and_then(|name| causes.lesson(name, usize::MAX)),
    };
    let targets = script.threads.iter().filter_map(|&thread| causes.birth(thread)).chain(last);
    script.with_steps(causes.schedule(targets).into_iter().sorted())
}

/// The script without one step. If the intruder receives in it, also each in which that output meets
/// an input to which the intruder later sends on the same channel.
fn edits(script: &Script, index: usize) -> impl Iterator<Item = Script> {
    let removed = &script.steps[index];
    let without = move || script.with_steps((0..script.steps.len()).filter(|&other| other != index));
    let relays = (index + 1..script.steps.len()).filter(move |&later| {
        removed.receiver.is_none()
            && script.steps[later].sender.is_none()
            && script.steps[later].channel == removed.channel
    });
    std::iter::once_with(without).chain(relays.map(move |later| {
        let mut direct = without();
        direct.steps[later - 1].sender = removed.sender;
        direct
    }))
}

struct Editor<'a> {
    start: Stage<'a>,
    goal: &'a Goal,
    meter: Meter,
}

impl Editor<'_> {
    /// Runs what is possible of `script`, with other threads in place of those that are missing.
    fn attempt(&self, script: &Script) -> Option<Run> {
        let mut stage = self.start.clone();
        self.meter.spend(stage.machine.threads().len() as u64 + UNITS_PER_STEP * script.steps.len() as u64);
        for step in &script.steps {
            if stage.perform(step).is_none() {
                self.meter.spend(stage.machine.threads().len() as u64).then_some(())?;
                recast(&mut stage, step);
            }
        }
        stage.judge(self.goal, script)
    }
}

/// Takes `step` with any thread of its receiver's agent, and any output on that thread's channel.
fn recast(stage: &mut Stage, step: &Step) -> Option<()> {
    let (wanted, core) = (step.receiver?, stage.machine.core());
    let own = stage.thread(wanted).filter(|&thread| stage.machine.claim(thread));
    let receiver = own.or_else(|| stage.machine.threads().find(|thread| thread.agent == wanted.agent))?;
    let channel = stage.machine.channel(receiver);
    let fits = |thread: &Thread| {
        core.agents[thread.agent].action == Action::Output
            && core.names[thread.agent].len() == core.names[wanted.agent].len()
            && stage.machine.channel(*thread) == channel
    };
    let sender = match step.sender {
        Some(_) => Some(stage.machine.threads().find(fits)?),
        None => None,
    };
    stage.perform_with(step, Some(receiver), sender)
}
