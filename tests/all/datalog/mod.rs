//! The rule language, its engines, and the flow analysis that runs on them.

mod flow;
