//! Decides a policy, by the cheapest means that will do.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Instant;

use dashu_int::IBig;

use super::facts::Dataflow;
use super::guesses::guesses;
use super::instrument::{Instrumented, instrument};
use super::monitor::{Ending, Inputs, Monitor};
use super::policy::{Demand, Policy, Settings};
use super::program::{Kind, Program, StatementId, VariableId};
use super::symbolic::{Answer, Beyond, Model, Oracle, Solver, prove_by_induction, unroll};
use super::value::MAX_BITS;
use super::witness::witness;
use crate::report::verdicts::{Status, Trace, Verdict};
use crate::stop::Stop;

/// How many guessed inputs get a short run, and the moves that each has besides two passes through the program.
const SHORT_RUNS: usize = 32;
const SHORT_RUN_MOVES: u64 = 1500;
/// How many guessed inputs join the solver's hints in the long runs, and the moves that all of those share.
const LONG_RUNS: usize = 5;
const LONG_RUN_MOVES: u64 = 20_000_000;
/// Up to this depth, loop invariants are sought as well. The long runs come after it.
const SHALLOW_DEPTH: u32 = 4;

/// Checks policies on one program.
pub struct Checker<'a> {
    program: &'a Program,
    dataflow: Dataflow,
}

impl<'a> Checker<'a> {
    /// How many passes of each loop are unrolled, unless the user says otherwise.
    pub const DEFAULT_DEPTH: u32 = 1024;

    /// Runs the rules on `program`. The policies must be read with the same `settings`.
    pub fn new(program: &'a Program, settings: &Settings) -> Self {
        Self { program, dataflow: Dataflow::new(program, settings) }
    }

    /// Decides `policy`, with loops unrolled up to `depth` times. `solver` hears only what nothing else settles.
    pub fn check(&self, policy: &Policy, depth: u32, solver: &mut dyn Solver, stop: &Stop) -> Verdict {
        let mut search = Search { checker: self, demand: &policy.demand, stop, hints: Vec::new(), too_large: None };
        let Decision { status, reason, trace } = match search.decide(depth, solver) {
            Break(decision) => decision,
            Continue(reason) => {
                Decision { status: Status::Unknown, reason: search.with_size_limit(reason), trace: None }
            }
        };
        Verdict { property: policy.text.clone(), span: None, status, reason, trace }
    }

    fn proof_by_rules(&self, demand: &Demand) -> Option<String> {
        let statements = &self.program.statements;
        match demand {
            Demand::Runtime(limit) => {
                let most = self.program.steps_through(&self.program.body).1.filter(|most| most <= limit)?;
                Some(format!("there is no loop, and no path takes more than {}", counted(most, "step", "steps")))
            }
            Demand::Defuse => {
                let cleared = self.dataflow.undefined.is_empty();
                cleared.then(|| "every path assigns each variable before it reads it".to_owned())
            }
            Demand::Taint(_) => {
                let leaks = self.dataflow.tainted.iter().any(|&(at, _)| matches!(statements[at].kind, Kind::Output(_)));
                (!leaks).then(|| "no path carries a secret to an output".to_owned())
            }
            Demand::Invariant(claim) => {
                let mut targets = statements.values().iter().filter_map(|statement| statement.assignment());
                let assigned = targets.any(|(target, _)| claim.variables.contains(&target));
                (!assigned).then(|| "nothing assigns to its variables".to_owned())
            }
            Demand::Post(_) => None,
        }
    }
}

struct Decision {
    status: Status,
    reason: String,
    trace: Option<Trace>,
}

fn proved<T>(reason: impl Into<String>) -> ControlFlow<Decision, T> {
    Break(Decision { status: Status::Proved, reason: reason.into(), trace: None })
}

/// The work on one policy. Each stage breaks off with a decision, or lets the next one try.
struct Search<'a> {
    checker: &'a Checker<'a>,
    demand: &'a Demand,
    stop: &'a Stop,
    /// Inputs that the solver found to go deep.
    hints: Vec<Inputs>,
    /// Where a run first needed a number that is too large.
    too_large: Option<StatementId>,
}

impl Search<'_> {
    /// Goes on with the reason why the policy is still open.
    fn decide(&mut self, max_depth: u32, solver: &mut dyn Solver) -> ControlFlow<Decision, String> {
        let Checker { program, dataflow } = self.checker;
        if let Some(reason) = self.checker.proof_by_rules(self.demand) {
            return proved(reason);
        }
        let short_run = SHORT_RUN_MOVES + 2 * program.statements.len() as u64;
        let mut stands_for_all = false;
        for inputs in guesses(program).take(SHORT_RUNS) {
            stands_for_all = self.run(inputs, short_run, self.stop)?;
            if stands_for_all {
                break;
            }
        }

        let suspects = if let Demand::Defuse = self.demand { &dataflow.undefined } else { &dataflow.tainted };
        let Some((instrumented, marker)) = instrument(program, self.demand, suspects).and_then(Instrumented::parse)
        else {
            return Continue("the program is too large, or nested too deeply, to be instrumented".to_owned());
        };
        let mut prover = Prover {
            program: &instrumented,
            marker,
            oracle: Oracle::new(&instrumented, solver),
            safe_depth: None,
            obstacle: None,
            asks_about_depth: true,
            tries_induction: true,
        };
        let depths = std::iter::successors(Some(max_depth.min(1)), |&depth| {
            (depth < max_depth).then(|| depth.saturating_mul(2).min(max_depth))
        });
        self.deepen(&mut prover, depths.clone().take_while(|&depth| depth <= SHALLOW_DEPTH))?;
        self.run_long(stands_for_all)?;
        self.deepen(&mut prover, depths.skip_while(|&depth| depth <= SHALLOW_DEPTH))?;
        Continue(prover.shortfall(max_depth, self.stop))
    }

    fn run_long(&mut self, stands_for_all: bool) -> ControlFlow<Decision> {
        let mut candidates = std::mem::take(&mut self.hints);
        candidates.extend(guesses(self.checker.program).take(LONG_RUNS));
        candidates.truncate(if stands_for_all { 1 } else { candidates.len() });
        let (moves, stop) = (LONG_RUN_MOVES / candidates.len() as u64, share(self.stop, 4));
        candidates.into_iter().try_for_each(|inputs| self.run(inputs, moves, &stop).map_continue(drop))
    }

    /// Goes on with whether the run, as far as it went, stands for all runs.
    fn run(&mut self, inputs: Inputs, moves: u64, stop: &Stop) -> ControlFlow<Decision, bool> {
        let mut monitor = Monitor::new(self.checker.program, self.demand, &inputs);
        let ending = monitor.run(moves, stop, |_, _, _| {});
        let steps = counted(monitor.machine().steps(), "step", "steps");
        let subject = if let Demand::Defuse = self.demand { "the only run" } else { "no input matters, and the run" };
        match ending {
            Ending::Violation(..) => {
                let unset = &self.checker.dataflow.undefined;
                let (reason, trace) = witness(self.checker.program, self.demand, inputs, monitor.moves(), unset);
                return Break(Decision { status: Status::Violated, reason, trace: Some(trace) });
            }
            Ending::Ended if monitor.stands_for_all() => return proved(format!("{subject} ends safely after {steps}")),
            Ending::Repeats if monitor.stands_for_all() => {
                return proved(format!("{subject} repeats itself safely after {steps}"));
            }
            Ending::TooLarge(at) => self.too_large = self.too_large.or(Some(at)),
            _ => {}
        }
        Continue(monitor.stands_for_all())
    }

    fn deepen(&mut self, prover: &mut Prover, depths: impl Iterator<Item = u32>) -> ControlFlow<Decision> {
        for depth in depths {
            if prover.obstacle.is_some() {
                break;
            }
            self.try_depth(prover, depth)?;
            if depth <= SHALLOW_DEPTH && prover.tries_induction && prover.obstacle.is_none() {
                self.try_induction(prover, depth)?;
            }
        }
        Continue(())
    }

    fn try_depth(&mut self, prover: &mut Prover, depth: u32) -> ControlFlow<Decision> {
        let Some(unrolled) = unroll(prover.program, prover.marker, depth, Beyond::Cut, self.stop) else {
            prover.obstacle = Some(format!("the formula for depth {depth} is too large"));
            return Continue(());
        };
        let stop = if prover.asks_about_depth { share(self.stop, 4) } else { self.stop.child(Some(Instant::now())) };
        let outlasts = prover.oracle.solve(&unrolled.graph, &[unrolled.outlasts], &[], &stop);
        prover.asks_about_depth = !stop.is_due();
        // No deeper question follows a complete unrolling, so this one may have all the time.
        let complete = matches!(outlasts, Answer::Never);
        let stop = share(self.stop, if complete { 1 } else { 3 });
        match prover.oracle.solve(&unrolled.graph, &[unrolled.violates], &[], &stop) {
            Answer::Possible(model) => {
                self.run(self.inputs_of(prover.program, model), LONG_RUN_MOVES, self.stop)?;
                prover.obstacle = Some(format!("a run within depth {depth} may violate it, but could not be replayed"));
            }
            Answer::Never if complete => {
                let by = if prover.oracle.consulted { "Z3" } else { "simplification" };
                return proved(match prover.has_loops() {
                    true => format!("no loop makes more than {}, and {by} rules out a violation", passes(depth)),
                    false => format!("{by} rules out a violation on every path"),
                });
            }
            Answer::Never => prover.safe_depth = Some(depth),
            Answer::Unknown if complete => prover.obstacle = Some("Z3 could not decide the formula".to_owned()),
            Answer::Unknown => {}
        }
        if let (SHALLOW_DEPTH, Answer::Possible(model)) = (depth, outlasts) {
            self.hints.push(self.inputs_of(prover.program, model));
        }
        Continue(())
    }

    fn try_induction(&mut self, prover: &mut Prover, depth: u32) -> ControlFlow<Decision> {
        let stop = share(self.stop, 6);
        let Some(mut unrolled) = unroll(prover.program, prover.marker, depth, Beyond::Summarised, &stop) else {
            return Continue(());
        };
        match prove_by_induction(&mut unrolled, &mut prover.oracle, &stop) {
            Answer::Never => return proved("induction over the loops rules out a violation at every depth"),
            Answer::Possible(model) => self.hints.push(self.inputs_of(prover.program, model)),
            Answer::Unknown => prover.tries_induction = !stop.is_due(),
        }
        Continue(())
    }

    fn inputs_of(&self, instrumented: &Program, model: Model) -> Inputs {
        let program = self.checker.program;
        let mut inputs = Inputs::filled(program.names.len(), IBig::ZERO);
        for (input, number) in model.inputs {
            if let Some(variable) = program.variable(instrumented.name(input)) {
                inputs[variable] = number;
            }
        }
        inputs
    }

    fn with_size_limit(&self, reason: String) -> String {
        let Some(at) = self.too_large else { return reason };
        let position = self.checker.program.source.position(self.checker.program.span(at).start);
        format!("{reason}; a run stopped at {position}, on a number past the limit of {MAX_BITS} bits")
    }
}

/// The instrumented program, and how far the questions about it have got.
struct Prover<'a> {
    program: &'a Program,
    marker: VariableId,
    oracle: Oracle<'a>,
    /// The greatest depth that is known to hold no violation.
    safe_depth: Option<u32>,
    /// Why going deeper is no use.
    obstacle: Option<String>,
    /// A kind of question that has run out of time is not asked again: it would only take the others' time.
    asks_about_depth: bool,
    tries_induction: bool,
}

impl Prover<'_> {
    fn has_loops(&self) -> bool {
        self.program.steps_through(&self.program.body).1.is_none()
    }

    fn shortfall(self, max_depth: u32, stop: &Stop) -> String {
        let cause = match (self.oracle.broken, self.obstacle) {
            (Some(broken), _) => broken,
            _ if stop.is_due() => "the time ran out".to_owned(),
            (_, Some(obstacle)) => obstacle,
            _ if self.safe_depth == Some(max_depth) => "longer runs may exist, and no invariant was found".to_owned(),
            _ => "Z3 could not decide the formula in time".to_owned(),
        };
        match self.safe_depth {
            Some(depth) => format!("no violation within {} of each loop; {cause}", passes(depth)),
            None => cause,
        }
    }
}

/// A signal that is due after one of `parts` equal parts of the time that is left.
fn share(stop: &Stop, parts: u32) -> Stop {
    let now = Instant::now();
    stop.child(stop.deadline().map(|deadline| now + deadline.saturating_duration_since(now) / parts))
}

fn passes(count: u32) -> String {
    counted(count.into(), "pass", "passes")
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
