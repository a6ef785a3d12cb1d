//! The flow rules against a plain statement of the analysis, which pairs every output with every input.

use std::collections::BTreeSet;

use itertools::iproduct;
use pidl::FreeNames;
use pidl::flow::Flow;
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
    for (seed, free) in iproduct!(0..600, MODES) {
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
