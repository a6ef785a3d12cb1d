//! A subset of Soufflé's Datalog, on two engines. This module knows nothing of the pi-calculus.
//!
//! One planner feeds both. The rules that ship with pidl become Ascent programs when it is built
//! ([`builtin`]), and any program can run on Differential Dataflow.

pub mod builtin;
mod database;
mod evaluate;
mod lang;
mod store;

pub use database::{Database, Value};
pub use lang::{
    Aggregate, Aggregator, Atom, Column, Directive, Function, Kind, Literal, Located, Parameter, Program, Relation,
    RelationId, Rule, Term, Variable,
};

/// Why a run gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// A rule divided by zero, say, or a relation outgrew a limit.
    #[error("{}", .0.diagnostic.message)]
    Rule(Box<Located>),
    /// The caller's signal to stop was due.
    #[error("the rules were stopped before they had finished")]
    Stopped,
    /// The workers could not start, or lost a peer.
    #[error("{0}")]
    Cluster(String),
}
