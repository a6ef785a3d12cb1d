//! Bounds for each instance of a name, for the agents that have no bound overall.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::counters::Counter;
use super::explore::{Alarm, explore};
use super::layout::Layout;
use super::question::Subject;
use super::reason::agent_sum;
use super::view::{Apart, Focus, Held, Site, View};
use crate::analysis::{Analysis, Sum};
use crate::net::cover::least_bounds;
use crate::net::{Budget, Place, Spent};
use crate::system::{AgentId, Core, VarId};
use crate::{Meter, Stop};

/// The work allowed for each agent of a small system.
const WORK_PER_AGENT: u64 = 300_000;
/// The work allowed for any system, however large.
const MAX_WORK: u64 = 100_000_000;
/// The work allowed for the names of one resource, so that one busy resource leaves some for the others.
const WORK_PER_RESOURCE: u64 = 10_000_000;

/// What [`instance_bounds`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstanceBounds {
    /// The bounds, by agent. Of an agent's bounds, those for its longest-lived names come first.
    pub bounds: Vec<InstanceBound>,
    /// False if the budget ran out, so that some may be missing.
    pub complete: bool,
}

/// At most `max` threads of `agent` hold any one name in `variable`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstanceBound {
    /// The agent.
    pub agent: AgentId,
    /// A variable in scope at the agent.
    pub variable: VarId,
    /// The bound.
    pub max: u64,
    /// The invariant behind it, over the threads that work for the instance.
    ///
    /// If the variable may hold the names of several restrictions, it is that of the worst.
    pub sum: Sum,
}

/// Finds bounds for each instance, within a budget that depends on the size of `core` alone.
pub fn instance_bounds(core: &Core, analysis: &Analysis) -> InstanceBounds {
    let is_unbounded = |agent: AgentId| analysis.is_reachable(agent) && analysis.bounds(agent).max.is_none();
    let makers = core.binders.ids().filter_map(|name| core.resource_making(name));
    let resources = makers.filter(|&resource| analysis.is_reachable(resource)).sorted_unstable().dedup().collect_vec();
    if resources.is_empty() || !core.agents.ids().any(is_unbounded) {
        return InstanceBounds { bounds: Vec::new(), complete: true };
    }
    // A role of its own keeps each such agent in places of its own.
    let roles = core.agents.ids().filter(|&agent| is_unbounded(agent)).map(|agent| (agent, (agent.0 as usize, None)));
    let layout = Layout::new(core, analysis, &roles.collect_vec());
    let (mut found, mut done) = (Found::new(), FxHashSet::default());
    let meter = Meter::new(&Stop::default());
    Budget::new(&meter).within(MAX_WORK.min(WORK_PER_AGENT * core.agents.len() as u64), |budget| {
        for &resource in &resources {
            if budget.spend(0).is_ok()
                && budget
                    .within(WORK_PER_RESOURCE, |budget| bound_instance(&layout, resource, &mut found, budget))
                    .is_ok()
            {
                done.insert(resource);
            }
        }
    });

    let depth = |name: VarId| {
        let outwards = |&resource: &AgentId| core.resource_around(core.agents[resource].block);
        std::iter::successors(core.resource_making(name), outwards).count()
    };
    let mut ranked = Vec::new();
    for ((agent, variable), cases) in found {
        let is_covered = |&name: &VarId| core.resource_making(name).is_some_and(|resource| done.contains(&resource));
        let worst = cases
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .and_then(|cases| cases.into_iter().max_by_key(|case| case.max));
        let Some(worst) = worst.filter(|worst| worst.max > 0) else { continue };
        let names = analysis.holds_at(agent, variable);
        if names.iter().all(is_covered) {
            let used_at = core.uses(agent).position(|var| var == variable).unwrap_or(usize::MAX);
            ranked.push(((agent, names.into_iter().map(depth).max(), used_at), InstanceBound { variable, ..worst }));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    InstanceBounds {
        bounds: ranked.into_iter().map(|(_, bound)| bound).collect(),
        complete: done.len() == resources.len(),
    }
}

/// For an agent and a variable, the bound for each name in focus that it may hold, where there is one.
type Found = BTreeMap<(AgentId, VarId), Vec<Option<InstanceBound>>>;

fn bound_instance(layout: &Layout, resource: AgentId, found: &mut Found, budget: &mut Budget) -> Result<(), Spent> {
    let core = layout.core;
    let view = View { focus: Some(Focus::Instance(resource)), apart: Apart::None, local: true };
    let counters = explore(layout, &view, Alarm::Never, budget)?;
    let own_name = core.agents[resource].body.and_then(|body| core.restrictions_in(body).first().copied());
    let mut holders: BTreeMap<(AgentId, VarId, VarId), Vec<Place>> = BTreeMap::new();
    for (place, counter) in counters.places.iter() {
        let &Counter::Thread(Site::Agent(agent), ref scope) = counter else { continue };
        if layout.has_role(agent) {
            let uses_own_name = core.uses(agent).any(|var| view.focuses(core, var));
            for var in core.uses(agent).chain(own_name.filter(|_| scope.inside && !uses_own_name)).unique() {
                if let Held::Focused(name) = view.value(core, scope, var) {
                    holders.entry((agent, var, name)).or_default().push(place);
                }
            }
        }
    }
    let tallied = counters.tally(holders.values().unique().cloned().collect());
    let bounds = least_bounds(&tallied.net, &tallied.sums.iter().map(|sum| sum.0).collect_vec(), budget)?;
    let solved: FxHashMap<_, _> = tallied.sums.iter().map(|sum| &sum.1).zip(bounds).collect();
    budget.spend(10 * holders.len() * counters.places.len())?;
    for (&(agent, variable, name), parts) in &holders {
        let bound = solved[parts].as_ref().map(|(max, bound)| {
            let sum = agent_sum(layout, Subject::Name(name), &counters, &tallied, bound);
            InstanceBound { agent, variable, max: u64::from(*max), sum }
        });
        found.entry((agent, variable)).or_default().push(bound);
    }
    Ok(())
}
