//! The flow rules against a plain statement of the analysis, which pairs every output with every input.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::{Itertools, iproduct};
use pidl::FreeNames;
use pidl::datalog::Program;
use pidl::datalog::builtin::FLOW;
use pidl::facts::{self, StableIds};
use pidl::flow::{Derivations, Flow, Incremental, Part};
use pidl::system::{Action, Binder, BlockId, Core, Entry, VarId};

use crate::support::{random_system, system};

pub const MODES: [FreeNames; 3] = [FreeNames::Open, FreeNames::Distinct, FreeNames::Closed];

#[derive(Clone, Debug, Default, PartialEq)]
struct Sets {
    reachable: BTreeSet<BlockId>,
    holds: BTreeSet<(VarId, VarId)>,
    escaped: BTreeSet<VarId>,
}

fn pairwise(core: &Core, free: FreeNames) -> Sets {
    let mut found = Sets::default();
    found.reachable.insert(BlockId::ROOT);
    let names = core.binders.iter().filter(|(_, binder)| !matches!(binder, Binder::Parameter(_)));
    found.holds.extend(names.map(|(name, _)| (name, name)));
    if free.has_intruder() {
        found.escaped.extend(core.free_names().chain([VarId::INTRUDER]));
    }
    loop {
        let known = found.clone();
        let held = |var: VarId| known.holds.range((var, VarId(0))..(VarId(var.0 + 1), VarId(0))).map(|pair| pair.1);
        let may_be_one =
            |a, b| a == b || (free == FreeNames::Open && [a, b].iter().all(|&n| core.binders[n] == Binder::Free));
        let may_match = |left, right| iproduct!(held(left), held(right)).any(|(a, b)| may_be_one(a, b));
        let running = core.agents.iter().filter(|(_, agent)| known.reachable.contains(&agent.block));
        for ((s, sender), (r, receiver)) in iproduct!(running.clone(), running.clone()) {
            let fits = sender.action == Action::Output && receiver.action != Action::Output;
            if fits && core.names[s].len() == core.names[r].len() && may_match(sender.channel, receiver.channel) {
                found.reachable.extend(sender.body.into_iter().chain(receiver.body));
                for (&sent, &parameter) in core.names[s].iter().zip(&core.names[r]) {
                    found.holds.extend(held(sent).map(|name| (parameter, name)));
                }
            }
        }
        for (id, agent) in running.filter(|(_, agent)| held(agent.channel).any(|name| known.escaped.contains(&name))) {
            found.reachable.extend(agent.body);
            match agent.action {
                Action::Output => found.escaped.extend(core.names[id].iter().flat_map(|&sent| held(sent))),
                _ => found.holds.extend(iproduct!(core.names[id].iter().copied(), known.escaped.iter().copied())),
            }
        }
        for (block, entry) in core.blocks.iter() {
            if let Entry::Arm(fork, guard) = *entry
                && known.reachable.contains(&core.forks[fork])
                && guard.is_none_or(|g| if g.equal { may_match(g.left, g.right) } else { g.left != g.right })
            {
                found.reachable.insert(block);
            }
        }
        if found == known {
            return found;
        }
    }
}

#[test]
fn routing_through_channels_finds_what_pairing_agents_does() {
    for (seed, free) in iproduct!(0..300, MODES) {
        let text = random_system(seed);
        let core = system(&text).core;
        let flow = Flow::new(&core, free, &[]);
        let found = Sets {
            reachable: core.blocks.ids().filter(|&block| flow.reachable[block]).collect(),
            holds: flow.holds.pairs().map(|(variable, &name)| (variable, name)).collect(),
            escaped: flow.escaped.iter().copied().collect(),
        };
        assert_eq!(found, pairwise(&core, free), "{free:?} in\n{text}");
        assert!(flow.holds.iter().all(|(_, names)| names.is_sorted_by(|a, b| a < b)) && flow.escaped.is_sorted());
    }
}

#[test]
fn two_free_names_match_only_when_they_are_open() {
    let core = system("[a=b]c![]").core;
    assert_eq!(MODES.map(|free| Flow::new(&core, free, &[]).reachable[BlockId(1)]), [true, false, false]);
}

#[test]
fn a_restriction_that_is_declared_known_escapes_with_what_it_carries() {
    let core = system("(# door, secret)door![secret]").core;
    let escaped = |free| Flow::new(&core, free, &[VarId(1)]).escaped;
    assert_eq!([escaped(FreeNames::Open), escaped(FreeNames::Closed)], [vec![VarId(0), VarId(1), VarId(2)], vec![]]);
}

#[test]
fn the_base_relations_are_declared_in_their_order() {
    let declared = Program::compile(&[facts::DECLARATIONS]).unwrap();
    assert_eq!(declared.relations().iter().map(|relation| &relation.name).collect_vec(), facts::RELATIONS);
}

#[test]
fn incremental_flow_equals_a_fresh_run_after_any_edits() {
    for free in MODES {
        let (mut incremental, mut rng) = (Incremental::new(free), fastrand::Rng::with_seed(7));
        let mut parts =
            (0..4).map(|seed| format!("a![] | (# a)b![a] | b?[x]x?[y]y![{}]", ["a", "b"][seed % 2])).collect_vec();
        for edit in 0..80 {
            let text = random_system(rng.u64(..));
            parts[edit % 4] = text.split("def ").next().unwrap().to_owned();
            let core = system(&parts.join("|")).core;
            // Ids are unlike the positions, and those of the last parts survive an edit to the first.
            let from_end = |len: usize| (0..len as u32).map(move |at| if at == 0 { 0 } else { 2 * (len as u32 - at) });
            let ids = StableIds {
                agents: from_end(core.agents.len()).collect(),
                variables: from_end(core.binders.len()).collect(),
                blocks: from_end(core.blocks.len()).collect(),
            };
            let patience = if rng.u32(..4) == 0 { Duration::ZERO } else { Duration::MAX };
            assert_eq!(incremental.update_within(&core, &[], &ids, patience), Flow::new(&core, free, &[]));
            assert!(incremental.was_incremental() || patience.is_zero());
        }
    }
}

#[test]
fn everything_that_flows_has_a_derivation_from_the_text() {
    for (seed, free) in iproduct!(0..50, MODES) {
        let core = system(&random_system(seed)).core;
        let (flow, derivations) = (Flow::new(&core, free, &[]), Derivations::new(&core, free, &[]));
        let pairs = iproduct!(core.binders.ids().skip(1), core.binders.ids());
        let held = pairs.map(|(var, name)| (flow.holds[var].contains(&name), derivations.of_holds(var, name)));
        let escaped = core.binders.ids().map(|name| (flow.escaped.contains(&name), derivations.of_escape(name)));
        let started = core.blocks.ids().map(|block| (flow.reachable[block], derivations.of_reachable(block)));
        for (is_found, steps) in held.chain(escaped).chain(started) {
            assert_eq!(is_found, steps.is_some());
            let mut concluded = Vec::new();
            for step in steps.into_iter().flatten() {
                assert!(step.premises.iter().all(|fact| fact.is_given() || concluded.contains(fact)), "{step:?}");
                concluded.push(step.conclusion);
            }
        }
    }
}

#[test]
fn a_derivation_takes_the_shortest_way_and_reads_as_sentences() {
    let system = system("(# m, a, b, c)(a![m] | a?[x]b![x] | b?[y]c![y] | c?[z] | c![m])");
    let named = |spelling| system.variables().find(|&var| system.spelling(var) == spelling).unwrap();
    let steps = Derivations::new(&system.core, FreeNames::Closed, &[]).of_holds(named("z"), named("m")).unwrap();
    let rules = steps.iter().map(|step| step.rule).sorted().collect_vec();
    assert_eq!(rules, ["carry", "listen", "own-name", "own-name", "receive", "send", "start"]);
    let describe = |part| if let Part::Variable(var) = part { system.spelling(var).to_owned() } else { String::new() };
    assert_eq!(steps[6].conclusion.sentence(describe), "The variable z may hold a name of m.");
    assert!(FLOW.program().rules().iter().all(|rule| rule.doc.starts_with('[') && rule.doc.contains("] ")));
}
