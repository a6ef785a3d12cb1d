//! The report of `pidl analyze`. It speaks of what the user wrote, and of nothing that lowering added.

pub mod json;
mod summary;
mod table;

pub use summary::write_summary;
pub use table::write_table;

use super::verdicts::Verdict;
use crate::analysis::{Analysis, Loss, Note, PerInstance};
use crate::diagnostic::Diagnostic;
use crate::extension::Extension;
use crate::markers::Markers;
use crate::system::{AgentId, Binder, System, VarId};

/// All that is known of one system.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// The system.
    pub system: &'a System,
    /// Its analysis.
    pub analysis: &'a Analysis,
    /// What rule files add.
    pub extension: &'a Extension,
    /// The verdicts on its assertions, if they were checked.
    pub verdicts: &'a [Verdict],
}

/// Says that a name made by `name` may reach `variable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interaction {
    /// A restriction, a free name, or the intruder.
    pub name: VarId,
    /// A parameter, or the restriction itself.
    pub variable: VarId,
}

impl<'a> Report<'a> {
    /// The names that may reach `variable`. A free name is not said to reach itself.
    pub fn names_in(&self, variable: VarId) -> &'a [VarId] {
        let core = &self.system.core;
        let is_bound = core.binders[variable] != Binder::Free && self.analysis.starts(core.scope(variable));
        if is_bound { self.analysis.holds(variable) } else { &[] }
    }

    /// Every interaction, in the order of its variable.
    pub fn interactions(&self) -> impl Iterator<Item = Interaction> + Clone + use<'a> {
        let report = *self;
        let into = move |variable| report.names_in(variable).iter().map(move |&name| Interaction { name, variable });
        self.system.variables().flat_map(into)
    }

    /// The markers of the thread that binds the variable, and of the name.
    pub fn markers(&self, Interaction { name, variable }: Interaction) -> Markers {
        self.analysis.markers(&self.system.core, self.system.core.scope(variable), variable, name)
    }

    /// The input that binds `variable`, unless a restriction does.
    pub fn binder(&self, variable: VarId) -> Option<AgentId> {
        if let Binder::Parameter(agent) = self.system.core.binders[variable] { Some(agent) } else { None }
    }

    /// The restrictions whose names may reach the intruder.
    pub fn escaped(&self) -> impl Iterator<Item = VarId> + Clone + use<'a> {
        let Self { system, analysis, .. } = *self;
        analysis.escaped().iter().copied().filter(move |&name| {
            let is_made = matches!(system.core.binders[name], Binder::Restriction(block) if analysis.starts(block));
            is_made && !system.written.binders[name].hidden
        })
    }

    /// The most telling bound for each instance of a name that the user wrote, if `agent` has no overall bound.
    pub fn instance_bound(&self, agent: AgentId) -> Option<PerInstance> {
        self.analysis.instance_bounds(agent).find(|bound| !self.system.written.binders[bound.variable].hidden)
    }

    /// The free names.
    pub fn free_names(&self) -> impl Iterator<Item = VarId> + Clone + use<'a> {
        self.system.core.free_names()
    }

    /// The warnings about the text, and then the findings of rule files.
    pub fn findings(&self) -> impl Iterator<Item = &'a Diagnostic> + Clone + use<'a> {
        self.system.warnings.iter().chain(&self.extension.findings)
    }

    /// One sentence for each way in which a budget made the result coarser.
    pub fn notes(&self) -> Vec<String> {
        self.analysis.notes_with_instances().into_iter().map(|note| self.note(note)).collect()
    }

    fn note(&self, Note { loss, parts, agents, first }: Note) -> String {
        let position = self.system.agent_position(first);
        let place = match parts {
            _ if agents == self.system.core.agents.len() => "In this system".to_owned(),
            1 => format!("Among the {agents} agents linked to the one at {position}"),
            _ => format!("In {parts} groups of linked agents ({agents} in all, the first at {position})"),
        };
        let what = match loss {
            Loss::Pairs => "too many pairs may meet to follow each, so flow alone gives the interactions and markers",
            Loss::Letters => "markers have too many letters, so only the latest are told apart; (_,_) is any letter",
            Loss::Equalities => "too many variables are in scope to track which hold the same name",
            Loss::Meetings => "some meetings were taken to happen without asking if both agents can run together",
            Loss::Bounds => "the search for invariants was cut short, so some bounds may be higher than they need be",
            Loss::Instances => "the search for bounds for each instance was cut short; `pidl check` has no such limit",
        };
        format!("{place}, {what}.")
    }
}
