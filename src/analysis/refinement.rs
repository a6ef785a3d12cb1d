//! The results of all parts, asked and answered in the ids of the whole system.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Once, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cache::{MIN_AGENTS_FOR_THREADS, are_few};
use super::parts::{PartId, Parts};
use super::refine::Refined;
use super::{Analysis, Cache, Interval, Loss, Meeting, Note, Options, PerInstance, Reason, Sum};
use crate::flow::Flow;
use crate::ids::{Groups, Table};
use crate::markers::Markers;
use crate::system::{AgentId, BlockId, Core, VarId};
use crate::verify::counter::{InstanceBound, InstanceBounds, instance_bounds};

/// A larger part gets no bounds for each instance.
const MAX_AGENTS_FOR_INSTANCES: usize = 2_000;

/// See the methods of the same names on [`Analysis`](super::Analysis). `None` says that flow's answer stands.
#[derive(Debug)]
pub struct Refinement {
    parts: Parts,
    results: Table<PartId, Arc<Refined>>,
    /// The sums that were asked for, by their part and address. One sum may back the bounds of a whole chain.
    sums: Mutex<FxHashMap<(PartId, usize), Arc<Sum>>>,
    instances_found: Once,
}

impl Refinement {
    pub fn new(core: &Core, flow: impl FnOnce() -> Flow, options: &Options, cache: &mut Cache) -> Self {
        let parts = Parts::new(core, options);
        let results = cache.refine(core, flow, &parts, options);
        Self::of(parts, results)
    }

    pub fn flow(&self, core: &Core) -> Flow {
        let variables = &self.parts.variables;
        let mut holds = Groups::default();
        for (part, var) in core.binders.ids().map(|var| variables.local(var)) {
            holds.push(variables.sorted(part, &self.results[part].flow.holds[var]));
        }
        let blocks = core.blocks.ids().map(|block| self.parts.blocks.local(block));
        Flow {
            reachable: blocks.map(|(part, block)| self.results[part].flow.reachable[block]).collect(),
            holds,
            escaped: variables.sorted(PartId::EXPOSED, &self.results[PartId::EXPOSED].flow.escaped).collect(),
        }
    }

    pub fn bounds(&self, agent: AgentId) -> Interval {
        let (part, agent) = self.parts.agents.local(agent);
        self.results[part].bounds[agent]
    }

    pub fn reason(&self, agent: AgentId) -> Option<Reason> {
        let (part, agent) = self.parts.agents.local(agent);
        Some(match self.results[part].reasons[agent].as_ref()? {
            Reason::Invariant(sum) => {
                let mut sums = self.sums.lock().unwrap_or_else(PoisonError::into_inner);
                let global = sums.entry((part, Arc::as_ptr(sum).addr()));
                Reason::Invariant(global.or_insert_with(|| Arc::new(self.sum(part, &sum.terms, sum.limit))).clone())
            }
            other => other.clone(),
        })
    }

    pub fn holds_at(&self, agent: AgentId, var: VarId) -> Option<Vec<VarId>> {
        let (part, agent) = self.parts.agents.local(agent);
        let Refined { core, markers, .. } = &*self.results[part];
        let names = markers.as_ref()?.holds(core, core.agents[agent].block, self.variable_in(part, var)?);
        Some(self.parts.variables.sorted(part, &names).collect())
    }

    pub fn meetings(&self) -> Vec<Meeting> {
        let meetings =
            self.results.iter().flat_map(|(part, refined)| refined.meetings.iter().map(move |at| (part, at)));
        let global = |(part, meeting): (PartId, &Meeting)| {
            let side = |side: &[Option<AgentId>]| {
                side.iter().map(|&at| Some(self.parts.agents.global(part, at?))).sorted_unstable().collect()
            };
            let name = self.parts.variables.global(part, meeting.name);
            Meeting { name, senders: side(&meeting.senders), receivers: side(&meeting.receivers) }
        };
        meetings.map(global).collect()
    }

    pub fn same_marker(&self, agent: AgentId, left: VarId, right: VarId) -> Option<bool> {
        let (part, agent) = self.parts.agents.local(agent);
        let Refined { core, markers, .. } = &*self.results[part];
        // A variable of another part is a constant, and all constants have the same marker.
        let local = |var| self.variable_in(part, var).or_else(|| core.binders.ids().find(|&var| core.is_constant(var)));
        Some(markers.as_ref()?.same_marker(core, core.agents[agent].block, local(left)?, local(right)?))
    }

    pub fn markers(&self, block: BlockId, var: VarId, name: VarId) -> Option<Markers> {
        let (part, var) = self.parts.variables.local(var);
        let Refined { core, markers, .. } = &*self.results[part];
        let (block, name) = (self.parts.blocks.local(block).1, self.parts.variables.local(name).1);
        Some(
            markers
                .as_ref()?
                .markers(core, block, var, name)?
                .renumbered(|agent| self.parts.agents.global(part, agent)),
        )
    }

    pub fn escape_markers(&self, name: VarId) -> Option<Markers> {
        let (part, name) = self.parts.variables.local(name);
        let Refined { core, markers, .. } = &*self.results[part];
        Some(markers.as_ref()?.leak_markers(core, name)?.renumbered(|agent| self.parts.agents.global(part, agent)))
    }

    pub fn instance_bounds(&self, agent: AgentId) -> impl Iterator<Item = PerInstance> {
        self.bounds_of(agent).map(|(_, variable, bound)| PerInstance { variable, max: bound.max })
    }

    pub fn instance_sum(&self, agent: AgentId, variable: VarId) -> Option<Sum> {
        let (part, _, bound) = self.bounds_of(agent).find(|found| found.1 == variable)?;
        Some(self.sum(part, &bound.sum.terms, bound.sum.limit))
    }

    fn bounds_of(&self, agent: AgentId) -> impl Iterator<Item = (PartId, VarId, &InstanceBound)> {
        let (part, agent) = self.parts.agents.local(agent);
        let bounds = &self.instances(part).bounds;
        let own = bounds[bounds.partition_point(|bound| bound.agent < agent)..]
            .iter()
            .take_while(move |at| at.agent == agent);
        own.map(move |bound| (part, self.parts.variables.global(part, bound.variable), bound))
    }

    pub fn few_parts(&self, core: &Core) -> Option<Vec<(&Core, Analysis)>> {
        let distinct = self.results.values().iter().unique_by(|refined| Arc::as_ptr(refined)).collect_vec();
        are_few(distinct.iter().map(|refined| &*refined.core), core)
            .then(|| distinct.into_iter().map(|refined| (&refined.core, Self::alone(refined))).collect())
    }

    pub fn notes(&self, of_instances: bool) -> Vec<Note> {
        let mut notes = BTreeMap::new();
        for (part, refined) in self.results.iter().filter(|(_, refined)| !refined.core.agents.is_empty()) {
            let cut = (of_instances && !self.instances(part).complete).then_some(Loss::Instances);
            for loss in refined.losses.iter().copied().chain(cut) {
                let first = self.parts.agents.all(part).min().unwrap_or_default();
                let note = notes.entry(loss).or_insert(Note { loss, parts: 0, agents: 0, first });
                note.parts += 1;
                note.agents += refined.core.agents.len();
                note.first = note.first.min(first);
            }
        }
        notes.into_values().collect()
    }

    /// The first call finds those of all parts, so that it can use every core.
    fn instances(&self, part: PartId) -> &InstanceBounds {
        self.instances_found.call_once(|| {
            let missing = self.results.values().iter().filter(|refined| refined.instances.get().is_none());
            let missing = missing.unique_by(|refined| Arc::as_ptr(refined)).collect_vec();
            if missing.iter().map(|refined| refined.core.agents.len()).sum::<usize>() >= MIN_AGENTS_FOR_THREADS {
                missing.into_par_iter().for_each(|refined| _ = Self::instances_in(refined));
            }
        });
        Self::instances_in(&self.results[part])
    }

    fn instances_in(refined: &Arc<Refined>) -> &InstanceBounds {
        refined.instances.get_or_init(|| {
            let Refined { core, options, bounds, .. } = &**refined;
            let makes_names = core.binders.ids().any(|name| core.resource_making(name).is_some());
            let is_wanted = options.passes.counting && makes_names && bounds.values().iter().any(|at| at.max.is_none());
            if !is_wanted || core.agents.len() > MAX_AGENTS_FOR_INSTANCES {
                return InstanceBounds { bounds: Vec::new(), complete: !is_wanted };
            }
            instance_bounds(core, &Self::alone(refined))
        })
    }

    /// The analysis of one part, as if it were the whole system.
    fn alone(refined: &Arc<Refined>) -> Analysis {
        let refinement = Self::of(Parts::whole(&refined.core), vec![refined.clone()].into());
        Analysis::refined(&refined.core, refined.options.clone(), refinement)
    }

    fn of(parts: Parts, results: Table<PartId, Arc<Refined>>) -> Self {
        Self { parts, results, sums: Mutex::default(), instances_found: Once::new() }
    }

    fn variable_in(&self, part: PartId, var: VarId) -> Option<VarId> {
        let (owner, var) = self.parts.variables.local(var);
        (owner == part).then_some(var)
    }

    fn sum(&self, part: PartId, terms: &[(AgentId, u64)], limit: u64) -> Sum {
        Sum {
            terms: terms
                .iter()
                .map(|&(agent, weight)| (self.parts.agents.global(part, agent), weight))
                .sorted_unstable()
                .collect(),
            limit,
        }
    }
}
