//! Diagnostics laid out with their source lines.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::source::Source;

/// More diagnostics than this are counted instead of shown.
const MAX_SHOWN: usize = 100;
/// How much of a line is quoted on either side of a span. Generated files have lines of megabytes.
const CONTEXT_BYTES: usize = 160;

/// Lays out `diagnostics` about `source`, the most severe first, with terminal colours.
pub fn render(source: &Source, diagnostics: &[Diagnostic]) -> String {
    let mut ordered: Vec<&Diagnostic> = diagnostics.iter().collect();
    ordered.sort_by_key(|diagnostic| (std::cmp::Reverse(diagnostic.severity), diagnostic.span));
    let mut parts: Vec<String> = ordered.iter().take(MAX_SHOWN).map(|one| render_one(source, one)).collect();
    if diagnostics.len() > MAX_SHOWN {
        parts.push(format!("… and {} more in {}", diagnostics.len() - MAX_SHOWN, source.name()));
    }
    parts.join("\n\n")
}

/// One line without colours: `name:line:column: message`.
pub fn one_line(source: &Source, diagnostic: &Diagnostic) -> String {
    format!("{}:{}: {}", source.name(), source.position(diagnostic.span.start), diagnostic.message)
}

fn render_one(source: &Source, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut title = level.primary_title(&diagnostic.message);
    if let Some(code) = &diagnostic.code {
        title = title.id(code);
    }
    let position = source.position(diagnostic.span.start);
    let origin = Origin::path(source.name()).line(position.line as usize).char_column(position.column as usize);
    let mut group = Group::with_title(title).element(origin);
    let related = diagnostic.related.iter().map(|(span, label)| (AnnotationKind::Context, *span, Some(label)));
    for (kind, span, label) in std::iter::once((AnnotationKind::Primary, diagnostic.span, None)).chain(related) {
        let (line, quoted, marked) = excerpt(source, span);
        group = group.element(Snippet::source(quoted).line_start(line).annotation(kind.span(marked).label(label)));
    }
    if let Some(help) = &diagnostic.help {
        group = group.element(Level::HELP.message(help));
    }
    Renderer::styled().render(&[group])
}

/// The number of the line on which `span` starts, the part of it to quote, and the span within that.
fn excerpt(source: &Source, span: Span) -> (usize, &str, std::ops::Range<usize>) {
    let (text, number) = (source.text(), source.position(span.start).line);
    let line = source.line(number).unwrap_or(span).range();
    let start = (span.start as usize).min(line.end);
    let from = text.ceil_char_boundary(start.saturating_sub(CONTEXT_BYTES).max(line.start));
    let to = text.floor_char_boundary((start + CONTEXT_BYTES).min(line.end));
    (number as usize, &text[from..to], start - from..(span.end as usize).clamp(start, to) - from)
}
