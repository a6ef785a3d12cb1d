//! The flow analysis: the rules of `rules/`, run on the facts of a system.
