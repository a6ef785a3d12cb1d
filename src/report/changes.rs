//! The reports of `pidl watch`: what one revision changed.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use serde::Serialize;

use super::analysis::json::{EscapeEntry, FindingEntry, InteractionEntry, Json, List, write_line};
use super::analysis::{Interaction, write_table};
use super::{Layout, reasons};
use crate::extension::OutputRelation;
use crate::system::AgentId;
use crate::watch::{Change, Snapshot};

/// One analysis in a session.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    /// It counts from 1, with one for each save.
    pub number: usize,
    /// How long the analysis took.
    pub time: Duration,
    /// What it changed.
    pub change: &'a Change,
}

#[derive(Serialize)]
struct Line<'a, Added, Removed, Agents> {
    revision: usize,
    milliseconds: f64,
    added: Added,
    removed: Removed,
    agents: Agents,
    removed_agents: Vec<u32>,
    escaped: Vec<EscapeEntry<'a>>,
    verdicts: Vec<VerdictEntry<'a>>,
    findings: Vec<FindingEntry<'a>>,
    relations: &'a [OutputRelation],
    notes: Vec<String>,
}

#[derive(Serialize)]
struct VerdictEntry<'a> {
    property: &'a str,
    verdict: &'static str,
    reason: &'a str,
}

#[derive(Serialize)]
struct ErrorLine<'a> {
    revision: usize,
    error: &'a str,
}

/// Writes the line of a revision that has no result.
pub fn write_error_json(revision: usize, error: &str, out: &mut dyn Write) -> io::Result<()> {
    write_line(&ErrorLine { revision, error }, out)
}

impl Revision<'_> {
    /// Writes one line. Interactions and agents are changes, and the other lists are whole.
    pub fn write_json(self, markers: bool, out: &mut dyn Write) -> io::Result<()> {
        let Change { after, added, removed, agents, removed_agents, .. } = self.change;
        let (before, json) = (self.before(), Json { report: after.report(), markers });
        let agent = |&(agent, _): &(AgentId, _)| {
            let mut entry = json.agent(agent);
            entry.id = Some(after.id(agent));
            entry
        };
        let verdicts = after.verdicts.iter().map(|verdict| VerdictEntry {
            property: &verdict.property,
            verdict: verdict.status.as_str(),
            reason: &verdict.reason,
        });
        let line = Line {
            revision: self.number,
            milliseconds: (self.time.as_secs_f64() * 1e4).round() / 10.0,
            added: List(added.iter().map(|&interaction| entry(after, interaction, markers))),
            removed: List(removed.iter().map(|&interaction| entry(before, interaction, false))),
            agents: List(agents.iter().map(agent)),
            removed_agents: removed_agents.iter().map(|&agent| before.id(agent)).collect(),
            escaped: json.report.escaped().map(|name| json.escape(name)).collect(),
            verdicts: verdicts.collect(),
            findings: json.findings(),
            relations: &after.extension.relations,
            notes: json.report.notes(),
        };
        write_line(&line, out)
    }

    /// Writes the whole table the first time, and then a line for each change.
    pub fn write_text(self, layout: Layout, out: &mut dyn Write) -> io::Result<()> {
        let Change { before, after, .. } = self.change;
        let title = format!("Revision {}, in {:.1} ms", self.number, self.time.as_secs_f64() * 1e3);
        writeln!(out, "{}", layout.paint(Style::new().bold(), &title))?;
        match before {
            None => write_table(after.report(), layout, out)?,
            Some(before) => {
                self.write_differences(layout, out)?;
                let changed = after.extension.relations.iter().filter(|now| !before.extension.relations.contains(now));
                layout.write_relations(&changed.cloned().collect_vec(), out)?;
                let old_notes = before.report().notes();
                for note in after.report().notes().iter().filter(|note| !old_notes.contains(note)) {
                    writeln!(out, "Note: {note}")?;
                }
            }
        }
        writeln!(out)
    }

    fn write_differences(self, layout: Layout, out: &mut dyn Write) -> io::Result<()> {
        let Change { after, added, removed, agents, removed_agents, .. } = self.change;
        let before = self.before();
        let escaped = |snapshot: &Snapshot| -> std::collections::BTreeSet<String> {
            snapshot.report().escaped().map(|name| format!("{} may escape", snapshot.system.name(name))).collect()
        };
        let (old_escapes, new_escapes) = (escaped(before), escaped(after));
        let agent = |&(agent, was): &(AgentId, Option<AgentId>)| match was {
            None => ('+', describe_agent(after, agent)),
            Some(was) => ('~', format!("{} (was {})", describe_agent(after, agent), copies(before, was))),
        };
        let mut lines = (new_escapes.difference(&old_escapes).map(|text| ('+', text.clone())))
            .chain(old_escapes.difference(&new_escapes).map(|text| ('-', text.clone())))
            .chain(removed.iter().map(|&interaction| ('-', describe(before, interaction))))
            .chain(added.iter().map(|&interaction| ('+', describe(after, interaction))))
            .chain(removed_agents.iter().map(|&agent| ('-', describe_agent(before, agent))))
            .chain(agents.iter().map(agent))
            .peekable();
        if lines.peek().is_none() {
            writeln!(out, "No interaction, escape or bound has changed.")?;
        }
        for (sign, text) in lines.by_ref().take(layout.rows) {
            let colour = match sign {
                '+' => AnsiColor::Green,
                '-' => AnsiColor::Red,
                _ => AnsiColor::Cyan,
            };
            writeln!(out, "{}", layout.paint(colour.on_default(), &format!("{sign} {text}")))?;
        }
        match lines.count() {
            0 => Ok(()),
            rest => writeln!(out, "… and {rest} more; --rows or --format json shows them"),
        }
    }

    /// The first revision removes nothing, so it can stand for the one before it.
    fn before(&self) -> &Snapshot {
        self.change.before.as_ref().unwrap_or(&self.change.after)
    }
}

fn entry(snapshot: &Snapshot, interaction: Interaction, markers: bool) -> InteractionEntry<'_> {
    let report = snapshot.report();
    let mut entry = Json { report, markers }.interaction(interaction);
    entry.binder = report.binder(interaction.variable).map(|agent| snapshot.id(agent));
    entry
}

fn describe(snapshot: &Snapshot, Interaction { name, variable }: Interaction) -> String {
    let system = &snapshot.system;
    format!("{} may reach {} at {}", system.name(name), system.spelling(variable), system.binder_position(variable))
}

fn describe_agent(snapshot: &Snapshot, agent: AgentId) -> String {
    let system = &snapshot.system;
    format!("{} at {}: {}", system.agent_text(agent), system.agent_position(agent), copies(snapshot, agent))
}

fn copies(snapshot: &Snapshot, agent: AgentId) -> String {
    let each = snapshot.report().instance_bound(agent).map(|bound| reasons::per_instance(&snapshot.system, &bound));
    [reasons::interval(snapshot.analysis.bounds(agent))].into_iter().chain(each).join(", ")
}
