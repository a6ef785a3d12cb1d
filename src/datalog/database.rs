//! The rows that go into a run, and those that come out.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::lang::{Kind, Program, RelationId};
use super::row::{Row, RowSet};

/// What one column of a row holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value<'a> {
    /// A number.
    Number(i32),
    /// A text.
    Symbol(&'a str),
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Number(number) => number.fmt(f),
            Value::Symbol(text) => text.fmt(f),
        }
    }
}

/// Rows for the relations of one program.
#[derive(Clone, Debug)]
pub struct Database {
    pub(super) tables: Vec<Rows>,
    pub(super) symbols: Symbols,
    pub(super) kinds: Vec<Vec<Kind>>,
}

/// The rows of a relation in order, as words that sort the way their values do.
pub(super) struct Sorted<'a> {
    keys: Vec<Row>,
    kinds: &'a [Kind],
    texts: Vec<&'a str>,
}

/// Flipping this bit makes signed numbers sort as words.
const SIGN: u32 = 1 << 31;

/// Rows of one length, end to end. A number is stored as its bits, and a symbol as its position in [`Symbols`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rows {
    arity: usize,
    /// Rows of no columns have no words, so they are counted.
    len: usize,
    words: Vec<u32>,
}

/// The symbols of one run or session.
#[derive(Clone, Debug, Default)]
pub(super) struct Symbols(pub IndexSet<Box<str>, FxBuildHasher>);

impl Database {
    /// The facts that are written in `program`, and no others.
    pub fn new(program: &Program) -> Self {
        let mut database = Self { symbols: Symbols(program.symbols.clone()), ..Self::empty(program) };
        program.facts.iter().for_each(|(relation, row)| database.tables[relation.0].push(row.iter().copied()));
        database
    }

    pub(super) fn empty(program: &Program) -> Self {
        let relations = program.relations().iter();
        let kinds: Vec<Vec<Kind>> = relations.map(|of| of.columns.iter().map(|column| column.kind).collect()).collect();
        let tables = kinds.iter().map(|columns| Rows::new(columns.len())).collect();
        Self { tables, symbols: Symbols::default(), kinds }
    }

    /// Adds a row. A row that is added twice counts once.
    ///
    /// # Panics
    /// If the row does not fit the columns of `relation`.
    pub fn insert(&mut self, relation: RelationId, row: &[Value]) {
        self.tables[relation.0].push(self.symbols.encode(self.kinds[relation.0].iter().copied(), row));
    }

    /// How many rows `relation` has in the result of a run.
    pub fn size(&self, relation: RelationId) -> usize {
        self.tables[relation.0].len()
    }

    /// The rows of `relation`, sorted: numbers by value, and symbols by their bytes.
    pub fn rows(&self, relation: RelationId) -> impl Iterator<Item = Vec<Value<'_>>> {
        let sorted = self.sorted(relation);
        (0..sorted.len()).map(move |row| sorted.values(row).collect())
    }

    pub(super) fn sorted(&self, relation: RelationId) -> Sorted<'_> {
        let (table, kinds) = (&self.tables[relation.0], &self.kinds[relation.0][..]);
        let symbolic: Vec<usize> = kinds.iter().positions(|&kind| kind == Kind::Symbol).collect();
        let mut ranks = FxHashMap::default();
        symbolic.iter().for_each(|&column| table.iter().for_each(|row| _ = ranks.insert(row[column], 0)));
        let used = ranks.keys().map(|&word| (self.symbols.text(word), word)).sorted_unstable().collect_vec();
        ranks.extend(used.iter().map(|&(_, word)| word).zip(0..));
        let key = |row: &[u32]| {
            Row::from_fn(kinds.len(), |column| match kinds[column] {
                Kind::Number => row[column] ^ SIGN,
                Kind::Symbol => ranks[&row[column]],
            })
        };
        let mut keys: Vec<Row> = table.iter().map(key).collect();
        keys.sort_unstable();
        keys.dedup();
        Sorted { keys, kinds, texts: used.into_iter().map(|(text, _)| text).collect() }
    }

    /// The rows of a relation of numbers, in no particular order.
    pub(crate) fn table(&self, relation: RelationId) -> &Rows {
        &self.tables[relation.0]
    }

    /// The same, to add to.
    pub(crate) fn table_mut(&mut self, relation: RelationId) -> &mut Rows {
        &mut self.tables[relation.0]
    }
}

impl<'a> Sorted<'a> {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn values(&self, row: usize) -> impl Iterator<Item = Value<'a>> {
        self.kinds.iter().zip(self.keys[row].words(self.kinds.len())).map(|(kind, word)| match kind {
            Kind::Number => Value::Number((word ^ SIGN) as i32),
            Kind::Symbol => Value::Symbol(self.texts[word as usize]),
        })
    }
}

impl Rows {
    pub fn new(arity: usize) -> Self {
        Self { arity, len: 0, words: Vec::new() }
    }

    pub fn from_arrays<const N: usize>(rows: Vec<[u32; N]>) -> Self {
        Self { arity: N, len: rows.len(), words: rows.into_flattened() }
    }

    #[inline]
    pub fn push(&mut self, row: impl IntoIterator<Item = u32>) {
        self.words.extend(row);
        self.len += 1;
        debug_assert_eq!(self.words.len(), self.len * self.arity);
    }

    pub fn append(&mut self, other: Self) {
        if self.len == 0 {
            *self = other;
        } else {
            self.len += other.len;
            self.words.extend(other.words);
        }
    }

    pub fn arity(&self) -> usize {
        self.arity
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u32] {
        &self.words[row * self.arity..][..self.arity]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        (0..self.len).map(|row| self.get(row))
    }

    pub fn dedup(&mut self) {
        let (all, mut seen) = (self.take(), RowSet::default());
        all.iter().filter(|row| seen.insert(&Row::new(row), row.len())).for_each(|row| self.push(row.iter().copied()));
    }

    /// Moves the rows out, and leaves none.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.arity))
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> u32 {
        self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0) as u32
    }

    pub fn text(&self, word: u32) -> &str {
        &self.0[word as usize]
    }

    pub fn encode(&mut self, kinds: impl ExactSizeIterator<Item = Kind>, row: &[Value]) -> impl Iterator<Item = u32> {
        assert_eq!(kinds.len(), row.len(), "a row has one value for each column");
        kinds.zip(row).map(|pair| match pair {
            (Kind::Number, Value::Number(number)) => *number as u32,
            (Kind::Symbol, Value::Symbol(text)) => self.intern(text),
            (kind, value) => panic!("a column of type {} was given {value:?}", kind.as_str()),
        })
    }

    pub fn decode(&self, kind: Kind, word: u32) -> Value<'_> {
        match kind {
            Kind::Number => Value::Number(word as i32),
            Kind::Symbol => Value::Symbol(self.text(word)),
        }
    }
}
