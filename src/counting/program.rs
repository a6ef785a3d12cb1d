//! The state equation of the places that some targets depend on, as a linear program.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Budget;
use super::counters::Counters;
use super::simplex::{CONSTANT, Maximum, Tableau, Variable};
use crate::ids::Table;
use crate::net::{Invariant, Place, Transition};

/// The most places in one program.
pub const MAX_PLACES: usize = 4_000;

/// A backward slice of the state equation. A place outside it has all the tokens that are wanted.
///
/// Its variables are the firings of the probe, then the tokens of each place, then the firings of
/// each transition. The probe takes a token from every target.
pub struct Program<'a> {
    counters: &'a Counters,
    places: IndexSet<Place, FxBuildHasher>,
    /// Whether no place was left out for its size, so that its solutions are those of the whole net.
    pub is_whole: bool,
    tableau: Tableau,
}

/// What a program says of one place.
pub enum Answer {
    Bounded(Invariant),
    /// It finds no bound for these places, the target among them.
    Unbounded(Vec<Place>),
}

const PROBE: Variable = 0;

impl<'a> Program<'a> {
    /// Follows `targets` backwards to at most `limit` places, passing over those that are `unbounded`.
    pub fn new(
        counters: &'a Counters,
        targets: &[Place],
        unbounded: &Table<Place, bool>,
        limit: usize,
        budget: &mut Budget,
    ) -> Option<Self> {
        let mut places: IndexSet<Place, FxBuildHasher> = targets.iter().copied().collect();
        let mut transitions = IndexSet::<Transition, FxBuildHasher>::default();
        let (mut done, mut is_whole) = (0, true);
        while let Some(&place) = places.get_index(done) {
            budget.spend(8 * (1 + counters.changed_by[place].len()))?;
            for transition in counters.raising(place).filter(|&transition| transitions.insert(transition)) {
                for source in counters.lowered_by(transition).filter(|&source| !unbounded[source]) {
                    if places.len() < limit {
                        places.insert(source);
                    }
                    is_whole &= places.contains(&source);
                }
            }
            done += 1;
        }
        let mut tableau = Tableau::default();
        for (&place, variable) in places.iter().zip(PROBE + 1..) {
            let firings = counters.changed_by[place].iter().filter_map(|(transition, change)| {
                Some(((1 + places.len() + transitions.get_index_of(transition)?) as Variable, -change))
            });
            let mut row: Vec<_> =
                firings.chain([(variable, 1), (CONSTANT, counters.net.initial[place].into())]).collect();
            row.push((PROBE, (targets.len() > 1 && targets.contains(&place)).into()));
            row.retain(|&(_, weight)| weight != 0);
            row.sort_unstable();
            tableau.push(variable, row);
        }
        Some(Self { counters, places, is_whole, tableau })
    }

    /// Whether `place` is in the slice.
    pub fn covers(&self, place: Place) -> bool {
        self.places.contains(&place)
    }

    /// The best invariant for `place`. After `None`, the program must not be used again.
    pub fn bound(&mut self, place: Place, budget: &mut Budget) -> Option<Answer> {
        let variable = PROBE + 1 + self.places.get_index_of(&place)? as Variable;
        match self.tableau.maximise(variable, None, budget)? {
            Maximum::Bounded(sum) => self.invariant(sum).map(Answer::Bounded),
            Maximum::Unbounded(growing) => {
                Some(Answer::Unbounded(growing.iter().filter_map(|&at| self.place(at)).collect()))
            }
            Maximum::Enough => None,
        }
    }

    /// Whether an invariant shows that the two targets never have a token at the same time.
    pub fn excludes(mut self, targets: [Place; 2], budget: &mut Budget) -> Option<bool> {
        let Maximum::Bounded(sum) = self.tableau.maximise(PROBE, Some(1), budget)? else { return Some(false) };
        let invariant = self.invariant(sum)?;
        Some(targets.map(|place| u128::from(invariant.weight(place))).iter().sum::<u128>() > invariant.limit().into())
    }

    /// The tokens of the last solution.
    pub fn marking(&self) -> impl Iterator<Item = (Place, u64)> {
        self.tableau.solution().filter_map(|(variable, tokens)| Some((self.place(variable)?, tokens)))
    }

    fn invariant(&self, sum: Vec<(Variable, u64)>) -> Option<Invariant> {
        self.counters.check(sum.into_iter().filter_map(|(at, weight)| Some((self.place(at)?, weight))).collect())
    }

    fn place(&self, variable: Variable) -> Option<Place> {
        self.places.get_index((variable as usize).checked_sub(1)?).copied()
    }
}
