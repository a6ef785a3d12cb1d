//! Coverability of Petri nets.
