//! A subset of Soufflé's Datalog, on two engines. This module knows nothing of the pi-calculus.
//!
//! One planner feeds both. The rules that ship with pidl become Ascent programs when it is built
//! ([`builtin`]), and any program can run on Differential Dataflow.

pub mod builtin;
mod database;
mod dataflow;
mod delimited;
mod evaluate;
mod lang;
pub(crate) mod provenance;
mod row;
mod store;
mod worklist;

pub use database::{Database, Value};
pub use dataflow::{Changes, Cluster, Options, Session};
pub use delimited::Transfer;
pub use lang::{
    Aggregate, Aggregator, Atom, Column, Directive, Function, Kind, Literal, Located, Parameter, Program, Relation,
    RelationId, Rule, Term, Variable,
};

/// Why a run gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// A function had no value, as in a division by zero.
    #[error("{}", .0.diagnostic.message)]
    Rule(Box<Located>),
    /// A relation outgrew a limit of [`Options`].
    #[error("{}", .0.diagnostic.message)]
    Limit(Box<Located>),
    /// The caller's signal to stop was due.
    #[error("the rules were stopped before they had finished")]
    Stopped,
    /// The workers could not start, or lost a peer.
    #[error("{0}")]
    Cluster(String),
}
