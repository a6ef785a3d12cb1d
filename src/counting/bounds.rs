//! An upper bound for each agent, from the cheapest argument that reaches the best one.

use std::sync::Arc;

use super::counters::{Counters, Kind, place_of};
use super::program::{Answer, MAX_PLACES, Program};
use super::propagation::Propagation;
use super::{Budget, supply};
use crate::ids::{Id, Table};
use crate::net::{Invariant, Place};
use crate::system::AgentId;

/// Every place gets a small program before any gets a large one.
const SLICE_SIZES: [usize; 2] = [64, MAX_PLACES];

/// Why an agent has no more threads than its bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It is outside every resource, so it starts once at most.
    Once,
    /// No cycle feeds it, and the steps that lead to it start no more than this many in a whole run.
    Supply(u64),
    /// It is a term of this sum.
    Invariant(Arc<Sum>),
}

/// A weighted sum of thread counts, and what it never exceeds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sum {
    /// The agents in label order, with their weights.
    pub terms: Vec<(AgentId, u64)>,
    /// What the sum never exceeds.
    pub limit: u64,
}

/// The result of counting.
#[derive(Clone, Debug)]
pub struct Counts {
    /// The bound of each agent that has one.
    pub bounds: Table<AgentId, Option<(u64, Reason)>>,
    /// How many agents might have got a better bound from more work.
    pub unfinished: usize,
}

struct Search<'a> {
    counters: &'a Counters,
    bounds: Table<Place, Option<(u64, Reason)>>,
    /// Tokens that the state equation is known to allow, so that no invariant can do better.
    floors: Table<Place, u64>,
    unbounded: Table<Place, bool>,
}

impl Counts {
    /// Bounds the agents that can get a token in `counters`.
    pub fn new(counters: &Counters) -> Self {
        let reason =
            |place, total| if counters.kinds[place] == Kind::Once { Reason::Once } else { Reason::Supply(total) };
        let totals = supply::totals(counters);
        let mut search = Search {
            counters,
            bounds: totals.iter().map(|(place, total)| total.map(|total| (total, reason(place, total)))).collect(),
            floors: supply::witnessed(counters).values().iter().map(|&most| most.max(1)).collect(),
            unbounded: supply::pumped(counters),
        };
        let mut places = supply::in_order(counters);
        places.retain(|&place| counters.kinds[place] == Kind::Many);
        search.propagate(&places);
        places.retain(|place| place.index() < counters.agents);
        let mut budget = Budget::for_part(counters.agents);
        SLICE_SIZES.iter().for_each(|&size| search.solve(&places, size, &mut budget));
        Self {
            unfinished: places.iter().filter(|&&place| !search.is_settled(place)).count(),
            bounds: (0..counters.agents).map(|agent| search.bounds[place_of(AgentId::at(agent))].take()).collect(),
        }
    }
}

impl Search<'_> {
    fn propagate(&mut self, places: &[Place]) {
        // The invariant of the end of a chain serves all of it, while a failure at its start cuts
        // short the searches after it. A place that nothing takes from can help no other.
        let (fed, cyclic): (Vec<Place>, Vec<Place>) = places.iter().partition(|&&place| self.bounds[place].is_some());
        let (sinks, inner): (Vec<Place>, Vec<Place>) =
            cyclic.into_iter().partition(|&place| self.counters.lowering(place).next().is_none());
        let mut propagation = Propagation::new(self.counters, self.unbounded.clone());
        for place in inner.into_iter().chain(fed.into_iter().rev()).chain(sinks) {
            let has_invariant = matches!(self.bounds[place], Some((_, Reason::Invariant(_))));
            if propagation.hopeless[place] || (has_invariant && self.is_settled(place)) {
                continue;
            }
            match propagation.bound(place, self.floors[place], !has_invariant) {
                Some(invariant) => self.adopt(&invariant),
                None => propagation.hopeless[place] = self.bounds[place].is_none(),
            }
        }
    }

    fn solve(&mut self, places: &[Place], size: usize, budget: &mut Budget) {
        let mut last: Option<Program<'_>> = None;
        for &place in places.iter().rev() {
            if self.is_settled(place) {
                continue;
            }
            // The last solution is a good start, and a whole slice answers for every place in it.
            let reused = last.take().filter(|program| program.is_whole && program.covers(place));
            let fresh = || Program::new(self.counters, &[place], &self.unbounded, size, budget);
            let Some(mut program) = reused.or_else(fresh) else { return };
            match program.bound(place, budget) {
                None => continue,
                Some(Answer::Bounded(invariant)) => self.adopt(&invariant),
                Some(Answer::Unbounded(growing)) if program.is_whole => {
                    supply::spread(self.counters, &mut self.unbounded, growing);
                }
                Some(Answer::Unbounded(_)) => {}
            }
            for (place, tokens) in program.marking().filter(|_| program.is_whole) {
                self.floors[place] = self.floors[place].max(tokens);
            }
            last = Some(program);
        }
    }

    fn is_settled(&self, place: Place) -> bool {
        self.unbounded[place] || self.bounds[place].as_ref().is_some_and(|bound| bound.0 <= self.floors[place])
    }

    /// Lets `invariant` bound each of its places. Of two equal bounds, an invariant says more than a supply.
    fn adopt(&mut self, invariant: &Invariant) {
        let agents = invariant.weights().iter().take_while(|(place, _)| place.index() < self.counters.agents);
        let terms = agents.map(|&(place, weight)| (AgentId::at(place.index()), weight)).collect();
        let sum = Arc::new(Sum { terms, limit: invariant.limit() });
        for &(place, weight) in invariant.weights() {
            let bound = invariant.limit() / weight;
            let is_better = |(old, reason): &(u64, Reason)| bound < *old || *reason == Reason::Supply(bound);
            if self.bounds[place].as_ref().is_none_or(is_better) {
                self.bounds[place] = Some((bound, Reason::Invariant(sum.clone())));
            }
        }
    }
}
