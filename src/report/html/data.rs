//! What the page's script reads.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::flows::FlowTable;
use super::runs::VerdictEntry;
use super::shared::{List, SentenceEntry, Shared, Thing, thing};
use crate::analysis::{Reason, Sum};
use crate::diagnostic::Diagnostic;
use crate::extension::{Cell, OutputRelation};
use crate::report::analysis::Report;
use crate::report::explain::Explainer;
use crate::report::graph::{Edge, Node};
use crate::report::reasons;
use crate::system::{Action, AgentId, Binder, System, VarId};

/// The most findings, and the most rows of one relation. The rest are counted.
const MAX_ROWS: usize = 2_000;
/// The most edges of the graph, beyond a few for each agent.
const MAX_EXTRA_EDGES: usize = 30_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<'a> {
    file: &'a str,
    has_intruder: bool,
    has_counts: bool,
    interactions: usize,
    agents: Vec<AgentEntry>,
    /// By id. A hidden variable has no entry.
    variables: Vec<Option<VariableEntry<'a>>>,
    #[serde(flatten)]
    flows: FlowTable,
    edges: Vec<EdgeEntry>,
    edge_count: usize,
    verdicts: Vec<VerdictEntry<'a>>,
    findings: Vec<FindingEntry<'a>>,
    finding_count: usize,
    relations: Vec<RelationEntry<'a>>,
    notes: Vec<String>,
    templates: Vec<&'static str>,
    lists: Vec<List>,
}

#[derive(Serialize)]
struct AgentEntry {
    text: String,
    line: u32,
    state: &'static str,
    copies: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    resource: bool,
    facts: Vec<SentenceEntry>,
    /// The list of the agents of its invariant.
    #[serde(skip_serializing_if = "Option::is_none")]
    invariant: Option<usize>,
    /// The last step of what may start it without end, and the agent whose steps come before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pump: Option<(SentenceEntry, Option<Thing>)>,
}

#[derive(Serialize)]
struct VariableEntry<'a> {
    /// What `pidl explain` calls it, and the page's address.
    key: Cow<'a, str>,
    kind: &'static str,
    line: u32,
    facts: Vec<SentenceEntry>,
    /// The list of the names that it gets, or of the variables that get it. The intruder has both.
    names: usize,
    variables: usize,
}

/// Its ends, the list of its channels unless it is a start, and its label. Hubs are negative, and the intruder is 0.
#[derive(Serialize)]
struct EdgeEntry(i32, i32, Option<usize>, String);

#[derive(Serialize)]
struct FindingEntry<'a> {
    severity: &'static str,
    code: Option<&'a str>,
    message: &'a str,
    help: Option<&'a str>,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct RelationEntry<'a> {
    name: &'a str,
    doc: &'a str,
    columns: &'a [String],
    rows: &'a [Vec<Cell>],
    total: usize,
}

struct Builder<'e, 'a> {
    explainer: &'e Explainer<'a>,
    shared: Shared,
    /// One sum may back thousands of bounds, so it is known by its address.
    invariants: FxHashMap<*const Sum, (Arc<Sum>, usize)>,
}

impl<'a> Page<'a> {
    pub fn new(explainer: &Explainer<'a>) -> Self {
        let report @ Report { system, analysis, extension, verdicts } = explainer.report();
        let mut builder = Builder { explainer, shared: Shared::default(), invariants: FxHashMap::default() };
        let variables = system.written.binders.iter().map(|(variable, written)| {
            (variable == VarId::INTRUDER || !written.hidden).then(|| builder.variable(variable))
        });
        let variables = variables.collect();
        let edges = explainer.graph().edges();
        let kept_edges = edges.iter().take(4 * system.agents().len() + MAX_EXTRA_EDGES);
        Self {
            file: system.source.name(),
            has_intruder: analysis.options().free.has_intruder(),
            has_counts: analysis.options().passes.counting,
            interactions: system.variables().map(|variable| report.names_in(variable).len()).sum(),
            agents: system.agents().map(|agent| builder.agent(agent)).collect(),
            variables,
            flows: FlowTable::new(explainer, &mut builder.shared),
            edges: kept_edges.map(|edge| builder.edge(edge)).collect(),
            edge_count: edges.len(),
            verdicts: VerdictEntry::all(system, verdicts),
            findings: report.findings().take(MAX_ROWS).map(|finding| FindingEntry::new(system, finding)).collect(),
            finding_count: report.findings().count(),
            relations: extension.relations.iter().map(RelationEntry::new).collect(),
            notes: report.notes(),
            templates: builder.shared.templates.into_iter().collect(),
            lists: builder.shared.lists.into_iter().collect(),
        }
    }
}

/// The class of an agent in the page's styles, and its interval unless that was not computed.
pub fn state_and_copies(explainer: &Explainer<'_>, agent: AgentId) -> (&'static str, String) {
    let bounds = explainer.report().analysis.bounds(agent);
    match bounds.max {
        Some(0) => ("dead", "dead".to_owned()),
        Some(_) => ("bounded", reasons::interval(bounds)),
        None if explainer.is_unbounded(agent) => ("unbounded", reasons::interval(bounds)),
        None => ("uncounted", String::new()),
    }
}

/// The class of a variable in the page's styles.
pub fn kind_of(binder: Binder) -> &'static str {
    match binder {
        Binder::Intruder => "intruder",
        Binder::Free => "free",
        Binder::Restriction(_) => "restriction",
        Binder::Parameter(_) => "parameter",
    }
}

impl<'a> Builder<'_, 'a> {
    fn agent(&mut self, agent: AgentId) -> AgentEntry {
        let Report { system, analysis, .. } = self.explainer.report();
        let (state, copies) = state_and_copies(self.explainer, agent);
        let invariant = match analysis.reason(agent) {
            Some(Reason::Invariant(sum)) => {
                let terms =
                    sum.terms.iter().map(|term| term.0).filter(|term| term.label() as usize <= system.agents().len());
                Some(
                    self.invariants
                        .entry(Arc::as_ptr(&sum))
                        .or_insert_with(|| (sum.clone(), self.shared.list(terms)))
                        .1,
                )
            }
            _ => None,
        };
        let pump = self.explainer.pump_link(agent);
        AgentEntry {
            text: system.agent_text(agent),
            line: system.agent_position(agent).line,
            state,
            copies,
            resource: system.core.agents[agent].action == Action::Resource,
            facts: self.shared.sentences(self.explainer.agent_facts(agent)),
            invariant,
            pump: pump.map(|link| (self.shared.sentence(link.sentence), link.before.map(thing))),
        }
    }

    fn variable(&mut self, variable: VarId) -> VariableEntry<'a> {
        let (system, flows) = (self.explainer.report().system, self.explainer.flows());
        VariableEntry {
            key: self.explainer.key(variable),
            kind: kind_of(system.core.binders[variable]),
            line: system.binder_position(variable).line,
            facts: self.shared.sentences(self.explainer.variable_facts(variable)),
            names: self.shared.list(flows.names[variable].iter().copied()),
            variables: self.shared.list(flows.variables[variable].iter().copied()),
        }
    }

    fn edge(&mut self, Edge { from, to, channels }: &Edge) -> EdgeEntry {
        let system = self.explainer.report().system;
        let number = |node: Node| match node {
            Node::Agent(agent) => thing(agent),
            Node::Intruder => 0,
            Node::Hub(group) => -1 - group as i32,
        };
        // A label would say nothing new beside an agent that is written with the channel's own name.
        let is_evident = |node| matches!(node, Node::Agent(agent) if *channels == [system.core.agents[agent].channel]);
        let is_hub = |node| matches!(node, Node::Hub(_));
        let needs_label = is_hub(*from) || is_hub(*to) || !(is_evident(*from) || is_evident(*to));
        let label = if needs_label { self.explainer.graph().label(channels) } else { String::new() };
        let visible =
            channels.iter().copied().filter(|&name| name == VarId::INTRUDER || !system.written.binders[name].hidden);
        EdgeEntry(number(*from), number(*to), (!channels.is_empty()).then(|| self.shared.list(visible)), label)
    }
}

impl<'a> FindingEntry<'a> {
    fn new(system: &System, finding: &'a Diagnostic) -> Self {
        let position = system.source.position(finding.span.start);
        Self {
            severity: finding.severity.as_str(),
            code: finding.code.as_deref(),
            message: &finding.message,
            help: finding.help.as_deref(),
            line: position.line,
            column: position.column,
        }
    }
}

impl<'a> RelationEntry<'a> {
    fn new(OutputRelation { name, doc, columns, rows }: &'a OutputRelation) -> Self {
        Self { name, doc, columns, rows: &rows[..rows.len().min(MAX_ROWS)], total: rows.len() }
    }
}
