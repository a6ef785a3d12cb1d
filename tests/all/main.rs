//! The integration tests, in one binary so that they are linked once.

mod analysis;
mod command_line;
mod counter;
mod datalog;
mod docs;
mod explain;
mod extension;
mod notations;
mod support;
mod tinyscript;
mod verify;
mod watch;
