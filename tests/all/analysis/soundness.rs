//! No run of a random system contradicts its analysis.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use pidl::FreeNames;
use pidl::analysis::{Options, Passes, Reason};
use pidl::system::{AgentId, Binder, BlockId, VarId};
use pidl::verify::machine::{Context, Machine, Step, Walk};

use super::Analysed;
use crate::support::{self, random_system};

type Letters = Vec<(u32, u32)>;

/// A block, a variable, what made its name, and the two markers.
type Sighting = (BlockId, VarId, VarId, Letters, Letters);

fn assert_sound(text: &str, options: &Options, seeds: std::ops::Range<u64>, steps: usize) {
    let analysed = Analysed::new(support::system(text), options);
    let (core, context) = (&analysed.system.core, Context { free: options.free, known: options.known.clone() });
    let mut seen = BTreeSet::new();
    for seed in seeds {
        let mut walk = Walk::new(core, &context, seed);
        for _ in 0..steps {
            let broken = check_state(&analysed, walk.machine(), &mut seen);
            let Some(step) = walk.next().filter(|_| broken.is_ok()) else {
                broken.unwrap_or_else(|claim| panic!("{claim} under {options:?} in\n{text}"));
                break;
            };
            check_step(&analysed, walk.machine(), &step, &mut seen)
                .unwrap_or_else(|claim| panic!("{claim} under {options:?} in\n{text}"));
        }
    }
    for (at, (block, var, name, thread, marker)) in seen.into_iter().enumerate() {
        let markers = analysed.analysis.markers(core, block, var, name);
        // With no letters to spell out, the automata have edges for any letter.
        let is_admitted = analysed.admits(&markers, if at % 4 == 0 { 0 } else { 1000 }, [&thread, &marker]);
        assert!(is_admitted, "{var:?} held {name:?} with {thread:?}, {marker:?} under {options:?} in\n{text}");
    }
}

fn check_state(analysed: &Analysed, machine: &Machine, seen: &mut BTreeSet<Sighting>) -> Result<(), String> {
    let Analysed { system, analysis } = analysed;
    let letters = |marker| machine.markers().letters(marker);
    let counts: HashMap<AgentId, usize> = machine.threads().map(|thread| thread.agent).counts();
    let count = |agent| counts.get(&agent).map_or(0, |&count| count as u64);
    for agent in system.core.agents.ids() {
        let bounds = analysis.bounds(agent);
        require(bounds.min <= count(agent) && bounds.max.is_none_or(|max| count(agent) <= max), ("bounds", agent))?;
        if let Some(Reason::Invariant(sum)) = analysis.reason(agent) {
            let total: u64 = sum.terms.iter().map(|&(agent, weight)| weight * count(agent)).sum();
            require(total <= sum.limit, ("invariant", agent))?;
        }
    }
    for thread in machine.threads() {
        let environment = machine.environment(thread);
        for &(var, name) in &environment {
            require(analysis.holds_at(thread.agent, var).contains(&name.origin), ("holds", thread.agent, var))?;
        }
        for (left, right) in environment.iter().array_combinations().map(|[left, right]| (left, right)) {
            let is_right = left.1.marker == right.1.marker || !analysis.same_marker(thread.agent, left.0, right.0);
            require(is_right, ("same marker", thread.agent, left.0, right.0))?;
        }
        for var in system.core.uses(thread.agent) {
            let (block, name) = (system.core.agents[thread.agent].block, machine.value(thread, var));
            seen.insert((block, var, name.origin, letters(thread.marker), letters(name.marker)));
        }
    }
    machine
        .knowledge()
        .try_for_each(|name| require(analysis.escaped().contains(&name.origin), ("escaped", name.origin)))
}

fn check_step(
    analysed: &Analysed,
    machine: &Machine,
    step: &Step,
    seen: &mut BTreeSet<Sighting>,
) -> Result<(), String> {
    let (core, analysis) = (&analysed.system.core, &analysed.analysis);
    let letters = |marker| machine.markers().letters(marker);
    let pair = (step.receiver.map(|thread| thread.agent), step.sender.map(|thread| thread.agent));
    require(analysis.meetings(core).iter().any(|meeting| meeting.pairs().contains(&pair)), ("meeting", pair))?;
    if let Some(receiver) = pair.0 {
        for (&var, name) in core.names[receiver].iter().zip(&step.names) {
            require(analysis.holds(var).contains(&name.origin), ("received", var))?;
            seen.insert((core.scope(var), var, name.origin, letters(step.continues), letters(name.marker)));
        }
    } else if let Some(sender) = step.sender {
        for name in step.names.iter().filter(|name| matches!(core.binders[name.origin], Binder::Restriction(_))) {
            let markers = analysis.escape_markers(core, name.origin);
            require(
                analysed.admits(&markers, 1000, [&letters(sender.marker), &letters(name.marker)]),
                ("escape", name.origin),
            )?;
        }
    }
    Ok(())
}

fn require(holds: bool, claim: impl std::fmt::Debug) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("a run contradicts {claim:?}")) }
}

/// `PIDL_SEEDS` asks for a longer search.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("PIDL_SEEDS").map_or(default, |count| count.parse().unwrap())
}

#[test]
fn no_run_contradicts_all_passes() {
    for seed in seeds(300) {
        let free = [FreeNames::Open, FreeNames::Open, FreeNames::Distinct, FreeNames::Closed][seed as usize % 4];
        assert_sound(&random_system(seed), &Options { free, ..Options::default() }, 0..4, 20);
    }
}

#[test]
fn no_run_contradicts_fewer_passes() {
    for seed in seeds(90) {
        let passes = Passes { markers: seed % 3 == 1, counting: seed % 3 == 2 };
        assert_sound(&random_system(seed), &Options { passes, ..Options::default() }, 0..3, 20);
    }
}

#[test]
fn no_run_contradicts_an_intruder_that_is_told_a_name() {
    for seed in seeds(100) {
        let text = random_system(seed);
        let core = support::system(&text).core;
        let restrictions = core.binders.ids().filter(|&var| matches!(core.binders[var], Binder::Restriction(_)));
        let known = Vec::from_iter(fastrand::Rng::with_seed(seed).choice(restrictions.collect_vec()));
        assert_sound(&text, &Options { known, ..Options::default() }, 0..3, 20);
    }
}

#[test]
fn no_run_contradicts_the_examples() {
    for name in ["ring", "token-ring", "token-ring-wrong", "ftp", "ftp-wrong"] {
        assert_sound(support::example(name).source.text(), &Options::default(), 0..6, 50);
    }
}

#[test]
fn no_run_contradicts_markers_that_forget_letters() {
    // Each relay can start any other, which gives more letters than a window holds.
    for relays in [6, 11, 16] {
        let relay =
            |k: usize| format!("*hub?[a{k},b{k}](# n{k})(hub![n{k},a{k}] | a{k}?[]b{k}![] | [a{k}!=b{k}]b{k}![])");
        let text = format!("(# hub, x)(hub![x,x] | {})", (0..relays).map(relay).join(" | "));
        assert_sound(&text, &Options::default(), 0..2, 16);
    }
    let stage = |k: usize| format!("*s{k}?[x{k}]s{}![x{k}]", k + 1);
    let text = format!(
        "(# go, s{})(go![] | *go?[](# job)s0![job] | *s120?[last]go![] | {})",
        (0..=120).join(", s"),
        (0..120).map(stage).join(" | ")
    );
    assert!(!Analysed::text(&text).analysis.notes().is_empty());
    assert_sound(&text, &Options::default(), 0..1, 130);
}
