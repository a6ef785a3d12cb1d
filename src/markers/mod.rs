//! The marker pass: between which instances names travel.
//!
//! It starts from the names and meetings that flow allows, and knows nothing of spellings or counts.

mod affine;
mod agenda;
mod automaton;
mod equalities;
mod expression;
mod grammar;
mod guard;
mod language;
#[cfg(test)]
mod laws;
mod meeting;
mod pair;
mod pass;
mod plan;
mod relation;
mod slots;
mod solution;
mod store;
mod windows;

pub use automaton::Automaton;
pub(crate) use grammar::Grammar;
pub(crate) use pass::Pass;
pub(crate) use plan::Plan;
pub use relation::{Constraint, Markers, Pattern, Word};
pub(crate) use solution::Solution;
pub(crate) use store::Store;
pub(crate) use windows::Home;
pub use windows::{Letter, MAX_LETTERS};
