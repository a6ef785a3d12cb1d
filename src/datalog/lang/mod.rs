//! The rule language: text is parsed, checked, stratified and planned.
//!
//! The build script compiles this folder too, so it imports nothing of the crate but `diagnostic`.

mod ast;
mod check;
mod clause;
mod function;
mod parser;
pub mod plan;
mod program;
pub mod strata;
mod tokens;

pub use function::{Aggregator, Function};
pub use program::{
    Aggregate, Atom, Column, Directive, Kind, Literal, Located, Parameter, Program, Relation, RelationId, Rule, Term,
    Variable,
};

impl Program {
    /// Reads one program from several texts. Each may use what any other declares.
    ///
    /// # Errors
    /// The first syntax error of each text, or else every declaration and rule that is wrong.
    pub fn compile(texts: &[&str]) -> Result<Self, Vec<Located>> {
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for (text, written) in texts.iter().enumerate() {
            match parser::parse(written) {
                Ok(items) => files.push(items),
                Err(diagnostic) => errors.push(Located { text, diagnostic: *diagnostic }),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let mut program = check::check(&files)?;
        program.strata = strata::stratify(&program).map_err(|error| vec![*error])?;
        program.plan = plan::plan(&program);
        Ok(program)
    }
}

/// A result whose error is a message about the text at hand.
type Checked<T> = Result<T, Box<crate::diagnostic::Diagnostic>>;

fn refuse<T>(span: crate::diagnostic::Span, message: impl Into<String>) -> Checked<T> {
    Err(Box::new(crate::diagnostic::Diagnostic::error(span, message)))
}

/// Refuses a feature of Soufflé that lies outside the subset.
fn unsupported<T>(span: crate::diagnostic::Span, feature: &str) -> Checked<T> {
    refuse(span, format!("pidl does not support Soufflé's {feature}"))
}
