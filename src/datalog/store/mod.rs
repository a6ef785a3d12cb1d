//! How generated Ascent programs keep their rows: a data structure provider, in Ascent's terms.
//!
//! Ascent holds three [`Store`]s of each relation while it iterates, and here they divide the work
//! so that a round costs nothing for a relation that did not change:
//!
//! - *new* collects the rows of this round, and alone knows which rows have been seen;
//! - *delta* lists the rows of the last round, and has no index;
//! - *total* lists all rows, those of delta too, and builds an index when it is first asked for it.
//!
//! Of two atoms, Ascent scans the one with the lower estimate and looks rows up in the other. A
//! delta reports the lowest estimate of any store with rows, so it is only ever looked up beside
//! its total, which has the answer.

mod dense;

use std::cell::{Cell, OnceCell};
use std::iter::{Once, once};
use std::marker::PhantomData;

use ascent::internal::{
    RelFullIndexRead, RelFullIndexWrite, RelIndexMerge, RelIndexRead, RelIndexReadAll, RelIndexWrite, ToRelIndex,
};

use self::dense::{Chains, RowSet};
use super::database::Rows;

macro_rules! rel_codegen {
    ($($ignored:tt)*) => {};
}
macro_rules! rel {
    ($name:ident, $row:ty, $indexes:tt, ser, ()) => { store::Feed<$row> };
}
macro_rules! rel_ind_common {
    ($name:ident, $row:ty, $indexes:tt, ser, ()) => { store::Store<{ <$row as store::Tuple>::LEN }> };
}
macro_rules! rel_full_ind {
    ($name:ident, $row:ty, $indexes:tt, ser, (), $key:ty, $value:ty) => {
        store::Index<$key, $value, { (1 << <$row as store::Tuple>::LEN) - 1 }, 0>
    };
}
macro_rules! rel_ind {
    ($name:ident, $row:ty, [$($index:tt),*], ser, (), $own:tt, $key:ty, $value:ty) => {
        store::Index<$key, $value, { store::bits(&$own) }, { store::place(&[$(&$index),*], &$own) }>
    };
}
pub(super) use {rel, rel_codegen, rel_full_ind, rel_ind, rel_ind_common};

/// The set of `columns`, as bits.
pub const fn bits(columns: &[usize]) -> u32 {
    match columns {
        [] => 0,
        [first, rest @ ..] => 1 << *first | bits(rest),
    }
}

/// Where a store keeps the index on the columns `own`. Place 0 is for the index on all columns.
pub const fn place(indexes: &[&[usize]], own: &[usize]) -> usize {
    let mut at = 0;
    while bits(indexes[at]) != bits(own) {
        at += 1;
    }
    assert!(at + 1 < MAX_INDEXES, "a relation of a built-in program has too many indexes");
    at + 1
}

const MAX_INDEXES: usize = 10;

/// One version of a relation.
#[derive(Default)]
pub struct Store<const N: usize> {
    rows: Vec<[u32; N]>,
    is_delta: bool,
    seen: RowSet<N>,
    indexes: [OnceCell<Box<Chains<N>>>; MAX_INDEXES],
}

impl<const N: usize> Store<N> {
    pub fn into_rows(self) -> Rows {
        Rows::from_arrays(self.rows)
    }

    #[inline(never)]
    fn advance(new: &mut Self, delta: &mut Self, total: &mut Self) {
        std::mem::swap(&mut new.rows, &mut delta.rows);
        new.rows.clear();
        if !delta.rows.is_empty() {
            total.rows.extend_from_slice(&delta.rows);
            total.indexes.iter_mut().filter_map(OnceCell::get_mut).for_each(|index| index.catch_up(&total.rows));
        }
    }
}

impl<const N: usize> RelIndexMerge for Store<N> {
    /// Ascent starts with the rows that are known so far in `delta`.
    fn init(new: &mut Self, delta: &mut Self, total: &mut Self) {
        std::mem::swap(delta, total);
        total.rows.iter().for_each(|&row| _ = new.seen.insert(row));
        (delta.rows, delta.is_delta) = (total.rows.clone(), true);
    }

    #[inline(always)]
    fn merge_delta_to_total_new_to_delta(new: &mut Self, delta: &mut Self, total: &mut Self) {
        if !(new.rows.is_empty() && delta.rows.is_empty()) {
            Self::advance(new, delta, total);
        }
    }

    fn move_index_contents(_: &mut Self, _: &mut Self) {}
}

/// Hands Ascent the given rows of a relation, and then frees them. The rows that Ascent derives stay in the [`Store`].
#[derive(Default)]
pub struct Feed<T>(Cell<Rows>, PhantomData<T>);

impl<T: Tuple> Feed<T> {
    pub fn new(rows: &mut Rows) -> Self {
        Self(Cell::new(rows.take()), PhantomData)
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + use<T> {
        let rows = self.0.take();
        (0..rows.len()).map(move |row| T::from_words(rows.get(row)))
    }

    pub fn push(&mut self, _: T) {}

    pub fn len(&self) -> usize {
        0
    }
}

/// The index on the `COLUMNS` of a relation, with keys `K`, and values `V` in the other columns.
#[derive(Default)]
pub struct Index<K, V, const COLUMNS: u32, const PLACE: usize>(PhantomData<(K, V)>);

/// An [`Index`] together with a reference to its store.
pub struct View<S, K, V, const COLUMNS: u32, const PLACE: usize>(S, PhantomData<(K, V)>);

impl<K, V, const N: usize, const COLUMNS: u32, const PLACE: usize> ToRelIndex<Store<N>>
    for Index<K, V, COLUMNS, PLACE>
{
    type RelIndex<'a>
        = View<&'a Store<N>, K, V, COLUMNS, PLACE>
    where
        Self: 'a;
    type RelIndexWrite<'a>
        = View<&'a mut Store<N>, K, V, COLUMNS, PLACE>
    where
        Self: 'a;

    #[inline(always)]
    fn to_rel_index<'a>(&'a self, store: &'a Store<N>) -> Self::RelIndex<'a> {
        View(store, PhantomData)
    }

    #[inline(always)]
    fn to_rel_index_write<'a>(&'a mut self, store: &'a mut Store<N>) -> Self::RelIndexWrite<'a> {
        View(store, PhantomData)
    }
}

impl<S, K, V, const COLUMNS: u32, const PLACE: usize> RelIndexMerge for View<S, K, V, COLUMNS, PLACE> {
    #[inline(always)]
    fn merge_delta_to_total_new_to_delta(_: &mut Self, _: &mut Self, _: &mut Self) {}

    fn move_index_contents(_: &mut Self, _: &mut Self) {}
}

/// Ascent calls this on the index of all columns only for given rows.
impl<K: Tuple, V, const N: usize, const COLUMNS: u32, const PLACE: usize> RelIndexWrite
    for View<&mut Store<N>, K, V, COLUMNS, PLACE>
{
    type Key = K;
    type Value = V;

    #[inline(always)]
    fn index_insert(&mut self, key: K, _: V) {
        if PLACE == 0 {
            self.0.rows.push(key.spread(COLUMNS));
        }
    }
}

impl<K: Tuple, const N: usize, const COLUMNS: u32> RelFullIndexWrite for View<&mut Store<N>, K, (), COLUMNS, 0> {
    type Key = K;
    type Value = ();

    #[inline]
    fn insert_if_not_present(&mut self, key: &K, (): ()) -> bool {
        let row = key.spread(COLUMNS);
        let is_new = self.0.seen.insert(row);
        if is_new {
            self.0.rows.push(row);
        }
        is_new
    }
}

/// Ascent asks delta and total this just before it adds a row to new, which makes the real test.
impl<K, const N: usize, const COLUMNS: u32> RelFullIndexRead<'_> for View<&Store<N>, K, (), COLUMNS, 0> {
    type Key = K;

    #[inline(always)]
    fn contains_key(&self, _: &K) -> bool {
        false
    }
}

impl<'a, K: Tuple, V: Tuple, const N: usize, const COLUMNS: u32, const PLACE: usize> RelIndexRead<'a>
    for View<&Store<N>, K, V, COLUMNS, PLACE>
{
    type Key = K;
    type Value = V::Borrowed<'a>;
    type IteratorType = Matches<'a, V, N, COLUMNS>;

    #[inline(always)]
    fn index_get(&'a self, key: &K) -> Option<Self::IteratorType> {
        let Store { rows, is_delta, indexes, .. } = self.0;
        let (link, older) = match (COLUMNS, is_delta) {
            (0, _) => (rows.len() as u32, &[][..]),
            (_, true) => return None,
            (_, false) => {
                let index = indexes[PLACE].get_or_init(|| Box::new(Chains::new(COLUMNS, rows)));
                (index.newest(&key.spread(COLUMNS), rows), &index.older[..])
            }
        };
        (link != 0).then_some(Matches { rows, older, link, values: PhantomData })
    }

    #[inline(always)]
    fn len_estimate(&self) -> usize {
        if self.0.is_delta { self.0.rows.len().min(1) } else { 2 * self.0.rows.len() }
    }
}

impl<'a, K: Tuple, V: Tuple, const N: usize, const COLUMNS: u32, const PLACE: usize> RelIndexReadAll<'a>
    for View<&Store<N>, K, V, COLUMNS, PLACE>
{
    type Key = K::Borrowed<'a>;
    type Value = V::Borrowed<'a>;
    type ValueIteratorType = Once<Self::Value>;
    type AllIteratorType = Entries<'a, K, V, N, COLUMNS>;

    #[inline(always)]
    fn iter_all(&'a self) -> Self::AllIteratorType {
        Entries(self.0.rows.iter(), PhantomData)
    }
}

/// The values of the rows with one key.
#[derive(Clone)]
pub struct Matches<'a, V, const N: usize, const COLUMNS: u32> {
    rows: &'a [[u32; N]],
    older: &'a [u32],
    link: u32,
    values: PhantomData<V>,
}

impl<'a, V: Tuple, const N: usize, const COLUMNS: u32> Iterator for Matches<'a, V, N, COLUMNS> {
    type Item = V::Borrowed<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let position = self.link.checked_sub(1)?;
        self.link = if COLUMNS == 0 { position } else { self.older[position as usize] };
        Some(V::pick(&self.rows[position as usize], !COLUMNS))
    }
}

/// Every row, as a key with one value.
pub struct Entries<'a, K, V, const N: usize, const COLUMNS: u32>(std::slice::Iter<'a, [u32; N]>, PhantomData<(K, V)>);

impl<'a, K: Tuple, V: Tuple, const N: usize, const COLUMNS: u32> Iterator for Entries<'a, K, V, N, COLUMNS> {
    type Item = (K::Borrowed<'a>, Once<V::Borrowed<'a>>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|row| (K::pick(row, COLUMNS), once(V::pick(row, !COLUMNS))))
    }
}

/// A tuple of words, which is what Ascent's rules make and take apart.
pub trait Tuple: Copy + 'static {
    const LEN: usize;
    type Borrowed<'a>: Clone;

    fn from_words(words: &[u32]) -> Self;
    /// The first of the `columns` of `row`.
    fn pick(row: &[u32], columns: u32) -> Self::Borrowed<'_>;
    /// The row with this tuple in its `columns`, and 0 in the others.
    fn spread<const N: usize>(&self, columns: u32) -> [u32; N];
}

/// Takes the lowest column out of a set.
#[inline(always)]
fn pop(columns: &mut u32) -> usize {
    std::mem::replace(columns, *columns & (*columns - 1)).trailing_zeros() as usize
}

macro_rules! tuples {
    ($($len:literal: ($($at:tt $word:ty),*))*) => {$(
        #[allow(unused, clippy::unused_unit, reason = "the empty tuple reads nothing")]
        impl Tuple for ($($word,)*) {
            const LEN: usize = $len;
            type Borrowed<'a> = ($(&'a $word,)*);

            #[inline(always)]
            fn from_words(words: &[u32]) -> Self {
                ($(words[$at],)*)
            }

            #[inline(always)]
            fn pick(row: &[u32], mut columns: u32) -> Self::Borrowed<'_> {
                ($(&row[pop(&mut columns)] as &$word,)*)
            }

            #[inline(always)]
            fn spread<const N: usize>(&self, mut columns: u32) -> [u32; N] {
                let mut row = [0; N];
                $(row[pop(&mut columns)] = self.$at;)*
                row
            }
        }
    )*};
}

tuples! {
    0: ()
    1: (0 u32)
    2: (0 u32, 1 u32)
    3: (0 u32, 1 u32, 2 u32)
    4: (0 u32, 1 u32, 2 u32, 3 u32)
    5: (0 u32, 1 u32, 2 u32, 3 u32, 4 u32)
    6: (0 u32, 1 u32, 2 u32, 3 u32, 4 u32, 5 u32)
    7: (0 u32, 1 u32, 2 u32, 3 u32, 4 u32, 5 u32, 6 u32)
    8: (0 u32, 1 u32, 2 u32, 3 u32, 4 u32, 5 u32, 6 u32, 7 u32)
}
