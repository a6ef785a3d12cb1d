//! Tinyscript, a small imperative language, and the checker for its safety policies.
//!
//! A policy goes through the rules in `rules/tinyscript`, then concrete runs, then instrumentation and a solver. This
//! module knows nothing of the pi-calculus, and starts no process: the caller supplies a [`Solver`].

mod decide;
mod facts;
mod guesses;
mod instrument;
mod machine;
mod monitor;
mod parser;
mod policy;
mod program;
mod stages;
mod symbolic;
mod value;
mod witness;

pub use decide::Checker;
pub(crate) use facts::GIVEN;
pub use facts::{Facts, compile_rules};
pub use machine::{Effect, Halt, Machine};
pub use policy::{Policy, Settings};
pub use program::{Program, StatementId, VariableId};
pub use stages::{instrumented_text, smt_text};
pub use symbolic::{Solver, SolverFailure};
pub use value::{MAX_BITS, Magnitude, Value, parse_number};
