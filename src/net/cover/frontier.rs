//! The markings that a search has visited, how it got to each, and the steps that it has yet to try.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::marking::Marking;
use super::reduced::Move;

/// The most bytes that one search keeps, roughly.
const MAX_BYTES: usize = 200 << 20;

/// A move from a visited marking, which is given by its position.
pub(super) type Edge = (u32, Move);

/// A rank that orders by `major`, and then by `minor`.
pub(super) fn rank(major: u64, minor: u64) -> u64 {
    major.min(u32::MAX.into()) << 32 | minor.min(u32::MAX.into())
}

/// A best-first search. It stores steps rather than their results, since most are never taken.
#[derive(Default)]
pub(super) struct Frontier {
    /// Each marking, with the edge that led to it and its depth.
    visited: IndexMap<Marking, (Option<Edge>, u32), FxBuildHasher>,
    pending: BinaryHeap<Reverse<(u64, Edge)>>,
    tokens: usize,
}

impl Frontier {
    /// Records a marking, and returns its position if it is new.
    pub fn visit(&mut self, marking: Marking, edge: Option<Edge>) -> Option<u32> {
        let depth = edge.map_or(0, |(from, _)| self.depth(from) + 1);
        let indexmap::map::Entry::Vacant(entry) = self.visited.entry(marking) else { return None };
        self.tokens += entry.key().len();
        let position = entry.index() as u32;
        entry.insert((edge, depth));
        Some(position)
    }

    pub fn marking(&self, position: u32) -> &Marking {
        self.visited.get_index(position as usize).expect("positions come from `visit`").0
    }

    pub fn depth(&self, position: u32) -> u32 {
        self.visited[position as usize].1
    }

    pub fn markings(&self) -> impl Iterator<Item = &Marking> {
        self.visited.keys()
    }

    /// Queues `edge`. The least rank comes out first, and of equal ranks the oldest.
    pub fn push(&mut self, rank: u64, edge: Edge) {
        self.pending.push(Reverse((rank, edge)));
    }

    pub fn pop(&mut self) -> Option<Edge> {
        self.pending.pop().map(|Reverse((_, edge))| edge)
    }

    pub fn is_done(&self) -> bool {
        self.pending.is_empty()
    }

    /// The moves that led to a marking, the last one first.
    pub fn path(&self, last: Option<Edge>) -> Vec<Move> {
        std::iter::successors(last, |&(from, _)| self.visited[from as usize].0).map(|(_, step)| step).collect()
    }

    /// Whether the search must give up, counting `other_bytes` that it holds elsewhere.
    pub fn is_full(&self, other_bytes: usize) -> bool {
        90 * self.visited.len() + 8 * self.tokens + 16 * self.pending.len() + other_bytes > MAX_BYTES
    }
}
