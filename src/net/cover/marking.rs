//! Sparse markings, and transitions as functions on them.

use itertools::{EitherOrBoth, Itertools};
use smallvec::SmallVec;

use crate::net::Place;

/// Some tokens: the places that hold any, in order, with their counts.
///
/// As a goal or in a backward search, it stands for every marking that covers it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Marking(SmallVec<[(Place, u32); 5]>);

/// What one transition does to one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Arc {
    pub place: Place,
    pub takes: u32,
    pub gives: u32,
}

impl Arc {
    pub fn effect(&self) -> i64 {
        i64::from(self.gives) - i64::from(self.takes)
    }
}

impl FromIterator<(Place, u32)> for Marking {
    /// Adds up tokens given in any order.
    fn from_iter<I: IntoIterator<Item = (Place, u32)>>(tokens: I) -> Self {
        let sorted = tokens.into_iter().filter(|&(_, count)| count > 0).sorted_unstable();
        let add = |a: (Place, u32), b: (Place, u32)| {
            if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1))) } else { Err((a, b)) }
        };
        Self(sorted.coalesce(add).collect())
    }
}

impl std::ops::Deref for Marking {
    type Target = [(Place, u32)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Marking {
    /// The tokens in `place`.
    pub fn count(&self, place: Place) -> u32 {
        self.binary_search_by_key(&place, |&(place, _)| place).map_or(0, |at| self[at].1)
    }

    /// The tokens in all places.
    pub fn total(&self) -> u64 {
        self.iter().map(|&(_, count)| u64::from(count)).sum()
    }

    /// Whether no place holds fewer tokens than in `other`.
    pub fn covers(&self, other: &Marking) -> bool {
        other.iter().all(|&(place, count)| self.count(place) >= count)
    }

    pub(super) fn enables(&self, arcs: &[Arc]) -> bool {
        arcs.iter().all(|arc| arc.takes == 0 || self.count(arc.place) >= arc.takes)
    }

    /// The marking after an enabled transition. Counts saturate.
    pub(super) fn after(&self, arcs: &[Arc]) -> Self {
        self.changed(arcs, |count, arc| (count - arc.takes).saturating_add(arc.gives))
    }

    /// The least marking from which a transition covers this one. Counts saturate.
    pub(super) fn before(&self, arcs: &[Arc]) -> Self {
        self.changed(arcs, |count, arc| count.saturating_sub(arc.gives).saturating_add(arc.takes))
    }

    fn changed(&self, arcs: &[Arc], change: impl Fn(u32, &Arc) -> u32) -> Self {
        let merged = self.iter().merge_join_by(arcs, |held, arc| held.0.cmp(&arc.place)).map(|pair| match pair {
            EitherOrBoth::Left(&held) => held,
            EitherOrBoth::Right(arc) => (arc.place, change(0, arc)),
            EitherOrBoth::Both(&(place, count), arc) => (place, change(count, arc)),
        });
        Self(merged.filter(|&(_, count)| count > 0).collect())
    }
}
