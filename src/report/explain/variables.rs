//! What is known of a restriction, a free name, a parameter, or the intruder.

use super::Explainer;
use super::sentence::{Part, Sentence, say};
use crate::ids::Groups;
use crate::report::analysis::{Interaction, Report};
use crate::system::{Binder, Form, FreeNames, VarId};

/// Flows into parameters and to the intruder, from both ends.
pub struct Flows {
    /// The names that each variable gets. [`VarId::INTRUDER`] gets those that escape.
    pub names: Groups<VarId, VarId>,
    /// The variables that each name gets to.
    pub variables: Groups<VarId, VarId>,
}

impl Flows {
    fn new(report: Report<'_>, keep: impl Fn(Interaction) -> bool) -> Self {
        let mut names = Groups::default();
        for (variable, binder) in report.system.core.binders.iter() {
            let keep = |&name: &VarId| keep(Interaction { name, variable });
            match binder {
                Binder::Intruder => names.push(report.escaped().filter(keep)),
                Binder::Parameter(_) => names.push(report.names_in(variable).iter().copied().filter(keep)),
                Binder::Free | Binder::Restriction(_) => names.push([]),
            };
        }
        let variables = Groups::from_pairs(names.len(), names.pairs().map(|(variable, &name)| (name, variable)));
        Self { names, variables }
    }
}

impl Explainer<'_> {
    /// The flows that may happen.
    pub fn flows(&self) -> &Flows {
        self.flows.get_or_init(|| Flows::new(self.report, |_| true))
    }

    /// The flows that flow alone allows, and markers or counting rule out.
    pub fn ruled_out(&self) -> &Flows {
        self.ruled_out.get_or_init(|| Flows::new(self.coarse_report(), |flow| !self.allows(self.report.analysis, flow)))
    }

    /// What `variable` is, and the flows from it and into it.
    pub fn variable_facts(&self, variable: VarId) -> Vec<Sentence> {
        let mut facts = match self.report.system.core.binders[variable] {
            Binder::Intruder => self.intruder_facts(),
            Binder::Parameter(agent) => {
                let held = listing("It may hold a name of {}.", &self.flows().names[variable]);
                let held = held.unwrap_or(say!("It never gets a name: that agent never receives."));
                vec![say!("{} is bound by {}.", variable, agent), held]
            }
            Binder::Free | Binder::Restriction(_) => self.name_facts(variable),
        };
        let Flows { names, variables } = self.ruled_out();
        facts.extend(listing("Markers or counting rule out that it reaches {}.", &variables[variable]));
        facts.extend(listing("Markers or counting rule out that it gets a name of {}.", &names[variable]));
        facts
    }

    fn name_facts(&self, name: VarId) -> Vec<Sentence> {
        let Report { system, analysis, .. } = self.report;
        let (is_free, has_intruder) =
            (system.core.binders[name] == Binder::Free, analysis.options().free.has_intruder());
        let mut facts = vec![match system.core.resource_making(name) {
            _ if is_free && has_intruder => say!("{} is free, so the {} knows it.", name, VarId::INTRUDER),
            _ if is_free => say!("{} is free.", name),
            _ if !analysis.starts(system.core.scope(name)) => say!("The restriction of {} never runs.", name),
            Some(resource) if system.written.agents[resource].form == Form::Hidden => {
                say!("Each copy of a replicated process makes a new name for {}.", name)
            }
            Some(resource) => say!("Each instance of {} makes a new name for {}.", resource, name),
            None => say!("{} is one name, made once at most.", name),
        }];
        let reached = &self.flows().variables[name];
        let parameters = reached.strip_prefix(&[VarId::INTRUDER]);
        let listed = listing("It may reach {}.", parameters.unwrap_or(reached));
        facts.push(listed.unwrap_or(say!("No other variable gets it.")));
        facts.extend((has_intruder && !is_free).then(|| match parameters {
            Some(_) => say!("It may escape to the {}.", VarId::INTRUDER),
            None => say!("It never escapes."),
        }));
        facts
    }

    fn intruder_facts(&self) -> Vec<Sentence> {
        let (intruder, free) = (VarId::INTRUDER, Vec::from_iter(self.report.free_names()));
        let shared = match self.report.analysis.options().free {
            FreeNames::Closed => return vec![say!("The analysis was told that there is no {}.", intruder)],
            FreeNames::Open if free.len() > 1 => listing("It knows the free names, and any two may be one: {}.", &free),
            FreeNames::Open | FreeNames::Distinct => listing("It knows every free name: {}.", &free),
        };
        let Flows { names, variables } = self.flows();
        vec![
            say!("The {} is a hostile context. It can send and receive on every name that it knows.", intruder),
            shared.unwrap_or(say!("No name is free.")),
            listing("It may learn names of {}.", &names[intruder]).unwrap_or(say!("No name escapes to it.")),
            listing("Its own names may reach {}.", &variables[intruder])
                .unwrap_or(say!("Its own names reach nothing.")),
        ]
    }
}

fn listing(template: &'static str, variables: &[VarId]) -> Option<Sentence> {
    (!variables.is_empty()).then(|| say!(template, Part::list(variables.iter().copied())))
}
