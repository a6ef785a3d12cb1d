//! Runs the numeric passes on one part: markers propose steps, and counting admits them.

use std::sync::{Arc, OnceLock};

use super::{Interval, Loss, Meeting, Options};
use crate::counting::{self, Budget, Counters, Counts, Reason};
use crate::flow::Flow;
use crate::ids::{Groups, Table};
use crate::markers::{Pass, Plan, Solution, Store};
use crate::system::{Action, Agent, AgentId, Binder, BlockId, Core};
use crate::verify::counter::InstanceBounds;

/// In a larger part, testing meetings one by one would cost more than all the rest.
const MAX_AGENTS_FOR_ADMISSION: usize = 5_000;
const MIN_AGENTS_TO_KEEP_COUNTS: usize = 1_000;

/// The result for one part, in its own ids. It depends on nothing but the part's shape and the options.
#[derive(Debug)]
pub struct Refined {
    pub core: Core,
    pub flow: Flow,
    pub meetings: Vec<Meeting>,
    pub bounds: Table<AgentId, Interval>,
    pub reasons: Table<AgentId, Option<Reason>>,
    pub markers: Option<Solution>,
    pub losses: Vec<Loss>,
    pub options: Options,
    /// Kept for a large part, since many edits leave its net as it was.
    pub counted: Option<Arc<Counted>>,
    /// Found when a report first asks.
    pub instances: OnceLock<InstanceBounds>,
}

/// A net, and its bounds.
pub type Counted = (Counters, Counts);

impl Refined {
    /// If one of the `earlier` nets is this part's, its bounds are taken over.
    pub fn new(core: Core, flow: Flow, options: &Options, store: &mut Store, earlier: &[Arc<Counted>]) -> Self {
        let meetings = Meeting::allowed_by(&core, &flow);
        let (bounds, reasons, markers, losses, counted, instances) = Default::default();
        let mut refined = Self {
            core,
            flow,
            meetings,
            bounds,
            reasons,
            markers,
            losses,
            options: options.clone(),
            counted,
            instances,
        };
        if refined.follow_pairs(options, store).is_none() {
            refined.losses = vec![Loss::Pairs];
        }
        let counted = options.passes.counting.then(|| refined.count(earlier));
        let counts = counted.as_ref().map(|counted| &counted.1);
        let max = |agent| counts.and_then(|counts| counts.bounds[agent].as_ref()).map(|bound| bound.0);
        if refined.core.agents.iter().any(|(id, agent)| refined.flow.reachable[agent.block] && max(id) == Some(0)) {
            refined.remove_agents(|agent| max(agent) == Some(0));
        }
        let mut meets = Table::filled(refined.core.agents.len(), false);
        refined.meetings.iter().flat_map(Meeting::agents).for_each(|agent| meets[agent] = true);
        refined.bounds = intervals(&refined.core, &refined.flow, |agent| meets[agent], max);
        let reason = |agent| Some(counts?.bounds[agent].as_ref()?.1.clone());
        let is_reachable = |agent| refined.flow.reachable[refined.core.agents[agent].block];
        refined.reasons =
            refined.core.agents.ids().map(|agent| reason(agent).filter(|_| is_reachable(agent))).collect();
        refined.counted = counted.filter(|_| refined.core.agents.len() >= MIN_AGENTS_TO_KEEP_COUNTS);
        refined
    }

    /// Narrows flow to the joint least fixpoint. Gives `None`, and keeps flow, if that is too much work.
    fn follow_pairs(&mut self, options: &Options, store: &mut Store) -> Option<()> {
        let core = &self.core;
        let (plan, equalities) = Plan::new(core, &self.flow.holds, &self.meetings, options.passes.markers, store)?;
        let mut pass = Pass::new(core, options, &plan, equalities, store);
        let mut budget = Budget::for_part(core.agents.len());
        loop {
            pass.run()?;
            let gates = pass.waiting();
            if gates.is_empty() {
                break;
            }
            let tested = (core.agents.len() <= MAX_AGENTS_FOR_ADMISSION).then(|| Meeting::grouping(pass.meetings()));
            let started = pass.started();
            match tested
                .and_then(|so_far| counting::admissible(core, &self.flow.holds, &started, &so_far, gates, &mut budget))
            {
                // The gates that are still closed were tested against the final meetings.
                Some(open) if open.is_empty() => break,
                Some(open) => open.into_iter().for_each(|gate| pass.admit(gate)),
                None => {
                    self.losses.push(Loss::Meetings);
                    pass.admit_all();
                }
            }
        }
        self.meetings = Meeting::grouping(pass.meetings());
        let reachable = pass.started();
        let solution = pass.finish();
        let mut holds = Groups::default();
        for (var, binder) in core.binders.iter() {
            match binder {
                Binder::Parameter(_) => holds.push(solution.holds(core, core.scope(var), var)),
                _ => holds.push(self.flow.holds[var].iter().copied()),
            };
        }
        let leaked: Vec<_> = solution.leaked().collect();
        let mut escaped = std::mem::take(&mut self.flow.escaped);
        escaped.retain(|&name| {
            !matches!(core.binders[name], Binder::Restriction(_)) || leaked.binary_search(&name).is_ok()
        });
        self.flow = Flow { reachable, holds, escaped };
        if options.passes.markers {
            self.losses.extend(solution.forgot_letters().then_some(Loss::Letters));
            self.losses.extend(solution.skipped_equalities().then_some(Loss::Equalities));
        }
        self.markers = Some(solution);
        Some(())
    }

    fn count(&mut self, earlier: &[Arc<Counted>]) -> Arc<Counted> {
        let counters = Counters::new(&self.core, &self.flow.reachable, &self.meetings);
        let counted = earlier.iter().find(|counted| counted.0 == counters).cloned().unwrap_or_else(|| {
            let counts = Counts::new(&counters);
            Arc::new((counters, counts))
        });
        self.losses.extend((counted.1.unfinished > 0).then_some(Loss::Bounds));
        counted
    }

    /// Removes the blocks of agents that counting shows never to run, and all that they lead to.
    fn remove_agents(&mut self, never_runs: impl Fn(AgentId) -> bool) {
        let (core, reachable) = (&self.core, &mut self.flow.reachable);
        for block in core.blocks.ids() {
            let follows = core.parent(block).is_none_or(|parent| reachable[parent]);
            reachable[block] &= follows && !core.agents_in(block).iter().any(|&agent| never_runs(agent));
        }
        for meeting in &mut self.meetings {
            for side in [&mut meeting.senders, &mut meeting.receivers] {
                side.retain(|party| party.is_none_or(|agent| reachable[core.agents[agent].block]));
            }
        }
        self.meetings.retain(Meeting::happens);
        let mut holds = Groups::default();
        for (var, names) in self.flow.holds.iter() {
            let is_bound = !matches!(core.binders[var], Binder::Parameter(_)) || reachable[core.scope(var)];
            holds.push(names.iter().copied().filter(|_| is_bound));
        }
        self.flow.holds = holds;
    }
}

/// Only an agent that runs from the start and is never used up has a thread in every state.
pub fn intervals(
    core: &Core,
    flow: &Flow,
    may_meet: impl Fn(AgentId) -> bool,
    max: impl Fn(AgentId) -> Option<u64>,
) -> Table<AgentId, Interval> {
    let interval = |(id, agent): (AgentId, &Agent)| Interval {
        min: (agent.block == BlockId::ROOT && (agent.action == Action::Resource || !may_meet(id))).into(),
        max: if flow.reachable[agent.block] { max(id) } else { Some(0) },
    };
    core.agents.iter().map(interval).collect()
}
