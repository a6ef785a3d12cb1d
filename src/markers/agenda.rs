//! The blocks whose steps must be tried again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::plan::Candidate;
use crate::ids::{Groups, Id, Table};
use crate::system::{BlockId, Core};

/// Gives blocks out in sweeps, each in the order in which markers are handed on. So a value is
/// seldom passed on before it is final. The intruder is one more block, after the last.
pub struct Agenda {
    ranks: Table<BlockId, u32>,
    is_listed: Table<BlockId, bool>,
    /// The sweep, the rank and the block of each entry.
    entries: BinaryHeap<Reverse<(u32, u32, BlockId)>>,
    sweep: u32,
    rank: u32,
}

impl Agenda {
    pub fn new(core: &Core, candidates: &[Candidate]) -> Self {
        let nested = core.blocks.ids().filter_map(|block| Some((core.parent(block)?, block)));
        let spawned = candidates.iter().filter(|candidate| candidate.spawn.is_some()).filter_map(|candidate| {
            Some((core.agents[candidate.sender?].block, core.agents[candidate.receiver?].body?))
        });
        let next = Groups::from_pairs(core.blocks.len(), nested.chain(spawned));

        // The ranks are the reverse of the order in which a depth-first search leaves the blocks.
        let mut ranks = Table::filled(core.blocks.len() + 1, core.blocks.len() as u32);
        let mut is_seen = Table::filled(core.blocks.len(), false);
        let (mut path, mut left) = (vec![(BlockId::ROOT, 0)], core.blocks.len() as u32);
        while let Some((block, taken)) = path.pop() {
            let Some(&child) = next[block].get(taken) else {
                left -= 1;
                ranks[block] = left;
                continue;
            };
            path.push((block, taken + 1));
            path.extend((!std::mem::replace(&mut is_seen[child], true)).then_some((child, 0)));
        }
        Self { is_listed: Table::filled(ranks.len(), false), ranks, entries: BinaryHeap::new(), sweep: 0, rank: 0 }
    }

    /// The block that stands for the intruder.
    pub fn intruder(&self) -> BlockId {
        BlockId::at(self.ranks.len() - 1)
    }

    pub fn push(&mut self, block: BlockId) {
        if !std::mem::replace(&mut self.is_listed[block], true) {
            let rank = self.ranks[block];
            self.entries.push(Reverse((self.sweep + u32::from(rank <= self.rank), rank, block)));
        }
    }

    pub fn pop(&mut self) -> Option<BlockId> {
        let block;
        Reverse((self.sweep, self.rank, block)) = self.entries.pop()?;
        self.is_listed[block] = false;
        Some(block)
    }
}
