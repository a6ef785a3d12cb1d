//! A static analyser for mobile systems written in the pi-calculus.

pub mod analysis;
mod counting;
pub mod datalog;
mod diagnostic;
pub mod extension;
pub mod facts;
pub mod flow;
pub mod ids;
pub mod markers;
mod meter;
pub mod net;
pub mod report;
mod source;
mod sparse;
mod stop;
pub mod syntax;
pub mod system;
pub mod tinyscript;
mod union_find;
pub mod verify;

pub use analysis::Analysis;
pub use diagnostic::{Diagnostic, Severity, Span};
pub use meter::Meter;
pub use source::{Position, Source};
pub use stop::Stop;
pub use system::{FreeNames, System};
