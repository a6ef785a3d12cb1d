//! The diagnostics about one file. A warning that comes by the thousand is counted, not built.

use crate::diagnostic::{Diagnostic, Severity, Span};

/// How many warnings of one check are spelled out.
const MAX_WARNINGS_OF_A_CHECK: usize = 10;

#[derive(Default)]
pub struct Findings {
    found: Vec<Diagnostic>,
    tallies: Vec<Tally>,
}

struct Tally {
    check: &'static str,
    count: usize,
    first_left_out: Span,
}

impl Findings {
    pub fn error(&mut self, error: Diagnostic) {
        self.found.push(error);
    }

    pub fn has_errors(&self) -> bool {
        self.found.iter().any(|finding| finding.severity == Severity::Error)
    }

    /// Counts a warning of `check`. Unless there are too many, `explain` gives it a message and advice.
    pub fn warn(&mut self, check: &'static str, span: Span, explain: impl FnOnce(Warning) -> Diagnostic) {
        let known = self.tallies.iter().position(|tally| tally.check == check).unwrap_or_else(|| {
            self.tallies.push(Tally { check, count: 0, first_left_out: span });
            self.tallies.len() - 1
        });
        let tally = &mut self.tallies[known];
        if tally.count < MAX_WARNINGS_OF_A_CHECK {
            self.found.push(explain(Warning { check, span }));
        } else if tally.count == MAX_WARNINGS_OF_A_CHECK {
            tally.first_left_out = span;
        }
        tally.count += 1;
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        for Tally { check, count, first_left_out } in self.tallies {
            if count > MAX_WARNINGS_OF_A_CHECK {
                let message = format!("{} more of this kind, starting here", count - MAX_WARNINGS_OF_A_CHECK);
                self.found.push(Diagnostic::warning(check, first_left_out, message));
            }
        }
        self.found
    }
}

/// A warning that has no message yet.
pub struct Warning {
    check: &'static str,
    span: Span,
}

impl Warning {
    pub fn saying(self, message: String) -> Diagnostic {
        Diagnostic::warning(self.check, self.span, message)
    }
}
