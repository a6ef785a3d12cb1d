//! The report as JSON. Entries are written as they are made, so memory does not grow with the output.

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::{Interaction, Report};
use crate::diagnostic::Diagnostic;
use crate::extension::OutputRelation;
use crate::markers::{self, Letter, Markers};
use crate::system::{AgentId, VarId};

/// An automaton spells out this many letters. Past that, an edge `(_,_)` takes any letter.
const MAX_SPELLED_LETTERS: usize = 1_000;

/// Makes the entries of one report.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    /// What they describe.
    pub report: Report<'a>,
    /// Whether they hold markers, and agents their uses.
    pub markers: bool,
}

#[derive(Serialize)]
struct Document<'a, Agents, Interactions, Escapes> {
    version: u32,
    file: &'a str,
    agents: Agents,
    interactions: Interactions,
    free: Vec<&'a str>,
    escaped: Escapes,
    findings: Vec<FindingEntry<'a>>,
    relations: &'a [OutputRelation],
    notes: Vec<String>,
}

/// An entry of `agents`.
#[derive(Serialize)]
pub struct AgentEntry<'a> {
    /// Its id, in the lines of `pidl watch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u32>,
    label: u32,
    text: String,
    line: u32,
    column: u32,
    reachable: bool,
    min: u64,
    max: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_instance: Option<InstanceEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uses: Option<Vec<UseEntry<'a>>>,
}

#[derive(Serialize)]
struct InstanceEntry<'a> {
    variable: &'a str,
    max: u64,
}

#[derive(Serialize)]
struct UseEntry<'a> {
    variable: &'a str,
    name: Cow<'a, str>,
    markers: MarkersEntry,
}

/// An entry of `interactions`.
#[derive(Serialize)]
pub struct InteractionEntry<'a> {
    name: Cow<'a, str>,
    variable: &'a str,
    /// The label of the input, or its id in the lines of `pidl watch`.
    pub binder: Option<u32>,
    line: u32,
    column: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    markers: Option<Box<MarkersEntry>>,
}

/// An entry of `escaped`.
#[derive(Serialize)]
pub struct EscapeEntry<'a> {
    name: Cow<'a, str>,
    line: u32,
    column: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    markers: Option<MarkersEntry>,
}

/// An entry of `findings`.
#[derive(Serialize)]
pub struct FindingEntry<'a> {
    code: Option<&'a str>,
    severity: &'static str,
    message: &'a str,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct MarkersEntry {
    thread: WordEntry,
    name: WordEntry,
    constraints: Vec<ConstraintEntry>,
    relations: Vec<String>,
}

#[derive(Serialize)]
struct WordEntry {
    start: usize,
    accept: Vec<usize>,
    edges: Vec<(usize, Shown<markers::Pattern>, usize)>,
    text: String,
}

#[derive(Serialize)]
struct ConstraintEntry {
    thread: Weights,
    name: Weights,
    equals: i64,
}

impl<'a> Json<'a> {
    /// Writes the whole report on one line.
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let Report { system, extension, .. } = self.report;
        let document = Document {
            version: 1,
            file: system.source.name(),
            agents: List(system.agents().map(|agent| self.agent(agent))),
            interactions: List(self.report.interactions().map(|interaction| self.interaction(interaction))),
            free: self.report.free_names().map(|name| system.spelling(name)).collect(),
            escaped: List(self.report.escaped().map(|name| self.escape(name))),
            findings: self.findings(),
            relations: &extension.relations,
            notes: self.report.notes(),
        };
        write_line(&document, out)
    }

    /// The entry of `agent`.
    pub fn agent(self, agent: AgentId) -> AgentEntry<'a> {
        let Report { system, analysis, .. } = self.report;
        let (position, bounds) = (system.agent_position(agent), analysis.bounds(agent));
        AgentEntry {
            id: None,
            label: agent.label(),
            text: system.agent_text(agent),
            line: position.line,
            column: position.column,
            reachable: analysis.is_reachable(agent),
            min: bounds.min,
            max: bounds.max,
            per_instance: (self.report.instance_bound(agent))
                .map(|bound| InstanceEntry { variable: system.spelling(bound.variable), max: bound.max }),
            uses: self.markers.then(|| self.uses(agent)),
        }
    }

    /// The entry of `interaction`.
    pub fn interaction(self, interaction: Interaction) -> InteractionEntry<'a> {
        let system = self.report.system;
        let position = system.binder_position(interaction.variable);
        InteractionEntry {
            name: system.name(interaction.name),
            variable: system.spelling(interaction.variable),
            binder: self.report.binder(interaction.variable).map(AgentId::label),
            line: position.line,
            column: position.column,
            markers: self.markers.then(|| Box::new(self.markers_entry(&self.report.markers(interaction)))),
        }
    }

    /// The entry of a name that escapes.
    pub fn escape(self, name: VarId) -> EscapeEntry<'a> {
        let Report { system, analysis, .. } = self.report;
        let position = system.binder_position(name);
        let markers = self.markers.then(|| self.markers_entry(&analysis.escape_markers(&system.core, name)));
        EscapeEntry { name: system.name(name), line: position.line, column: position.column, markers }
    }

    /// The entries of all warnings and findings.
    pub fn findings(self) -> Vec<FindingEntry<'a>> {
        let entry = |finding: &'a Diagnostic| {
            let position = self.report.system.source.position(finding.span.start);
            FindingEntry {
                code: finding.code.as_deref(),
                severity: finding.severity.as_str(),
                message: &finding.message,
                line: position.line,
                column: position.column,
            }
        };
        self.report.findings().map(entry).collect()
    }

    fn uses(self, agent: AgentId) -> Vec<UseEntry<'a>> {
        let Report { system, analysis, .. } = self.report;
        let variables = system.core.uses(agent).unique().filter(|&variable| !system.written.binders[variable].hidden);
        let uses =
            variables.flat_map(|variable| analysis.holds_at(agent, variable).into_iter().map(move |at| (variable, at)));
        let entry = |(variable, name)| UseEntry {
            variable: system.spelling(variable),
            name: system.name(name),
            markers: self.markers_entry(&analysis.markers(
                &system.core,
                system.core.agents[agent].block,
                variable,
                name,
            )),
        };
        uses.map(entry).collect()
    }

    fn markers_entry(self, markers: &Markers) -> MarkersEntry {
        let [thread, name] =
            self.report.analysis.words(&self.report.system.core, markers, MAX_SPELLED_LETTERS).map(|word| {
                let edges =
                    word.automaton.edges.into_iter().map(|(from, letter, to)| (from, Shown(letter), to)).collect();
                WordEntry {
                    start: 0,
                    accept: word.automaton.accepts.iter().positions(|&at| at).collect(),
                    edges,
                    text: word.text,
                }
            });
        let constraints = markers.constraints().into_iter().map(|found| ConstraintEntry {
            thread: Weights(found.thread),
            name: Weights(found.name),
            equals: found.equals,
        });
        MarkersEntry { thread, name, constraints: constraints.collect(), relations: markers.relations() }
    }
}

/// Writes `value` and a line break.
pub(crate) fn write_line(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // The serialiser writes a few bytes at a time, which is slow through a trait object.
    let mut out = io::BufWriter::with_capacity(1 << 17, out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// A list whose entries are made while it is written.
pub(crate) struct List<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

struct Shown<T>(T);

impl<T: std::fmt::Display> Serialize for Shown<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

struct Weights(Vec<(Letter, i64)>);

impl Serialize for Weights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|&(letter, weight)| (Shown(letter), weight)))
    }
}
