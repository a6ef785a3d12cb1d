//! Best-first search from the start, in two orders.

use rustc_hash::FxHashSet;

use super::certificate::Argument;
use super::equation::Equation;
use super::frontier::{Edge, Frontier, rank};
use super::marking::Marking;
use super::reduced::{Move, Reduced};
use super::{Progress, Search};
use crate::ids::Table;
use crate::net::simplex::Solved;
use crate::net::{Budget, Place, Spent};

/// Decides which steps a forward search tries first.
pub(super) trait Order {
    /// Whether it ranks every step, so that a search that runs dry has seen every marking.
    const KEEPS_ALL: bool;

    /// The steps worth taking from `marking`, which is `depth` moves from the start, each with its rank.
    fn rank(
        &mut self,
        marking: &Marking,
        last: Option<Move>,
        depth: u32,
        budget: &mut Budget,
    ) -> Result<Vec<(u64, Move)>, Spent>;

    /// The bytes that it has gathered.
    fn bytes(&self) -> usize;
}

pub(super) struct Forward<'a, O> {
    net: &'a Reduced,
    order: O,
    frontier: Frontier,
}

impl<'a, O: Order> Forward<'a, O> {
    pub fn new(net: &'a Reduced, order: O) -> Self {
        Self { net, order, frontier: Frontier::default() }
    }

    fn expand(&mut self, marking: Marking, edge: Option<Edge>, budget: &mut Budget) -> Result<Progress, Spent> {
        budget.spend(150 + 10 * marking.len())?;
        if marking.covers(&self.net.target) {
            return Ok(Progress::Run(self.frontier.path(edge).into_iter().rev().collect()));
        }
        if let Some(position) = self.frontier.visit(marking, edge) {
            let (marking, depth) = (self.frontier.marking(position), self.frontier.depth(position));
            for (rank, step) in self.order.rank(marking, edge.map(|(_, step)| step), depth, budget)? {
                self.frontier.push(rank, (position, step));
            }
        }
        Ok(if self.frontier.is_full(self.order.bytes()) { Progress::GaveUp } else { Progress::Going })
    }
}

impl<O: Order> Search for Forward<'_, O> {
    fn advance(&mut self, budget: &mut Budget) -> Result<Progress, Spent> {
        let edge = self.frontier.pop();
        let marking = match edge {
            Some((from, step)) => self.frontier.marking(from).after(&self.net.arcs[step]),
            None => self.net.initial.clone(),
        };
        Ok(match self.expand(marking, edge, budget)? {
            Progress::Going if self.frontier.is_done() && O::KEEPS_ALL => {
                Progress::Proof(Argument::Forward(self.frontier.markings().cloned().collect()))
            }
            Progress::Going if self.frontier.is_done() => Progress::GaveUp,
            progress => progress,
        })
    }
}

/// Prefers the markings that the state equation puts nearest to the target, as FastForward does.
pub(super) struct Nearest<'a> {
    net: &'a Reduced,
    equation: Equation<'a>,
}

impl<'a> Nearest<'a> {
    pub fn new(net: &'a Reduced, equation: Equation<'a>) -> Self {
        Self { net, equation }
    }
}

impl Order for Nearest<'_> {
    const KEEPS_ALL: bool = false;

    fn rank(
        &mut self,
        marking: &Marking,
        _: Option<Move>,
        depth: u32,
        budget: &mut Budget,
    ) -> Result<Vec<(u64, Move)>, Spent> {
        let Solved::Optimal(distance) = self.equation.solve(marking, &self.net.target, budget)? else {
            return Ok(Vec::new());
        };
        let planned: FxHashSet<Move> = self.equation.firings().map(|(step, _)| step).collect();
        let (enabled, work) = self.net.enabled(marking);
        budget.spend(work + 30 * enabled.len() + 10 * planned.len())?;
        // Counting the depth a little keeps the search from following an endless plateau.
        let score = |step: Move| {
            let left = if planned.contains(&step) { distance } else { distance + 1.0 + self.equation.detour(step) };
            (4.0 * left).round() as u64 + u64::from(depth)
        };
        Ok(enabled.into_iter().map(|step| (score(step), step)).collect())
    }

    fn bytes(&self) -> usize {
        0
    }
}

/// Prefers markings that show something new: a count of one place, or else a pair of such counts.
///
/// This is width-based search, from planning. It needs no linear program, and reaches deep into big nets.
pub(super) struct Newest<'a> {
    net: &'a Reduced,
    singles: FxHashSet<(Place, u32)>,
    pairs: FxHashSet<[(Place, u32); 2]>,
    /// The most tokens of each place that a move or the target asks for. More are nothing new.
    wanted: Table<Place, u32>,
}

impl<'a> Newest<'a> {
    pub fn new(net: &'a Reduced) -> Self {
        let mut wanted = Table::filled(net.places(), 2);
        for (place, count) in
            net.arcs.values().iter().map(|arc| (arc.place, arc.takes)).chain(net.target.iter().copied())
        {
            wanted[place] = count.max(wanted[place]);
        }
        Self { net, singles: FxHashSet::default(), pairs: FxHashSet::default(), wanted }
    }
}

impl Order for Newest<'_> {
    const KEEPS_ALL: bool = true;

    fn rank(
        &mut self,
        marking: &Marking,
        last: Option<Move>,
        depth: u32,
        budget: &mut Budget,
    ) -> Result<Vec<(u64, Move)>, Spent> {
        let capped = |place: Place, count: u32| (place, count.min(self.wanted[place]));
        let raised = last.iter().flat_map(|&step| &self.net.arcs[step]).filter(|arc| arc.effect() > 0);
        let mut staleness = 2;
        for fresh in raised.map(|arc| capped(arc.place, marking.count(arc.place))) {
            for other in marking.iter().map(|&(place, count)| capped(place, count)) {
                if self.pairs.insert([fresh.min(other), fresh.max(other)]) {
                    staleness = staleness.min(1);
                }
            }
            if self.singles.insert(fresh) {
                staleness = 0;
            }
            budget.spend(15 * marking.len())?;
        }
        let (enabled, work) = self.net.enabled(marking);
        budget.spend(work + 30 * enabled.len())?;
        Ok(enabled.into_iter().map(|step| (rank(staleness, depth.into()), step)).collect())
    }

    fn bytes(&self) -> usize {
        32 * self.pairs.len()
    }
}
