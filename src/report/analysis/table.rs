//! The report as tables for a terminal.

use std::io::{self, Write};
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Interaction, Report};
use crate::analysis::{Reason, Sum};
use crate::markers::{MAX_LETTERS, Markers};
use crate::report::grid::{Layout, printable};
use crate::report::reasons;
use crate::report::verdicts::free_names_note;
use crate::system::{Action, AgentId, Entry, Form, VarId};

/// A longer expression or agent loses its middle.
const MAX_EXPRESSION_CHARACTERS: usize = 140;
/// A longer sum is written once, below the table.
const MAX_INLINE_SUM_CHARACTERS: usize = 48;
const MAX_RELATIONS: usize = 3;

const DEAD: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default();

/// Writes the interactions, what escapes, the agents, the outputs of rule files, and the notes.
pub fn write_table(report: Report<'_>, layout: Layout, out: &mut dyn Write) -> io::Result<()> {
    let Report { system, analysis, extension, .. } = report;
    let table = Table { report, layout };
    writeln!(out, "{}", layout.paint(Style::new().bold(), &printable(system.source.name())))?;
    layout.write_prose(&table.context(), out)?;

    let columns = |header: &'static [&'static str]| &header[..header.len() - usize::from(!table.has_markers())];
    // A name that is made once, and its own variable, tell a reader nothing.
    let interactions = report.interactions().filter(|at| !system.core.is_constant(at.variable));
    let total = interactions.clone().count();
    let first = interactions.k_smallest_by_key(layout.rows.min(total), |&at| (table.rank(at), at));
    let rows = first.map(|interaction| table.interaction(interaction));
    layout.write_grid("Interactions", columns(&["name", "may reach", "bound by", "markers"]), (total, rows), out)?;
    if total > 0 && table.has_markers() {
        layout.write_prose(
            "Markers tell instances apart: that of the thread which holds a name, and of the one that made it.",
            out,
        )?;
        layout.write_prose(
            "Each letter (i,j) says that agent i started an instance on a message from agent j; 0 is the intruder.",
            out,
        )?;
    }

    let escapes = (report.escaped().count(), report.escaped().map(|name| table.escape(name)));
    layout.write_grid(
        "Names that may escape to the intruder",
        columns(&["name", "made at", "markers"]),
        escapes,
        out,
    )?;

    let mut footnotes = Footnotes::default();
    let agents = (system.agents().len(), system.agents().map(|agent| table.agent(agent, &mut footnotes)));
    layout.write_grid("Agents", &["label", "at", "agent", "copies", "why"], agents, out)?;
    (1..)
        .zip(footnotes.values())
        .try_for_each(|(number, text)| layout.write_prose(&format!("[{number}] {text}"), out))?;
    if system.agents().any(|agent| matches!(analysis.reason(agent), Some(Reason::Invariant(_)))) {
        layout.write_prose(
            "No step raises these sums. A term counts all agents written so, or those whose labels follow @.",
            out,
        )?;
    }
    if analysis.options().passes.counting && system.agents().any(|agent| analysis.bounds(agent).max.is_none()) {
        layout.write_prose("∞ says that no bound was found. It is a warning, not a proof that there is none.", out)?;
    }
    layout.write_relations(&extension.relations, out)?;
    report.notes().iter().try_for_each(|note| writeln!(out).and(layout.write_prose(&format!("Note: {note}"), out)))
}

/// The text of each long sum, by the address that the analysis keeps it at.
type Footnotes = IndexMap<*const Sum, String>;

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
        let free = free_names_note(system, analysis.options().free).unwrap_or_else(|| "No name is free.".to_owned());
        if self.report.escaped().next().is_none() { free + " Nothing escapes." } else { free }
    }

    fn interaction(&self, interaction: Interaction) -> Vec<String> {
        let (system, Interaction { name, variable }) = (self.report.system, interaction);
        let binder = match self.report.binder(variable) {
            Some(agent) => format!("@{} {}", agent.label(), elided(system.agent_text(agent))),
            None => format!("{} at {}", system.restriction_text(variable), system.binder_position(variable)),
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

    /// Messages come first, then the arguments of calls, then what restrictions make.
    fn rank(&self, interaction: Interaction) -> u8 {
        let binder = self.report.binder(interaction.variable);
        binder.map_or(2, |agent| (self.report.system.written.agents[agent].form == Form::Definition).into())
    }

    /// What keeps a dead agent from starting: the outermost prefix or match around it that is never passed.
    fn obstacle(&self, agent: AgentId) -> String {
        let Report { system, analysis, .. } = self.report;
        let core = &system.core;
        let around = std::iter::successors(Some(core.agents[agent].block), |&block| core.parent(block));
        match around.take_while(|&block| !analysis.starts(block)).last().map(|block| core.blocks[block]) {
            Some(Entry::After(prefix)) => match (system.written.agents[prefix].form, core.agents[prefix].action) {
                (Form::Definition, _) => format!("dead: @{} is never called", prefix.label()),
                (Form::Prefix, Action::Output) => format!("dead: nothing takes @{}", prefix.label()),
                (Form::Prefix, _) => format!("dead: @{} gets no message", prefix.label()),
                _ => "dead".to_owned(),
            },
            Some(Entry::Arm(_, Some(_))) => "dead: a match never passes".to_owned(),
            _ => "dead".to_owned(),
        }
    }

    fn agent(&self, agent: AgentId, footnotes: &mut Footnotes) -> Vec<String> {
        let Report { system, analysis, .. } = self.report;
        let (bounds, plain) = (analysis.bounds(agent), Style::new());
        let (ink, why) = match (bounds.max, analysis.reason(agent)) {
            (Some(0), _) => (DEAD, self.obstacle(agent)),
            (None, _) if analysis.options().passes.counting => {
                let each = self.report.instance_bound(agent).map(|bound| reasons::per_instance(system, &bound));
                (WARNING, each.unwrap_or_else(|| "may be unbounded".to_owned()))
            }
            (_, None) => (plain, String::new()),
            (_, Some(Reason::Once)) => (plain, if bounds.min > 0 { "always there" } else { "starts once" }.to_owned()),
            (_, Some(Reason::Supply(_))) => (plain, reasons::bound(system, analysis, agent)),
            (_, Some(Reason::Invariant(sum))) => match reasons::sum(system, &sum, agent) {
                text if text.chars().count() <= MAX_INLINE_SUM_CHARACTERS => (plain, text),
                text => {
                    let footnote = footnotes.entry(Arc::as_ptr(&sum));
                    let number = footnote.index() + 1;
                    footnote.or_insert(text);
                    (plain, format!("sum [{number}]"))
                }
            },
        };
        let cells =
            [agent.label().to_string(), system.agent_position(agent).to_string(), elided(system.agent_text(agent))];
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
