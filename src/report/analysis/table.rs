//! The report as tables for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::{Interaction, Report};
use crate::analysis::Reason;
use crate::markers::{MAX_LETTERS, Markers};
use crate::report::grid::{Layout, printable};
use crate::report::reasons;
use crate::system::{AgentId, FreeNames, VarId};

/// A longer expression loses its middle.
const MAX_EXPRESSION_CHARACTERS: usize = 140;
const MAX_RELATIONS: usize = 3;
const MAX_FREE_NAMES: usize = 12;

const DEAD: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default();

/// Writes the interactions, what escapes, the agents, the outputs of rule files, and the notes.
pub fn write_table(report: Report<'_>, layout: Layout, out: &mut dyn Write) -> io::Result<()> {
    let Report { system, analysis, extension, .. } = report;
    let table = Table { report, layout };
    writeln!(out, "{}\n{}", layout.paint(Style::new().bold(), &printable(system.source.name())), table.context())?;

    let columns = |header: &'static [&'static str]| &header[..header.len() - usize::from(!table.has_markers())];
    // A name that is made once, and its own variable, tell a reader nothing.
    let interactions = report.interactions().filter(|at| !system.core.is_constant(at.variable));
    let total = interactions.clone().count();
    let rows = interactions.k_smallest(layout.rows.min(total)).map(|interaction| table.interaction(interaction));
    layout.write_grid("Interactions", columns(&["name", "may reach", "bound by", "markers"]), (total, rows), out)?;

    let escapes = (report.escaped().count(), report.escaped().map(|name| table.escape(name)));
    layout.write_grid(
        "Names that may escape to the intruder",
        columns(&["name", "made at", "markers"]),
        escapes,
        out,
    )?;

    let agents = (system.agents().len(), system.agents().map(|agent| table.agent(agent)));
    layout.write_grid("Agents", &["label", "at", "agent", "copies", "why"], agents, out)?;
    if analysis.options().passes.counting && system.agents().any(|agent| analysis.bounds(agent).max.is_none()) {
        writeln!(out, "∞ says that no bound was found. It is a warning, not a proof that there is none.")?;
    }
    layout.write_relations(&extension.relations, out)?;
    report.notes().iter().try_for_each(|note| writeln!(out, "\nNote: {note}"))
}

struct Table<'a> {
    report: Report<'a>,
    layout: Layout,
}

impl Table<'_> {
    fn has_markers(&self) -> bool {
        self.report.analysis.options().passes.markers
    }

    /// Which free names are open, and whether anything escapes.
    fn context(&self) -> String {
        let Report { system, analysis, .. } = self.report;
        let mut names = self.report.free_names().map(|name| system.spelling(name).to_owned());
        let shown = names.by_ref().take(MAX_FREE_NAMES).join(", ");
        let names = match names.count() {
            0 => shown,
            rest => format!("{shown} and {rest} more"),
        };
        let free = match analysis.options().free {
            _ if names.is_empty() => "No name is free.".to_owned(),
            FreeNames::Open if self.report.free_names().count() > 1 => {
                format!("Open to the intruder, and possibly equal: {names}.")
            }
            FreeNames::Open | FreeNames::Distinct => format!("Open to the intruder: {names}."),
            FreeNames::Closed => format!("Free, with no intruder: {names}."),
        };
        if self.report.escaped().next().is_none() { free + " Nothing escapes." } else { free }
    }

    fn interaction(&self, interaction: Interaction) -> Vec<String> {
        let (system, Interaction { name, variable }) = (self.report.system, interaction);
        let binder = match self.report.binder(variable) {
            Some(agent) => format!("@{} {}", agent.label(), system.agent_text(agent)),
            None => format!("(# {}) at {}", system.spelling(variable), system.binder_position(variable)),
        };
        let mut row = vec![system.name(name).into_owned(), system.spelling(variable).to_owned(), binder];
        row.extend(self.has_markers().then(|| self.markers(&self.report.markers(interaction))));
        row
    }

    fn escape(&self, name: VarId) -> Vec<String> {
        let Report { system, analysis, .. } = self.report;
        let mut row = vec![system.name(name).into_owned(), system.binder_position(name).to_string()];
        row.extend(self.has_markers().then(|| self.markers(&analysis.escape_markers(&system.core, name))));
        row
    }

    fn markers(&self, markers: &Markers) -> String {
        let [thread, name] =
            self.report.analysis.words(&self.report.system.core, markers, MAX_LETTERS).map(|at| elided(at.text));
        let mut relations = markers.relations();
        if relations == ["thread = name"] {
            return format!("thread = name: {thread}");
        }
        if relations.len() > MAX_RELATIONS {
            let rest = relations.split_off(MAX_RELATIONS - 1).len();
            relations.push(format!("… and {rest} more relations"));
        }
        let name = (name != "ε").then(|| format!("name:   {name}"));
        [format!("thread: {thread}")].into_iter().chain(name).chain(relations.into_iter().map(elided)).join("\n")
    }

    fn agent(&self, agent: AgentId) -> Vec<String> {
        let Report { system, analysis, .. } = self.report;
        let bounds = analysis.bounds(agent);
        let (ink, why) = match (bounds.max, analysis.reason(agent)) {
            (Some(0), _) => (DEAD, "dead".to_owned()),
            (None, _) if analysis.options().passes.counting => (WARNING, "unbounded".to_owned()),
            (_, None | Some(Reason::Once)) => (Style::new(), String::new()),
            _ => (Style::new(), reasons::bound(system, analysis, agent)),
        };
        let cells = [agent.label().to_string(), system.agent_position(agent).to_string(), system.agent_text(agent)];
        cells.into_iter().chain([reasons::interval(bounds), why]).map(|cell| self.layout.paint(ink, &cell)).collect()
    }
}

fn elided(text: String) -> String {
    let length = text.chars().count();
    if length <= MAX_EXPRESSION_CHARACTERS {
        return text;
    }
    let half = MAX_EXPRESSION_CHARACTERS / 2;
    format!("{} … {}", text.chars().take(half).join(""), text.chars().skip(length - half).join(""))
}
