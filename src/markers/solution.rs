//! What the marker pass found.

use std::sync::Arc;

use itertools::Itertools;

use super::equalities::Equalities;
use super::pair::Pair;
use super::relation::Markers;
use super::slots::Slots;
use super::store::Meet;
use super::windows::{Home, MAX_LETTERS, Windows, translation};
use crate::ids::Table;
use crate::system::{BlockId, Core, VarId};

/// The fixpoint of the marker pass. `None` is bottom.
#[derive(Clone, Debug)]
pub struct Solution {
    pub(super) slots: Slots,
    pub(super) windows: Windows,
    pub(super) threads: Table<BlockId, Option<Arc<Pair>>>,
    pub(super) values: Vec<Option<Arc<Pair>>>,
    /// Sorted by name, and then by the home of the sender.
    pub(super) leaks: Vec<(VarId, Home, Arc<Pair>)>,
    pub(super) equalities: Option<Equalities>,
}

impl Solution {
    /// The names that `var`, which must be in scope, may hold in the threads of `block`.
    pub fn holds(&self, core: &Core, block: BlockId, var: VarId) -> Vec<VarId> {
        let Some(block) = self.tracking(core, block, &[var]) else { return self.slots.names(var).to_vec() };
        self.held(core, block, var).map(|(name, _)| name).collect()
    }

    /// The names that the intruder may learn, in order.
    pub fn leaked(&self) -> impl Iterator<Item = VarId> {
        self.leaks.iter().map(|leak| leak.0).dedup()
    }

    /// The markers of `name` in `var`, which `block` must bind or read.
    pub fn markers(&self, core: &Core, block: BlockId, var: VarId, name: VarId) -> Option<Markers> {
        let homes = [Home::of_block(core, block), Home::of_name(core, name)];
        let windows = homes.map(|home| self.windows.of(home).to_vec());
        Some(Markers::new(self.pair(core, block, var, name)?.clone(), windows, homes.map(|home| vec![home])))
    }

    /// The markers of the senders of `name` to the intruder, and of the names that they send.
    pub fn leak_markers(&self, core: &Core, name: VarId) -> Option<Markers> {
        let leaks = &self.leaks[self.leaks.partition_point(|leak| leak.0 < name)..];
        let leaks = &leaks[..leaks.partition_point(|leak| leak.0 == name)];
        let letters = leaks.iter().flat_map(|leak| self.windows.of(leak.1)).copied();
        let window = letters.unique().take(MAX_LETTERS).collect_vec();
        let translated =
            leaks.iter().map(|(_, home, pair)| pair.translate(&translation(self.windows.of(*home), &window)));
        let pair = translated.reduce(|all, pair| all.join(&pair))?;
        let (senders, maker) = (leaks.iter().map(|leak| leak.1).collect(), Home::of_name(core, name));
        Some(Markers::new(Arc::new(pair), [window, self.windows.of(maker).to_vec()], [senders, vec![maker]]))
    }

    /// Whether the names in `left` and `right` have the same marker in each thread of `block`.
    pub fn same_marker(&self, core: &Core, block: BlockId, left: VarId, right: VarId) -> bool {
        if self.equalities.as_ref().is_some_and(|equalities| equalities.same_marker(block, left, right)) {
            return true;
        }
        let Some(block) = self.tracking(core, block, &[left, right]) else { return false };
        self.held(core, block, left).all(|(left_name, left_pair)| {
            self.held(core, block, right).all(|(right_name, right_pair)| {
                let same_window = Home::of_name(core, left_name) == Home::of_name(core, right_name);
                Meet::Seconds.apply(left_pair, right_pair).is_none_or(|both| same_window && both.is_diagonal())
            })
        })
    }

    /// Whether some variable's markers may hold letters that were not told apart.
    pub fn forgot_letters(&self) -> bool {
        self.values.iter().flatten().any(|pair| pair.has_other_letters())
    }

    /// Whether variables were too many for the equality domain.
    pub fn skipped_equalities(&self) -> bool {
        self.equalities.is_none() && self.slots.count() > 0
    }

    /// The innermost block around `block` that has slots for all of `variables`.
    fn tracking(&self, core: &Core, block: BlockId, variables: &[VarId]) -> Option<BlockId> {
        let tracks = |block, var| core.is_constant(var) || self.slots.of_variable(block, var).is_some();
        std::iter::successors(Some(block), |&block| core.parent(block))
            .find(|&block| variables.iter().all(|&var| tracks(block, var)))
    }

    fn held(&self, core: &Core, block: BlockId, var: VarId) -> impl Iterator<Item = (VarId, &Arc<Pair>)> {
        self.slots.names(var).iter().filter_map(move |&name| Some((name, self.pair(core, block, var, name)?)))
    }

    fn pair(&self, core: &Core, block: BlockId, var: VarId, name: VarId) -> Option<&Arc<Pair>> {
        if core.is_constant(var) {
            return self.threads[block].as_ref().filter(|_| name == var);
        }
        self.values[self.slots.find(block, var, name)?].as_ref()
    }
}
