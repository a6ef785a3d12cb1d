//! What the workers of one run share: the program, its symbols, and the count of rows against the limits.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};

use super::Options;

use crate::datalog::database::Symbols;
use crate::datalog::evaluate::Evaluator;
use crate::datalog::lang::plan::Step;
use crate::datalog::{Failure, Kind, Located, Program, RelationId};
use crate::diagnostic::Diagnostic;

pub struct Run {
    pub program: Program,
    pub options: Options,
    pub evaluator: Arc<Evaluator>,
    /// Whether rows may be taken back.
    pub is_incremental: bool,
    /// Whether other processes take part, which would number the symbols that rules make in their own way.
    shares_new_symbols: bool,
    /// Once this is set, the workers give up.
    pub failure: OnceLock<Failure>,
    rows: Vec<AtomicI64>,
    all_rows: AtomicI64,
}

/// How a run is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Batch,
    Cluster,
    Incremental,
}

impl Run {
    pub fn new(program: &Program, symbols: Symbols, options: &Options, mode: Mode) -> Arc<Self> {
        let mut steps = program.plan.tables.iter().flat_map(|table| &table.steps);
        let makes_symbols = steps.any(|(step, _)| step.applies(|function| function.result() == Kind::Symbol));
        Arc::new(Self {
            program: program.clone(),
            options: Options { threads: options.threads.max(1), ..options.clone() },
            evaluator: Arc::new(Evaluator::new(symbols)),
            is_incremental: mode == Mode::Incremental,
            shares_new_symbols: mode == Mode::Cluster && makes_symbols,
            failure: OnceLock::new(),
            rows: program.plan.tables.iter().map(|_| AtomicI64::new(0)).collect(),
            all_rows: AtomicI64::new(0),
        })
    }

    pub fn fail(&self, failure: Failure) {
        self.failure.get_or_init(|| failure);
    }

    /// Whether `step` must run on the first process, which alone has the text of every symbol.
    pub fn pins(&self, step: &Step) -> bool {
        self.shares_new_symbols && step.applies(|function| function.touches_text())
    }

    /// Whether the rules of `relation` can make values that are in no input. A recursion without that always ends.
    pub fn computes(&self, relation: RelationId) -> bool {
        let steps = &self.program.plan.tables[relation.0].steps;
        steps.iter().any(|&(_, rule)| self.program.rules()[rule].computes())
    }

    /// Whether the workers should give up a single run.
    pub fn must_end(&self) -> bool {
        if self.options.stop.is_due() {
            self.fail(Failure::Stopped);
        }
        self.has_failed()
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some() || self.evaluator.has_failed()
    }

    /// Counts rows that were `added` to `table` in `round`, and fails the run if that passes a limit.
    pub fn count(&self, table: usize, added: i64, round: u32) {
        let Options { max_tuples, max_rounds, .. } = self.options;
        self.rows[table].fetch_add(added, Ordering::Relaxed);
        if self.all_rows.fetch_add(added, Ordering::Relaxed) + added > max_tuples.try_into().unwrap_or(i64::MAX) {
            let largest = (0..self.rows.len()).max_by_key(|&table| self.rows[table].load(Ordering::Relaxed));
            self.exceed(largest.unwrap_or(table), &format!("grew past the limit of {max_tuples} tuples in all"));
        } else if round > max_rounds {
            self.exceed(table, &format!("was still growing at the limit of {max_rounds} rounds"));
        }
    }

    fn exceed(&self, table: usize, what: &str) {
        let (text, span, subject) = match self.program.relations().get(table) {
            Some(relation) => (relation.text, relation.span, format!("the relation `{}`", relation.name)),
            None => {
                let rule = &self.program.rules()[self.program.plan.tables[table].steps[0].1];
                (rule.text, rule.span, format!("a join in this rule for `{}`", self.program[rule.head.relation].name))
            }
        };
        let diagnostic = Diagnostic::error(span, format!("{subject} {what}"));
        self.fail(Failure::Limit(Box::new(Located { text, diagnostic })));
    }
}
