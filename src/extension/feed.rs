//! Hands rows to an engine, for only those relations that a result depends on.

use crate::datalog::{Database, Program, RelationId, Value};

/// Where the rows of the given relations go.
pub(crate) struct Feed<'a> {
    program: &'a Program,
    wanted: Vec<bool>,
    sink: &'a mut dyn FnMut(RelationId, &[Value]),
}

impl<'a> Feed<'a> {
    /// A feed for the relations that the results of `program` depend on.
    pub fn new(program: &'a Program, sink: &'a mut dyn FnMut(RelationId, &[Value])) -> Self {
        let results = program.relations().iter().enumerate().filter(|(_, relation)| relation.is_result());
        Self { program, wanted: program.needed_for(results.map(|(index, _)| RelationId(index))), sink }
    }

    /// A database for `program` with the rows that `fill` gives.
    pub fn collect<T>(program: &Program, fill: impl FnOnce(&mut Feed) -> T) -> (Database, T) {
        let mut database = Database::new(program);
        let filled = fill(&mut Feed::new(program, &mut |relation, row| database.insert(relation, row)));
        (database, filled)
    }

    /// The relation of this name, if its rows can make a difference.
    pub fn wanted(&self, name: &str) -> Option<RelationId> {
        self.program.relation(name).filter(|relation| self.wanted[relation.0])
    }

    pub fn add(&mut self, relation: RelationId, row: &[Value]) {
        (self.sink)(relation, row);
    }

    /// Adds rows of numbers. They are not even computed unless the relation is wanted.
    pub fn numbers<const N: usize>(&mut self, name: &str, rows: impl Iterator<Item = [u32; N]>) {
        if let Some(relation) = self.wanted(name) {
            rows.for_each(|row| self.add(relation, &row.map(number)));
        }
    }

    /// The same for rows of a number and a text.
    pub fn texts(&mut self, name: &str, rows: impl Iterator<Item = (u32, impl AsRef<str>)>) {
        if let Some(relation) = self.wanted(name) {
            rows.for_each(|(id, text)| self.add(relation, &[number(id), Value::Symbol(text.as_ref())]));
        }
    }

    /// The same for rows of one text.
    pub fn symbols<'t>(&mut self, name: &str, rows: impl Iterator<Item = &'t str>) {
        if let Some(relation) = self.wanted(name) {
            rows.for_each(|text| self.add(relation, &[Value::Symbol(text)]));
        }
    }
}

pub(crate) fn number(value: u32) -> Value<'static> {
    Value::Number(value as i32)
}
