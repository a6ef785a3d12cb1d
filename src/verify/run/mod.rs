//! Runs as evidence. Whatever finds a run hands in a [`Script`], and only the replayer makes a [`Run`] of it.

mod causes;
mod repeat;
mod replay;
mod shorten;

pub(super) use self::repeat::find_loop;
pub(super) use self::replay::key;
pub use self::replay::replay;
pub(super) use self::shorten::shorten;
use super::machine::{Context, Markers, Name, Step, Thread, Walk};
use crate::system::{Core, VarId};

/// A claim that some steps break a goal.
///
/// Its markers only tell instances apart: the replayer works out their letters, each channel and
/// what each output sends. So steps can be taken out without rewriting the others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    /// The groups of free names that are taken for one.
    pub equal: Vec<Vec<VarId>>,
    /// What happens, in order.
    pub steps: Vec<Step>,
    /// The threads that break the goal at the end.
    pub threads: Vec<Thread>,
    /// The name that breaks `secret`, or that the last step receives against `never`.
    pub name: Option<Name>,
    /// The part that breaks `bounded`.
    pub repeat: Option<Repeat>,
}

/// Why the last steps of a script can repeat for ever.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeat {
    /// The index of the first step that repeats.
    pub from: usize,
    /// Each older thread that those steps use, with the thread that takes its part in the next round.
    pub successors: Vec<(Thread, Thread)>,
}

/// A script that the machine has run, with its true markers and names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    script: Script,
    markers: Markers,
    bindings: Vec<Vec<(VarId, Name)>>,
}

impl Run {
    /// A random run of at most `steps` steps. It is shorter only if it ends.
    pub fn random(core: &Core, context: &Context, seed: u64, steps: usize) -> Self {
        let mut walk = Walk::new(core, context, seed);
        let steps = walk.by_ref().take(steps).collect();
        let script = Script { equal: walk.equal().to_vec(), steps, ..Script::default() };
        Self { script, markers: walk.machine().markers().clone(), bindings: Vec::new() }
    }

    /// The steps, and what they break.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// The letters of the markers.
    pub fn markers(&self) -> &Markers {
        &self.markers
    }

    /// Each thread that breaks the goal, with the variables that its agent reads or the goal names.
    pub fn culprits(&self) -> impl Iterator<Item = (Thread, &[(VarId, Name)])> {
        self.script.threads.iter().copied().zip(self.bindings.iter().map(Vec::as_slice))
    }
}
