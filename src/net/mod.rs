//! Petri nets and their linear invariants. This module knows nothing of the pi-calculus.

mod budget;
pub mod cover;
pub mod simplex;

pub use budget::{Budget, Spent};

use crate::ids::{Groups, Id, Table, id_type};

id_type! {
    /// A counter of tokens.
    pub Place
}
id_type! {
    /// A way to move tokens.
    pub Transition
}

/// A net. In the lists of a transition, a place stands once for each token that it moves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Net {
    /// The tokens of each place at the start.
    pub initial: Table<Place, u32>,
    /// What each transition takes. A place that it only reads is also in `produces`.
    pub consumes: Groups<Transition, Place>,
    /// What each transition gives.
    pub produces: Groups<Transition, Place>,
}

impl Net {
    /// Adds a transition.
    pub fn add_transition(
        &mut self,
        consumes: impl IntoIterator<Item = Place>,
        produces: impl IntoIterator<Item = Place>,
    ) -> Transition {
        self.consumes.push(consumes);
        self.produces.push(produces)
    }

    /// Every transition, in order.
    pub fn transitions(&self) -> impl DoubleEndedIterator<Item = Transition> + Clone + use<> {
        (0..self.consumes.len()).map(Transition::at)
    }

    /// For each place, the transitions that give it a token, once for each token.
    pub fn producers(&self) -> Groups<Place, Transition> {
        Groups::from_pairs(self.initial.len(), self.produces.pairs().map(|(transition, &place)| (place, transition)))
    }

    /// For each place, the transitions that take a token from it, once for each token.
    pub fn consumers(&self) -> Groups<Place, Transition> {
        Groups::from_pairs(self.initial.len(), self.consumes.pairs().map(|(transition, &place)| (place, transition)))
    }
}

/// A weighted sum of places that no transition raises, so it never exceeds its value at the start.
///
/// [`Invariant::check`] is the only way to make one, and it computes in integers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invariant {
    weights: Vec<(Place, u64)>,
    limit: u64,
}

impl Invariant {
    /// Accepts `weights` if no transition of `net` raises their sum. `producers` is [`Net::producers`].
    pub fn check(net: &Net, producers: &Groups<Place, Transition>, mut weights: Vec<(Place, u64)>) -> Option<Self> {
        weights.retain(|&(_, weight)| weight > 0);
        weights.sort_unstable();
        if weights.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return None;
        }
        let at_start = weights
            .iter()
            .try_fold(0u64, |sum, &(place, weight)| sum.checked_add(weight.checked_mul(net.initial[place].into())?))?;
        let invariant = Self { weights, limit: at_start };
        let total = |places: &[Place]| places.iter().map(|&place| u128::from(invariant.weight(place))).sum::<u128>();
        let mut raising: Vec<Transition> =
            invariant.weights.iter().flat_map(|&(place, _)| &producers[place]).copied().collect();
        raising.sort_unstable();
        raising.dedup();
        let holds = raising.iter().all(|&step| total(&net.produces[step]) <= total(&net.consumes[step]));
        holds.then_some(invariant)
    }

    /// The places that count, in order, with their weights.
    pub fn weights(&self) -> &[(Place, u64)] {
        &self.weights
    }

    /// The weight of `place`, which is 0 outside [`Invariant::weights`].
    pub fn weight(&self, place: Place) -> u64 {
        self.weights.binary_search_by_key(&place, |&(place, _)| place).map_or(0, |at| self.weights[at].1)
    }

    /// What the sum never exceeds.
    pub fn limit(&self) -> u64 {
        self.limit
    }
}
