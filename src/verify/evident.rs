//! The proofs that can be read off the analysis.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Goal, Group, Proof};
use crate::analysis::Analysis;
use crate::system::{AgentId, Binder, Core, FreeNames, VarId};

/// A proof of `goal` that needs no more work.
pub fn evident_proof(core: &Core, analysis: &Analysis, goal: &Goal) -> Option<Proof> {
    let reachable = |agents: Vec<AgentId>| agents.into_iter().filter(|&it| analysis.is_reachable(it)).sorted().dedup();
    let running = reachable(goal.agents()).collect_vec();
    let total = running.iter().try_fold(0u64, |total, &agent| total.checked_add(analysis.bounds(agent).max?));
    let within = |limit| total.filter(|&total| total <= limit).map(|_| Proof::Bounds(running.clone()));
    match goal {
        Goal::Secret(names) => names.iter().all(|name| !analysis.escaped().contains(name)).then_some(Proof::NoEscape),
        Goal::Never { names, variables } => {
            let mut held = variables.iter().flat_map(|&var| analysis.holds(var));
            held.all(|name| !names.contains(name)).then_some(Proof::NoFlow)
        }
        _ if running.is_empty() => Some(Proof::Unreachable(goal.agents())),
        Goal::Bounded(_) => within(u64::MAX),
        Goal::Count { group, limit } => within(*limit).or_else(|| {
            let running = group.iter().filter(|&&(agent, _)| analysis.is_reachable(agent)).collect_vec();
            let has_own_name = |&&(agent, key): &&(AgentId, Option<VarId>)| {
                let maker = key.and_then(|key| core.resource_making(key));
                maker.is_some() && maker == core.resource_around(core.agents[agent].block)
            };
            (running.len() as u64 <= *limit && running.iter().all(has_own_name)).then_some(Proof::OwnName)
        }),
        Goal::Exclusive(first, second) => {
            let agents = |group: &Group| group.iter().map(|&(agent, _)| agent).collect_vec();
            let idle = [first, second].map(agents).into_iter().find(|side| reachable(side.clone()).next().is_none());
            let apart = || keys(core, analysis, first).is_disjoint(&keys(core, analysis, second));
            idle.map(Proof::Unreachable).or_else(|| within(1)).or_else(|| apart().then_some(Proof::DifferentNames))
        }
        Goal::SameInstance(pairs) => {
            let holds = |&(agent, u, v): &(AgentId, VarId, VarId)| {
                u == v || !analysis.is_reachable(agent) || analysis.same_marker(agent, u, v)
            };
            pairs.iter().all(holds).then_some(Proof::SameMarker)
        }
    }
}

/// What may have made the keys of `group`. `None` is for no key, and for free names that may be equal.
fn keys(core: &Core, analysis: &Analysis, group: &Group) -> FxHashSet<Option<VarId>> {
    let may_alias = |name: VarId| analysis.options().free == FreeNames::Open && core.binders[name] == Binder::Free;
    let origins = |&(agent, key): &(AgentId, Option<VarId>)| match key {
        Some(key) => analysis.holds_at(agent, key).into_iter().map(|name| (!may_alias(name)).then_some(name)).collect(),
        None => vec![None],
    };
    group.iter().flat_map(origins).collect()
}
