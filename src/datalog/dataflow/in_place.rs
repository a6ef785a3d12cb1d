//! Runs a recursion that counts, such as `n(x + 1) :- n(x), x < 1000000`, inside one operator.
//!
//! Such a recursion may take a round for each row, and a round of a dataflow costs as much as
//! hundreds of rows. This is only for single runs, since it cannot take a row back.

use std::collections::BTreeSet;
use std::sync::Arc;

use differential_dataflow::AsCollection;
use rustc_hash::FxHashMap;
use timely::dataflow::Scope;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::vec::{Map, Partition};
use timely::dataflow::operators::{Concatenate, Operator};

use super::operators::{Rows, Time};
use super::run::Run;
use crate::datalog::lang::plan::{Source, Step};
use crate::datalog::lang::strata::Stratum;
use crate::datalog::row::{Row, RowSet};
use crate::datalog::worklist::{Derived, Worklist};

/// How many rows are derived between two looks at the limits.
const ROWS_PER_CHECK: usize = 256;

/// A row and its table.
type Tagged = (usize, Row);

/// The tables of a recursion.
pub struct Recursion {
    run: Arc<Run>,
    /// The relations, then the intermediate tables that depend on them.
    inner: BTreeSet<usize>,
}

impl Recursion {
    /// The recursion of `stratum`, unless it aggregates. Its steps read no intermediate tables but those of `below`.
    pub fn of(run: &Arc<Run>, stratum: &Stratum, below: &BTreeSet<usize>) -> Option<Self> {
        let inner = stratum.relations.iter().map(|relation| relation.0).collect();
        let mut recursion = Self { run: run.clone(), inner };
        for &table in below.range(run.program.relations().len()..) {
            if recursion.runs(&run.program.plan.tables[table].steps[0].0) {
                recursion.inner.insert(table);
            }
        }
        let aggregates = recursion.steps().any(|(_, (step, _))| matches!(step.source, Source::Group { .. }));
        (!aggregates).then_some(recursion)
    }

    pub fn contains(&self, table: usize) -> bool {
        self.inner.contains(&table)
    }

    /// Whether `step` is part of the recursion.
    pub fn runs(&self, step: &Step) -> bool {
        step.source.patterns().iter().any(|read| self.contains(read.table))
    }

    /// The other tables that it reads.
    pub fn premises(&self) -> BTreeSet<usize> {
        let read = self.steps().flat_map(|(_, (step, _))| step.source.patterns()).map(|read| read.table);
        read.filter(|&table| !self.contains(table)).collect()
    }

    /// The rows of its relations, in the order of their ids, given its premises and the rows that it starts from.
    pub fn render<'s>(self, scope: Scope<'s, Time>, given: Vec<(usize, Rows<'s>)>) -> Vec<(usize, Rows<'s>)> {
        let relations = Vec::from_iter(self.inner.range(..self.run.program.relations().len()).copied());
        let tagged = given.into_iter().map(|(table, rows)| rows.inner.map(move |(row, ..)| (table, row)));
        let to_first_worker = Exchange::new(|_: &Tagged| 0);
        let solved = scope.concatenate(tagged).unary_frontier(to_first_worker, "InPlace", |capability, _| {
            let (mut capability, mut given) = (Some(capability), Vec::new());
            move |(input, frontier), output| {
                input.for_each(|_, rows| given.append(rows));
                if let Some(capability) = capability.take_if(|_| frontier.is_empty()) {
                    output.session(&capability).give_iterator(self.solve(std::mem::take(&mut given)).into_iter());
                }
            }
        });
        let places: FxHashMap<usize, u64> = relations.iter().copied().zip(0..).collect();
        let route = move |(table, row): Tagged| (places[&table], (row, Time::default(), 1));
        let parts = solved.partition(relations.len() as u64, route);
        relations.into_iter().zip(parts.into_iter().map(AsCollection::as_collection)).collect()
    }

    fn steps(&self) -> impl Iterator<Item = (usize, &(Step, usize))> {
        let tables = &self.run.program.plan.tables;
        let all = self.inner.iter().flat_map(|&table| tables[table].steps.iter().map(move |step| (table, step)));
        all.filter(|(_, (step, _))| self.runs(step))
    }

    fn solve(&self, given: Vec<Tagged>) -> Vec<Tagged> {
        let (run, tables) = (&self.run, &self.run.program.plan.tables);
        let mut worklist = Worklist::new(self.steps(), |table| !self.contains(table), &run.evaluator);
        let mut seen = FxHashMap::<usize, RowSet>::default();
        let mut is_new = |table: usize, row: &Row| seen.entry(table).or_default().insert(row, tables[table].arity);
        let (mut this_round, premises): (Vec<_>, Vec<_>) =
            given.into_iter().filter(|(table, row)| is_new(*table, row)).partition(|&(table, _)| self.contains(table));
        premises.into_iter().for_each(|(table, row)| worklist.give(table, &row, (), drop));
        let (mut next_round, mut solved, mut round) = (Vec::new(), Vec::new(), 0);
        for taken in 1_usize.. {
            if this_round.is_empty() {
                std::mem::swap(&mut this_round, &mut next_round);
                round += 1;
            }
            let Some((table, row)) = this_round.pop() else { break };
            worklist.give(table, &row, (), |Derived { table, row, .. }| {
                if is_new(table, &row) {
                    let is_relation = table < run.program.relations().len();
                    run.count(table, 1, if is_relation { round } else { 0 });
                    if is_relation { &mut next_round } else { &mut this_round }.push((table, row));
                }
            });
            if run.failure.get().is_some() || (taken.is_multiple_of(ROWS_PER_CHECK) && run.must_end()) {
                return Vec::new();
            }
            if table < run.program.relations().len() {
                solved.push((table, row));
            }
        }
        solved
    }
}
