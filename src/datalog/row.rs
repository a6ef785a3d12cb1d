//! The one type of row that is sorted, and that dataflows carry, so that their operators are compiled once.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The columns that need no allocation.
const INLINE: usize = 4;

/// A row of words. Its length is known from its table.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Row {
    /// Two columns each, since sorting compares these as fast as one.
    front: (u64, u64),
    #[expect(clippy::box_collection, reason = "a thin pointer keeps narrow rows small")]
    rest: Option<Box<Vec<u32>>>,
}

impl Row {
    #[inline(always)]
    pub fn from_fn(len: usize, mut word: impl FnMut(usize) -> u32) -> Self {
        let mut inline = |column: usize| if column < len { u64::from(word(column)) } else { 0 };
        let front = (inline(0) << 32 | inline(1), inline(2) << 32 | inline(3));
        Self { front, rest: (len > INLINE).then(|| Box::new((INLINE..len).map(word).collect())) }
    }

    #[inline]
    pub fn new(words: &[u32]) -> Self {
        Self::from_fn(words.len(), |column| words[column])
    }

    #[inline(always)]
    pub fn get(&self, column: usize) -> u32 {
        match column {
            0 => (self.front.0 >> 32) as u32,
            1 => self.front.0 as u32,
            2 => (self.front.1 >> 32) as u32,
            3 => self.front.1 as u32,
            _ => self.rest.as_ref().map_or(0, |rest| rest[column - INLINE]),
        }
    }

    #[inline(always)]
    pub fn select(&self, columns: &[usize]) -> Self {
        Self::from_fn(columns.len(), |at| self.get(columns[at]))
    }

    pub fn words(&self, len: usize) -> impl Iterator<Item = u32> {
        (0..len).map(|column| self.get(column))
    }

    /// The row without the low six bits of its last column, and a mask with the bit that those select.
    #[inline(always)]
    pub fn split_low_bits(&self, len: usize) -> (Self, u64) {
        let last = len.saturating_sub(1);
        let kept = Self::from_fn(len, |column| self.get(column) >> if column == last { 6 } else { 0 });
        (kept, 1 << (self.get(last) % u64::BITS))
    }
}

/// A set of rows of one length. Those that differ only in their lowest bits share a bitmap.
#[derive(Default)]
pub struct RowSet {
    /// Most large relations have two columns, and twice as many of these fit into a cache.
    narrow: FxHashMap<u64, u64>,
    wide: FxHashMap<Row, u64>,
}

impl RowSet {
    /// Adds a row of `len` columns, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, row: &Row, len: usize) -> bool {
        let (stem, bit) = row.split_low_bits(len);
        let bitmap =
            if len <= 2 { self.narrow.entry(stem.front.0).or_default() } else { self.wide.entry(stem).or_default() };
        std::mem::replace(bitmap, *bitmap | bit) & bit == 0
    }
}
