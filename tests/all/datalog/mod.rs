//! The rule language, its engines, and the flow analysis that runs on them.

mod cluster;
mod commands;
mod engines;
mod flow;
mod language;
mod naive;
mod random;
