//! Why a row holds: evaluates a plan breadth first, and remembers the first derivation of each row.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::evaluate::Evaluator;
pub use super::row::Row;
use super::worklist::{Derived, Worklist};
use super::{Database, Program, RelationId};

/// A row, by its position among all rows.
pub type RowId = u32;

/// Every row that a program derives, with a derivation of the least height.
pub struct Provenance {
    rows: IndexMap<(usize, Row), Option<Origin>, FxBuildHasher>,
    relations: usize,
}

#[derive(Clone, Copy)]
struct Origin {
    rule: u32,
    /// The rows that the step read, from left to right.
    read: [Option<RowId>; 2],
}

/// One use of a rule.
pub struct Inference {
    /// Its position in [`Program::rules`].
    pub rule: usize,
    pub conclusion: RowId,
    pub premises: Vec<RowId>,
}

impl Provenance {
    /// Runs `program`, whose rules must be joins and conditions, with no negation or aggregate.
    ///
    /// A derived row of a relation is dropped unless `keep` accepts it.
    pub fn new(program: &Program, database: Database, keep: impl Fn(RelationId, &Row) -> bool) -> Self {
        let tables = program.plan.tables.iter().enumerate();
        let steps = tables.flat_map(|(table, planned)| planned.steps.iter().map(move |step| (table, step)));
        let mut worklist = Worklist::new(steps, |_| false, &Arc::new(Evaluator::new(database.symbols)));
        let given = database.tables.iter().enumerate();
        let given = given.flat_map(|(table, rows)| rows.iter().map(move |row| ((table, Row::new(row)), None)));
        let mut found = Self { rows: given.collect(), relations: program.relations().len() };
        let mut queue: VecDeque<RowId> = (0..found.rows.len() as RowId).collect();
        while let Some(id) = queue.pop_front() {
            let (RelationId(table), row) = found.row(id);
            worklist.give(table, &row.clone(), id, |Derived { table, rule, row, notes }| {
                if table < found.relations && !keep(RelationId(table), &row) {
                    return;
                }
                let next = found.rows.len() as RowId;
                found.rows.entry((table, row)).or_insert_with(|| {
                    // A row of an intermediate table is no inference of its own, so it adds no height.
                    if table < found.relations {
                        queue.push_back(next)
                    } else {
                        queue.push_front(next)
                    }
                    Some(Origin { rule: rule as u32, read: notes })
                });
            });
        }
        found
    }

    /// The row `words` of `relation`, if it holds.
    pub fn find(&self, relation: RelationId, words: &[u32]) -> Option<RowId> {
        self.rows.get_index_of(&(relation.0, Row::new(words))).map(|id| id as RowId)
    }

    pub fn row(&self, id: RowId) -> (RelationId, &Row) {
        let ((table, row), _) = self.rows.get_index(id as usize).expect("ids are positions");
        (RelationId(*table), row)
    }

    /// The last inference that leads to `conclusion`, unless that row is given.
    pub fn inference(&self, conclusion: RowId) -> Option<Inference> {
        let origin = self.rows[conclusion as usize]?;
        Some(Inference { rule: origin.rule as usize, conclusion, premises: self.premises(origin) })
    }

    /// The inferences that lead to `goal`, each after those for its premises. A given row needs none.
    pub fn derivation(&self, goal: RowId) -> Vec<Inference> {
        let (mut inferences, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![goal]);
        while let Some(conclusion) = pending.pop() {
            if let Some(inference) = self.inference(conclusion).filter(|_| seen.insert(conclusion)) {
                pending.extend(&inference.premises);
                inferences.push(inference);
            }
        }
        inferences.sort_unstable_by_key(|inference| inference.conclusion);
        inferences
    }

    /// The rows of relations that `origin` rests on, past those of intermediate tables.
    fn premises(&self, origin: Origin) -> Vec<RowId> {
        let (mut premises, mut pending) = (Vec::new(), Vec::from_iter(origin.read.into_iter().rev().flatten()));
        while let Some(id) = pending.pop() {
            match self.rows[id as usize] {
                Some(inner) if self.row(id).0.0 >= self.relations => pending.extend(inner.read.iter().rev().flatten()),
                _ => premises.push(id),
            }
        }
        premises
    }
}
