//! Proofs by counting, on Petri nets that abstract a system.
