//! Starting an arm of a choice, a match or an `if`.

use super::equalities::Equalities;
use super::pass::Pass;
use super::store::{Meet, Value};
use crate::system::{Binder, BlockId, Entry, FreeNames, Guard, VarId};

/// The names that one variable of a guard may hold when it passes, in order, each with its value.
type Passing = Vec<(VarId, Value)>;

impl Pass<'_> {
    /// Starts `arm`, if its guard may pass in some thread of `parent`.
    pub(super) fn pick(&mut self, parent: BlockId, arm: BlockId) {
        let Entry::Arm(_, guard) = self.core.blocks[arm] else { unreachable!("a fork picks only its arms") };
        let mut compared: Vec<(VarId, Passing)> = Vec::new();
        let mut thread = self.threads[parent];
        if let Some(Guard { left, right, equal }) = guard {
            let passing = if equal { Self::when_equal } else { Self::when_different };
            compared =
                [(left, right), (right, left)].map(|(own, other)| (own, passing(self, parent, own, other))).into();
            thread = self.threads_of(compared[0].1.iter().map(|&(_, value)| value));
        }
        if !thread.is_some() {
            return;
        }
        self.start(arm, thread, |pass, var, name| match compared.iter().find(|(compared, _)| *compared == var) {
            Some((_, passing)) => {
                passing.binary_search_by_key(&name, |at| at.0).map_or(Value::BOTTOM, |at| passing[at].1)
            }
            None => pass.narrowed(parent, var, name, thread),
        });
        if self.equalities.as_mut().is_some_and(|equalities| equalities.pick(parent, arm, guard)) {
            self.touch(arm);
        }
    }

    fn when_equal(&mut self, block: BlockId, own: VarId, other: VarId) -> Passing {
        let (core, may_alias) = (self.core, self.options.free == FreeNames::Open);
        let is_aliased = |name: VarId| may_alias && core.binders[name] == Binder::Free;
        let aliases = self.held(block, other).into_iter().filter(|&(name, _)| is_aliased(name));
        let any_alias = self.threads_of(aliases.map(|(_, value)| value));
        let mut passing = self.held(block, own);
        for (name, value) in &mut passing {
            let partner = if is_aliased(*name) { any_alias } else { self.value(block, other, *name) };
            *value = self.store.meet(Meet::Both, *value, partner);
        }
        passing
    }

    fn when_different(&mut self, block: BlockId, own: VarId, other: VarId) -> Passing {
        let knows = |test: &dyn Fn(&Equalities) -> bool| self.equalities.as_ref().is_some_and(test);
        if own == other || knows(&|equalities| equalities.same_name(block, own, other)) {
            return Passing::new();
        }
        let same_marker = knows(&|equalities| equalities.same_marker(block, own, other));
        let others = self.held(block, other);
        // Joins from both ends give, for each name, the threads in which `other` holds any but that one.
        let before = self.running_threads(others.iter());
        let after = self.running_threads(others.iter().rev());
        let mut passing = self.held(block, own);
        for (name, value) in &mut passing {
            let alike = others.binary_search_by_key(name, |at| at.0).ok().filter(|&at| {
                let markers = self.store.meet(Meet::Seconds, *value, others[at].1);
                same_marker || self.store.pair(markers).is_none_or(|pair| pair.is_diagonal())
            });
            let partners = match alike {
                Some(at) => self.store.join(before[at], after[others.len() - 1 - at]),
                None => before[others.len()],
            };
            *value = self.store.meet(Meet::SameFirst, *value, partners);
        }
        passing
    }

    fn held(&self, block: BlockId, var: VarId) -> Passing {
        let values = self.plan.slots.names(var).iter().map(|&name| (name, self.value(block, var, name)));
        values.filter(|(_, value)| value.is_some()).collect()
    }

    fn threads_of(&mut self, values: impl Iterator<Item = Value>) -> Value {
        values.fold(Value::BOTTOM, |all, value| {
            let thread = self.store.first(value);
            self.store.join(all, thread)
        })
    }

    /// The threads of the first none, one, two and so on of `values`.
    fn running_threads<'v>(&mut self, values: impl Iterator<Item = &'v (VarId, Value)>) -> Vec<Value> {
        let mut joins = vec![Value::BOTTOM];
        values.for_each(|&(_, value)| joins.push(self.threads_of([joins[joins.len() - 1], value].into_iter())));
        joins
    }
}
