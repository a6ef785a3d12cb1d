//! Shares equal values, and remembers the result of each operation on them.
//!
//! Symbols are local to their windows, so parts of a system that are built alike have the same
//! values. What is remembered never changes a result.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::language::{Language, Symbol, only};
use super::pair::{Pair, Role, Translation};
use super::windows::INTRUDER_SYMBOL;

/// A [`Pair`] in a [`Store`], or bottom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Value {
    /// No pair at all.
    pub const BOTTOM: Value = Value(0);
    /// Two empty words.
    pub const START: Value = Value(1);
    /// A marker of the intruder's, and the empty word.
    pub const INTRUDER: Value = Value(2);
    /// Two unrelated markers of the intruder's.
    pub const INTRUDERS_OWN: Value = Value(3);

    /// Whether it holds some pair.
    pub fn is_some(self) -> bool {
        self != Value::BOTTOM
    }
}

/// How the words of two values are matched, and which are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meet {
    /// From (a, b) and (a, b), keep (a, b).
    Both,
    /// From (a, b) and (a, c), keep (a, b).
    SameFirst,
    /// From (a, b) and (c, b), keep (a, b).
    SameSecond,
    /// From (a, b) and (a, c), keep (b, c).
    Seconds,
    /// From (a, b) and (c, b), keep (a, c).
    Firsts,
    /// From (a, b) and (b, c), keep (a, c).
    Chain,
}

/// A change of window, and then a letter at the end of the first word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spawn {
    translation: u32,
    symbol: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    Join(Value),
    Meet(Meet, Value),
    First,
    Diagonal,
    Spawn(Spawn),
}

/// The values of one or many runs of the marker pass.
#[derive(Debug)]
pub struct Store {
    pairs: IndexSet<Arc<Pair>, FxBuildHasher>,
    translations: IndexSet<Translation, FxBuildHasher>,
    results: FxHashMap<(Value, Operation), Value>,
}

impl Default for Store {
    fn default() -> Self {
        let (empty, intruders) = (Language::empty_word, || Language::any_word(only(INTRUDER_SYMBOL)));
        let constants = [(empty(), empty()), (intruders(), empty()), (intruders(), intruders())];
        Self {
            pairs: constants.into_iter().map(|(first, second)| Arc::new(Pair::unrelated(first, second))).collect(),
            translations: IndexSet::default(),
            results: FxHashMap::default(),
        }
    }
}

impl Store {
    /// How many results it remembers.
    pub fn size(&self) -> usize {
        self.results.len()
    }

    /// What `value` stands for.
    pub fn pair(&self, value: Value) -> Option<&Arc<Pair>> {
        self.pairs.get_index((value.0 as usize).checked_sub(1)?)
    }

    /// Names the change that starts an instance of a resource.
    pub fn spawn_of(&mut self, translation: Translation, symbol: Symbol) -> Spawn {
        Spawn { translation: self.translations.insert_full(translation).0 as u32, symbol }
    }

    /// The least value that holds both.
    pub fn join(&mut self, left: Value, right: Value) -> Value {
        match (left, right) {
            (Value::BOTTOM, only) | (only, Value::BOTTOM) => only,
            _ if left == right => left,
            _ => self.apply(left, Operation::Join(right)),
        }
    }

    /// See [`Meet`].
    pub fn meet(&mut self, meet: Meet, left: Value, right: Value) -> Value {
        if right.is_some() { self.apply(left, Operation::Meet(meet, right)) } else { Value::BOTTOM }
    }

    /// From (a, b), keeps a and the empty word.
    pub fn first(&mut self, value: Value) -> Value {
        self.apply(value, Operation::First)
    }

    /// See [`Pair::diagonal`].
    pub fn diagonal(&mut self, value: Value) -> Value {
        self.apply(value, Operation::Diagonal)
    }

    /// See [`Spawn`].
    pub fn spawn(&mut self, value: Value, spawn: Spawn) -> Value {
        self.apply(value, Operation::Spawn(spawn))
    }

    fn apply(&mut self, value: Value, operation: Operation) -> Value {
        if !value.is_some() {
            return Value::BOTTOM;
        }
        if let Some(&known) = self.results.get(&(value, operation)) {
            return known;
        }
        let result = self.compute(value, operation).map_or(Value::BOTTOM, |pair| {
            let known = self.pairs.get_index_of(&pair);
            Value(known.unwrap_or_else(|| self.pairs.insert_full(Arc::new(pair)).0) as u32 + 1)
        });
        self.results.insert((value, operation), result);
        result
    }

    fn compute(&self, value: Value, operation: Operation) -> Option<Pair> {
        let pair = self.pair(value)?;
        match operation {
            Operation::Join(other) => Some(pair.join(self.pair(other)?)),
            Operation::Meet(meet, other) => meet.apply(pair, self.pair(other)?),
            Operation::First => Pair::combine(&[(pair, [Role::First, Role::Hidden])]),
            Operation::Diagonal => Some(pair.diagonal()),
            Operation::Spawn(Spawn { translation, symbol }) => {
                Some(pair.translate(&self.translations[translation as usize]).append(symbol))
            }
        }
    }
}

impl Meet {
    /// Computes it afresh.
    pub fn apply(self, left: &Pair, right: &Pair) -> Option<Pair> {
        use Role::{First, Hidden, Second};
        let (of_left, of_right) = match self {
            Meet::Both => ([First, Second], [First, Second]),
            Meet::SameFirst => ([First, Second], [First, Hidden]),
            Meet::SameSecond => ([First, Second], [Hidden, Second]),
            Meet::Seconds => ([Hidden, First], [Hidden, Second]),
            Meet::Firsts => ([First, Hidden], [Second, Hidden]),
            Meet::Chain => ([First, Hidden], [Hidden, Second]),
        };
        Pair::combine(&[(left, of_left), (right, of_right)])
    }
}
