//! A static analyser for mobile systems written in the pi-calculus.
//!
//! The library takes text and returns values; it reads and writes no files. [`System::parse`] reads a
//! system, [`Analysis::new`] analyses it, [`verify::check`] decides properties, [`watch::Session`]
//! follows edits, [`extension::Rules`] adds rule files, and [`report`] words the results.
//!
//! ```
//! use pidl::{Analysis, Source, System, analysis::Options};
//!
//! let text = "(# lock, busy)(lock![] | *lock?[](busy![] | busy?[]lock![]))";
//! let system = System::parse(Source::new("lock.pi", text), None).unwrap();
//! let analysis = Analysis::new(&system.core, &Options::default());
//!
//! let busy = system.agents_written("busy![]")[0];
//! assert_eq!(analysis.bounds(busy).max, Some(1));
//! assert_eq!(pidl::report::reasons::bound(&system, &analysis, busy), "busy![] + lock![] ≤ 1");
//! ```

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
pub mod watch;

pub use analysis::Analysis;
pub use diagnostic::{Diagnostic, Severity, Span};
pub use meter::Meter;
pub use source::{Position, Source};
pub use stop::Stop;
pub use system::{FreeNames, System};
