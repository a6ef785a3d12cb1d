//! Verdicts and runs for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::{Checked, Event, Status, Trace};
use crate::diagnostic::Severity;
use crate::report::Layout;
use crate::source::Source;

/// Everything under a verdict lines up with its property.
const INDENT: &str = "          ";

/// Writes each file's verdicts under its name, with their reasons and runs, and then the totals.
pub fn write_table(files: &[Checked], colour: bool, out: &mut dyn Write) -> io::Result<()> {
    let styled = |style: Style| if colour { style } else { Style::new() };
    let (bold, dim) = (styled(Style::new().bold()), styled(Style::new().dimmed()));
    for file in files {
        writeln!(out, "{bold}{}{bold:#}", file.source.name())?;
        for note in &file.notes {
            writeln!(out, "{dim}{note}{dim:#}")?;
        }
        for verdict in &file.verdicts {
            let style = styled(status_style(verdict.status));
            writeln!(out, "\n{style}{:<9}{style:#} {bold}{}{bold:#}", verdict.status.as_str(), verdict.property)?;
            writeln!(out, "{INDENT}{}", verdict.reason)?;
            if let Some(trace) = &verdict.trace {
                write_trace(&file.source, trace, INDENT, colour, out)?;
            }
        }
        Layout { colour, rows: usize::MAX, ..Layout::default() }.write_relations(&file.relations, out)?;
        writeln!(out)?;
    }
    let counts = files.iter().flat_map(|file| &file.verdicts).counts_by(|verdict| verdict.status.as_str());
    let totals = [Status::Proved, Status::Violated, Status::Unknown]
        .into_iter()
        .filter_map(|status| Some(format!("{} {}", counts.get(status.as_str())?, status.as_str())));
    let findings = files.iter().flat_map(|file| &file.findings);
    let errors = findings.filter(|finding| finding.severity == Severity::Error).count();
    let errors =
        (errors > 0 || counts.is_empty()).then(|| format!("{errors} error{}", if errors == 1 { "" } else { "s" }));
    writeln!(out, "{}", totals.chain(errors).format(", "))
}

/// Writes a run as numbered steps, each with the positions of what takes part in it.
pub fn write_trace(source: &Source, trace: &Trace, indent: &str, colour: bool, out: &mut dyn Write) -> io::Result<()> {
    let dim = if colour { Style::new().dimmed() } else { Style::new() };
    let places = |event: &Event| event.spans.iter().map(|span| source.position(span.start)).join(" → ");
    let number_width = trace.steps.len().to_string().len() + 1;
    let place_width = trace.steps.iter().chain(&trace.outcome).map(|event| places(event).chars().count()).max();
    let write_event = |out: &mut dyn Write, number: &str, event: &Event| {
        let (place, width) = (places(event), place_width.unwrap_or_default());
        writeln!(out, "{indent}{number:>number_width$} {dim}{place:<width$}{dim:#}  {}", event.text)
    };
    for given in &trace.given {
        writeln!(out, "{indent}{given}")?;
    }
    for (index, step) in trace.steps.iter().enumerate() {
        if trace.loop_from == Some(index) {
            writeln!(out, "{indent}The steps from here on can repeat for ever:")?;
        }
        write_event(out, &format!("{}.", index + 1), step)?;
    }
    trace.outcome.iter().try_for_each(|event| write_event(out, "⇒", event))
}

fn status_style(status: Status) -> Style {
    let colour = match status {
        Status::Proved => AnsiColor::Green,
        Status::Unknown => AnsiColor::Yellow,
        Status::Violated => AnsiColor::Red,
    };
    colour.on_default().bold()
}
