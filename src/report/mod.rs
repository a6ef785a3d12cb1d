//! Results as people and programs read them. Each format has its own types.

pub mod analysis;
pub mod changes;
pub mod diagnostics;
mod grid;
pub mod reasons;
pub mod verdicts;

pub use grid::Layout;
