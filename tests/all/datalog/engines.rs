//! Every engine gives what the naive evaluator gives, and a session gives what a fresh run does.

use fastrand::Rng;
use itertools::iproduct;
use pidl::Stop;
use pidl::datalog::builtin::FLOW;
use pidl::datalog::{Database, Failure, Options, Program, RelationId, Session, Value};
use pidl::facts::{self, Labels};

use super::flow::MODES;
use super::naive::{Model, evaluate, model_of};
use super::random::{INPUTS, RandomProgram};
use crate::support::{random_system, system};

fn values(row: &[i32]) -> Vec<Value<'static>> {
    row.iter().copied().map(Value::Number).collect()
}

fn on_threads(threads: usize) -> Options {
    Options { threads, ..Options::default() }
}

#[test]
fn all_engines_agree_on_the_flow_rules() {
    let program = FLOW.program();
    for (seed, free) in (0..24).zip(MODES.into_iter().cycle()) {
        let text = random_system(seed);
        let facts = facts::database(program, &system(&text).core, free, &[], &Labels);
        let expected = evaluate(program, model_of(program, &facts));
        let runs =
            [FLOW.run(facts.clone()), program.run(facts.clone(), &on_threads(1)), program.run(facts, &on_threads(2))];
        for (engine, run) in runs.into_iter().enumerate() {
            assert_eq!(model_of(program, &run.unwrap()), expected, "engine {engine}, {free:?} in\n{text}");
        }
    }
}

#[test]
fn the_dataflow_agrees_with_the_naive_evaluator_on_random_programs() {
    let mut derived = 0;
    for seed in 0..80 {
        let mut random = RandomProgram::new(seed);
        let text = random.text();
        let program = Program::compile(&[&text]).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
        let mut facts = Database::new(&program);
        iproduct!(0..INPUTS, 0..5).for_each(|(input, _)| facts.insert(RelationId(input), &values(&random.row(input))));
        let expected = evaluate(&program, model_of(&program, &facts));
        derived += expected[INPUTS..].iter().filter(|rows| !rows.is_empty()).count();
        for threads in [1, 2] {
            let results = program.run(facts.clone(), &on_threads(threads)).unwrap();
            assert_eq!(model_of(&program, &results), expected, "seed {seed} on {threads} threads:\n{text}");
        }
    }
    assert!(derived > 100, "the programs derive too little to test anything");
}

#[test]
fn the_changes_of_a_session_add_up_to_a_fresh_run() {
    for seed in 1000..1060 {
        let (mut random, mut rng) = (RandomProgram::new(seed), Rng::with_seed(seed));
        let text = random.text();
        let program = Program::compile(&[&text]).unwrap();
        let mut session = Session::new(&program, &Options::default());
        let mut inputs: Vec<Vec<Vec<i32>>> = vec![Vec::new(); INPUTS];
        let mut current: Model = vec![Default::default(); program.relations().len()];
        for _ in 0..10 {
            for (input, rows) in inputs.iter_mut().enumerate() {
                let gone = (!rows.is_empty() && rng.bool()).then(|| rows.remove(rng.usize(..rows.len())));
                let come = rng.bool().then(|| random.row(input));
                come.iter().for_each(|row| rows.insert(rng.usize(..=rows.len()), row.clone()));
                if seed % 2 == 0 {
                    session.replace(RelationId(input), rows.iter().map(|row| values(row)));
                } else {
                    gone.iter().for_each(|row| session.remove(RelationId(input), &values(row)));
                    come.iter().for_each(|row| session.insert(RelationId(input), &values(row)));
                }
            }
            // A commit that is given no time must lose nothing.
            let stop = Stop::default().child(rng.bool().then(std::time::Instant::now));
            let changes = match session.commit(&stop) {
                Err(Failure::Stopped) => continue,
                committed => committed.unwrap(),
            };
            let [added, removed] = [changes.added, changes.removed].map(|rows| model_of(&program, &rows));
            for (rows, (added, removed)) in current.iter_mut().zip(added.into_iter().zip(removed)) {
                assert!(removed.iter().all(|row| rows.remove(row)) && added.into_iter().all(|row| rows.insert(row)));
            }
            let mut given = model_of(&program, &Database::new(&program));
            given.iter_mut().zip(&inputs).for_each(|(rows, inserted)| rows.extend(inserted.clone()));
            assert_eq!(current, evaluate(&program, given), "seed {seed} with {inputs:?}:\n{text}");
        }
    }
}

#[test]
fn a_session_recovers_when_the_row_that_divides_by_zero_is_removed() {
    let program =
        Program::compile(&[".decl a(x: number) .decl b(x: symbol) .output b b(to_string(4 / x)) :- a(x)."]).unwrap();
    let (a, b) = (RelationId(0), RelationId(1));
    let mut session = Session::new(&program, &Options::default());
    session.replace(a, [values(&[0]), values(&[2])]);
    assert_eq!(session.commit(&Stop::default()).unwrap_err().to_string(), "this rule divides by zero");
    session.replace(a, [values(&[2])]);
    assert_eq!(Vec::from_iter(session.commit(&Stop::default()).unwrap().added.rows(b)), [[Value::Symbol("2")]]);
}

#[test]
fn a_session_and_a_run_that_never_end_can_be_stopped_or_reach_a_limit() {
    let program = Program::compile(&[".decl n(x: number) .output n n(0). n(x + 1) :- n(x)."]).unwrap();
    let mut session = Session::new(&program, &Options { max_rounds: 50, ..Options::default() });
    assert!(matches!(session.commit(&Stop::default()), Err(Failure::Limit(_))));
    assert!(!session.is_busy());
    let stop = Stop::default().child(Some(std::time::Instant::now()));
    assert_eq!(program.run(Database::new(&program), &Options { stop, ..on_threads(2) }).unwrap_err(), Failure::Stopped);
}
