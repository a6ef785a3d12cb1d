//! Sets and indexes of rows that use an array wherever ids are dense, and a hash table for the rest.

use rustc_hash::FxHashMap;

/// Larger words than this are hashed, so that one large number does not make a large array.
const DENSE_WORDS: u32 = 1 << 22;

/// A set of rows. Rows that differ only in the low bits of their last column share one bitmap.
#[derive(Default)]
pub struct RowSet<const N: usize> {
    /// For each first column, the first bitmap that had it. An unused one is 0.
    first: Vec<([u32; N], u32)>,
    others: FxHashMap<[u32; N], u32>,
}

impl<const N: usize> RowSet<N> {
    /// Adds `row`, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, mut row: [u32; N]) -> bool {
        let bit = row.last_mut().map_or(1, |last| 1 << (std::mem::replace(last, *last / u32::BITS) % u32::BITS));
        let bitmap = match slot(&mut self.first, row.first().copied().unwrap_or(0), ([0; N], 0)) {
            Some((owner, bitmap)) if *bitmap == 0 || *owner == row => {
                *owner = row;
                bitmap
            }
            _ => self.others.entry(row).or_default(),
        };
        std::mem::replace(bitmap, *bitmap | bit) & bit == 0
    }
}

/// Links the rows of a list that agree on some columns. A link is a row's position plus one, or 0 at the end.
pub struct Chains<const N: usize> {
    /// All ones in the columns of the key, and 0 in the others.
    mask: [u32; N],
    first_column: usize,
    /// For each value of the key's first column, the newest row of the first key that had it.
    first: Vec<u32>,
    others: FxHashMap<[u32; N], u32>,
    pub older: Vec<u32>,
}

impl<const N: usize> Chains<N> {
    /// An index of `rows` on the columns whose bits are set in `columns`. There is at least one.
    pub fn new(columns: u32, rows: &[[u32; N]]) -> Self {
        let mask = std::array::from_fn(|column| if columns >> column & 1 == 1 { u32::MAX } else { 0 });
        let first_column = columns.trailing_zeros() as usize;
        let mut chains =
            Self { mask, first_column, first: Vec::new(), others: FxHashMap::default(), older: Vec::new() };
        chains.catch_up(rows);
        chains
    }

    /// Links the rows that were added to the list since the last call.
    pub fn catch_up(&mut self, rows: &[[u32; N]]) {
        let mask = self.mask;
        self.older.reserve(rows.len() - self.older.len());
        for (position, row) in rows.iter().enumerate().skip(self.older.len()) {
            let key = masked(row, &mask);
            let newest = match slot(&mut self.first, key[self.first_column], 0) {
                Some(link) if *link == 0 || masked(&rows[*link as usize - 1], &mask) == key => link,
                _ => self.others.entry(key).or_default(),
            };
            self.older.push(std::mem::replace(newest, position as u32 + 1));
        }
    }

    /// The link to the newest row with `key`, which is 0 outside the columns of the index.
    #[inline]
    pub fn newest(&self, key: &[u32; N], rows: &[[u32; N]]) -> u32 {
        let word = key[self.first_column];
        match self.first.get(word as usize).copied().unwrap_or(0) {
            0 if word < DENSE_WORDS => 0,
            link if link != 0 && masked(&rows[link as usize - 1], &self.mask) == *key => link,
            _ => self.others.get(key).copied().unwrap_or(0),
        }
    }
}

#[inline]
fn masked<const N: usize>(row: &[u32; N], mask: &[u32; N]) -> [u32; N] {
    std::array::from_fn(|column| row[column] & mask[column])
}

#[inline]
fn slot<T: Copy>(slots: &mut Vec<T>, word: u32, unused: T) -> Option<&mut T> {
    if word as usize >= slots.len() && word < DENSE_WORDS {
        slots.resize((word as usize + 1024).min(DENSE_WORDS as usize), unused);
    }
    slots.get_mut(word as usize)
}
