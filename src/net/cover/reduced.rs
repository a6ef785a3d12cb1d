//! The smaller net on which searches run and certificates are checked.
//!
//! Whatever the original net covers, the reduced net covers too, whichever [`Reduction`] it comes
//! from: forgetting a place only enables more, and a transition that raises no place never helps.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::marking::{Arc, Marking};
use crate::ids::{Groups, Table, id_type};
use crate::net::{Net, Place, Transition};

id_type! {
    /// A transition of a reduced net.
    pub Move
}

/// What a proof leaves out of a net.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reduction {
    /// Places that never get a token. Transitions that take from them are dropped.
    pub empty: Vec<Place>,
    /// Places that are taken to hold tokens without end.
    pub forgotten: Vec<Place>,
}

/// A net and a target under a [`Reduction`]. Places keep their ids.
pub(super) struct Reduced {
    pub initial: Marking,
    pub target: Marking,
    /// The arcs of each move, in the order of their places.
    pub arcs: Groups<Move, Arc>,
    pub origins: Table<Move, Transition>,
    /// For each place, the moves that raise it.
    pub raisers: Groups<Place, Move>,
    /// For each place, the moves that give to it, if only what they took.
    pub givers: Groups<Place, Move>,
    /// For each place, the moves that take from it.
    pub takers: Groups<Place, Move>,
    /// Each move that takes anything, under the one of its places that the fewest moves take from.
    watchers: Groups<Place, Move>,
    always_enabled: Vec<Move>,
}

impl Reduced {
    /// Applies `reduction`, unless it names no place of `net` or calls a place empty that may not be.
    pub fn new(net: &Net, target: &Marking, reduction: &Reduction) -> Option<Self> {
        let places = net.initial.len();
        let (empty, forgotten) = (flags(places, &reduction.empty)?, flags(places, &reduction.forgotten)?);
        let any_empty = |list: &[Place]| list.iter().any(|&place| empty[place]);
        let live = net.transitions().filter(|&step| !any_empty(&net.consumes[step]));
        if reduction.empty.iter().any(|&place| net.initial[place] > 0)
            || live.clone().any(|step| any_empty(&net.produces[step]))
        {
            return None;
        }
        let (mut arcs, mut origins, mut seen) = (Groups::default(), Table::default(), FxHashSet::default());
        for step in live {
            let mut own = arcs_of(net, step);
            own.retain(|arc| !forgotten[arc.place]);
            if own.iter().any(|arc| arc.effect() > 0) && seen.insert(own.clone()) {
                arcs.push(own);
                origins.push(step);
            }
        }
        let by_place = |keep: fn(&Arc) -> bool| {
            Groups::from_pairs(places, arcs.pairs().filter(|(_, arc)| keep(arc)).map(|(step, arc)| (arc.place, step)))
        };
        let (raisers, takers) = (by_place(|arc| arc.effect() > 0), by_place(|arc| arc.takes > 0));
        let rarest = |step: Move| {
            arcs[step].iter().filter(|arc| arc.takes > 0).map(|arc| arc.place).min_by_key(|&place| takers[place].len())
        };
        let is_kept = |&(place, _): &(Place, u32)| !forgotten[place];
        Some(Self {
            initial: net.initial.iter().map(|(place, &count)| (place, count)).filter(is_kept).collect(),
            target: target.iter().copied().filter(is_kept).collect(),
            watchers: Groups::from_pairs(places, origins.ids().filter_map(|step| Some((rarest(step)?, step)))),
            always_enabled: origins.ids().filter(|&step| rarest(step).is_none()).collect(),
            givers: by_place(|arc| arc.gives > 0),
            arcs,
            origins,
            raisers,
            takers,
        })
    }

    pub fn places(&self) -> usize {
        self.raisers.len()
    }

    /// The moves that `marking` enables, and the work that finding them took.
    pub fn enabled(&self, marking: &Marking) -> (Vec<Move>, usize) {
        let watching = marking.iter().flat_map(|&(place, _)| &self.watchers[place]);
        let work = 8 * (1 + marking.iter().map(|&(place, _)| self.watchers[place].len()).sum::<usize>());
        let enabled = watching.filter(|&&step| marking.enables(&self.arcs[step]));
        (enabled.chain(&self.always_enabled).copied().collect(), work)
    }

    /// The moves that can lead to covering `marking` from a marking that does not cover it.
    pub fn leading_to(&self, marking: &Marking) -> Vec<Move> {
        let raising = marking.iter().flat_map(|&(place, _)| &self.raisers[place]).copied();
        let helps =
            |&step: &Move| self.arcs[step].iter().any(|arc| arc.effect() > 0 && marking.count(arc.place) > arc.takes);
        raising.filter(helps).sorted_unstable().dedup().collect()
    }
}

/// The arcs of a transition, in the order of their places.
pub(super) fn arcs_of(net: &Net, step: Transition) -> Vec<Arc> {
    let taken = net.consumes[step].iter().map(|&place| Arc { place, takes: 1, gives: 0 });
    let given = net.produces[step].iter().map(|&place| Arc { place, takes: 0, gives: 1 });
    let add = |a: Arc, b: Arc| {
        if a.place == b.place {
            Ok(Arc { takes: a.takes + b.takes, gives: a.gives + b.gives, ..a })
        } else {
            Err((a, b))
        }
    };
    taken.chain(given).sorted_unstable_by_key(|arc| arc.place).coalesce(add).collect()
}

/// Marks `list` among so many places, if it names no other.
pub(super) fn flags(places: usize, list: &[Place]) -> Option<Table<Place, bool>> {
    let mut flags = vec![false; places];
    for place in list {
        *flags.get_mut(place.0 as usize)? = true;
    }
    Some(flags.into())
}
