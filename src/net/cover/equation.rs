//! The state equation: whatever a run does, its last marking is the first plus the effects of its moves.
//!
//! Without a solution, there is no run. With one, its size is a distance that guides a search.

use itertools::Itertools;

use super::certificate::{Case, Condition, Sum};
use super::excluded::Bound;
use super::marking::Marking;
use super::reduced::{Move, Reduced};
use super::traps::trap_outside;
use crate::ids::{Groups, Id, Table};
use crate::net::simplex::{Simplex, Solved, whole_proportions};
use crate::net::{Budget, Place, Spent};

/// The most nodes of one case analysis.
const MAX_CASES: usize = 200;

/// The state equation as a linear program. Its rows are places, then traps, then conditions.
#[derive(Clone)]
pub(super) struct Equation<'a> {
    net: &'a Reduced,
    simplex: Simplex,
    /// The places that have a row, in order. The others are in no move and not in the target.
    places: Vec<Place>,
    rows: Table<Place, u32>,
    pub traps: Vec<Vec<Place>>,
    conditions: Vec<Condition>,
    /// What the rows of traps and conditions demand.
    further_demands: Vec<f64>,
}

/// What the state equation says of covering a marking from the start.
pub(super) enum Estimate {
    /// It takes about so many moves, if it can be done.
    Distance(f64),
    /// It cannot be done. The bound has been checked.
    Refuted(Sum, Bound),
    /// The simplex failed.
    Unknown,
}

impl<'a> Equation<'a> {
    pub fn new(net: &'a Reduced) -> Self {
        let effects = net.arcs.pairs().filter(|(_, arc)| arc.effect() != 0);
        let effects = effects.map(|(step, arc)| (arc.place, (step.index(), arc.effect() as f64)));
        let effects = Groups::from_pairs(net.places(), effects);
        let used = net.arcs.values().iter().map(|arc| arc.place).chain(net.target.iter().map(|&(place, _)| place));
        let places = used.sorted_unstable().dedup().collect_vec();
        // Costs that all differ a little keep the simplex from stalling on ties.
        let mut noise = fastrand::Rng::with_seed(1);
        let mut simplex = Simplex::new(net.origins.ids().map(|_| 1.0 + 1e-4 * noise.f64()).collect());
        let mut rows = Table::filled(net.places(), u32::MAX);
        for (row, &place) in (0..).zip(&places) {
            simplex.add_row(effects[place].iter().copied());
            rows[place] = row;
        }
        Self { net, simplex, places, rows, traps: Vec::new(), conditions: Vec::new(), further_demands: Vec::new() }
    }

    /// Solves for covering `goal` from `start`. Once there are traps, `start` must be the start of the net.
    pub fn solve(&mut self, start: &Marking, goal: &Marking, budget: &mut Budget) -> Result<Solved, Spent> {
        let mut demands = vec![0.0; self.places.len()];
        for (marking, sign) in [(goal, 1.0), (start, -1.0)] {
            for &(place, count) in marking.iter() {
                if let Some(demand) = demands.get_mut(self.rows[place] as usize) {
                    *demand += sign * f64::from(count);
                }
            }
        }
        demands.extend(&self.further_demands);
        budget.spend(100)?;
        self.simplex.solve(&demands, budget)
    }

    /// Solves for covering `goal` from the start of the net.
    pub fn estimate(&mut self, goal: &Marking, budget: &mut Budget) -> Result<Estimate, Spent> {
        Ok(match self.solve(&self.net.initial, goal, budget)? {
            Solved::Optimal(distance) => Estimate::Distance(distance),
            Solved::Infeasible(weights) => self.refutation(&weights, goal, budget).unwrap_or(Estimate::Unknown),
            Solved::Failed => Estimate::Unknown,
        })
    }

    /// The moves of the last solution, with how often each fires.
    pub fn firings(&self) -> impl Iterator<Item = (Move, f64)> {
        self.simplex.solution().map(|(var, times)| (Move::at(var), times))
    }

    /// The least by which using `step` lengthens the last solution.
    pub fn detour(&self, step: Move) -> f64 {
        self.simplex.reduced_cost(step.index())
    }

    /// Adds a trap that the last solution empties, if there is one.
    pub fn add_trap(&mut self, budget: &mut Budget) -> Result<bool, Spent> {
        let net = self.net;
        let mut tokens = Table::filled(net.places(), 0.0);
        net.initial.iter().for_each(|&(place, count)| tokens[place] = f64::from(count));
        for (step, times) in self.firings() {
            net.arcs[step].iter().for_each(|arc| tokens[arc.place] += times * arc.effect() as f64);
        }
        budget.spend(4 * (net.places() + net.arcs.values().len()))?;
        let Some(trap) = trap_outside(net, tokens.values().iter().map(|&count| count > 1e-6).collect()) else {
            return Ok(false);
        };
        let effect = |step: Move| {
            let inside = net.arcs[step].iter().filter(|arc| trap.binary_search(&arc.place).is_ok());
            (step.index(), inside.map(|arc| arc.effect() as f64).sum::<f64>())
        };
        self.simplex.add_row(net.origins.ids().map(effect).filter(|&(_, effect)| effect != 0.0));
        self.further_demands.push(1.0 - trap.iter().map(|&place| f64::from(net.initial.count(place))).sum::<f64>());
        self.traps.push(trap);
        budget.spend(8 * net.arcs.values().len())?;
        Ok(true)
    }

    /// Shows by branching that no whole numbers of moves cover `goal`. The last solution must be for `goal`.
    pub fn refute_in_integers(&self, goal: &Marking, budget: &mut Budget) -> Result<Option<Vec<Case>>, Spent> {
        if self.fraction().is_none() {
            return Ok(None);
        }
        let (mut cases, mut open) = (Vec::new(), vec![self.clone()]);
        while let Some(mut equation) = open.pop() {
            match equation.estimate(goal, budget)? {
                Estimate::Refuted(sum, _) => cases.push(Case::Closed(sum)),
                Estimate::Distance(_) if cases.len() < MAX_CASES => {
                    let Some((step, times)) = equation.fraction() else { return Ok(None) };
                    budget.spend(30 * self.simplex.size())?;
                    cases.push(Case::Split(step, times));
                    open.extend(Condition::sides(step, times).into_iter().rev().map(|side| equation.assuming(side)));
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(cases))
    }

    /// The move that fires the fewest times in the last solution without firing a whole number of times.
    fn fraction(&self) -> Option<(Move, u32)> {
        let fractional = self.firings().filter(|(_, times)| (times - times.round()).abs() > 1e-4);
        fractional.map(|(step, times)| (step, times as u32)).min_by_key(|&(step, times)| (times, step))
    }

    fn assuming(&self, condition: Condition) -> Self {
        let mut narrowed = self.clone();
        narrowed.simplex.add_row([(condition.step.index(), condition.sign as f64)]);
        narrowed.further_demands.push(condition.least as f64);
        narrowed.conditions.push(condition);
        narrowed
    }

    /// Rounds the simplex's weights on rows, and checks that they refute `goal`.
    fn refutation(&self, weights: &[(usize, f64)], goal: &Marking, budget: &mut Budget) -> Option<Estimate> {
        let whole = whole_proportions(&weights.iter().map(|&(_, weight)| weight).collect_vec())?;
        let weights = weights.iter().map(|&(row, _)| row).zip(whole);
        let section = |start: usize, len: usize| {
            weights
                .clone()
                .filter(move |(row, _)| (start..start + len).contains(row))
                .map(move |(row, weight)| (row - start, weight))
        };
        let sum = Sum {
            places: section(0, self.places.len()).map(|(row, weight)| (self.places[row], weight)).collect(),
            traps: section(self.places.len(), self.traps.len()).collect(),
            conditions: section(self.places.len() + self.traps.len(), self.conditions.len()).collect(),
        };
        let bound = sum.bound(self.net, &self.traps, &self.conditions, budget)?;
        bound.excludes(goal).then_some(Estimate::Refuted(sum, bound))
    }
}
