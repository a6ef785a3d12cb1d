//! The three notations: what they mean, what is said about mistakes, and `pidl fmt`.

mod errors;
mod format;
mod limits;
mod meaning;
mod random;
mod warnings;

use pidl::syntax::Dialect;
use pidl::{Diagnostic, Source, System};

fn parse(text: &str, dialect: Option<Dialect>) -> Result<System, Vec<Diagnostic>> {
    System::parse(Source::new("test.pi", text), dialect)
}

/// The diagnostics about `text`, whether or not it is accepted.
fn diagnostics(text: &str) -> Vec<Diagnostic> {
    parse(text, None).map_or_else(|errors| errors, |system| system.warnings)
}

/// Checks that there is one diagnostic at each `«…»` of `marked`, and no other.
///
/// The code or the message of each must contain the next of `expected`.
#[track_caller]
fn assert_marked(marked: &str, expected: &[&str]) {
    let text = marked.replace(['«', '»'], "");
    let mut found = diagnostics(&text);
    found.sort();
    let mut remarked = text;
    for diagnostic in found.iter().rev() {
        remarked.insert(diagnostic.span.end as usize, '»');
        remarked.insert(diagnostic.span.start as usize, '«');
    }
    assert_eq!(remarked, marked, "{found:#?}");
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (diagnostic, expected) in found.iter().zip(expected) {
        let said = format!("{:?} {} {:?}", diagnostic.code, diagnostic.message, diagnostic.help);
        assert!(said.contains(expected), "{said} lacks {expected}");
    }
}
