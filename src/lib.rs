//! A static analyser for mobile systems written in the pi-calculus.

pub mod datalog;
mod diagnostic;
pub mod extension;
pub mod facts;
pub mod flow;
pub mod ids;
mod meter;
pub mod net;
pub mod report;
mod source;
mod stop;
pub mod syntax;
pub mod system;
pub mod tinyscript;
pub mod verify;

pub use diagnostic::{Diagnostic, Severity, Span};
pub use meter::Meter;
pub use source::{Position, Source};
pub use stop::Stop;
pub use system::{FreeNames, System};
