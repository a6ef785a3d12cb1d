//! Proofs for every depth: guess many invariants for each loop, and drop those that one pass can break.
//!
//! This is Flanagan and Leino's Houdini. Every guess compares a state with the one in which the summary is entered,
//! and is true of that state itself, so only the inductive step is left to prove.

use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;

use super::graph::{Graph, NodeId};
use super::smt::{Answer, Oracle};
use super::unroll::Unrolled;
use crate::ids::Id;
use crate::stop::Stop;
use crate::tinyscript::program::{Formula, Program, StatementId};

/// How many of a loop's variables, and how many guards and comparisons about them, its guesses draw on.
const MAX_SUBJECTS: usize = 48;

/// The values in one state of what the guesses speak about.
pub struct Observation {
    /// The variables that the loop assigns.
    pub variables: Vec<NodeId>,
    /// The left side less the right, for each comparison in the guards.
    pub gaps: Vec<NodeId>,
    pub guards: Vec<NodeId>,
}

/// One pass through a loop from an unknown state.
pub struct Summary {
    /// The pass, and the exit from the loop, are taken only if this is true.
    assumed: NodeId,
    guesses: Vec<Guess>,
}

struct Guess {
    holds_before: NodeId,
    broken_after: NodeId,
    nonlinear: bool,
}

/// The guards that read what the loop at `at` assigns: first those from the loop on, then the earlier ones.
pub fn related_guards(program: &Program, at: StatementId) -> Vec<&Formula> {
    let assigned: FxHashSet<_> = program.assigned_within(at).iter().collect();
    (at.index()..program.statements.len())
        .chain((0..at.index()).rev())
        .map(StatementId::at)
        .filter(|&statement| program.reads[statement].iter().any(|variable| assigned.contains(variable)))
        .filter_map(|statement| program.statements[statement].guard())
        .unique_by(|guard| program.source.slice(guard.span))
        .map(|guard| &guard.formula)
        .take(MAX_SUBJECTS)
        .collect()
}

impl Summary {
    /// Makes the guesses from the states at the entry, before the pass and after it. The pass ends if `completes`.
    pub fn new(graph: &mut Graph, assumed: NodeId, completes: NodeId, states: [Observation; 3]) -> Self {
        let [entry, before, after] = &states;
        let across = |part: fn(&Observation) -> &Vec<NodeId>| {
            izip!(part(entry), part(before), part(after)).map(|(&a, &b, &c)| [a, b, c]).unique().take(MAX_SUBJECTS)
        };
        let mut measures: Vec<_> = across(|state| &state.variables).collect();
        let in_step = counters_in_step(graph, &measures);
        measures.extend(in_step.into_iter().chain(across(|state| &state.gaps)));

        // Each property is guessed to last if it holds at the entry, and so is its negation.
        let zero = graph.number(0);
        let mut properties: Vec<_> = across(|state| &state.guards).collect();
        for measure in measures {
            for pivot in [measure[0], zero] {
                properties.push(measure.map(|value| graph.at_most(value, pivot)));
                properties.push(measure.map(|value| graph.at_most(pivot, value)));
            }
        }
        let negations: Vec<_> = properties.iter().map(|property| property.map(|value| graph.not(value))).collect();
        let guesses = properties.into_iter().chain(negations).unique().filter_map(|[entry, before, after]| {
            let (holds_before, holds_after) = (graph.implies(entry, before), graph.implies(entry, after));
            let (fails_after, nonlinear) = (graph.not(holds_after), graph.known(after).nonlinear);
            let broken_after = graph.and(completes, fails_after);
            (holds_before != NodeId::TRUE).then_some(Guess { holds_before, broken_after, nonlinear })
        });
        Self { assumed, guesses: guesses.collect() }
    }

    pub fn size(&self) -> usize {
        self.guesses.len()
    }
}

/// If each pass adds `a` to `x` and `b` to `y`, then `b*x - a*y` stays the same.
fn counters_in_step(graph: &mut Graph, variables: &[[NodeId; 3]]) -> Vec<[NodeId; 3]> {
    let counters = variables.iter().filter_map(|&values| Some((values, graph.constant_gap(values[2], values[1])?)));
    let counters: Vec<_> = counters.filter(|(_, stride)| !stride.is_zero()).collect();
    let pairs = counters.iter().zip(counters.iter().skip(1)).map(|((x, a), (y, b))| {
        [0, 1, 2].map(|state| {
            let (left, right) = (graph.scaled(b, x[state]), graph.scaled(a, y[state]));
            graph.difference(left, right)
        })
    });
    pairs.collect()
}

/// Looks for a violation under the strongest guesses that no pass breaks. [`Answer::Never`] is a proof for every
/// depth. A model is only a hint, since a summary allows more than its loop does.
pub fn prove_by_induction(unrolled: &mut Unrolled, oracle: &mut Oracle, stop: &Stop) -> Answer {
    let Unrolled { graph, violates, summaries, .. } = unrolled;
    let all: Vec<_> = summaries.iter().flat_map(|one| one.guesses.iter().map(|guess| (one.assumed, guess))).collect();
    let linear: Vec<_> = all.iter().copied().filter(|(_, guess)| !guess.nonlinear).collect();
    let mut answer = Answer::Unknown;
    for mut kept in [Vec::new(), linear, all].into_iter().dedup_by(|a, b| a.len() == b.len()) {
        answer = loop {
            let broken: Vec<_> = kept.iter().map(|(_, guess)| guess.broken_after).collect();
            let mut demands: Vec<_> = kept.iter().map(|&(when, one)| graph.implies(when, one.holds_before)).collect();
            demands.push(broken.iter().fold(*violates, |any, &one| graph.or(any, one)));
            match oracle.solve(graph, &demands, &broken, stop) {
                Answer::Possible(model) if model.truths.contains(&true) => {
                    kept =
                        kept.into_iter().zip(model.truths).filter(|(_, broken)| !broken).map(|(one, _)| one).collect();
                }
                Answer::Unknown => return answer,
                Answer::Never => return Answer::Never,
                possible => break possible,
            }
        };
    }
    answer
}
