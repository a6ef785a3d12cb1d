//! Text to core: one grammar for each notation, and one lowering for all of them.

mod ast;
mod findings;
mod format;
mod lints;
mod lower;
mod pifra;
mod pisa;
mod reader;
mod spelling;
mod stargazer;
pub(crate) mod tokens;

use std::cmp::Reverse;

use self::ast::File;
pub(crate) use self::ast::Kind;
use self::findings::Findings;
pub use self::format::format;
use self::reader::Reading;
pub(crate) use self::spelling::normalised;
pub use self::tokens::MAX_NESTING;
use crate::diagnostic::{Diagnostic, Severity};
use crate::system::{Shape, Written};

/// A notation for the pi-calculus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// pidl's own, which extends that of Feret's π-s.a.
    Pisa,
    /// That of D'Osualdo's James Bound and Stargazer.
    Stargazer,
    /// That of Leung's pifra.
    Pifra,
}

impl Dialect {
    /// Every notation.
    pub const ALL: [Dialect; 3] = [Dialect::Pisa, Dialect::Stargazer, Dialect::Pifra];

    /// The name that `--dialect` takes.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Pisa => "pisa",
            Dialect::Stargazer => "stargazer",
            Dialect::Pifra => "pifra",
        }
    }

    fn read(self, text: &str) -> Reading {
        match self {
            Dialect::Pisa => reader::read::<pisa::Pisa>(text),
            Dialect::Stargazer => stargazer::read(text),
            Dialect::Pifra => reader::read::<pifra::Pifra>(text),
        }
    }
}

/// A well-formed file, and what it means.
pub(crate) struct Understood {
    pub dialect: Dialect,
    pub shape: Shape,
    pub written: Written,
    pub warnings: Vec<Diagnostic>,
}

/// Reads `text` in `dialect`, or in whichever notation fits. On failure, errors come before warnings.
pub(crate) fn understand(text: &str, dialect: Option<Dialect>) -> Result<Understood, Vec<Diagnostic>> {
    understand_file(text, dialect).map(|(_, understood)| understood)
}

fn understand_file(text: &str, dialect: Option<Dialect>) -> Result<(File, Understood), Vec<Diagnostic>> {
    let (dialect, Reading { file, errors, .. }) = match dialect {
        Some(dialect) => (dialect, dialect.read(text)),
        None => best_reading(text),
    };
    let mut findings = Findings::default();
    let lowered = lower::lower(text, &file, &mut findings);
    let mut found = errors;
    if let Some(first) = found.first_mut() {
        first.message += &format!(" (in the {} notation)", dialect.name());
        // The rest is incomplete, so only what is wrong with the parts that were read can be trusted.
        found.extend(findings.finish().into_iter().filter(|finding| finding.severity == Severity::Error));
    } else {
        lints::check(text, &file, &lowered, &mut findings);
        found = findings.finish();
    }
    found.sort_by_key(|diagnostic| (Reverse(diagnostic.severity), diagnostic.span));
    if found.first().is_some_and(|first| first.severity == Severity::Error) {
        return Err(found);
    }
    Ok((file, Understood { dialect, shape: lowered.shape, written: lowered.written, warnings: found }))
}

/// The first notation that reads `text`, or else the one that gets furthest.
fn best_reading(text: &str) -> (Dialect, Reading) {
    let progress = |reading: &Reading| (reading.errors[0].span.start, Reverse(reading.skipped + reading.errors.len()));
    let mut best = (Dialect::Pisa, Dialect::Pisa.read(text));
    if best.1.errors.is_empty() {
        return best;
    }
    // A few texts fit both. Then `a'<x>` is pifra's output on `a`, and `a(x)` alone is Stargazer's input.
    let others = match text.contains('\'') {
        true => [Dialect::Pifra, Dialect::Stargazer],
        false => [Dialect::Stargazer, Dialect::Pifra],
    };
    for dialect in others {
        let reading = dialect.read(text);
        if reading.errors.is_empty() {
            return (dialect, reading);
        }
        if progress(&reading) > progress(&best.1) {
            best = (dialect, reading);
        }
    }
    best
}

/// The ways to read `text` as one agent, in `dialect` or in pidl's notation: its kind and its names.
pub(crate) fn agent_readings(text: &str, dialect: Dialect) -> Vec<(Kind, Vec<String>)> {
    let read = |dialect: Dialect, text: &str| {
        let Reading { file, errors, .. } = dialect.read(text);
        let ([prefix], []) = (file.prefixes.as_slice(), errors.as_slice()) else { return None };
        let names = file.names(&prefix.names).iter().map(|name| normalised(&text[name.range()]).into_owned());
        Some((prefix.kind, names.collect()))
    };
    // pifra's prefixes need a continuation, and without one an input is a call.
    let continued = format!("{text}.0");
    [read(Dialect::Pisa, text), read(dialect, text), read(dialect, &continued)].into_iter().flatten().collect()
}
