//! Properties: a proof, or a run that breaks them.

pub mod counter;
mod goal;

pub use goal::{Goal, Group};
