//! A file as it was written, in whichever notation. Names are spans of its text.

use std::ops::Range;

use super::Dialect;
use crate::diagnostic::Span;

/// A parsed file.
#[derive(Clone, Debug)]
pub struct File {
    /// The notation that it is written in.
    pub dialect: Dialect,
    /// Its parts, in text order. A well-formed file has exactly one [`Item::Main`].
    pub items: Vec<Item>,
    /// The lists of names, end to end, so that a list needs no allocation of its own.
    pub names: Vec<Span>,
    /// The comments, with their delimiters.
    pub comments: Vec<Span>,
}

/// A list of names: a range of [`File::names`].
pub type Names = Range<u32>;

impl File {
    /// The spellings in a list.
    pub fn list(&self, names: &Names) -> &[Span] {
        &self.names[names.start as usize..names.end as usize]
    }
}

/// A part of a file.
#[derive(Clone, Debug)]
pub enum Item {
    /// The process that runs at the start.
    Main(Process),
    /// `def name[parameters] = body;`
    Definition {
        /// The name and the parameters.
        head: Span,
        /// The name.
        name: Span,
        /// The parameters.
        parameters: Names,
        /// The process that a call starts.
        body: Process,
    },
    /// The property of an `assert`, which is read when it is checked.
    Assertion(Span),
}

/// A run of prefixes and what follows them. The run is a list, so only brackets nest.
#[derive(Clone, Debug)]
pub struct Process {
    /// All of its text.
    pub span: Span,
    /// The prefixes. Each covers those after it, and the tail.
    pub prefixes: Vec<Prefix>,
    /// What follows them.
    pub tail: Tail,
}

/// Something that covers the rest of a process.
#[derive(Clone, Debug)]
pub struct Prefix {
    /// Its own text.
    pub span: Span,
    /// What it is.
    pub kind: PrefixKind,
}

/// The kinds of prefix.
#[derive(Clone, Debug)]
pub enum PrefixKind {
    /// `(# names)`
    Restriction(Names),
    /// `[left=right]` or `[left!=right]`
    Match(Comparison),
    /// `channel![names]`
    Output(Span, Names),
    /// `channel?[names]`
    Input(Span, Names),
    /// `tau`
    Tau,
    /// `*`. Right before an input, it makes that input a resource.
    Replication,
}

/// `left=right` or `left!=right`
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// One name.
    pub left: Span,
    /// The other.
    pub right: Span,
    /// Whether the sign is `=`.
    pub equal: bool,
}

/// The end of a process.
#[derive(Clone, Debug)]
pub enum Tail {
    /// `0`, or nothing.
    Nil,
    /// Parts joined by `|`, or one part in brackets.
    Parallel(Vec<Process>),
    /// Two or more branches joined by `+`.
    Choice(Vec<Process>),
    /// `name[arguments]`
    Call {
        /// The name and the arguments.
        span: Span,
        /// The name.
        name: Span,
        /// The arguments.
        arguments: Names,
    },
    /// `if comparison then first else second`
    If(Comparison, Box<[Process; 2]>),
}
