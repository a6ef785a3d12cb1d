//! The box modality as a formula over a program's inputs, and the questions that a solver is asked about it.

mod graph;
mod smt;
mod summary;
mod unroll;

pub use smt::{Answer, Model, Oracle, Solver, SolverFailure, definitions, expression};
pub use summary::prove_by_induction;
pub use unroll::{Beyond, unroll};
