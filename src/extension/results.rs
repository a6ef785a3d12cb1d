//! What rule files add to a report.

use serde::Serialize;

use crate::datalog::Value;
use crate::diagnostic::Diagnostic;

/// The results of the rule files on one input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extension {
    /// The rows of `finding`, in text order.
    pub findings: Vec<Diagnostic>,
    /// The relations that are marked `.output`, in the order of their declarations.
    pub relations: Vec<OutputRelation>,
}

/// A relation that a rule file asks to see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OutputRelation {
    /// Its name.
    pub name: String,
    /// The comment above its declaration.
    pub doc: String,
    /// The names of its columns.
    pub columns: Vec<String>,
    /// Its rows, sorted.
    pub rows: Vec<Vec<Cell>>,
}

/// One value in a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// A `number`.
    Number(i32),
    /// A `symbol`.
    Text(String),
}

impl From<Value<'_>> for Cell {
    fn from(value: Value) -> Self {
        match value {
            Value::Number(number) => Cell::Number(number),
            Value::Symbol(text) => Cell::Text(text.to_owned()),
        }
    }
}

impl Cell {
    /// The same value, as the rule engine takes it.
    pub fn as_value(&self) -> Value<'_> {
        match self {
            Cell::Number(number) => Value::Number(*number),
            Cell::Text(text) => Value::Symbol(text),
        }
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_value().fmt(f)
    }
}
