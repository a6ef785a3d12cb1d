//! Backward coverability: the least markings from which the target can be covered.
//!
//! The search ends by Dickson's lemma. The state equation, with traps and in integers, discards
//! markings that no run covers, and each bound that it finds discards later ones at little cost.

use super::certificate::{Argument, Barrier};
use super::equation::{Equation, Estimate};
use super::excluded::Excluded;
use super::frontier::{Edge, Frontier, rank};
use super::marking::Marking;
use super::reduced::Reduced;
use super::{Progress, Search};
use crate::net::{Budget, Spent};

/// Each trap is a row that slows every later solution.
const MAX_TRAPS: usize = 150;
/// The work of one case analysis.
const BRANCHING_WORK: u64 = 5_000_000;

/// Which markings a search expands first.
#[derive(Clone, Copy)]
pub(super) enum First {
    /// Those with the fewest tokens, which make the most others needless. This suits a proof.
    Smallest,
    /// Those that the state equation puts nearest to the start. This suits a run.
    Nearest,
}

pub(super) struct Backward<'a> {
    net: &'a Reduced,
    equation: Equation<'a>,
    frontier: Frontier,
    excluded: Excluded,
    barrier: Barrier,
    bytes: usize,
    /// Traps and branching are tried while this is positive. Failures draw on it, and other work adds to it.
    credit: i64,
    first: First,
}

impl<'a> Backward<'a> {
    pub fn new(net: &'a Reduced, equation: Equation<'a>, first: First) -> Self {
        Self {
            net,
            equation,
            frontier: Frontier::default(),
            excluded: Excluded::new(net.places()),
            barrier: Barrier::default(),
            bytes: 0,
            credit: BRANCHING_WORK as i64,
            first,
        }
    }

    /// The distance of `marking` from the start, or `None` after recording why no run covers it.
    fn distance(&mut self, marking: &Marking, budget: &mut Budget) -> Result<Option<f64>, Spent> {
        let start = budget.used();
        let mut estimate = self.equation.estimate(marking, budget)?;
        let refining = budget.used();
        self.credit += (refining - start) as i64 / 8;
        if self.credit > 0 {
            while matches!(estimate, Estimate::Distance(_))
                && self.equation.traps.len() < MAX_TRAPS
                && self.equation.add_trap(budget)?
            {
                estimate = self.equation.estimate(marking, budget)?;
            }
            if matches!(estimate, Estimate::Distance(_)) {
                let cases = budget.within(BRANCHING_WORK, |budget| self.equation.refute_in_integers(marking, budget));
                if let Ok(Some(cases)) = cases {
                    self.bytes += cases.len() * 8 * self.net.places();
                    self.excluded.add_marking(marking);
                    self.barrier.splits.push((marking.clone(), cases));
                    return Ok(None);
                }
                self.credit -= (budget.used() - refining) as i64;
            }
        }
        Ok(match estimate {
            Estimate::Distance(distance) => Some(distance),
            Estimate::Unknown => Some(self.net.places() as f64),
            Estimate::Refuted(sum, bound) => {
                self.bytes += 32 * bound.weights.len();
                self.excluded.add_bound(&bound);
                self.barrier.sums.push(sum);
                None
            }
        })
    }

    fn expand(&mut self, marking: Marking, edge: Option<Edge>, budget: &mut Budget) -> Result<Progress, Spent> {
        if self.net.initial.covers(&marking) {
            return Ok(Progress::Run(self.frontier.path(edge)));
        }
        let is_known = self.excluded.contains(&marking);
        budget.spend(100 + self.excluded.take_work())?;
        if is_known {
            return Ok(Progress::Going);
        }
        let Some(distance) = self.distance(&marking, budget)? else { return Ok(Progress::Going) };
        self.excluded.add_marking(&marking);
        self.bytes += 40 * marking.len();
        let Some(position) = self.frontier.visit(marking.clone(), edge) else { return Ok(Progress::Going) };
        for step in self.net.leading_to(&marking) {
            let earlier = marking.before(&self.net.arcs[step]);
            if !self.excluded.contains(&earlier) {
                let distance = (16.0 * (distance + self.equation.detour(step))) as u64;
                let rank = match self.first {
                    First::Smallest => rank(earlier.total(), distance),
                    First::Nearest => rank(distance, earlier.total()),
                };
                self.frontier.push(rank, (position, step));
            }
            budget.spend(60 + self.excluded.take_work())?;
        }
        Ok(if self.frontier.is_full(self.bytes) { Progress::GaveUp } else { Progress::Going })
    }

    fn finish(&mut self, budget: &mut Budget) -> Result<Barrier, Spent> {
        let mut barrier = std::mem::take(&mut self.barrier);
        barrier.traps = self.equation.traps.clone();
        for marking in self.frontier.markings() {
            if !self.excluded.contains_otherwise(marking) {
                barrier.basis.push(marking.clone());
            }
            budget.spend(self.excluded.take_work())?;
        }
        Ok(barrier)
    }
}

impl Search for Backward<'_> {
    fn advance(&mut self, budget: &mut Budget) -> Result<Progress, Spent> {
        let edge = self.frontier.pop();
        let marking = match edge {
            Some((from, step)) => self.frontier.marking(from).before(&self.net.arcs[step]),
            None => self.net.target.clone(),
        };
        Ok(match self.expand(marking, edge, budget)? {
            Progress::Going if self.frontier.is_done() => Progress::Proof(Argument::Backward(self.finish(budget)?)),
            progress => progress,
        })
    }
}
