//! What is known of an agent: how many copies run and why, what it holds, and whom it meets.

use itertools::Itertools;

use super::Explainer;
use super::sentence::{Part, Sentence, say};
use crate::analysis::{Interval, PerInstance, Reason};
use crate::report::analysis::Report;
use crate::report::reasons;
use crate::system::{Action, AgentId, Binder, Form, VarId};

/// The markers of this many of an agent's variables are compared, pair by pair.
const MAX_COMPARED: usize = 6;
/// The agents share this many listed partners, since a busy channel has quadratically many. Each gets a few at least.
const MAX_PARTNERS: usize = 10_000_000;
const MIN_PARTNERS: usize = 50;

impl Explainer<'_> {
    /// The first sentence says how many copies of `agent` run.
    pub fn agent_facts(&self, agent: AgentId) -> Vec<Sentence> {
        if !self.report.analysis.is_reachable(agent) {
            return [vec![say!("{} never runs.", agent)], self.why_dead(agent)].concat();
        }
        [self.copies(agent), self.holdings(agent), self.partners(agent)].concat()
    }

    /// Whether counting ran, and found no bound for `agent`.
    pub fn is_unbounded(&self, agent: AgentId) -> bool {
        let analysis = self.report.analysis;
        analysis.options().passes.counting && analysis.bounds(agent).max.is_none()
    }

    fn copies(&self, agent: AgentId) -> Vec<Sentence> {
        let Report { system, analysis, .. } = self.report;
        let Interval { min, max } = analysis.bounds(agent);
        let headline = match max {
            None if self.is_unbounded(agent) => {
                say!("No bound was found for {}. That is a warning, not a proof that there is none.", agent)
            }
            None => say!("{} may run. Its copies were not counted.", agent),
            Some(1) if min == 1 => return vec![say!("{} runs from the start, and is never used up.", agent)],
            Some(1) => say!("At most one copy of {} runs at a time.", agent),
            Some(max) => say!("At most {} copies of {} run at a time.", max.to_string(), agent),
        };
        let reason = analysis.reason(agent).map(|reason| match reason {
            Reason::Once => say!("It is outside every resource, so it starts once at most."),
            Reason::Supply(total) => say!("No cycle feeds it, and no run starts more than {}.", total.to_string()),
            Reason::Invariant(sum) => say!("In every state, `{}`", reasons::sum(system, &sum, agent)),
        });
        let mut facts = Vec::from_iter(std::iter::once(headline).chain(reason));
        if let Some(PerInstance { variable, max }) = self.report.instance_bound(agent)
            && let Some(sum) = self.report.analysis.instance_sum(agent, variable)
        {
            facts.push(say!("There is a bound for each instance: at most {} per {}.", max.to_string(), variable));
            // The sum lacks the terms that count only some threads of an agent, and explains nothing without this one.
            let has_own_term = sum.terms.iter().any(|term| term.0 == agent);
            let formula = has_own_term.then(|| reasons::sum(system, &sum, agent));
            facts.extend(formula.map(|formula| say!("Among the threads of one instance, `{}`", formula)));
        }
        facts
    }

    fn holdings(&self, agent: AgentId) -> Vec<Sentence> {
        let Report { system, analysis, .. } = self.report;
        let core = &system.core;
        let used = core.uses(agent).filter(|&var| !system.written.binders[var].hidden).unique().collect_vec();
        let mut facts = Vec::new();
        for &variable in used.iter().filter(|&&var| matches!(core.binders[var], Binder::Parameter(_))) {
            let names = analysis.holds_at(agent, variable);
            facts.extend(
                (!names.is_empty()).then(|| say!("Here {} may hold a name of {}.", variable, Part::list(names))),
            );
        }
        let is_made_often = |&var: &VarId| analysis.holds(var).iter().any(|&name| !core.is_constant(name));
        for [left, right] in used.into_iter().filter(is_made_often).take(MAX_COMPARED).array_combinations() {
            if analysis.same_marker(agent, left, right) {
                facts.push(say!("The names in {} and {} always come from the same instance.", left, right));
            }
        }
        if core.agents[agent].action != Action::Output {
            for &variable in &core.names[agent] {
                let names = self.report.names_in(variable);
                let listed = || say!("It may bind {} to a name of {}.", variable, Part::list(names.iter().copied()));
                facts.extend((!names.is_empty()).then(listed));
            }
        }
        facts
    }

    fn partners(&self, agent: AgentId) -> Vec<Sentence> {
        let system = self.report.system;
        let (form, sends) = (system.written.agents[agent].form, system.core.agents[agent].action == Action::Output);
        if form == Form::Tau {
            return vec![say!("It takes its step alone.")];
        }
        let groups = self.graph().groups_of(agent);
        let mut all = groups.flat_map(|group| if sends { group.receivers } else { group.senders }).copied();
        let mut partners = all.by_ref().take((MAX_PARTNERS / system.core.agents.len()).max(MIN_PARTNERS)).collect_vec();
        if partners.is_empty() {
            return vec![say!("It never meets anyone."), self.why_alone(agent)];
        }
        partners.sort_unstable();
        partners.dedup();
        let template = match form {
            _ if all.next().is_some() => "Among others, it may meet {}.",
            Form::Call => "It calls {}.",
            Form::Definition => "It may be called by {}.",
            _ if sends => "It may send to {}.",
            _ => "It may receive from {}.",
        };
        vec![say!(template, Part::list(partners))]
    }
}
