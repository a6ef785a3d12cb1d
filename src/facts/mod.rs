//! A core system as base relations.
