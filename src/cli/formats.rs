//! The forms of a report on a system, and the flags that shape them.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use pidl::report::Layout;
use pidl::report::analysis::json::Json;
use pidl::report::analysis::{Report, write_summary, write_table};
use pidl::report::dot::write_dot;
use pidl::report::html::write_html;
use pidl::report::verdicts::{Verdict, check_assertions};
use pidl::{Analysis, Stop, System};

use super::files;

/// The time that a page gives to each of its assertions, and to all of them.
const ASSERTION_TIME: Duration = Duration::from_secs(2);
const ALL_ASSERTIONS_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Interactions, escapes and agents, for a terminal
    Table,
    /// Counts only
    Summary,
    /// Everything, on one line for each file
    Json,
    /// One interactive page, with the verdicts on the file's assertions
    Html,
    /// The communication graph, for Graphviz
    Dot,
}

#[derive(clap::Args, Clone)]
pub struct DetailFlags {
    /// Add markers and each agent's uses to JSON
    #[arg(long)]
    pub markers: bool,
    /// The rows of each table to show
    #[arg(long, value_name = "N", default_value_t = Layout::default().rows)]
    rows: usize,
}

impl Format {
    /// The format that the extension of `path` names, or a table.
    pub fn of_path(path: Option<&Path>) -> Self {
        let named = || Self::from_str(path?.extension()?.to_str()?, true).ok();
        named().unwrap_or(Format::Table)
    }

    /// Whether reports can follow one another in one output.
    pub fn holds_several_files(self) -> bool {
        matches!(self, Format::Table | Format::Summary | Format::Json)
    }

    /// Decides the assertions of `system`, if the report shows them.
    pub fn verdicts(self, system: &System, analysis: &Analysis) -> Result<Vec<Verdict>> {
        if self != Format::Html {
            return Ok(Vec::new());
        }
        let stop = Stop::default().child(Some(Instant::now() + ALL_ASSERTIONS_TIME));
        let verdicts = check_assertions(system, analysis, ASSERTION_TIME, &stop);
        verdicts.map_err(|errors| files::rejected(&system.source, &errors))
    }

    /// Whether the report holds the findings, so that they need not be printed beside it.
    pub fn has_findings(self) -> bool {
        self == Format::Json
    }
}

impl DetailFlags {
    /// The layout of tables in `path`, or on standard output.
    pub fn layout(&self, path: Option<&Path>) -> Layout {
        let terminal = terminal_size::terminal_size_of(io::stdout()).filter(|_| path.is_none());
        let width = terminal.map_or(Layout::default().width, |(width, _)| width.0.into());
        Layout { width, rows: self.rows, colour: files::wants_colour(path) }
    }

    /// Writes `report` to `out`, which is `path` or standard output.
    pub fn write(
        &self,
        report: Report<'_>,
        format: Format,
        path: Option<&Path>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match format {
            Format::Table => write_table(report, self.layout(path), out),
            Format::Summary => write_summary(report, out),
            Format::Json => Json { report, markers: self.markers }.write(out),
            Format::Html => write_html(report, out),
            Format::Dot => write_dot(report, out),
        }
    }
}
