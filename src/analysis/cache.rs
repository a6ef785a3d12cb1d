//! Results that one analysis leaves for the next.

use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::Options;
use super::parts::{PartId, Parts};
use super::refine::Refined;
use crate::flow::Flow;
use crate::ids::Table;
use crate::markers::Store;
use crate::system::{Core, Shape};

/// A store of marker values that remembers more results than this is started afresh.
const MAX_STORE_SIZE: usize = 1 << 16;
/// A smaller system is done before a second thread could start.
pub const MIN_AGENTS_FOR_THREADS: usize = 500;

/// Starting a rule engine costs about as much as running it on this many agents.
const AGENTS_PER_RUN: usize = 300;

/// Whether running rules on each of `parts` is much less work than running them once on `whole`.
pub(super) fn are_few<'a>(parts: impl Iterator<Item = &'a Shape>, whole: &Core) -> bool {
    4 * (AGENTS_PER_RUN + parts.map(|part| AGENTS_PER_RUN + part.agents.len()).sum::<usize>()) <= whole.agents.len()
}

/// Speeds up the analysis of a system that is like the last one. It never changes a result, and
/// keeps only the parts of the last system.
#[derive(Debug, Default)]
pub struct Cache {
    parts: IndexMap<(Shape, Options), Arc<Refined>, FxBuildHasher>,
    stores: Mutex<Vec<Store>>,
}

impl Cache {
    /// The result of each part. Parts that are built alike share one. `flow` gives that of all of `core`.
    pub(super) fn refine(
        &mut self,
        core: &Core,
        flow: impl FnOnce() -> Flow,
        parts: &Parts,
        options: &Options,
    ) -> Table<PartId, Arc<Refined>> {
        let mut distinct = IndexMap::<_, PartId, FxBuildHasher>::default();
        let classify = |part| {
            let options = Options { known: parts.exposed(&options.known, part), ..*options };
            let entry = distinct.entry((parts.shape(core, part), options));
            let class = entry.index();
            entry.or_insert(part);
            class
        };
        let classes: Vec<usize> = parts.ids().map(classify).collect();
        // Flow too is quicker in a part's own order.
        let missing =
            distinct.iter().filter(|&(key, &part)| !parts.is_reordered[part] && !self.parts.contains_key(key));
        let whole = (!are_few(missing.map(|((shape, _), _)| shape), core)).then(flow);
        let counted: Vec<_> = self.parts.values().filter_map(|refined| refined.counted.clone()).collect();
        let refine = |(key, part): ((Shape, Options), PartId)| {
            let refined = self.parts.get(&key).cloned().unwrap_or_else(|| {
                let core = Core::new(key.0.clone());
                let flow = whole
                    .as_ref()
                    .map_or_else(|| Flow::new(&core, key.1.free, &key.1.known), |flow| parts.flow(flow, part));
                Arc::new(self.with_store(|store| Refined::new(core, flow, &key.1, store, &counted)))
            });
            (key, refined)
        };
        let distinct: Vec<_> = distinct.into_iter().collect();
        let refined: Vec<_> = if core.agents.len() < MIN_AGENTS_FOR_THREADS || distinct.len() <= 2 {
            distinct.into_iter().map(refine).collect()
        } else {
            distinct.into_par_iter().map(refine).collect()
        };
        let results = classes.into_iter().map(|class| refined[class].1.clone()).collect();
        self.parts = refined.into_iter().collect();
        results
    }

    fn with_store<T>(&self, work: impl FnOnce(&mut Store) -> T) -> T {
        let stores = || self.stores.lock().unwrap_or_else(PoisonError::into_inner);
        let mut store = stores().pop().unwrap_or_default();
        let result = work(&mut store);
        stores().extend((store.size() <= MAX_STORE_SIZE).then_some(store));
        result
    }
}
