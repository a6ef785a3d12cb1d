//! What must hold of every input. A panic here is a finding.

use pidl::syntax::{Dialect, format};
use pidl::{Diagnostic, Source, System};

/// A text is refused with errors that can be shown, or it survives formatting.
pub fn notation(text: &str, dialect: Dialect) {
    let source = Source::new("fuzz.pi", text);
    let system = match System::parse(source.clone(), Some(dialect)) {
        Ok(system) => system,
        Err(errors) => return show(&source, &errors),
    };
    show(&source, &system.warnings);
    for agent in system.agents() {
        assert!(system.agents_written(&system.agent_text(agent)).contains(&agent), "an agent's text must name it");
    }
    let formatted = format(source.text(), Some(dialect)).expect("what parses can be formatted");
    let again = System::parse(Source::new("formatted.pi", &formatted), Some(Dialect::Pisa));
    let again = again.unwrap_or_else(|errors| panic!("{errors:?} in\n{formatted}"));
    assert_eq!(*again.core, *system.core, "formatting changed the core:\n{formatted}");
    assert!(again.written.comments.len() >= system.written.comments.len(), "a comment is lost:\n{formatted}");
    assert_eq!(format(&formatted, None).as_ref(), Ok(&formatted), "formatting is not idempotent");
}

/// Lays out `diagnostics`, whose spans must all be slices of `source`.
pub fn show(source: &Source, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let mut spans = diagnostic.related.iter().map(|(span, _)| *span).chain([diagnostic.span]);
        assert!(spans.all(|span| source.text().get(span.range()).is_some()), "{diagnostic:?} is out of place");
    }
    // Layout is slow, and a few are enough.
    pidl::report::diagnostics::render(source, &diagnostics[..diagnostics.len().min(2)]);
}
