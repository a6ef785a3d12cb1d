//! Results as people and programs read them. Each format has its own types.

pub mod analysis;
pub mod changes;
pub mod diagnostics;
pub mod dot;
pub mod explain;
pub mod graph;
mod grid;
pub mod html;
pub mod reasons;
pub mod verdicts;

pub use grid::Layout;
