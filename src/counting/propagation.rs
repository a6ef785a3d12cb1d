//! Finds invariants by pushing a weight backwards: whatever raises the sum must pay from what it takes.
//!
//! It finds fewer than a linear program does, but its time is that of the invariant's size, so a
//! chain of any length is in reach.

use super::counters::{Counters, Kind};
use crate::ids::Table;
use crate::net::{Invariant, Place, Transition};

/// How many choices between two places one search may try.
const MAX_CHOICES: usize = 24;
/// A place that is raised more often than this is on a cycle that gains tokens.
const MAX_RAISES: u8 = 6;
const MAX_WEIGHT: i64 = 1 << 24;
/// The steps that every search gets. Longer ones draw on a pool that is linear in the net's size.
const OWN_STEPS: usize = 300;

/// The state of the searches on one net. All weights are zero between them.
pub struct Propagation<'a> {
    counters: &'a Counters,
    /// Places for which no invariant was found, and that later searches therefore avoid.
    pub hopeless: Table<Place, bool>,
    weights: Table<Place, i64>,
    raises: Table<Place, u8>,
    /// By how much each transition raises the weighted sum.
    excess: Table<Transition, i64>,
    trail: Vec<(Place, i64)>,
    /// The weighted sum at the start.
    limit: i64,
    steps: usize,
    pool: usize,
}

struct Search {
    target: Place,
    /// No bound is below this.
    floor: u64,
    choices: usize,
    best: Option<(u64, Vec<(Place, u64)>)>,
}

impl<'a> Propagation<'a> {
    pub fn new(counters: &'a Counters, hopeless: Table<Place, bool>) -> Self {
        Self {
            counters,
            weights: Table::filled(hopeless.len(), 0),
            raises: Table::filled(hopeless.len(), 0),
            excess: Table::filled(counters.changes.len(), 0),
            hopeless,
            trail: Vec::new(),
            limit: 0,
            steps: 0,
            pool: 16 * counters.size(),
        }
    }

    /// An invariant that bounds `target`. It stops looking for a better one at `floor`.
    ///
    /// Only a search for a place that has no invariant yet `is_first`, and may draw on the pool.
    pub fn bound(&mut self, target: Place, floor: u64, is_first: bool) -> Option<Invariant> {
        let mut search = Search { target, floor, choices: MAX_CHOICES, best: None };
        let lent = if is_first { std::mem::take(&mut self.pool) } else { 0 };
        self.steps = OWN_STEPS + lent;
        self.try_raising(&mut search, target, 1, Vec::new());
        self.pool += lent.min(self.steps);
        self.counters.check(search.best?.1)
    }

    /// Raises `place`, searches on from there, and takes it all back. `undecided` may still be in excess.
    fn try_raising(&mut self, search: &mut Search, place: Place, amount: i64, mut undecided: Vec<Transition>) {
        let mark = self.trail.len();
        if self.propagate(place, amount, &mut undecided).is_some() {
            self.decide(search, undecided);
        }
        for (place, amount) in self.trail.split_off(mark) {
            self.raises[place] -= 1;
            self.add(place, -amount);
        }
    }

    fn decide(&mut self, search: &mut Search, mut undecided: Vec<Transition>) {
        let bound = (self.limit / self.weights[search.target]) as u64;
        let is_beaten = |search: &Search| search.best.as_ref().is_some_and(|best| best.0 <= bound.max(search.floor));
        self.steps = self.steps.saturating_sub(undecided.len());
        undecided.retain(|&transition| self.excess[transition] > 0);
        let Some(transition) = undecided.pop() else {
            if !is_beaten(search) {
                let mut weights: Vec<_> =
                    self.trail.iter().map(|&(place, _)| (place, self.weights[place] as u64)).collect();
                weights.sort_unstable();
                weights.dedup();
                search.best = Some((bound, weights));
            }
            return;
        };
        // The first payer may lead far astray, so half of what is left is held back for the second.
        let held_back = [(search.choices / 2, self.steps / 2), (0, 0)];
        for (payer, (choices, steps)) in self.payers(transition).into_iter().flatten().zip(held_back) {
            if search.choices > choices && !is_beaten(search) {
                (search.choices, self.steps) = (search.choices - choices - 1, self.steps - steps);
                self.try_raising(search, payer, self.excess[transition], undecided.clone());
                (search.choices, self.steps) = (search.choices + choices, self.steps + steps);
            }
        }
    }

    /// Raises `place`, and then every place that has to pay for it.
    fn propagate(&mut self, place: Place, amount: i64, undecided: &mut Vec<Transition>) -> Option<()> {
        let mut open = Vec::new();
        self.raise(place, amount, &mut open)?;
        while let Some(transition) = open.pop() {
            match self.payers(transition) {
                _ if self.excess[transition] <= 0 => {}
                [Some(payer), None] => self.raise(payer, self.excess[transition], &mut open)?,
                [Some(first), Some(second)] => {
                    match [first, second].into_iter().find(|&payer| self.is_free(payer, self.excess[transition])) {
                        Some(payer) => self.raise(payer, self.excess[transition], &mut open)?,
                        None => undecided.push(transition),
                    }
                }
                [None, _] => return None,
            }
        }
        Some(())
    }

    /// Whether `place` can be raised with no token at the start, and no transition left to pay for.
    fn is_free(&self, place: Place, amount: i64) -> bool {
        let is_paid =
            |&(transition, change): &(Transition, i64)| change < 0 || self.excess[transition] + amount * change <= 0;
        let changes = &self.counters.changed_by[place];
        self.counters.net.initial[place] == 0 && changes.len() <= OWN_STEPS && changes.iter().all(is_paid)
    }

    fn raise(&mut self, place: Place, amount: i64, open: &mut Vec<Transition>) -> Option<()> {
        self.steps = self.steps.checked_sub(1 + self.counters.changed_by[place].len())?;
        (self.raises[place] < MAX_RAISES && self.weights[place] + amount <= MAX_WEIGHT).then_some(())?;
        self.raises[place] += 1;
        self.trail.push((place, amount));
        self.add(place, amount);
        open.extend(self.counters.raising(place));
        Some(())
    }

    fn add(&mut self, place: Place, amount: i64) {
        self.weights[place] += amount;
        self.limit += amount * i64::from(self.counters.net.initial[place]);
        for &(transition, change) in &self.counters.changed_by[place] {
            self.excess[transition] += amount * change;
        }
    }

    /// The places that could pay for `transition`. It takes from two at most.
    fn payers(&self, transition: Transition) -> [Option<Place>; 2] {
        let has_twin =
            |place| matches!(self.counters.kinds[place], Kind::Half { twin: Some(twin) } if self.weights[twin] > 0);
        let mut payers =
            self.counters.lowered_by(transition).filter(|&place| !self.hopeless[place] && !has_twin(place));
        [payers.next(), payers.next()]
    }
}
