//! Properties: a proof, or a run that breaks them.

pub mod counter;
mod goal;
pub mod machine;
pub mod run;

pub use goal::{Goal, Group, Meeting};
