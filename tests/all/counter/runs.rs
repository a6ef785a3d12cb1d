//! No random run of a random system contradicts a proof or a bound for each instance.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;
use pidl::analysis::{Analysis, Options, Passes};
use pidl::system::{AgentId, Binder, Core, VarId};
use pidl::verify::Goal;
use pidl::verify::counter::{Finding, attempt, instance_bounds};
use pidl::verify::machine::{Context, Walk};
use pidl::{FreeNames, Meter, Stop};

use crate::support::{random_system, system};

/// An agent, with the variable that is its key.
type Member = (AgentId, Option<VarId>);

/// What some runs of a system did.
#[derive(Default)]
struct Observed {
    /// The most threads of each member that held one key.
    most: BTreeMap<Member, u64>,
    /// Members with different threads that held one key.
    together: BTreeSet<(Member, Member)>,
    heard: BTreeSet<VarId>,
    received: BTreeSet<(VarId, VarId)>,
    mismatched: BTreeSet<(AgentId, VarId, VarId)>,
}

fn observe(core: &Core, context: &Context) -> Observed {
    let mut seen = Observed::default();
    for seed in 0..6 {
        let mut walk = Walk::new(core, context, seed);
        for turn in 0..=24 {
            let machine = walk.machine();
            let mut holders = BTreeMap::<_, Vec<_>>::new();
            for thread in machine.threads().filter(|_| turn < 6 || turn % 6 == 0) {
                let frees = core.uses(thread.agent).map(|var| (var, machine.value(thread, var)));
                let held = machine.environment(thread).into_iter().chain(frees).unique().collect_vec();
                holders.entry(None).or_default().push((thread, None));
                for &(var, name) in &held {
                    holders.entry(Some(machine.canonical(name))).or_default().push((thread, Some(var)));
                    let differing = held.iter().filter(|other| other.1.marker != name.marker);
                    seen.mismatched.extend(differing.map(|other| (thread.agent, var, other.0)));
                }
            }
            for threads in holders.values() {
                for (member, count) in threads.iter().map(|&(thread, key)| (thread.agent, key)).counts() {
                    seen.most
                        .entry(member)
                        .and_modify(|most| *most = (count as u64).max(*most))
                        .or_insert(count as u64);
                }
                let pairs = threads.iter().zip(threads.iter().rev()).filter(|(a, b)| a.0 != b.0);
                seen.together.extend(pairs.map(|(a, b)| ((a.0.agent, a.1), (b.0.agent, b.1))));
            }
            seen.heard.extend(machine.knowledge().map(|name| name.origin));
            let Some(step) = walk.next() else { continue };
            let parameters = step.receiver.iter().flat_map(|receiver| &core.names[receiver.agent]);
            seen.received.extend(step.names.iter().zip(parameters).map(|(name, &var)| (name.origin, var)));
        }
    }
    seen
}

/// A random system, or one that puts it beside a resource with many instances and a crowded channel.
fn subject(seed: u64) -> String {
    let text = random_system(seed);
    match seed % 4 {
        _ if text.contains("def ") => text,
        0 => format!("(# again)(again![] | *again?[](again![] | {text}))"),
        1 => {
            let ends = (0..20).map(|k| format!("hub![x]{} | hub?[y{k}]y{k}![]", ["x![]", "x?[]"][k % 2])).join(" | ");
            format!("(# hub, go)(go![] | go![] | *go?[](# x)(({ends}) + {text}))")
        }
        _ => text,
    }
}

/// Flow alone leaves the most to prove.
fn setting(core: &Core, seed: u64) -> (Analysis, Context) {
    let free =
        [FreeNames::Open, FreeNames::Distinct, FreeNames::Open, FreeNames::Closed, FreeNames::Open][seed as usize % 5];
    let restrictions = core.binders.ids().filter(|&var| matches!(core.binders[var], Binder::Restriction(_)));
    let known = { restrictions }
        .next_back()
        .filter(|_| seed.is_multiple_of(7) && free.has_intruder())
        .into_iter()
        .collect_vec();
    let refines = seed.is_multiple_of(3);
    let options = Options { free, passes: Passes { markers: refines, counting: refines }, known: known.clone() };
    (Analysis::new(core, &options), Context { free, known })
}

fn proves(core: &Core, analysis: &Analysis, goal: &Goal) -> bool {
    let meter = Meter::limited(&Stop::default(), 200_000);
    attempt(core, analysis, goal, &meter).any(|finding| matches!(finding, Finding::Proved(_)))
}

/// How many systems to try. Set `PIDL_SYSTEMS` for a longer run.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("PIDL_SYSTEMS").map_or(default, |count| count.parse().unwrap())
}

#[test]
fn no_run_breaks_a_proved_goal() {
    let (mut refuted, mut tight) = (0, 0);
    for seed in seeds(120) {
        let text = subject(seed);
        let core = &system(&text).core;
        let (analysis, context) = setting(core, seed);
        let seen = observe(core, &context);
        let mut rng = Rng::with_seed(seed);
        let count = |member: Member, limit| Goal::Count { group: vec![member], limit };
        let counts = rng.choose_multiple(seen.most.iter(), 6);
        let mut broken =
            counts.iter().flat_map(|&(&member, &most)| [count(member, most - 1), count(member, 0)]).collect_vec();
        broken.extend(
            rng.choose_multiple(seen.together.iter(), 3).iter().map(|pair| Goal::Exclusive(vec![pair.0], vec![pair.1])),
        );
        broken.extend(rng.choose_multiple(seen.heard.iter(), 2).iter().map(|&&name| Goal::Secret(vec![name])));
        let never = |&&(name, var): &&(VarId, VarId)| Goal::Never { names: vec![name], variables: vec![var] };
        broken.extend(rng.choose_multiple(seen.received.iter(), 3).iter().map(never));
        broken
            .extend(rng.choose_multiple(seen.mismatched.iter(), 3).iter().map(|&&pair| Goal::SameInstance(vec![pair])));
        for goal in &broken {
            assert!(!proves(core, &analysis, goal), "seed {seed}: {goal:?} in\n{text}");
        }
        refuted += broken.len();
        tight += counts.iter().filter(|&&(&member, &most)| proves(core, &analysis, &count(member, most))).count();
    }
    assert!(refuted > 1500 && tight > 400, "{refuted} {tight}");
}

#[test]
fn no_run_exceeds_a_bound_for_each_instance() {
    let mut reached = 0;
    for seed in seeds(200) {
        let text = subject(seed);
        let core = &system(&text).core;
        let (analysis, context) = setting(core, seed);
        let seen = observe(core, &context);
        for bound in instance_bounds(core, &analysis).bounds {
            let most = seen.most.get(&(bound.agent, Some(bound.variable))).copied().unwrap_or(0);
            assert!(most <= bound.max, "seed {seed}: {bound:?} in\n{text}");
            reached += usize::from(most == bound.max);
        }
    }
    assert!(reached > 200, "{reached}");
}
