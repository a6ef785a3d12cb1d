//! Mistakes that show in a whole file once its names are resolved.

mod definitions;
mod names;

use super::ast::{File, ItemKind};
use super::findings::Findings;
use super::lower::Lowered;
use super::tokens::abridged;
use crate::diagnostic::{Diagnostic, Span};

/// How many earlier main processes an error points at.
const MAX_RELATED: usize = 4;

/// Checks a file that has no syntax errors.
pub fn check(text: &str, file: &File, lowered: &Lowered, findings: &mut Findings) {
    let subject = Subject { text, file, lowered };
    one_main_process(subject, findings);
    definitions::check(subject, findings);
    names::check(subject, findings);
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    text: &'a str,
    file: &'a File,
    lowered: &'a Lowered,
}

impl<'a> Subject<'a> {
    fn slice(self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    fn quote(self, span: Span) -> String {
        abridged(self.slice(span))
    }

    /// The position in [`File::items`] of the item around `span`.
    fn item_at(self, span: Span) -> usize {
        self.file.items.partition_point(|item| item.span.start <= span.start) - 1
    }

    /// The name of `item`, if it is a definition.
    fn defined(self, item: usize) -> Option<Span> {
        match &self.file.items[item].kind {
            ItemKind::Definition { head, .. } => Some(self.file.names(&head.names)[0]),
            _ => None,
        }
    }

    fn main_processes(self) -> impl Iterator<Item = usize> {
        (0..self.file.items.len()).filter(move |&item| matches!(self.file.items[item].kind, ItemKind::Main(_)))
    }
}

fn one_main_process(subject: Subject, findings: &mut Findings) {
    let mains: Vec<Span> = subject.main_processes().map(|item| subject.file.items[item].span).collect();
    match mains[..] {
        [_] => {}
        [] => {
            let end = subject.text.trim_end().len();
            findings.error(Diagnostic::error(Span::new(end, end), "this file has no process to run"));
        }
        [first, ..] => {
            let message = format!("this file has {} bare processes, and only one can be the main process", mains.len());
            let error = Diagnostic::error(first, message).with_help("keep one, or join them with `|`");
            let others = mains.iter().skip(1).take(MAX_RELATED);
            findings.error(others.fold(error, |error, &other| error.with_related(other, "here is another")));
        }
    }
}
