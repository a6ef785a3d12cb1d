//! No prover may contradict a run, on random systems.

use itertools::Itertools;
use pidl::system::{AgentId, Binder, VarId};
use pidl::verify::counter::{self, Finding};
use pidl::verify::machine::{Context, Machine, Step, Thread, Walk};
use pidl::verify::search::Ending;
use pidl::verify::{Goal, Group, evident_proof};
use pidl::{FreeNames, Meter, Stop};

use super::Case;
use crate::support::random_system;

const UNITS: u64 = 200_000;

#[test]
fn proved_and_violated_are_never_both_derivable() {
    let seeds = std::env::var("PIDL_TEST_SEEDS").map_or(90, |seeds| seeds.parse().unwrap());
    let mut tally = [0; 4];
    for seed in 0..seeds {
        let text = random_system(seed);
        let case = Case::new(&text, context(&text, seed));
        let (core, goals) = (&case.system.core, goals(&case));
        let walked = broken_by_walks(&case, &goals);
        for (goal, walked) in goals.iter().zip(walked) {
            let ending = case.search(goal, UNITS);
            let meter = Meter::limited(&Stop::default(), UNITS);
            let proofs = [
                evident_proof(core, &case.analysis, goal).is_some(),
                counter::attempt(core, &case.analysis, goal, &meter).any(|found| matches!(found, Finding::Proved(_))),
                matches!(ending, Ending::Exhausted(_)),
            ];
            let is_broken = walked || matches!(ending, Ending::Found(_));
            assert!(
                !is_broken || proofs == [false; 3],
                "seed {seed}: {proofs:?} on {goal:?} in {:?}\n{text}",
                case.context
            );
            // A search that runs dry with no answer has found a run that the replayer refused.
            assert!(!matches!(ending, Ending::Full) || !case.context.known.is_empty(), "seed {seed}: {goal:?}\n{text}");
            proofs.into_iter().chain([is_broken]).zip(&mut tally).for_each(|(found, count)| *count += u64::from(found));
        }
    }
    assert!(tally.iter().all(|&count| count > seeds), "too few answers to compare: {tally:?}");
}

fn context(text: &str, seed: u64) -> Context {
    let free = [FreeNames::Open, FreeNames::Open, FreeNames::Distinct, FreeNames::Closed][seed as usize % 4];
    let system = crate::support::system(text);
    let restrictions = system.variables().filter(|&var| matches!(system.core.binders[var], Binder::Restriction(_)));
    Context { free, known: restrictions.last().filter(|_| seed.is_multiple_of(5)).into_iter().collect() }
}

fn goals(case: &Case) -> Vec<Goal> {
    let (system, core) = (&case.system, &case.system.core);
    let agents = system.agents().filter(|&agent| case.analysis.is_reachable(agent)).collect_vec();
    let keyed = |agent: AgentId| -> Group { vec![(agent, core.uses(agent).last())] };
    let mut goals = Vec::new();
    for (&one, &other) in agents.iter().tuple_windows() {
        goals.extend([Goal::at_most(&[other], 0), Goal::at_most(&[one, other], 1 + u64::from(one.0 % 2))]);
        goals.push(Goal::Count { group: [keyed(one), keyed(other)].concat(), limit: 1 });
        goals.push(Goal::Exclusive(vec![(one, None)], vec![(other, None)]));
        goals.push(Goal::Exclusive(keyed(one), keyed(other)));
        goals.extend(core.uses(one).next_tuple().map(|(u, v)| Goal::SameInstance(vec![(one, u, v)])));
    }
    let (parameters, names): (Vec<VarId>, Vec<_>) =
        system.variables().partition(|&var| matches!(core.binders[var], Binder::Parameter(_)));
    goals
        .extend(names.iter().filter(|&&name| core.binders[name] != Binder::Free).map(|&name| Goal::Secret(vec![name])));
    for var in parameters {
        let held = case.analysis.holds(var).iter().rev().take(2);
        goals.extend(held.map(|&name| Goal::Never { names: vec![name], variables: vec![var] }));
    }
    goals
}

fn broken_by_walks(case: &Case, goals: &[Goal]) -> Vec<bool> {
    let mut broken = vec![false; goals.len()];
    for seed in 0..8 {
        let mut walk = Walk::new(&case.system.core, &case.context, seed);
        for _ in 0..15 {
            let step = walk.next();
            for (goal, broken) in goals.iter().zip(&mut broken).filter(|(_, broken)| !**broken) {
                *broken = breaks(walk.machine(), step.as_ref(), goal);
            }
        }
    }
    broken
}

/// The meaning of each goal, written as plainly as it can be.
fn breaks(machine: &Machine, last: Option<&Step>, goal: &Goal) -> bool {
    let members = |group: &Group| {
        let pairs =
            machine.threads().cartesian_product(group.clone()).filter(|(thread, (agent, _))| thread.agent == *agent);
        pairs
            .map(|(thread, (_, key))| (key.map(|key| machine.canonical(machine.value(thread, key))), thread))
            .collect_vec()
    };
    let marker = |thread: Thread, var| machine.value(thread, var).marker;
    match goal {
        Goal::Count { group, limit } => members(group).iter().counts_by(|it| it.0).values().any(|&n| n as u64 > *limit),
        Goal::Exclusive(first, second) => {
            members(first).into_iter().cartesian_product(members(second)).any(|(a, b)| a.0 == b.0 && a.1 != b.1)
        }
        Goal::Secret(names) => machine.knowledge().any(|name| names.contains(&name.origin)),
        Goal::Never { names, variables } => {
            last.and_then(|step| Some((step.receiver?, step))).is_some_and(|(to, step)| {
                let mut received = machine.core().names[to.agent].iter().zip(&step.names);
                received.any(|(var, name)| variables.contains(var) && names.contains(&name.origin))
            })
        }
        Goal::SameInstance(pairs) => machine
            .threads()
            .cartesian_product(pairs)
            .any(|(it, &(at, u, v))| it.agent == at && marker(it, u) != marker(it, v)),
        Goal::Bounded(_) => false,
    }
}
