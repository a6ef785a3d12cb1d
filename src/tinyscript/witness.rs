//! A violating run, replayed and put into words.

use std::collections::{BTreeMap, VecDeque};

use dashu_int::IBig;
use itertools::Itertools;
use serde::Serialize;

use super::instrument::Suspects;
use super::machine::{Effect, Machine};
use super::monitor::{Ending, Fault, Inputs, Monitor};
use super::policy::{Claim, Demand};
use super::program::{Program, StatementId, VariableId};
use super::value::Value;
use crate::report::verdicts::{Event, Trace};
use crate::stop::Stop;

/// How many moves before its end a run is kept for JSON, and how many of those are put into words.
const MAX_MOVES_KEPT: usize = 1000;
const MAX_MOVES_TOLD: usize = 40;
/// The moves that may be spent on finding out which inputs can be 0.
const TIDYING_MOVES: u64 = 200_000;

#[derive(Serialize)]
struct TraceJson<'a> {
    inputs: BTreeMap<&'a str, String>,
    /// How many statements ran before the first of `steps`.
    omitted: u64,
    steps: Vec<StatementJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    loop_from: Option<usize>,
    fault: StatementJson<'a>,
}

#[derive(Serialize)]
struct StatementJson<'a> {
    line: u32,
    column: u32,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    holds: Option<bool>,
}

/// The reason and the trace for `inputs`, whose run is known to violate `demand` after `moves` moves.
///
/// The trace has a value for each variable among `unset`, so that `pidl run` can take it as it is.
pub fn witness(program: &Program, demand: &Demand, inputs: Inputs, moves: u64, unset: &Suspects) -> (String, Trace) {
    let inputs = tidy(program, demand, inputs, moves);
    let mut latest = VecDeque::new();
    let mut monitor = Monitor::new(program, demand, &inputs);
    let ending = monitor.run(u64::MAX, &Stop::default(), |at, effect, machine| {
        if latest.len() == MAX_MOVES_KEPT {
            latest.pop_front();
        }
        let target = program.statements[at].assignment().map(|(target, _)| target);
        latest.push_back((at, effect, target.and_then(|target| Some((target, machine.values()[target].clone()?)))));
    });
    let Ending::Violation(at, fault) = ending else { unreachable!("a run is decided by its inputs") };
    let omitted = monitor.moves() - latest.len() as u64;
    let loop_from = match fault {
        Fault::NeverEnds(since) => since.checked_sub(omitted).map(|index| index as usize),
        _ => None,
    };

    let mut relevant: Vec<_> = unset.iter().map(|&(_, variable)| variable).collect();
    match demand {
        Demand::Defuse => relevant.clear(),
        _ => relevant.extend(monitor.inputs_claimed()),
    }

    let steps: Vec<_> = latest.iter().map(|(at, effect, set)| describe(program, *at, *effect, set.as_ref())).collect();
    let untold = steps.len().saturating_sub(MAX_MOVES_TOLD);
    let events = steps.iter().zip(&latest).skip(untold).map(|(step, &(at, ..))| event(program, at, step.sentence()));
    let inputs: BTreeMap<_, _> =
        relevant.iter().map(|&input| (program.name(input), inputs[input].to_string())).collect();
    let mut given = Vec::new();
    if !inputs.is_empty() {
        given.push(format!("inputs: {}", inputs.iter().map(|(name, value)| format!("{name} = {value}")).join(", ")));
    }
    if untold > 0 {
        given.push(format!("the last {MAX_MOVES_TOLD} of the {} statements that it runs:", monitor.moves()));
    }
    let complaint = complaint(program, demand, fault, monitor.machine());
    let reason = format!("`{}` at {} {complaint}", program.text(at), program.source.position(program.span(at).start));
    let (events, outcome) = (events.collect(), vec![event(program, at, format!("this {complaint}"))]);
    let json = TraceJson { inputs, omitted, steps, loop_from, fault: describe(program, at, Effect::Nothing, None) };
    let json = serde_json::to_value(json).expect("its keys are strings");
    (
        reason,
        Trace { given, steps: events, loop_from: loop_from.and_then(|index| index.checked_sub(untold)), outcome, json },
    )
}

/// Sets to 0 each input that the violation can do without.
fn tidy(program: &Program, demand: &Demand, mut inputs: Inputs, moves: u64) -> Inputs {
    let cost = moves + 1 + program.statements.len() as u64;
    for variable in program.variables().take((TIDYING_MOVES / cost) as usize) {
        let former = std::mem::replace(&mut inputs[variable], IBig::ZERO);
        let ending = Monitor::new(program, demand, &inputs).run(moves + 1, &Stop::default(), |_, _, _| {});
        if !matches!(ending, Ending::Violation(..)) {
            inputs[variable] = former;
        }
    }
    inputs
}

/// What is wrong with the statement at fault, as the rest of a sentence about it.
fn complaint(program: &Program, demand: &Demand, fault: Fault, machine: &Machine) -> String {
    let state = |claim: &Claim| {
        let value = |&variable: &VariableId| {
            Some(format!("{} = {}", program.name(variable), machine.values()[variable].as_ref()?))
        };
        claim.variables.iter().filter_map(value).join(", ")
    };
    match (fault, demand) {
        (Fault::TooManySteps, _) => format!("is step {}, which is one too many", machine.steps()),
        (Fault::NeverEnds(_), _) => "comes round in the same state, so the run never ends".to_owned(),
        (Fault::Unset(variable), _) => format!("reads `{}` before it is assigned", program.name(variable)),
        (Fault::Tainted(variable), _) => format!("mentions `{}`, which is tainted", program.name(variable)),
        (Fault::ClaimFails, Demand::Invariant(claim)) => format!("leaves {}", state(claim)),
        (Fault::ClaimFails, Demand::Post(claim)) if !claim.variables.is_empty() => {
            format!("ends the run with {}", state(claim))
        }
        (Fault::ClaimFails, _) => "ends the run".to_owned(),
    }
}

fn describe<'a>(
    program: &'a Program,
    at: StatementId,
    effect: Effect,
    set: Option<&(VariableId, Value)>,
) -> StatementJson<'a> {
    let position = program.source.position(program.span(at).start);
    StatementJson {
        line: position.line,
        column: position.column,
        text: program.text(at),
        variable: set.map(|(variable, _)| program.name(*variable)),
        value: set.map(|(_, value)| value.to_string()),
        holds: if let Effect::Tested(holds) = effect { Some(holds) } else { None },
    }
}

impl StatementJson<'_> {
    fn sentence(&self) -> String {
        match (self.variable.zip(self.value.as_ref()), self.holds) {
            (Some((variable, value)), _) => format!("{}  ({variable} = {value})", self.text),
            (_, Some(holds)) => format!("{}  ({holds})", self.text),
            _ => self.text.clone(),
        }
    }
}

fn event(program: &Program, at: StatementId, text: String) -> Event {
    Event { text, spans: vec![program.span(at)], instances: Vec::new() }
}
