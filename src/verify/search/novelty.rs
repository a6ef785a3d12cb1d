//! How new a state is, as in width-based planning (Lipovetzky and Geffner, "Best-first width search", 2017).
//!
//! Most states of a concurrent system only recombine what others have shown. Those that show a kind
//! of thread, or a pair of kinds, for the first time are explored first.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::canonical::{Canonical, mix};
use crate::Meter;

/// Features are remembered by their hash alone. A collision only changes the order of the search.
const TABLE_BITS: u32 = 23;
/// More copies of one kind of thread than this are nothing new, or a generator would be new for ever.
const MAX_COPIES: usize = 4;
/// With more pairs than this to look at, a state is judged by its single features.
const MAX_PAIRS: usize = 2000;

/// From the newest to the least new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    Thread,
    Pair,
    Link,
    None,
}

pub struct Seen(FixedBitSet);

/// The sorted features of the state last written to `canonical`, among states with the same `group`.
pub fn features(canonical: &Canonical, group: u64) -> Vec<u64> {
    let kinds = canonical.shapes.iter().sorted_unstable().dedup_with_count();
    let copies = kinds.flat_map(|(count, kind)| (0..count.min(MAX_COPIES)).map(move |copy| mix((group, kind, copy))));
    copies.sorted_unstable().collect()
}

impl Seen {
    pub fn new() -> Self {
        Self(FixedBitSet::with_capacity(1 << TABLE_BITS))
    }

    /// Records the state last written to `canonical`. Its parent, with the features `inherited`, is recorded.
    pub fn judge(&mut self, canonical: &Canonical, group: u64, inherited: &[u64], meter: &Meter) -> Novelty {
        let all = features(canonical, group);
        let gained = all.iter().copied().filter(|feature| inherited.binary_search(feature).is_err()).collect_vec();
        let paired = if gained.len() * all.len() <= MAX_PAIRS { all.as_slice() } else { &[] };
        meter.spend((5 * all.len() + gained.len() * paired.len()) as u64);
        let pairs = gained.iter().flat_map(|one| paired.iter().map(move |other| mix(one ^ other)));
        let links = canonical.colours().map(|colour| mix((colour, group)));
        let found = [self.record(gained.iter().copied()), self.record(pairs), self.record(links)];
        let levels = [Novelty::Thread, Novelty::Pair, Novelty::Link].into_iter().zip(found);
        levels.filter_map(|(level, is_new)| is_new.then_some(level)).next().unwrap_or(Novelty::None)
    }

    /// Whether any of the features is new.
    fn record(&mut self, features: impl Iterator<Item = u64>) -> bool {
        features.filter(|feature| !self.0.put((feature >> (64 - TABLE_BITS)) as usize)).count() > 0
    }
}
