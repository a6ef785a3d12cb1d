//! Builds the dataflow of a plan.
//!
//! Each level of strata is one iterative scope, even if it has no recursion, so that all operators
//! have one type of time. A relation is fed back only if a rule reads it before it is built: the
//! rest of a cycle runs within one round.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use differential_dataflow::collection::concatenate;
use differential_dataflow::operators::iterate::{Variable, VecVariable};
use differential_dataflow::{AsCollection, VecCollection};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use timely::dataflow::{InputHandleVec, ProbeHandle, Scope};
use timely::order::Product;

use super::in_place::Recursion;
use super::operators::{self, Index, Rows, Time, Update};
use super::run::Run;
use crate::datalog::evaluate::{self, StepEvaluator};
use crate::datalog::lang::plan::{Pattern, Source, Step};
use crate::datalog::lang::strata::Stratum;
use crate::datalog::row::{Row, RowSet};
use crate::datalog::{Aggregator, RelationId, Term};

pub type Input = InputHandleVec<u32, (Row, u32, i64)>;

/// Takes the changes of a result: its relation, a row, and how many copies came or went.
pub type Sink = Rc<RefCell<dyn FnMut(RelationId, &Row, i64)>>;

/// Where rows enter a dataflow, and how far they have got.
pub struct Ports {
    /// An input for each relation that is fed and needed. Unless the run is a single batch, it must be given sets.
    pub inputs: Vec<Option<Input>>,
    pub probe: ProbeHandle<Time>,
}

/// The relations that lower levels have computed, and the inputs of those that are still to come.
type Known<'s> = Vec<Option<VecCollection<'s, u32, Row, i64>>>;

pub fn render(outer: Scope<'_, u32>, run: &Arc<Run>, is_fed: &dyn Fn(RelationId) -> bool, sink: &Sink) -> Ports {
    let program = &run.program;
    let relations = (0..program.relations().len()).map(RelationId);
    let needed = program.needed();
    let mut inputs: Vec<_> = relations.map(|id| (needed[id.0] && is_fed(id)).then(Input::new)).collect();
    let mut known: Known =
        inputs.iter_mut().map(|input| Some(input.as_mut()?.to_stream(outer).as_collection())).collect();
    let mut unit = Input::new();
    let once = unit.to_stream(outer).as_collection();
    if outer.index() == 0 {
        unit.send((Row::default(), 0, 1));
    }
    let strata = program.strata.iter().filter(|stratum| needed[stratum.relations[0].0]);
    let mut last_read = vec![0; needed.len()];
    for stratum in strata.clone() {
        for premise in stratum.relations.iter().flat_map(|&relation| &program[relation].premises) {
            last_read[premise.0] = stratum.level.max(last_read[premise.0]);
        }
    }
    let (probe, must_be_sets) = (ProbeHandle::new(), program.plan.must_be_sets());
    for (level, strata) in &strata.sorted_by_key(|stratum| stratum.level).chunk_by(|stratum| stratum.level) {
        outer.iterative(|scope| {
            let (tables, indexes) = Default::default();
            let once = once.clone().enter(scope);
            let mut builder = Level { scope, run, must_be_sets: &must_be_sets, once, tables, indexes };
            for stratum in strata {
                for (relation, rows) in builder.stratum(stratum, &known) {
                    if program[relation].is_result() {
                        let rows = builder.collect(relation, rows.clone(), sink.clone());
                        if run.is_incremental {
                            rows.probe_with(&probe);
                        }
                    }
                    known[relation.0] = (last_read[relation.0] > level).then(|| rows.leave(outer));
                }
            }
        });
    }
    Ports { inputs, probe }
}

struct Level<'r, 's> {
    scope: Scope<'s, Time>,
    run: &'r Arc<Run>,
    must_be_sets: &'r FxHashSet<usize>,
    once: Rows<'s>,
    /// The rows of each table, and whether none has several copies.
    tables: FxHashMap<usize, (Rows<'s>, bool)>,
    indexes: FxHashMap<(usize, Vec<usize>), Index<'s>>,
}

impl<'s> Level<'_, 's> {
    fn stratum(&mut self, stratum: &Stratum, known: &Known) -> Vec<(RelationId, Rows<'s>)> {
        let may_never_end = stratum.is_recursive && stratum.relations.iter().any(|&own| self.run.computes(own));
        if may_never_end
            && !self.run.is_incremental
            && let Some(recursion) = Recursion::of(self.run, stratum, &self.missing_below(&stratum.relations))
        {
            return self.in_place(stratum, recursion, known);
        }
        let members = FxHashSet::from_iter(stratum.relations.iter().map(|relation| relation.0));
        let mut feedback = FxHashMap::<usize, VecVariable<'s, Time, Row, i64>>::default();
        let mut built = Vec::new();
        for &relation in &stratum.relations {
            for table in self.missing_below(&[relation]) {
                if members.contains(&table) {
                    let (variable, rows) = Variable::new(self.scope, Product::new(0, 1));
                    feedback.insert(table, variable);
                    self.tables.insert(table, (rows, true));
                } else {
                    self.supply(table, known);
                }
            }
            let (rows, is_set) = self.union(relation, known, &|_| true);
            // A cycle ends only because the relation that is fed back drops the rows that it has.
            let is_set = is_set && !feedback.contains_key(&relation.0);
            let rows = self.counted(rows, relation.0, !is_set, may_never_end);
            self.tables.entry(relation.0).or_insert((rows.clone(), true));
            if let Some(variable) = feedback.remove(&relation.0) {
                variable.set(rows.clone());
            }
            built.push((relation, rows));
        }
        built
    }

    fn in_place(&mut self, stratum: &Stratum, recursion: Recursion, known: &Known) -> Vec<(RelationId, Rows<'s>)> {
        let outside = self.missing_below(&stratum.relations).into_iter().filter(|&table| !recursion.contains(table));
        outside.for_each(|table| self.supply(table, known));
        let mut given =
            recursion.premises().into_iter().map(|table| (table, self.tables[&table].0.clone())).collect_vec();
        given.extend(
            stratum.relations.iter().map(|&own| (own.0, self.union(own, known, &|step| !recursion.runs(step)).0)),
        );
        recursion.render(self.scope, given).into_iter().map(|(table, rows)| (RelationId(table), rows)).collect()
    }

    /// The given rows of `relation` and those of its `chosen` steps, and whether they are sure to be a set.
    fn union(&mut self, relation: RelationId, known: &Known, chosen: &dyn Fn(&Step) -> bool) -> (Rows<'s>, bool) {
        let run = self.run;
        let given = known[relation.0].clone().map(|rows| (rows.enter(self.scope), run.is_incremental));
        let steps = run.program.plan.tables[relation.0].steps.iter().filter(|(step, _)| chosen(step));
        let mut parts = steps.map(|(step, rule)| self.step(step, *rule)).chain(given).collect_vec();
        match parts.len() {
            1 => parts.remove(0),
            _ => (concatenate(self.scope, parts.into_iter().map(|(rows, _)| rows)), false),
        }
    }

    /// The tables that the steps of `relations` need and that this scope lacks, each after those that it needs.
    fn missing_below(&self, relations: &[RelationId]) -> BTreeSet<usize> {
        let program = &self.run.program;
        let (mut missing, mut pending) = (BTreeSet::new(), relations.iter().map(|relation| relation.0).collect_vec());
        while let Some(table) = pending.pop() {
            for read in program.plan.tables[table].steps.iter().flat_map(|(step, _)| step.source.patterns()) {
                let is_new = !self.tables.contains_key(&read.table) && missing.insert(read.table);
                if is_new && read.table >= program.relations().len() {
                    pending.push(read.table);
                }
            }
        }
        missing
    }

    /// Brings in a relation of a lower level, or builds an intermediate table.
    fn supply(&mut self, table: usize, known: &Known) {
        let rows = match known.get(table) {
            Some(lower) => (lower.clone().expect("a lower level keeps what is read later").enter(self.scope), true),
            None => self.intermediate(table),
        };
        self.tables.insert(table, rows);
    }

    fn intermediate(&mut self, table: usize) -> (Rows<'s>, bool) {
        let (step, rule) = &self.run.program.plan.tables[table].steps[0];
        let (rows, is_set) = self.step(step, *rule);
        // An index merges copies for free, but their counts could overflow if they were multiplied twice.
        let multiplies = step.source.patterns().iter().any(|read| !self.tables[&read.table].1);
        let deduplicates = !is_set && (multiplies || self.must_be_sets.contains(&table));
        let may_be_larger = matches!(step.source, Source::Join(..));
        (
            if deduplicates || may_be_larger { self.counted(rows, table, deduplicates, false) } else { rows },
            is_set || deduplicates,
        )
    }

    /// Holds the rows of `table` against the limits, after making a set of them if `deduplicates`.
    fn counted(&self, mut rows: Rows<'s>, table: usize, deduplicates: bool, limits_rounds: bool) -> Rows<'s> {
        let (run, arity) = (self.run.clone(), self.run.program.plan.tables[table].arity);
        let count = move |updates: &mut Vec<Update>| {
            let round = updates.last().filter(|_| limits_rounds).map_or(0, |(_, time, _)| time.inner);
            run.count(table, updates.iter().map(|(.., copies)| copies.signum()).sum(), round);
        };
        if deduplicates && !self.run.is_incremental {
            // No row is ever taken back, so a row is new if it has not been seen, whatever its time.
            let mut seen = RowSet::default();
            let keep_new = move |updates: &mut Vec<Update>| {
                // The lookups miss the cache, and can overlap only if no branch waits for them.
                updates.iter_mut().for_each(|(row, _, copies)| *copies = seen.insert(row, arity).into());
                updates.retain(|&(.., copies)| copies > 0);
                count(updates);
            };
            return operators::exchange(rows, arity, self.scope.peers(), Box::new(keep_new));
        }
        if deduplicates {
            let one_copy = |_: &[(&Row, i64)], result: &mut Vec<_>| result.push((Row::default(), 1));
            rows = operators::flatten(operators::reduce(whole(rows, arity), Box::new(one_copy)), arity, 0);
        }
        operators::edit(rows, Box::new(count))
    }

    /// The rows that `step` derives, and whether they are sure to be a set.
    fn step(&mut self, step: &Step, rule: usize) -> (Rows<'s>, bool) {
        let evaluator = StepEvaluator::new(step, rule, self.run.evaluator.clone());
        let bound = Vec::from_iter(0..step.source.width());
        let keeps_all = bound.iter().all(|&variable| step.head.contains(&Term::Variable(variable)));
        let is_set = keeps_all && step.source.patterns().iter().all(|read| self.tables[&read.table].1);
        let is_pinned = self.run.pins(step);
        let rows = match &step.source {
            Source::Join(left, right) if !is_pinned => return (self.join(left, right, evaluator), is_set),
            Source::Join(left, right) => self.join(left, right, self.copier(bound.len())),
            Source::Once => self.once.clone(),
            Source::Scan(only) => self.rows(only),
            Source::Without(left, right) => {
                let matched = self.join(left, right, self.copier(bound.len()));
                operators::flatten(whole(self.rows(left).concat(matched.negate()), bound.len()), bound.len(), 0)
            }
            Source::Group { keys, rows, aggregator, value, .. } => self.group(keys, rows, *aggregator, *value),
        };
        let rows = if is_pinned { self.gather(rows, bound.len(), Box::new(|_| ())) } else { rows };
        let is_copy = step.actions.is_empty() && step.head.iter().cloned().eq((0..bound.len()).map(Term::Variable));
        (if is_copy { rows } else { operators::scan(rows, bound, evaluator) }, is_set)
    }

    fn join(&mut self, left: &Pattern, right: &Pattern, step: StepEvaluator) -> Rows<'s> {
        let ((key, right_own), (_, left_own)) = (right.split(left), left.split(right));
        let [left_index, right_index] = [(left, &left_own), (right, &right_own)].map(|(side, own)| {
            let (rows, columns) = (self.rows(side), side.columns(&key));
            let build = || operators::index(rows, columns.clone(), side.columns(own));
            self.indexes.entry((side.table, columns.clone())).or_insert_with(build).clone()
        });
        operators::join(left_index, right_index, [key, left_own, right_own], step)
    }

    /// Each key followed by its aggregate. A key also stands among its own values, so that an empty sum is 0.
    fn group(&self, keys: &Pattern, rows: &Pattern, aggregator: Aggregator, value: usize) -> Rows<'s> {
        let width = keys.variables.len();
        let tagged = |pattern: &Pattern, tag: [Term; 2]| {
            let head = pattern.columns(&keys.variables).into_iter().map(Term::Variable).chain(tag).collect();
            let columns = pattern.variables.len();
            operators::scan(self.rows(pattern), (0..columns).collect(), self.projector(columns, head))
        };
        let values = tagged(rows, [Term::Constant(1), Term::Variable(rows.columns(&[value])[0])]);
        let all = tagged(keys, [Term::Constant(0), Term::Constant(0)]).concat(values);
        let combine = move |values: &[(&Row, i64)], result: &mut Vec<(Row, i64)>| {
            let weight = |copies: i64| if aggregator == Aggregator::Sum { copies as u32 } else { 1 };
            let values = values.iter().filter(|(tagged, _)| tagged.get(0) == 1);
            let values = values.map(|(tagged, copies)| tagged.get(1).wrapping_mul(weight(*copies)));
            result.extend(evaluate::aggregate(aggregator, values).map(|total| (Row::new(&[total]), 1)));
        };
        let index = operators::index(all, (0..width).collect(), vec![width, width + 1]);
        operators::flatten(operators::reduce(index, Box::new(combine)), width, 1)
    }

    fn collect(&self, relation: RelationId, rows: Rows<'s>, sink: Sink) -> Rows<'s> {
        let logic = Box::new(move |updates: &mut Vec<_>| {
            let mut sink = sink.borrow_mut();
            updates.drain(..).for_each(|(row, _, copies)| sink(relation, &row, copies));
        });
        match self.scope.peers() > self.run.options.threads {
            true => self.gather(rows, self.run.program[relation].columns.len(), logic),
            false => operators::edit(rows, logic),
        }
    }

    /// Moves rows to the first process of a cluster.
    fn gather(&self, rows: Rows<'s>, arity: usize, logic: operators::Edit) -> Rows<'s> {
        operators::exchange(rows, arity, self.run.options.threads, logic)
    }

    fn rows(&self, pattern: &Pattern) -> Rows<'s> {
        self.tables[&pattern.table].0.clone()
    }

    fn copier(&self, variables: usize) -> StepEvaluator {
        self.projector(variables, (0..variables).map(Term::Variable).collect())
    }

    fn projector(&self, variables: usize, head: Vec<Term>) -> StepEvaluator {
        let step = Step { source: Source::Once, actions: Vec::new(), head, variables };
        StepEvaluator::new(&step, 0, self.run.evaluator.clone())
    }
}

/// An index whose keys are whole rows.
fn whole(rows: Rows<'_>, arity: usize) -> Index<'_> {
    operators::index(rows, (0..arity).collect(), Vec::new())
}
