//! Rule files that extend an analysis: the lints that are always on, and those of `--rules`.

mod results;

pub use results::{Cell, Extension, OutputRelation};
