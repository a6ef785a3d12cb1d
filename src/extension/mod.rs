//! Rule files that extend an analysis: the lints that are always on, and those of `--rules`.

mod feed;
mod findings;
mod results;

pub(crate) use feed::Feed;
pub(crate) use findings::{Places, cells, findings};
pub use results::{Cell, Extension, OutputRelation};
