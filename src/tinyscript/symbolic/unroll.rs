//! Runs an instrumented program on unknown inputs, all paths at once.
//!
//! The textbook rules for `[α]P` copy `P` into both arms of each `if`. Going forwards and joining the arms again
//! gives an equivalent formula that is linear in the size of the unrolled program.

use dashu_int::IBig;

use super::graph::{Graph, NodeId};
use super::summary::{Observation, Summary, related_guards};
use crate::ids::Table;
use crate::stop::Stop;
use crate::syntax::tokens::with_stack;
use crate::tinyscript::program::{Comparison, Connective, Formula, Kind, Program, StatementId, Term, VariableId};

/// The most statements, operators and joined variables in one unrolled program.
const MAX_WORK: usize = 4_000_000;
const WORK_BETWEEN_POLLS: usize = 1 << 10;

/// What becomes of a run that wants more passes through a loop than are unrolled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Beyond {
    /// It is dropped, and noted in [`Unrolled::outlasts`].
    Cut,
    /// It goes on from any state that the loop's [`Summary`] allows.
    Summarised,
}

/// Conditions on the inputs of a program.
pub struct Unrolled {
    pub graph: Graph,
    /// The run ends with the marker set. This is the negation of the box modality.
    pub violates: NodeId,
    /// The run is cut.
    pub outlasts: NodeId,
    pub(super) summaries: Vec<Summary>,
}

/// Unrolls each loop `depth` times. Gives `None` past [`MAX_WORK`], or once `stop` is due.
pub fn unroll(program: &Program, marker: VariableId, depth: u32, beyond: Beyond, stop: &Stop) -> Option<Unrolled> {
    let mut graph = Graph::new();
    let values = program.variables().map(|variable| graph.input(variable)).collect();
    let result = Unrolled { graph, violates: NodeId::FALSE, outlasts: NodeId::FALSE, summaries: Vec::new() };
    let (alive, work, next_poll) = (NodeId::TRUE, 0, WORK_BETWEEN_POLLS);
    let mut runner = Runner { program, marker, depth, beyond, stop, result, values, alive, work, next_poll };
    runner.block(&program.body)?;
    runner.end();
    Some(runner.result)
}

/// A path that waits to be joined: when it is taken, and the values of the variables that may differ.
struct Path {
    alive: NodeId,
    values: Vec<NodeId>,
}

struct Runner<'a> {
    program: &'a Program,
    marker: VariableId,
    depth: u32,
    beyond: Beyond,
    stop: &'a Stop,
    result: Unrolled,
    values: Table<VariableId, NodeId>,
    /// When a run gets here. The values mean nothing otherwise.
    alive: NodeId,
    work: usize,
    next_poll: usize,
}

impl Runner<'_> {
    fn block(&mut self, block: &[StatementId]) -> Option<()> {
        for &at in block {
            if self.alive == NodeId::FALSE {
                break;
            }
            self.work += 1;
            if self.work >= self.next_poll {
                self.next_poll = self.work + WORK_BETWEEN_POLLS;
                (self.work < MAX_WORK && !self.stop.is_due()).then_some(())?;
            }
            match &self.program.statements[at].kind {
                Kind::Assign(target, value) => self.values[*target] = self.term(value),
                Kind::Output(value) => self.values[VariableId::STDOUT] = self.term(value),
                Kind::Skip => {}
                Kind::Abort => self.end(),
                Kind::If(guard, then, otherwise) => with_stack(|| self.branch(at, &guard.formula, then, otherwise))?,
                Kind::While(guard, body) => with_stack(|| self.repeat(at, &guard.formula, body))?,
            }
        }
        Some(())
    }

    fn end(&mut self) {
        let graph = &mut self.result.graph;
        let zero = graph.number(0);
        let marked = graph.less(zero, self.values[self.marker]);
        let here = graph.and(self.alive, marked);
        self.result.violates = graph.or(self.result.violates, here);
        self.alive = NodeId::FALSE;
    }

    fn branch(&mut self, at: StatementId, guard: &Formula, then: &[StatementId], other: &[StatementId]) -> Option<()> {
        let (before, holds) = (self.alive, self.formula(guard));
        let fails = self.result.graph.not(holds);
        let Some(skipped) = self.fork(at, holds) else { return self.block(then) };
        self.block(then)?;
        let taken = self.path(at, self.alive);
        self.resume(at, &skipped);
        self.block(other)?;
        self.join(at, before, fails, &taken);
        Some(())
    }

    /// Later passes nest inside earlier ones, so a counter stays a number within each.
    fn repeat(&mut self, at: StatementId, guard: &Formula, body: &[StatementId]) -> Option<()> {
        let mut exits = Vec::new();
        for pass in 0..=self.depth {
            let (before, holds) = (self.alive, self.formula(guard));
            exits.extend(self.fork(at, holds).map(|exit| (before, holds, exit)));
            match self.beyond {
                _ if self.alive == NodeId::FALSE => break,
                _ if pass < self.depth => self.block(body)?,
                Beyond::Summarised => self.summarise(at, guard, body)?,
                Beyond::Cut => {
                    self.result.outlasts = self.result.graph.or(self.result.outlasts, self.alive);
                    self.alive = NodeId::FALSE;
                }
            }
        }
        exits.iter().rev().for_each(|(before, holds, exit)| self.join(at, *before, *holds, exit));
        Some(())
    }

    /// Stands for all further passes by one, from a state in which the loop's variables are unknown.
    fn summarise(&mut self, at: StatementId, guard: &Formula, body: &[StatementId]) -> Option<()> {
        let guards = related_guards(self.program, at);
        self.work += self.program.statements.len();
        let entry = self.observe(at, &guards);
        for &variable in self.program.assigned_within(at) {
            self.values[variable] = self.result.graph.any_number();
        }
        let head = self.observe(at, &guards);
        let assumed = self.result.graph.any_truth();
        self.alive = self.result.graph.and(self.alive, assumed);
        let holds = self.formula(guard);
        let exit = self.fork(at, holds).unwrap_or_else(|| self.path(at, NodeId::FALSE));
        self.block(body)?;
        let end = self.observe(at, &guards);
        let summary = Summary::new(&mut self.result.graph, assumed, self.alive, [entry, head, end]);
        self.work += summary.size();
        self.result.summaries.push(summary);
        self.resume(at, &exit);
        Some(())
    }

    fn observe(&mut self, at: StatementId, guards: &[&Formula]) -> Observation {
        let gaps = guards.iter().flat_map(|guard| guard.comparisons()).map(|comparison| {
            let [left, right] = comparison.sides().map(|side| self.term(side));
            self.result.graph.difference(left, right)
        });
        let gaps = gaps.collect();
        let guards = guards.iter().map(|guard| self.formula(guard)).collect();
        Observation { variables: self.path(at, self.alive).values, gaps, guards }
    }

    /// Goes on where `holds` is true, and returns the other path unless there plainly is none.
    fn fork(&mut self, at: StatementId, holds: NodeId) -> Option<Path> {
        let graph = &mut self.result.graph;
        let fails = graph.not(holds);
        let other = graph.and(self.alive, fails);
        self.alive = graph.and(self.alive, holds);
        (other != NodeId::FALSE).then(|| self.path(at, other))
    }

    fn path(&mut self, at: StatementId, alive: NodeId) -> Path {
        let assigned = self.program.assigned_within(at);
        self.work += assigned.len();
        Path { alive, values: assigned.iter().map(|&variable| self.values[variable]).collect() }
    }

    fn resume(&mut self, at: StatementId, path: &Path) {
        self.alive = path.alive;
        for (&variable, &value) in self.program.assigned_within(at).iter().zip(&path.values) {
            self.values[variable] = value;
        }
    }

    /// Joins the present path, on which `chosen` was true, with `other`, on which it was false.
    fn join(&mut self, at: StatementId, before: NodeId, chosen: NodeId, other: &Path) {
        if self.alive == NodeId::FALSE {
            return self.resume(at, other);
        }
        if other.alive == NodeId::FALSE {
            return;
        }
        let graph = &mut self.result.graph;
        for (&variable, &value) in self.program.assigned_within(at).iter().zip(&other.values) {
            self.values[variable] = graph.choice(chosen, self.values[variable], value);
        }
        let rejected = graph.not(chosen);
        let no_run_ended = self.alive == graph.and(before, chosen) && other.alive == graph.and(before, rejected);
        self.alive = if no_run_ended { before } else { graph.or(self.alive, other.alive) };
    }

    fn formula(&mut self, formula: &Formula) -> NodeId {
        self.work += 1;
        match formula {
            Formula::Constant(value) => Graph::truth(*value),
            Formula::Compare(comparison) => self.comparison(comparison),
            Formula::Not(operand) => {
                let operand = with_stack(|| self.formula(operand));
                self.result.graph.not(operand)
            }
            Formula::Chain(connective, operands) => {
                let apply = match connective {
                    Connective::And => Graph::and,
                    Connective::Or => Graph::or,
                    Connective::Implies => Graph::implies,
                };
                self.fold(operands, Self::formula, apply)
            }
        }
    }

    fn comparison(&mut self, comparison: &Comparison) -> NodeId {
        let [left, right] = comparison.sides().map(|side| self.term(side));
        let graph = &mut self.result.graph;
        // Every comparison accepts one of the three orders, or all but one.
        let (odd, accepted) = match comparison.accepts {
            [less, equal, greater] if less == greater => (graph.equal(left, right), equal),
            [less, equal, greater] if equal == greater => (graph.less(left, right), less),
            [_, _, greater] => (graph.less(right, left), greater),
        };
        if accepted { odd } else { graph.not(odd) }
    }

    fn term(&mut self, term: &Term) -> NodeId {
        self.work += 1;
        match term {
            Term::Number(number) => self.result.graph.number(number.clone()),
            Term::Variable(variable) => self.values[*variable],
            Term::Negated(operand) => {
                let operand = with_stack(|| self.term(operand));
                self.result.graph.scaled(&IBig::NEG_ONE, operand)
            }
            Term::Sum(operands) => self.fold(operands, Self::term, Graph::sum),
            Term::Product(operands) => self.fold(operands, Self::term, Graph::product),
        }
    }

    fn fold<T>(
        &mut self,
        operands: &[T],
        value: fn(&mut Self, &T) -> NodeId,
        apply: fn(&mut Graph, NodeId, NodeId) -> NodeId,
    ) -> NodeId {
        with_stack(|| {
            let first = value(self, &operands[0]);
            operands[1..].iter().fold(first, |left, operand| {
                let right = value(self, operand);
                apply(&mut self.result.graph, left, right)
            })
        })
    }
}
