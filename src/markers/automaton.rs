//! Finite automata over letters.

use std::hash::Hash;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

/// A deterministic automaton. It starts in state 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton<L> {
    /// Whether each state accepts.
    pub accepts: Vec<bool>,
    /// Each edge, as its source, its letter and its target, in order.
    pub edges: Vec<(usize, L, usize)>,
}

impl<L: Copy + Ord + Hash> Automaton<L> {
    /// The part that `start` reaches by `next`, with states numbered as they are found.
    pub(super) fn explore<S: Eq + Hash + Copy, Edges: IntoIterator<Item = (L, S)>>(
        start: S,
        accepts: impl Fn(S) -> bool,
        next: impl Fn(S) -> Edges,
    ) -> Self {
        let mut states: IndexSet<S, FxBuildHasher> = [start].into_iter().collect();
        let (mut edges, mut from) = (Vec::new(), 0);
        while let Some(&state) = states.get_index(from) {
            for (letter, target) in next(state).into_iter().sorted_by_key(|edge| edge.0) {
                edges.push((from, letter, states.insert_full(target).0));
            }
            from += 1;
        }
        Self { accepts: states.into_iter().map(accepts).collect(), edges }
    }

    /// Merges the states that accept the same words, by Moore's algorithm.
    pub(super) fn minimised(&self) -> Self {
        let mut classes = self.accepts.iter().map(|&accepts| usize::from(accepts)).collect_vec();
        let mut count = 0;
        loop {
            let mut signatures = IndexSet::<_, FxBuildHasher>::default();
            let signature = |state: usize| {
                (
                    classes[state],
                    self.edges_from(state).iter().map(|&(_, letter, to)| (letter, classes[to])).collect_vec(),
                )
            };
            let refined = (0..classes.len()).map(|state| signatures.insert_full(signature(state)).0).collect_vec();
            classes = refined;
            if std::mem::replace(&mut count, signatures.len()) == signatures.len() {
                break;
            }
        }
        let member = |class: usize| classes.iter().position(|&at| at == class).expect("a class has a member");
        let next = |class| self.edges_from(member(class)).iter().map(|&(_, letter, to)| (letter, classes[to]));
        Self::explore(classes[0], |class| self.accepts[member(class)], next)
    }

    /// The same automaton on other letters.
    pub(super) fn map<M: Ord>(&self, letter: impl Fn(L) -> M) -> Automaton<M> {
        let edges = self.edges.iter().map(|&(from, at, to)| (from, letter(at), to)).sorted().collect();
        Automaton { accepts: self.accepts.clone(), edges }
    }

    fn edges_from(&self, state: usize) -> &[(usize, L, usize)] {
        let rest = &self.edges[self.edges.partition_point(|edge| edge.0 < state)..];
        &rest[..rest.partition_point(|edge| edge.0 == state)]
    }
}
