//! Answers for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::{Answer, Explainer, Mention, Part, Sentence, Subject};
use crate::diagnostic::Span;
use crate::flow::{self, Derivations};
use crate::markers::{MAX_LETTERS, Markers};
use crate::report::Layout;
use crate::report::analysis::{Interaction, Report};
use crate::report::grid::printable;
use crate::system::{AgentId, Form, System, VarId};

/// A longer list is cut, and says how many it leaves out.
const MAX_LISTED: usize = 12;
/// How much of a source line is quoted on either side of what a step mentions.
const CONTEXT_BYTES: usize = 50;

const MENTION: Style = AnsiColor::Cyan.on_default();
const QUOTE: Style = Style::new().dimmed();

/// Writes the facts, then the numbered steps with their source lines, then the markers.
pub fn write_answer(explainer: &Explainer<'_>, answer: &Answer, layout: Layout, out: &mut dyn Write) -> io::Result<()> {
    let report = explainer.report();
    let writer = Writer { explainer, system: report.system, layout };
    for (at, fact) in answer.facts.iter().enumerate() {
        writeln!(out, "{}", writer.sentence(fact))?;
        if at == 0 && answer.steps.is_empty() {
            writer.quote(fact, out)?;
        }
    }
    match answer.cycle {
        _ if answer.steps.is_empty() => {}
        0 => writeln!(out)?,
        1 => writeln!(out, "\nStep 1 may repeat for ever:")?,
        steps => writeln!(out, "\nSteps 1 to {steps} may repeat for ever:")?,
    }
    for (step, number) in answer.steps.iter().zip(1..) {
        writeln!(out, "{number:>2}. {}", writer.sentence(step))?;
        writer.quote(step, out)?;
    }
    answer.markers.as_ref().map_or(Ok(()), |markers| write_markers(report, markers, out))
}

/// Writes each use of a flow rule that leads to `subject`, before markers and counting.
pub fn write_derivation(
    explainer: &Explainer<'_>,
    derivations: &Derivations,
    subject: Subject,
    layout: Layout,
    out: &mut dyn Write,
) -> io::Result<()> {
    let system = explainer.report().system;
    let steps = match subject {
        Subject::Agent(agent) => derivations.of_reachable(system.core.agents[agent].block),
        Subject::Variable(name) | Subject::Flow(Interaction { name, variable: VarId::INTRUDER }) => {
            derivations.of_escape(name)
        }
        Subject::Flow(Interaction { name, variable }) => derivations.of_holds(variable, name),
    };
    let Some(steps) = steps else { return writeln!(out, "\nThe flow rules do not derive it.") };
    let writer = Writer { explainer, system, layout };
    let describe = |part| match part {
        flow::Part::Agent(agent) if writer.is_hidden(agent) => format!("implied at {}", system.agent_position(agent)),
        flow::Part::Agent(agent) => writer.mention(agent.into()),
        flow::Part::Variable(var) if var != VarId::INTRUDER && system.written.binders[var].hidden => {
            format!("the channel implied at {}", system.binder_position(var))
        }
        flow::Part::Variable(var) => writer.mention(var.into()),
        flow::Part::Block(block) => format!("at {}", system.source.position(system.written.blocks[block].start)),
        flow::Part::Number(number) => number.to_string(),
    };
    writeln!(out, "\nThe flow rules derive it in these steps:")?;
    let line =
        |step: &flow::Step| format!("  {:<17}{}", format!("[{}]", step.rule), step.conclusion.sentence(describe));
    steps.iter().try_for_each(|step| writeln!(out, "{}", line(step)))
}

fn write_markers(report: Report<'_>, markers: &Markers, out: &mut dyn Write) -> io::Result<()> {
    let [thread, name] = report.analysis.words(&report.system.core, markers, MAX_LETTERS);
    writeln!(out, "\nMarkers\n  thread: {}\n  name:   {}", thread.text, name.text)?;
    markers.relations().iter().try_for_each(|relation| writeln!(out, "  {relation}"))
}

struct Writer<'e, 'a> {
    explainer: &'e Explainer<'a>,
    system: &'a System,
    layout: Layout,
}

impl Writer<'_, '_> {
    fn is_hidden(&self, agent: AgentId) -> bool {
        self.system.written.agents[agent].form == Form::Hidden
    }

    fn sentence(&self, sentence: &Sentence) -> String {
        let words = sentence.template.split("{}").map(|words| words.replace('`', ""));
        words.interleave(sentence.parts.iter().map(|part| self.part(part))).collect()
    }

    fn part(&self, part: &Part) -> String {
        match part {
            Part::Text(text) => text.clone(),
            &Part::One(mention) => self.mention(mention),
            Part::Many(mentions) => {
                let shown = mentions.iter().take(MAX_LISTED).map(|&mention| self.mention(mention)).join(", ");
                match mentions.len().saturating_sub(MAX_LISTED) {
                    0 => shown,
                    rest => format!("{shown} and {rest} more"),
                }
            }
        }
    }

    /// The text by which `pidl explain` can be asked about it in turn.
    fn mention(&self, mention: Mention) -> String {
        let system = self.system;
        let (text, label) = match mention {
            Mention::Agent(agent) => (system.agent_text(agent), format!(" (@{})", agent.label())),
            Mention::Variable(variable) => (self.explainer.key(variable).into_owned(), String::new()),
        };
        self.layout.paint(MENTION, &text) + &label
    }

    /// Quotes the agents of `sentence`, or its variables if it has none.
    fn quote(&self, sentence: &Sentence, out: &mut dyn Write) -> io::Result<()> {
        let written = &self.system.written;
        let (mut agents, mut variables) = (Vec::new(), Vec::new());
        for part in &sentence.parts {
            match *part {
                Part::One(Mention::Agent(agent)) => agents.push(written.agents[agent].span),
                Part::One(Mention::Variable(var)) if var != VarId::INTRUDER => {
                    variables.push(written.binders[var].span)
                }
                _ => {}
            }
        }
        let lines = if agents.is_empty() { variables } else { agents }.into_iter().map(|span| self.excerpt(span));
        lines.unique().try_for_each(|line| writeln!(out, "{}", self.layout.paint(QUOTE, &line)))
    }

    fn excerpt(&self, span: Span) -> String {
        let source = &self.system.source;
        let (text, number) = (source.text(), source.position(span.start).line);
        let line = source.line(number).unwrap_or(span).range();
        let (mut from, mut to) = (line.start, line.end);
        if line.len() > 3 * CONTEXT_BYTES {
            from = text.ceil_char_boundary((span.start as usize).saturating_sub(CONTEXT_BYTES).max(from));
            to = text.floor_char_boundary((span.start as usize + 2 * CONTEXT_BYTES).min(to));
        }
        let cut = |is_cut: bool| if is_cut { "…" } else { "" };
        let quoted = printable(text[from..to].replace('\t', " ").trim());
        format!("{number:>9} │ {}{quoted}{}", cut(from > line.start), cut(to < line.end))
    }
}
