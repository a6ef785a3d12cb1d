//! Verdicts as a table, as JSON and as SARIF. These types are the same for every input language.

mod json;
mod sarif;
mod story;
mod table;
mod wording;

pub use self::json::write_json;
pub use self::sarif::write_sarif;
pub use self::story::{Story, TooLong};
pub use self::table::{write_table, write_trace};
pub use self::wording::{check_assertions, free_names_note};
use crate::diagnostic::{Diagnostic, Span};
use crate::extension::OutputRelation;
use crate::source::Source;

/// The verdicts on one file.
#[derive(Clone, Debug)]
pub struct Checked {
    /// The text that the spans point into.
    pub source: Source,
    /// One verdict for each property, in the order given.
    pub verdicts: Vec<Verdict>,
    /// What the verdicts assume, such as which free names are open.
    pub notes: Vec<String>,
    /// Warnings and lints. JSON and SARIF carry them; beside a table they go to standard error.
    pub findings: Vec<Diagnostic>,
    /// The outputs of rule files.
    pub relations: Vec<OutputRelation>,
}

/// What became of a property. The order is that of precedence for the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It holds in every run.
    Proved,
    /// Neither a proof nor a run was found.
    Unknown,
    /// A run breaks it.
    Violated,
}

impl Status {
    /// The word that reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Status::Proved => "proved",
            Status::Unknown => "unknown",
            Status::Violated => "violated",
        }
    }
}

/// The answer on one property.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// The property as it was written.
    pub property: String,
    /// Where the file states it, if it does.
    pub span: Option<Span>,
    /// The answer.
    pub status: Status,
    /// Why it holds, how it is broken, or what ran out.
    pub reason: String,
    /// The run that breaks it.
    pub trace: Option<Trace>,
}

/// A run, told in the words of its source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// What the run starts from, such as its inputs.
    pub given: Vec<String>,
    /// What happens, in order.
    pub steps: Vec<Event>,
    /// The index of the step from which the rest can repeat for ever.
    pub loop_from: Option<usize>,
    /// What is wrong at the end.
    pub outcome: Vec<Event>,
    /// The same run for programs: the `trace` of the JSON report.
    pub json: serde_json::Value,
}

/// One line of a [`Trace`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// What happens.
    pub text: String,
    /// The places that take part, in the order in which the text names them.
    pub spans: Vec<Span>,
    /// For each span, the number of the instance that runs there. Empty in a language that has no instances.
    pub instances: Vec<Option<usize>>,
}
