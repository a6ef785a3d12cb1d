//! Coverability of nets, and proofs on the counter system.

mod certificates;
mod nets;
mod proofs;
mod runs;
mod simplex;
