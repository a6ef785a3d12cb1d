//! The rule files that ship with pidl. The build script turns each into an Ascent program.

use std::sync::OnceLock;

use super::database::{Database, Rows};
use super::evaluate::Evaluator;
use super::lang::{Function, Program};
use super::{Failure, store};

/// A program that is compiled into pidl.
pub struct Builtin {
    texts: &'static [&'static str],
    program: OnceLock<Program>,
    /// Takes the rows out of each table, and puts those of the results in.
    solve: fn(&mut [Rows], &Evaluator),
}

impl Builtin {
    const fn new(texts: &'static [&'static str], solve: fn(&mut [Rows], &Evaluator)) -> Self {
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
        let evaluator = Evaluator::new(std::mem::take(&mut database.symbols));
        // A repeated row is harmless, except where rows are counted or returned.
        let counted = self.program().plan.must_be_sets();
        for (table, relation) in self.program().relations().iter().enumerate() {
            if relation.is_result() || counted.contains(&table) {
                database.tables[table].dedup();
            }
        }
        (self.solve)(&mut database.tables, &evaluator);
        database.symbols = std::mem::take(&mut evaluator.symbols_mut());
        evaluator.failure(self.program()).map_or(Ok(database), Err)
    }
}

pub use generated::*;

#[allow(unused, for_loops_over_fallibles, clippy::all, reason = "the code is generated")]
mod generated {
    use super::{Builtin, Function, store};
    use crate::datalog::{Aggregator, evaluate};

    fn combine<'a>(aggregator: Aggregator, values: impl Iterator<Item = (&'a u32,)>) -> Option<u32> {
        evaluate::aggregate(aggregator, values.map(|(value,)| *value))
    }

    include!(concat!(env!("OUT_DIR"), "/builtin.rs"));
}
