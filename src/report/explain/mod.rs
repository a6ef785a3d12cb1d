//! Answers to "why?", as sentences. `pidl explain` prints them, and the HTML page shows the same ones.
//!
//! Nothing here mentions an agent or a variable that lowering added.

mod agents;
mod dead;
mod flows;
mod pumps;
mod routes;
mod sentence;
mod subject;
mod text;
mod variables;

use std::borrow::Cow;
use std::sync::OnceLock;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::dead::Obstacles;
use self::pumps::Pumps;
pub use self::routes::{Hop, Routes};
pub use self::sentence::{Link, Mention, Part, Sentence};
pub use self::subject::Subject;
pub use self::text::{write_answer, write_derivation};
pub use self::variables::Flows;
use super::analysis::{Interaction, Report};
use super::graph::Graph;
use crate::analysis::{Analysis, Options, Passes};
use crate::markers::Markers;
use crate::system::{AgentId, Binder, VarId};

/// How many of the subjects that one text names are worth showing.
pub const MAX_SUBJECTS: usize = 20;

/// Explains one report. What several answers need is computed when the first asks for it.
pub struct Explainer<'a> {
    report: Report<'a>,
    shared_spellings: OnceLock<FxHashSet<&'a str>>,
    graph: OnceLock<Graph<'a>>,
    flows: OnceLock<Flows>,
    ruled_out: OnceLock<Flows>,
    pumps: OnceLock<Pumps>,
    obstacles: OnceLock<Obstacles>,
    /// Analyses with fewer passes, which tell what rules something out.
    flow_alone: OnceLock<Analysis>,
    without_counting: OnceLock<Analysis>,
}

/// All that is said on one subject.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// What holds. The first sentence is the answer in short.
    pub facts: Vec<Sentence>,
    /// A chain of messages, or the steps that may start an agent without end.
    pub steps: Vec<Sentence>,
    /// How many of the first steps form a cycle.
    pub cycle: usize,
    /// The markers of a flow.
    pub markers: Option<Markers>,
}

impl<'a> Explainer<'a> {
    /// Computes nothing yet.
    pub fn new(report: Report<'a>) -> Self {
        let (shared_spellings, graph, flows, ruled_out, pumps, obstacles, flow_alone, without_counting) =
            Default::default();
        Self { report, shared_spellings, graph, flows, ruled_out, pumps, obstacles, flow_alone, without_counting }
    }

    /// What is explained.
    pub fn report(&self) -> Report<'a> {
        self.report
    }

    /// The same system, as flow alone sees it.
    pub fn coarse_report(&self) -> Report<'_> {
        Report { analysis: self.flow_alone(), ..self.report }
    }

    /// Explains `subject`. For a name that escapes, that includes how.
    pub fn answer(&self, subject: Subject) -> Answer {
        match subject {
            Subject::Flow(flow) => self.flow(flow),
            Subject::Agent(agent) => Answer { facts: self.agent_facts(agent), ..self.pump(agent) },
            Subject::Variable(name) => {
                let escapes = self.flows().names[VarId::INTRUDER].binary_search(&name).is_ok();
                let escape = escapes.then(|| self.flow(Interaction { name, variable: VarId::INTRUDER }));
                Answer { facts: self.variable_facts(name), ..escape.unwrap_or_default() }
            }
        }
    }

    /// The subject that names `variable` alone: `x`, `x~2` for a later restriction, or `x@9` for a parameter of agent 9.
    pub fn key(&self, variable: VarId) -> Cow<'a, str> {
        let system = self.report.system;
        let shared = || system.variables().map(|variable| system.spelling(variable)).duplicates().collect();
        match (system.core.binders[variable], system.spelling(variable)) {
            (Binder::Parameter(agent), spelling) if self.shared_spellings.get_or_init(shared).contains(spelling) => {
                format!("{spelling}@{}", agent.label()).into()
            }
            _ => system.name(variable),
        }
    }

    /// Who meets whom, and who starts whom.
    pub fn graph(&self) -> &Graph<'a> {
        self.graph.get_or_init(|| Graph::new(self.report))
    }

    fn pump(&self, agent: AgentId) -> Answer {
        let (mut seen, mut answer) = (IndexSet::new(), Answer::default());
        let mut next = self.is_unbounded(agent).then_some(agent);
        while let Some(agent) = next {
            if let (first, false) = seen.insert_full(agent) {
                answer.cycle = seen.len() - first;
                break;
            }
            let Some(link) = self.pump_link(agent) else { break };
            answer.steps.push(link.sentence);
            next = link.before;
        }
        answer.steps.reverse();
        answer
    }

    fn flow_alone(&self) -> &Analysis {
        self.with_passes(&self.flow_alone, Passes { markers: false, counting: false })
    }

    fn without_counting(&self) -> &Analysis {
        self.with_passes(&self.without_counting, Passes { counting: false, ..self.report.analysis.options().passes })
    }

    fn with_passes<'s>(&'s self, slot: &'s OnceLock<Analysis>, passes: Passes) -> &'s Analysis {
        let Report { system, analysis, .. } = self.report;
        if passes == analysis.options().passes {
            return analysis;
        }
        slot.get_or_init(|| Analysis::new(&system.core, &Options { passes, ..analysis.options().clone() }))
    }
}
