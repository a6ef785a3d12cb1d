//! The rule language, its engines, and the flow analysis that runs on them.

mod engines;
mod flow;
mod naive;
mod random;
