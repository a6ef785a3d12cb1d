//! Text to core: one parser for each notation, and one lowering for all of them.

pub mod ast;
mod lower;
mod pisa;
pub(crate) mod tokens;

pub(crate) use lower::{Lowered, lower};
pub use tokens::MAX_NESTING;

use crate::diagnostic::Diagnostic;

/// A notation for the pi-calculus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// pidl's own, which extends that of Feret's π-s.a.
    Pisa,
}

impl Dialect {
    /// Every notation, in the order in which they are tried.
    pub const ALL: [Dialect; 1] = [Dialect::Pisa];

    /// The name that `--dialect` takes.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Pisa => "pisa",
        }
    }
}

/// Parses `text` in `dialect`, or in whichever notation fits.
///
/// # Errors
/// The places at which the text leaves the notation.
pub fn parse(text: &str, dialect: Option<Dialect>) -> Result<ast::File, Vec<Diagnostic>> {
    match dialect.unwrap_or(Dialect::Pisa) {
        Dialect::Pisa => pisa::parse(text),
    }
}
