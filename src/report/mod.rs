//! Results as people and programs read them. Each format has its own types.

pub mod diagnostics;
pub mod verdicts;
