//! The ways in which free names can be equal, found on demand.
//!
//! A search under one partition of the free names is also the search under any coarser one, unless
//! it compares two names that the coarser one unites. So only the partitions that unite a compared
//! pair need a search of their own.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ids::{Id, id_type};
use crate::system::{Binder, Core, FreeNames, VarId};
use crate::verify::machine::Name;

id_type! {
    /// A partition of the free names. In the default one they all differ.
    pub AliasesId
}

pub struct Aliases {
    may_be_equal: bool,
    /// Each partition as sorted pairs of a name and the least name of its group, without the least itself.
    partitions: IndexSet<Vec<(VarId, VarId)>, FxBuildHasher>,
    compared: FxHashSet<(AliasesId, VarId, VarId)>,
    handed_out: usize,
}

impl Aliases {
    pub fn new(free: FreeNames) -> Self {
        let partitions = IndexSet::from_iter([Vec::new()]);
        Self { may_be_equal: free == FreeNames::Open, partitions, compared: FxHashSet::default(), handed_out: 0 }
    }

    /// A partition that needs a search and has not been handed out yet.
    pub fn next(&mut self) -> Option<AliasesId> {
        (!self.is_drained()).then(|| {
            self.handed_out += 1;
            AliasesId::at(self.handed_out - 1)
        })
    }

    pub fn is_drained(&self) -> bool {
        self.handed_out == self.partitions.len()
    }

    /// Whether two names are one under `id`. If they could be, that partition is noted.
    pub fn equal(&mut self, core: &Core, id: AliasesId, one: Name, other: Name) -> bool {
        let is_free = |name: Name| core.binders[name.origin] == Binder::Free;
        if !(self.may_be_equal && is_free(one) && is_free(other)) {
            return one == other;
        }
        let [one, other] = [one, other].map(|name| self.canonical(id, name).origin);
        let (least, greater) = (one.min(other), one.max(other));
        if least != greater && self.compared.insert((id, least, greater)) {
            let pairs = self.partitions[id.index()].iter().copied().chain([(greater, greater)]);
            let united = pairs.map(|(name, first)| (name, if first == greater { least } else { first }));
            self.partitions.insert(united.sorted().collect());
        }
        least == greater
    }

    pub fn canonical(&self, id: AliasesId, name: Name) -> Name {
        let alias = self.partitions[id.index()].iter().find(|&&(other, _)| other == name.origin);
        alias.map_or(name, |&(_, origin)| Name { origin, ..name })
    }

    /// How many pairs must be united to get `id`.
    pub fn unions(&self, id: AliasesId) -> usize {
        self.partitions[id.index()].len()
    }

    /// The groups of more than one name.
    pub fn groups(&self, id: AliasesId) -> Vec<Vec<VarId>> {
        let pairs = self.partitions[id.index()].iter().sorted_by_key(|&&(_, first)| first);
        let groups = pairs.chunk_by(|&&(_, first)| first);
        groups.into_iter().map(|(first, pairs)| [first].into_iter().chain(pairs.map(|pair| pair.0)).collect()).collect()
    }

    /// A rough size: each compared pair may have added a partition.
    pub fn bytes(&self) -> usize {
        self.compared.capacity() * 128
    }
}
