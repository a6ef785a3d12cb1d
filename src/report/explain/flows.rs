//! Why a name may reach a variable or the intruder, or why it does not.

use super::routes::{Hop, Routes, held};
use super::sentence::{Link, Sentence, say};
use super::{Answer, Explainer};
use crate::analysis::Analysis;
use crate::markers::Markers;
use crate::report::analysis::Interaction;
use crate::system::{Binder, Form, VarId};

impl Explainer<'_> {
    /// Follows `names` through the meetings that the analysis allows.
    pub fn routes(&self, names: &[VarId]) -> Routes {
        Routes::new(&self.report.system.core, self.report.analysis, names)
    }

    /// The whole answer on one flow. The variable [`VarId::INTRUDER`] is the intruder's knowledge.
    pub(super) fn flow(&self, flow: Interaction) -> Answer {
        let routes = self.routes(&[flow.name]);
        let steps = match routes.reaches(flow.name, flow.variable) {
            true => self.steps(flow.name, &routes.chain(flow.name, flow.variable), flow.variable),
            false => self.coarse_steps(&Explainer::new(self.coarse_report()).routes(&[flow.name]), flow),
        };
        Answer { facts: self.flow_facts(flow), steps, cycle: 0, markers: self.flow_markers(flow) }
    }

    /// Whether the flow may happen, and if not, what rules it out.
    pub fn flow_facts(&self, flow: Interaction) -> Vec<Sentence> {
        let Interaction { name, variable } = flow;
        let escapes = variable == VarId::INTRUDER;
        if self.allows(self.report.analysis, flow) {
            return vec![match (escapes, name == VarId::INTRUDER) {
                (true, _) => say!("A name of {} may escape to the {}.", name, variable),
                (false, true) => say!("A name that the {} makes may reach {}.", name, variable),
                (false, false) => say!("A name of {} may reach {}.", name, variable),
            }];
        }
        let denial = match escapes {
            true => say!("No name of {} escapes to the {}.", name, variable),
            false => say!("No name of {} reaches {}.", name, variable),
        };
        let reason = match self.allows(self.flow_alone(), flow) {
            true => {
                say!("Flow alone allows it, but every chain has a step that cannot happen. This is a shortest one.")
            }
            false if escapes && !self.report.analysis.options().free.has_intruder() => say!("There is no intruder."),
            false => say!("No chain of sends and receives takes it there."),
        };
        vec![denial, reason]
    }

    /// The markers of a flow that may happen, if that pass ran.
    pub fn flow_markers(&self, flow: Interaction) -> Option<Markers> {
        let (core, analysis) = (&self.report.system.core, self.report.analysis);
        if !analysis.options().passes.markers || !self.allows(analysis, flow) {
            return None;
        }
        match flow.variable {
            VarId::INTRUDER if !analysis.options().may_be_secret(core, flow.name) => None,
            VarId::INTRUDER => Some(analysis.escape_markers(core, flow.name)),
            _ => Some(self.report.markers(flow)),
        }
    }

    /// The last step of a flow that `routes` reaches.
    pub fn flow_link(&self, routes: &Routes, Interaction { name, variable }: Interaction) -> Link<VarId> {
        match routes.last_hop(name, variable) {
            Some(hop) => Link { sentence: self.message(hop), before: Some(hop.from) },
            None => Link { sentence: self.origin(name, variable), before: None },
        }
    }

    /// The chain that flow alone finds, up to the step that rules it out, if one does.
    ///
    /// `coarse` must be routes of [`Explainer::coarse_report`].
    pub fn coarse_steps(&self, coarse: &Routes, flow: Interaction) -> Vec<Sentence> {
        if !self.allows(self.flow_alone(), flow) || !coarse.reaches(flow.name, flow.variable) {
            return Vec::new();
        }
        let hops = coarse.chain(flow.name, flow.variable);
        let objection = hops.iter().enumerate().find_map(|(at, &hop)| Some((at, self.objection(flow.name, hop)?)));
        match objection.filter(|_| !self.allows(self.report.analysis, flow)) {
            Some((at, objection)) => [self.steps(flow.name, &hops[..=at], flow.variable), vec![objection]].concat(),
            None => self.steps(flow.name, &hops, flow.variable),
        }
    }

    pub(super) fn allows(&self, analysis: &Analysis, Interaction { name, variable }: Interaction) -> bool {
        let core = &self.report.system.core;
        analysis.starts(core.scope(name)) && held(analysis, variable).binary_search(&name).is_ok()
    }

    fn steps(&self, name: VarId, hops: &[Hop], end: VarId) -> Vec<Sentence> {
        let origin = self.origin(name, hops.first().map_or(end, |hop| hop.from));
        std::iter::once(origin).chain(hops.iter().map(|&hop| self.message(hop))).collect()
    }

    /// Why `holder` has a name of `name` before any message.
    fn origin(&self, name: VarId, holder: VarId) -> Sentence {
        match self.report.system.core.binders[name] {
            Binder::Intruder => say!("The {} makes a name.", name),
            _ if holder == VarId::INTRUDER => say!("The {} knows {} without being sent it.", holder, name),
            Binder::Free => say!("{} is a free name.", name),
            _ => say!("The restriction of {} makes a name.", name),
        }
    }

    fn message(&self, Hop { sender, receiver, channel, into, .. }: Hop) -> Sentence {
        let is_call = sender.is_some_and(|agent| self.report.system.written.agents[agent].form == Form::Call);
        match (sender, receiver) {
            _ if is_call => say!("The call {} passes it to {}, as {}.", sender, receiver, into),
            (None, _) if channel == VarId::INTRUDER => {
                say!("The {} sends it on a channel of its own to {}, which binds it to {}.", sender, receiver, into)
            }
            (None, _) => say!("The {} sends it on {} to {}, which binds it to {}.", sender, channel, receiver, into),
            (_, None) if channel == VarId::INTRUDER => {
                say!("{} sends it on a channel that the {} made, which receives it.", sender, receiver)
            }
            (_, None) => say!("{} sends it on {}, which the {} knows and listens to.", sender, channel, receiver),
            _ if channel == VarId::INTRUDER => {
                say!("{} sends it on a channel of the {} to {}, which binds it to {}.", sender, channel, receiver, into)
            }
            _ => say!("{} sends it on {} to {}, which binds it to {}.", sender, channel, receiver, into),
        }
    }

    /// Why `hop` cannot carry a name of `name`, if the analysis shows that.
    fn objection(&self, name: VarId, hop: Hop) -> Option<Sentence> {
        let Hop { sender, receiver, from, into, .. } = hop;
        let analysis = self.report.analysis;
        if let Some(dead) = sender.into_iter().chain(receiver).find(|&agent| !analysis.is_reachable(agent)) {
            return Some(say!("That cannot happen: {} never runs.", dead));
        }
        if sender.is_some_and(|agent| !analysis.holds_at(agent, from).contains(&name)) {
            let words = "That cannot happen: by the time {} runs, a match or a meeting has shown that {} is not {}.";
            return Some(say!(words, sender, from, name));
        }
        if !self.meets(analysis, sender, receiver) {
            return Some(self.why_apart(sender, receiver));
        }
        let flow = Interaction { name, variable: into };
        (!self.allows(analysis, flow)).then(|| match self.allows(self.without_counting(), flow) {
            true => say!("Counting rules that out: {} and {} may meet, but never with this name.", sender, receiver),
            false => say!("Markers rule that out: {} and {} may meet, but never with this name.", sender, receiver),
        })
    }
}
