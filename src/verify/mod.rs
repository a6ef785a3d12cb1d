//! Properties: a proof, or a run that breaks them.

pub mod counter;
mod goal;
pub mod machine;
mod meter;
pub mod run;

pub use goal::{Goal, Group};
pub use meter::Meter;
