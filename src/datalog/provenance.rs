//! Why a row holds: evaluates a plan breadth first, and remembers the first derivation of each row.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::evaluate::{Evaluator, StepEvaluator};
use super::lang::plan::{Pattern, Source};
use super::{Database, Program, RelationId};

type Words = SmallVec<[u32; 4]>;

/// A row, by its position among all rows.
pub type RowId = u32;

/// Every row that a program derives, with a derivation of the least height.
pub struct Provenance {
    rows: IndexMap<(usize, Words), Option<Origin>, FxBuildHasher>,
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

/// A step, with the rows that each of its sides has been given, by the variables that they share.
struct Reader<'p> {
    table: usize,
    rule: usize,
    evaluator: StepEvaluator,
    sides: Vec<(&'p Pattern, Vec<usize>, FxHashMap<Words, SmallVec<[RowId; 2]>>)>,
}

impl Provenance {
    /// Runs `program`, whose rules must be joins and conditions, with no negation or aggregate.
    pub fn new(program: &Program, database: Database) -> Self {
        let mut readers = readers(program, &Arc::new(Evaluator::new(database.symbols)));
        let mut read_by = vec![Vec::new(); program.plan.tables.len()];
        for (index, reader) in readers.iter().enumerate() {
            reader.sides.iter().enumerate().for_each(|(side, (read, ..))| read_by[read.table].push((index, side)));
        }
        let given = database.tables.iter().enumerate();
        let given = given.flat_map(|(table, rows)| rows.iter().map(move |row| ((table, row.into()), None)));
        let mut found = Self { rows: given.collect(), relations: program.relations().len() };
        let mut queue: VecDeque<RowId> = (0..found.rows.len() as RowId).collect();
        while let Some(id) = queue.pop_front() {
            let (RelationId(table), row) = found.row(id);
            let row = Words::from(row);
            for &(index, side) in &read_by[table] {
                found.give(&mut readers[index], side, (id, &row), &mut queue);
            }
        }
        found
    }

    /// The row `words` of `relation`, if it holds.
    pub fn find(&self, relation: RelationId, words: &[u32]) -> Option<RowId> {
        self.rows.get_index_of(&(relation.0, Words::from(words))).map(|id| id as RowId)
    }

    pub fn row(&self, id: RowId) -> (RelationId, &[u32]) {
        let ((table, words), _) = self.rows.get_index(id as usize).expect("ids are positions");
        (RelationId(*table), words)
    }

    /// The inferences that lead to `goal`, each after those for its premises. A given row needs none.
    pub fn derivation(&self, goal: RowId) -> Vec<Inference> {
        let (mut inferences, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![goal]);
        while let Some(conclusion) = pending.pop() {
            if let Some(origin) = self.rows[conclusion as usize].filter(|_| seen.insert(conclusion)) {
                let premises = self.premises(origin);
                pending.extend(&premises);
                inferences.push(Inference { rule: origin.rule as usize, conclusion, premises });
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

    /// Joins a row with those that the other side of `reader` has had, none of which has a higher derivation.
    fn give(&mut self, reader: &mut Reader, side: usize, (id, row): (RowId, &[u32]), queue: &mut VecDeque<RowId>) {
        let is_join = reader.sides.len() == 2;
        let (pattern, key, had) = &mut reader.sides[side];
        let key: Words = key.iter().map(|&column| row[column]).collect();
        reader.evaluator.bind(&pattern.variables, |column| row[column]);
        if is_join {
            had.entry(key.clone()).or_default().push(id);
        }
        let other = reader.sides.get(1 - side);
        let partners = other.and_then(|(.., had)| had.get(&key)).into_iter().flatten().copied().map(Some);
        for partner in partners.chain((!is_join).then_some(None)) {
            if let Some((partner, (pattern, ..))) = partner.zip(other) {
                let (_, row) = self.row(partner);
                reader.evaluator.bind(&pattern.variables, |column| row[column]);
            }
            let Some(head) = reader.evaluator.finish(1) else { continue };
            let next = self.rows.len() as RowId;
            self.rows.entry((reader.table, head.into())).or_insert_with(|| {
                // A row of an intermediate table is no inference of its own, so it adds no height.
                if reader.table < self.relations {
                    queue.push_back(next)
                } else {
                    queue.push_front(next)
                }
                let read = if side == 0 { [Some(id), partner] } else { [partner, Some(id)] };
                Some(Origin { rule: reader.rule as u32, read })
            });
        }
    }
}

fn readers<'p>(program: &'p Program, evaluator: &Arc<Evaluator>) -> Vec<Reader<'p>> {
    let mut readers = Vec::new();
    for (table, planned) in program.plan.tables.iter().enumerate() {
        for (step, rule) in &planned.steps {
            let key = match &step.source {
                Source::Scan(_) => Vec::new(),
                Source::Join(left, right) => left.split(right).0,
                _ => panic!("only joins have a provenance"),
            };
            let sides = step
                .source
                .patterns()
                .into_iter()
                .map(|read| (read, read.columns(&key), FxHashMap::default()))
                .collect();
            readers.push(Reader {
                table,
                rule: *rule,
                evaluator: StepEvaluator::new(step, *rule, evaluator.clone()),
                sides,
            });
        }
    }
    readers
}
