//! Diagnostics laid out with their source lines.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::source::Source;

/// More diagnostics than this are counted instead of shown.
const MAX_SHOWN: usize = 100;
/// The same for the warnings of one check, so that they cannot crowd out the others.
const MAX_SHOWN_OF_A_CHECK: usize = 20;
/// How much of a line is quoted on either side of a span. Generated files have lines of megabytes.
const CONTEXT_BYTES: usize = 160;
/// Places this close together are laid out as one passage.
const PASSAGE_BYTES: usize = 32 << 10;

/// Lays out `diagnostics` about `source`, the most severe first, with terminal colours.
pub fn render(source: &Source, diagnostics: &[Diagnostic]) -> String {
    let mut ordered: Vec<&Diagnostic> = diagnostics.iter().collect();
    ordered.sort_by_key(|diagnostic| (std::cmp::Reverse(diagnostic.severity), diagnostic.span));
    let mut of_check = FxHashMap::<_, usize>::default();
    let shown = ordered.into_iter().filter(|diagnostic| {
        let count = of_check.entry(&diagnostic.code).or_default();
        *count += 1;
        diagnostic.severity == Severity::Error || *count <= MAX_SHOWN_OF_A_CHECK
    });
    let mut parts: Vec<String> = shown.take(MAX_SHOWN).map(|one| render_one(source, one)).collect();
    if diagnostics.len() > parts.len() {
        parts.push(format!("… and {} more in {}", diagnostics.len() - parts.len(), source.name()));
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
    let related = diagnostic.related.iter().map(|(span, label)| (AnnotationKind::Context, *span, Some(label)));
    let places: Vec<_> = std::iter::once((AnnotationKind::Primary, diagnostic.span, None)).chain(related).collect();
    let excerpts: Vec<Excerpt> = places.iter().map(|&(_, span, _)| excerpt(source, span)).collect();
    let snippet = |quoted: Range<usize>, shown: Range<usize>| {
        let annotations = shown.map(|at| {
            let ((kind, _, label), marked) = (places[at], &excerpts[at].marked);
            kind.span(marked.start - quoted.start..marked.end - quoted.start).label(label)
        });
        let line = source.position(quoted.start as u32).line as usize;
        Snippet::source(&source.text()[quoted.clone()]).line_start(line).annotations(annotations)
    };
    let passage = (excerpts.iter().map(|excerpt| excerpt.quoted.clone()))
        .fold(excerpts[0].quoted.clone(), |all, one| all.start.min(one.start)..all.end.max(one.end));
    let mut group = Group::with_title(title);
    let position = source.position(diagnostic.span.start);
    // The layout library works out the position from what it is given, and takes only `\n` for a line break.
    let is_plain = |text: &str| !text.is_empty() && text.split('\r').skip(1).all(|after| after.starts_with('\n'));
    let starts_line = source.position(passage.start as u32).column == 1;
    if starts_line && passage.len() <= PASSAGE_BYTES && is_plain(&source.text()[passage.clone()]) {
        group = group.element(snippet(passage, 0..places.len()).path(source.name()));
    } else {
        let origin = Origin::path(source.name()).line(position.line as usize).char_column(position.column as usize);
        let snippets = excerpts.iter().enumerate().map(|(at, excerpt)| snippet(excerpt.quoted.clone(), at..at + 1));
        group = group.element(origin).elements(snippets);
    }
    if let Some(help) = &diagnostic.help {
        group = group.element(Level::HELP.message(help));
    }
    Renderer::styled().render(&[group])
}

/// The part of one line that is quoted for a span, and the part of that which is underlined.
struct Excerpt {
    quoted: Range<usize>,
    marked: Range<usize>,
}

fn excerpt(source: &Source, span: Span) -> Excerpt {
    let text = source.text();
    let line = source.line(source.position(span.start).line).unwrap_or(span).range();
    let start = (span.start as usize).min(line.end);
    let from = text.ceil_char_boundary(start.saturating_sub(CONTEXT_BYTES).max(line.start));
    let to = text.floor_char_boundary((start + CONTEXT_BYTES).min(line.end));
    Excerpt { quoted: from..to, marked: start..(span.end as usize).clamp(start, to) }
}
