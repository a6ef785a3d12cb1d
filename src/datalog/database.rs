//! The rows that go into a run, and those that come out.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::lang::{Kind, Program, RelationId};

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
    kinds: Vec<Vec<Kind>>,
}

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
        let relations = program.relations().iter();
        let kinds: Vec<Vec<Kind>> = relations.map(|of| of.columns.iter().map(|column| column.kind).collect()).collect();
        let mut tables: Vec<Rows> = kinds.iter().map(|columns| Rows::new(columns.len())).collect();
        program.facts.iter().for_each(|(relation, row)| tables[relation.0].push(row.iter().copied()));
        Self { tables, symbols: Symbols(program.symbols.clone()), kinds }
    }

    /// Adds a row. A row that is added twice counts once.
    ///
    /// # Panics
    /// If the row does not fit the columns of `relation`.
    pub fn insert(&mut self, relation: RelationId, row: &[Value]) {
        self.tables[relation.0].push(self.symbols.encode(&self.kinds[relation.0], row));
    }

    /// How many rows `relation` has in the result of a run.
    pub fn size(&self, relation: RelationId) -> usize {
        self.tables[relation.0].len()
    }

    /// The rows of `relation`, sorted: numbers by value, and symbols by their bytes.
    pub fn rows(&self, relation: RelationId) -> impl Iterator<Item = Vec<Value<'_>>> {
        let (table, kinds) = (&self.tables[relation.0], &self.kinds[relation.0]);
        let decode =
            |row: u32| kinds.iter().zip(table.get(row as usize)).map(|(&kind, &word)| self.symbols.decode(kind, word));
        let mut order: Vec<u32> = (0..table.len() as u32).collect();
        order.sort_unstable_by(|&a, &b| decode(a).cmp(decode(b)));
        order.dedup_by_key(|row| table.get(*row as usize));
        order.into_iter().map(move |row| {
            kinds.iter().zip(table.get(row as usize)).map(|(&kind, &word)| self.symbols.decode(kind, word)).collect()
        })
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

    pub fn encode(&mut self, kinds: &[Kind], row: &[Value]) -> impl Iterator<Item = u32> {
        assert_eq!(kinds.len(), row.len(), "a row has one value for each column");
        kinds.iter().zip(row).map(|pair| match pair {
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
