//! Reads the rows that rules have derived.

use itertools::Itertools;

use super::results::Cell;
use crate::datalog::{Column, Database, RelationId};
use crate::diagnostic::{Diagnostic, Severity, Span};

const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Note];

/// How the ids in rows are read.
pub(crate) trait Places {
    /// Where the thing with this id is written, if there is one.
    fn span(&self, id: i32) -> Option<Span>;
    /// What reports show for the number `value` in `column`.
    fn show(&self, column: &Column, value: i32) -> Cell;
}

/// The rows of `relation` in the result of a run.
pub(crate) fn cells(database: &Database, relation: RelationId) -> Vec<Vec<Cell>> {
    database.rows(relation).map(|row| row.into_iter().map(Cell::from).collect()).collect()
}

/// Rows of `finding` as diagnostics, in text order.
pub(crate) fn findings(rows: Vec<Vec<Cell>>, places: &impl Places) -> Result<Vec<Diagnostic>, String> {
    let finding = |row: Vec<Cell>| {
        let Some((Cell::Number(place), word, code, message)) = row.into_iter().collect_tuple() else {
            unreachable!("`finding` is declared with a place and three texts")
        };
        let nowhere = || format!("the finding `{code}` is at {place}, which stands for nothing in the input");
        let span = if place == 0 { Span::default() } else { places.span(place).ok_or_else(nowhere)? };
        let finding = Diagnostic::new(severity(&word.to_string())?, span, message.to_string());
        Ok(Diagnostic { code: Some(code.to_string()), ..finding })
    };
    rows.into_iter().map(finding).process_results(|findings| findings.sorted().dedup().collect())
}

pub(super) fn severity(word: &str) -> Result<Severity, String> {
    let unknown = || format!("the severity of a finding is \"error\", \"warning\" or \"note\", and not {word:?}");
    SEVERITIES.into_iter().find(|severity| severity.as_str() == word).ok_or_else(unknown)
}
