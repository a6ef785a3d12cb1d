//! Proofs on the counter system: a Petri net that counts threads and forgets most of their names.
//!
//! Every run of the system is a run of the net, so what the net cannot do, the system cannot. A run
//! of the net is only a guide to a run of the system. This module knows nothing of markers.

mod counters;
mod explore;
mod instances;
mod layout;
mod plan;
mod question;
mod reason;
mod view;

pub use instances::{InstanceBound, InstanceBounds, instance_bounds};
pub use reason::Proof;

use self::plan::{Guide, Plan};
use super::{Goal, Meeting};
use crate::Meter;
use crate::analysis::Analysis;
use crate::net::Budget;
use crate::system::Core;

/// The work that each net gets in the first round, and more for each part of the system.
const FIRST_EFFORT: u64 = 5_000_000;
const FIRST_EFFORT_PER_PART: u64 = 3_000;
/// How much more work each round gives than the last.
const EFFORT_GROWTH: u64 = 16;

/// What counting has to say about a goal.
#[derive(Clone, Debug)]
pub enum Finding {
    /// The goal holds.
    Proved(Proof),
    /// These meetings break the goal if the names work out. Any output written alike may stand for a sender.
    Guide(Vec<Meeting>),
}

/// Works on `goal` in rounds, and yields what each finds: the guides from its finest nets first, or a proof.
///
/// It ends after a proof, when no net can give one, or when `meter` says to give up. The same
/// findings come in the same order on every run.
pub fn attempt<'a>(
    core: &'a Core,
    analysis: &'a Analysis,
    goal: &'a Goal,
    meter: &'a Meter,
) -> impl Iterator<Item = Finding> + 'a {
    let (mut plan, layout) = plan::plan(core, analysis, goal);
    let mut budget = Budget::new(meter);
    let mut effort = FIRST_EFFORT + FIRST_EFFORT_PER_PART * layout.size() as u64;
    let (mut guides, mut given): (Vec<Guide>, Vec<Vec<Meeting>>) = Default::default();
    let is_bounded = matches!(goal, Goal::Bounded(_));
    std::iter::from_fn(move || {
        loop {
            if let Plan::Proved(lemmas) = &mut plan {
                let proof = Proof { lemmas: std::mem::take(lemmas), chose_limit: is_bounded };
                (plan, guides) = (Plan::Failed, Vec::new());
                return Some(Finding::Proved(proof));
            }
            // A run past some limit says nothing against `bounded`.
            while let Some((_, guide)) = guides.pop().filter(|_| !is_bounded) {
                if !given.contains(&guide) {
                    given.push(guide.clone());
                    return Some(Finding::Guide(guide));
                }
            }
            if matches!(plan, Plan::Failed) {
                return None;
            }
            plan.advance(&layout, effort, &mut budget, &mut guides).ok()?;
            guides.sort_by_key(|(details, guide)| (*details, std::cmp::Reverse(guide.len())));
            effort = effort.saturating_mul(EFFORT_GROWTH);
        }
    })
}
