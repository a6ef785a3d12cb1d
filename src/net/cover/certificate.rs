//! Certificates that a target cannot be covered, and their checker.
//!
//! The checker trusts nothing that a search or the simplex said, and computes in integers alone.
//! All of a certificate but its reduction speaks of the reduced net.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::excluded::{Bound, Excluded};
use super::marking::Marking;
use super::reduced::{Move, Reduced, Reduction, flags};
use crate::ids::Id;
use crate::net::{Budget, Net, Place};

/// Why no reachable marking covers a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    /// What the argument leaves out of the net.
    pub reduction: Reduction,
    /// The argument.
    pub argument: Argument,
}

/// A set of markings that separates the start from the target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// These markings hold the start, no move leaves them, and none covers the target.
    Forward(Vec<Marking>),
    /// The target is in an upward-closed set that no run enters.
    Backward(Barrier),
}

/// An upward-closed set of markings that no run enters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Barrier {
    /// Sets of places that always hold a token: each move that takes from one also gives to it.
    pub traps: Vec<Vec<Place>>,
    /// Sums that yield bounds. Markings over a bound are in the set.
    pub sums: Vec<Sum>,
    /// Markings that no whole numbers of moves cover, each with its cases in preorder.
    pub splits: Vec<(Marking, Vec<Case>)>,
    /// Markings that the start does not cover, and that a move can cover only from within the set.
    pub basis: Vec<Marking>,
}

/// A weighted sum of facts, in which the moves cancel out and leave a [`Bound`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    /// The weight of each place's state equation: its tokens are those of the start, plus the effect of the moves.
    pub places: Marking,
    /// The weights of traps, by their positions in [`Barrier::traps`].
    pub traps: Vec<(usize, u32)>,
    /// The weights of the enclosing cases' conditions, by depth.
    pub conditions: Vec<(usize, u32)>,
}

/// A node of a case analysis on how often each move fires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Case {
    /// The move fires at most so often in the first subtree, and more often in the second.
    Split(Move, u32),
    /// The bound of this sum excludes the marking.
    Closed(Sum),
}

/// `sign × firings of step ≥ least`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Condition {
    pub step: Move,
    pub sign: i64,
    pub least: i64,
}

impl Condition {
    /// That `step` fires at most so often, and that it fires more often.
    pub fn sides(step: Move, times: u32) -> [Self; 2] {
        [Self { step, sign: -1, least: -i64::from(times) }, Self { step, sign: 1, least: i64::from(times) + 1 }]
    }
}

impl Certificate {
    /// Checks that no run of `net` covers `target`, and returns the bounds that [`Barrier::sums`] yield.
    ///
    /// It returns `None` if the certificate is wrong, or if the budget runs out.
    pub fn check(&self, net: &Net, target: &Marking, budget: &mut Budget) -> Option<Vec<Bound>> {
        let net = Reduced::new(net, target, &self.reduction)?;
        match &self.argument {
            Argument::Forward(markings) => check_forward(&net, markings, budget).map(|()| Vec::new()),
            Argument::Backward(barrier) => barrier.check(&net, budget),
        }
    }
}

fn check_forward(net: &Reduced, markings: &[Marking], budget: &mut Budget) -> Option<()> {
    let listed: FxHashSet<&Marking> = markings.iter().collect();
    require(listed.contains(&net.initial))?;
    for marking in markings {
        let may_have_saturated = marking.iter().any(|&(_, count)| count == u32::MAX);
        require(fits(net, marking) && !may_have_saturated && !marking.covers(&net.target))?;
        let (enabled, work) = net.enabled(marking);
        budget.spend(work + enabled.len() * marking.len()).ok()?;
        require(enabled.into_iter().all(|step| listed.contains(&marking.after(&net.arcs[step]))))?;
    }
    Some(())
}

impl Barrier {
    fn check(&self, net: &Reduced, budget: &mut Budget) -> Option<Vec<Bound>> {
        let mut excluded = Excluded::new(net.places());
        for trap in &self.traps {
            budget.spend(net.places()).ok()?;
            check_trap(net, trap)?;
        }
        let bounds: Vec<Bound> =
            self.sums.iter().map(|sum| sum.bound(net, &self.traps, &[], budget)).collect::<Option<_>>()?;
        bounds.iter().for_each(|bound| excluded.add_bound(bound));
        for (marking, cases) in &self.splits {
            self.check_cases(net, marking, cases, budget)?;
            excluded.add_marking(marking);
        }
        self.basis.iter().for_each(|marking| excluded.add_marking(marking));
        for marking in &self.basis {
            require(fits(net, marking) && !net.initial.covers(marking))?;
            for step in net.leading_to(marking) {
                require(excluded.contains(&marking.before(&net.arcs[step])))?;
                budget.spend(excluded.take_work()).ok()?;
            }
        }
        excluded.contains(&net.target).then_some(bounds)
    }

    fn check_cases(&self, net: &Reduced, marking: &Marking, cases: &[Case], budget: &mut Budget) -> Option<()> {
        let mut open: Vec<Vec<Condition>> = vec![Vec::new()];
        for case in cases {
            let conditions = open.pop()?;
            match *case {
                Case::Split(step, times) => {
                    require(step.index() < net.arcs.len())?;
                    let sides = Condition::sides(step, times).into_iter().rev();
                    open.extend(sides.map(|side| [&conditions[..], &[side]].concat()));
                }
                Case::Closed(ref sum) => require(sum.bound(net, &self.traps, &conditions, budget)?.excludes(marking))?,
            }
        }
        require(open.is_empty())
    }
}

fn check_trap(net: &Reduced, trap: &[Place]) -> Option<()> {
    let inside = flags(net.places(), trap)?;
    let gives_back = |&step: &Move| net.arcs[step].iter().any(|arc| arc.gives > 0 && inside[arc.place]);
    require(trap.iter().any(|&place| net.initial.count(place) > 0))?;
    require(trap.iter().flat_map(|&place| &net.takers[place]).all(gives_back))
}

impl Sum {
    /// The bound that holds after every run that meets `conditions`, given that `traps` are traps.
    pub(super) fn bound(
        &self,
        net: &Reduced,
        traps: &[Vec<Place>],
        conditions: &[Condition],
        budget: &mut Budget,
    ) -> Option<Bound> {
        require(fits(net, &self.places))?;
        let (mut weights, mut limit) = (vec![0i128; net.places()], 0i128);
        self.places.iter().for_each(|&(place, weight)| weights[place.index()] = weight.into());
        for &(trap, weight) in &self.traps {
            traps.get(trap)?.iter().for_each(|place| weights[place.index()] += i128::from(weight));
            limit -= i128::from(weight);
        }
        limit += net.initial.iter().map(|&(place, count)| weights[place.index()] * i128::from(count)).sum::<i128>();
        let mut extras = Vec::new();
        for &(depth, weight) in &self.conditions {
            let Condition { step, sign, least } = *conditions.get(depth)?;
            extras.push((step, i128::from(weight) * i128::from(sign)));
            limit -= i128::from(weight) * i128::from(least);
        }
        let weighted = (0..net.places()).filter(|&at| weights[at] > 0).map(Place::at);
        let raising = weighted.flat_map(|place| &net.raisers[place]).chain(extras.iter().map(|(step, _)| step));
        let raising = raising.copied().collect_vec();
        budget.spend(2 * net.places() + 8 * raising.len()).ok()?;
        for step in raising {
            let effect = net.arcs[step].iter().map(|arc| weights[arc.place.index()] * i128::from(arc.effect()));
            let extra = extras.iter().filter(|extra| extra.0 == step).map(|extra| extra.1);
            require(effect.chain(extra).sum::<i128>() <= 0)?;
        }
        Some(Bound { weights: self.places.clone(), limit })
    }
}

fn fits(net: &Reduced, marking: &Marking) -> bool {
    marking.last().is_none_or(|&(place, _)| place.index() < net.places())
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
