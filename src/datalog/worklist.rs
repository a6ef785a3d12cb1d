//! Runs steps on one row at a time, with hash joins. The caller keeps the queue, and drops repeated rows.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::evaluate::{Evaluator, StepEvaluator};
use super::lang::plan::{Source, Step};
use super::row::Row;

/// Steps that wait for rows. Each row may bring a note of type `N`, which comes back with what it derives.
pub struct Worklist<N> {
    readers: Vec<Reader<N>>,
    /// For each table, the readers and sides that read it.
    read_by: FxHashMap<usize, Vec<(usize, usize)>>,
}

/// A row that a step has derived.
pub struct Derived<N> {
    pub table: usize,
    pub rule: usize,
    pub row: Row,
    /// The notes of the rows that the step read, from left to right.
    pub notes: [Option<N>; 2],
}

struct Reader<N> {
    table: usize,
    rule: usize,
    evaluator: StepEvaluator,
    is_join: bool,
    sides: Vec<Side<N>>,
}

struct Side<N> {
    variables: Vec<usize>,
    /// The columns that it shares with the other side.
    key: Vec<usize>,
    /// The rows that it has been given, if the other side may still ask for them.
    had: Option<FxHashMap<Row, Vec<(Row, N)>>>,
}

impl<N: Copy> Worklist<N> {
    /// Takes steps that scan, join or subtract, each with its table and rule.
    ///
    /// All rows of the tables that are `complete` must be given before any other. Only those may be subtracted.
    pub fn new<'p>(
        steps: impl Iterator<Item = (usize, &'p (Step, usize))>,
        complete: impl Fn(usize) -> bool,
        evaluator: &Arc<Evaluator>,
    ) -> Self {
        let mut worklist = Self { readers: Vec::new(), read_by: FxHashMap::default() };
        for (table, (step, rule)) in steps {
            assert!(!matches!(step.source, Source::Once | Source::Group { .. }), "such a step waits for no single row");
            let (patterns, mut sides) = (step.source.patterns(), Vec::new());
            let key = patterns[0].split(patterns[patterns.len() - 1]).0;
            for (side, read) in patterns.iter().enumerate() {
                let had = patterns.get(1 - side).filter(|other| !complete(other.table)).map(|_| FxHashMap::default());
                sides.push(Side { variables: read.variables.clone(), key: read.columns(&key), had });
                worklist.read_by.entry(read.table).or_default().push((worklist.readers.len(), side));
            }
            let (evaluator, is_join) =
                (StepEvaluator::new(step, *rule, evaluator.clone()), matches!(step.source, Source::Join(..)));
            worklist.readers.push(Reader { table, rule: *rule, evaluator, is_join, sides });
        }
        worklist
    }

    /// Calls `emit` with all that follows from a new row of `table` and the rows that were given before it.
    pub fn give(&mut self, table: usize, row: &Row, note: N, mut emit: impl FnMut(Derived<N>)) {
        for &(reader, side) in self.read_by.get(&table).into_iter().flatten() {
            let Reader { table, rule, evaluator, is_join, sides } = &mut self.readers[reader];
            let key = row.select(&sides[side].key);
            if let Some(had) = &mut sides[side].had {
                had.entry(key.clone()).or_insert_with(|| Vec::with_capacity(1)).push((row.clone(), note));
            }
            let mut derive = |evaluator: &mut StepEvaluator, partner: Option<N>| {
                let notes = if side == 0 { [Some(note), partner] } else { [partner, Some(note)] };
                if let Some(head) = evaluator.finish(1) {
                    emit(Derived { table: *table, rule: *rule, row: Row::new(head), notes });
                }
            };
            evaluator.bind(&sides[side].variables, |column| row.get(column));
            let partners = sides.get(1 - side).and_then(|other| other.had.as_ref()?.get(&key));
            if *is_join {
                for (partner, note) in partners.into_iter().flatten() {
                    evaluator.bind(&sides[1 - side].variables, |column| partner.get(column));
                    derive(evaluator, Some(*note));
                }
            } else if side == 0 && partners.is_none() {
                derive(evaluator, None);
            }
        }
    }
}
