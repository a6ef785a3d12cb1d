//! The rule files that ship with pidl. The build script turns each into an Ascent program.

use std::cell::OnceCell;
use std::sync::OnceLock;

use super::database::{Database, Rows};
use super::evaluate::{Evaluator, Fault};
use super::lang::{Function, Program};
use super::{Failure, store};

/// A program that is compiled into pidl.
pub struct Builtin {
    texts: &'static [&'static str],
    program: OnceLock<Program>,
    /// Takes the rows out of each table, and puts those of the results in.
    solve: fn(&mut [Rows], &Context),
}

impl Builtin {
    const fn new(texts: &'static [&'static str], solve: fn(&mut [Rows], &Context)) -> Self {
        Self { texts, program: OnceLock::new(), solve }
    }

    /// The rule files that it is made of.
    pub fn texts(&self) -> &'static [&'static str] {
        self.texts
    }

    /// The program, for its relations or to run it on another engine.
    pub fn program(&self) -> &Program {
        self.program.get_or_init(|| Program::compile(self.texts).expect("the build script compiled these texts"))
    }

    /// Runs the program on Ascent, and returns the relations with an `.output` or a `.printsize`.
    ///
    /// # Errors
    /// A function had no value, as in a division by zero.
    pub fn run(&self, mut database: Database) -> Result<Database, Failure> {
        let context =
            Context { evaluator: Evaluator::new(std::mem::take(&mut database.symbols)), fault: OnceCell::new() };
        (self.solve)(&mut database.tables, &context);
        database.symbols = std::mem::take(&mut context.evaluator.symbols_mut());
        match context.fault.into_inner() {
            Some((fault, rule)) => Err(fault.at(self.program(), rule)),
            None => Ok(database),
        }
    }
}

/// What generated rules call to compute a term.
struct Context {
    evaluator: Evaluator,
    fault: OnceCell<(Fault, usize)>,
}

impl Context {
    #[inline(always)]
    fn apply(&self, function: Function, operands: &[u32], rule: usize) -> Option<u32> {
        self.evaluator.apply(function, operands).map_err(|fault| self.fault.set((fault, rule))).ok()
    }
}

pub use generated::*;

#[allow(unused, clippy::all, reason = "the code is generated")]
mod generated {
    use super::{Builtin, Function, store};
    use crate::datalog::{Aggregator, evaluate};

    fn combine<'a>(aggregator: Aggregator, values: impl Iterator<Item = (&'a u32,)>) -> Option<u32> {
        evaluate::aggregate(aggregator, values.map(|(value,)| *value))
    }

    include!(concat!(env!("OUT_DIR"), "/builtin.rs"));
}
