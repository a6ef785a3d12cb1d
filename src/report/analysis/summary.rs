//! The report as counts.

use std::io::{self, Write};

use super::Report;

/// Writes one line for each count, after the file's name.
pub fn write_summary(report: Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Report { system, analysis, extension, .. } = report;
    let with_max = |max| system.agents().filter(|&agent| analysis.bounds(agent).max == max).count();
    let counts = [
        ("agents", Some(system.agents().len())),
        ("dead agents", Some(with_max(Some(0)))),
        ("agents with no bound", analysis.options().passes.counting.then(|| with_max(None))),
        ("interactions", Some(system.variables().map(|variable| report.names_in(variable).len()).sum())),
        ("free names", Some(report.free_names().count())),
        ("escaped names", Some(report.escaped().count())),
        ("findings", Some(report.findings().count())),
        ("notes on precision", Some(analysis.notes().len())),
    ];
    writeln!(out, "{}", system.source.name())?;
    let relations = extension.relations.iter().map(|relation| (&*relation.name, Some(relation.rows.len())));
    for (title, count) in counts.into_iter().chain(relations) {
        count.map_or(Ok(()), |count| writeln!(out, "  {title:<22} {count:>9}"))?;
    }
    Ok(())
}
