//! A file as it was written, in whichever notation. Names are spans of its text.
//!
//! The tree lies in flat tables, so it needs few allocations, and dropping it does not recurse.

use std::ops::Range;

use crate::diagnostic::Span;

/// A parsed file, or as much of it as could be understood.
#[derive(Default)]
pub struct File {
    /// Its parts, in text order. A well-formed file has exactly one [`ItemKind::Main`].
    pub items: Vec<Item>,
    /// Every process, each before its parts.
    pub processes: Vec<Process>,
    /// Every prefix, in text order.
    pub prefixes: Vec<Prefix>,
    /// The lists of names, end to end.
    pub names: Vec<Span>,
    /// The comments, with their delimiters.
    pub comments: Vec<Span>,
}

/// A range of [`File::names`].
pub type Names = Range<u32>;
/// A position in [`File::processes`].
pub type ProcessId = usize;

pub struct Item {
    /// All of its text, without a closing `;`.
    pub span: Span,
    pub kind: ItemKind,
}

pub enum ItemKind {
    /// The process that runs at the start.
    Main(ProcessId),
    /// `def A[x] = body;`. The head is written like a call.
    Definition { head: Prefix, body: ProcessId },
    /// The property of an `assert`, which is read when it is checked.
    Assertion(Span),
    /// Stargazer's `#global`: names that are free on purpose.
    Globals(Names),
}

/// A run of prefixes, and then a list of parts. Both may be empty, and `0` has neither.
pub struct Process {
    /// All of its text.
    pub span: Span,
    /// A range of [`File::prefixes`]. Each covers those after it, and the parts.
    pub prefixes: Range<u32>,
    /// The first process after this one that is not inside it.
    pub end: u32,
    /// Whether `+` joins it to the next part of its list, rather than `|`.
    pub before_plus: bool,
}

/// Something that covers the rest of a process.
pub struct Prefix {
    /// Its own text.
    pub span: Span,
    pub kind: Kind,
    /// Every name in it, in text order, so a channel comes first.
    pub names: Names,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `(# a, b)`
    Restriction,
    /// `[a=b]` or `[a!=b]`
    Match { equal: bool },
    /// `c![a]`
    Output,
    /// `c?[a]`
    Input,
    /// `*c?[a]`
    Resource,
    /// `tau`
    Tau,
    /// `*` before anything but an input.
    Replication,
    /// `A[a]`. It ends its run, and no parts follow.
    Call,
    /// `if a=b`. It ends its run, and the two parts are its branches.
    If { equal: bool },
}

impl File {
    pub fn names(&self, names: &Names) -> &[Span] {
        &self.names[names.start as usize..names.end as usize]
    }

    pub fn prefixes(&self, process: ProcessId) -> &[Prefix] {
        let Range { start, end } = self.processes[process].prefixes;
        &self.prefixes[start as usize..end as usize]
    }

    pub fn parts(&self, process: ProcessId) -> Parts<'_> {
        Parts { processes: &self.processes, next: process + 1, end: self.processes[process].end as usize }
    }

    /// The part of `process`, if it has exactly one.
    pub fn only_part(&self, process: ProcessId) -> Option<ProcessId> {
        let mut parts = self.parts(process);
        parts.next().filter(|_| parts.is_empty())
    }

    /// Looks through brackets that hold a single process.
    pub fn without_brackets(&self, mut process: ProcessId) -> ProcessId {
        while let Some(part) = self.only_part(process).filter(|_| self.prefixes(process).is_empty()) {
            process = part;
        }
        process
    }
}

/// Neighbours in a list.
#[derive(Clone)]
pub struct Parts<'a> {
    processes: &'a [Process],
    next: ProcessId,
    end: ProcessId,
}

impl<'a> Parts<'a> {
    pub fn is_empty(&self) -> bool {
        self.next == self.end
    }

    /// Takes the branches of the sum that comes next, if one does. So `+` binds tighter than `|`.
    pub fn next_sum(&mut self) -> Option<Parts<'a>> {
        if self.is_empty() || !self.processes[self.next].before_plus {
            return None;
        }
        let (processes, first) = (self.processes, self.next);
        self.find(|&branch| !processes[branch].before_plus);
        Some(Parts { processes, next: first, end: self.next })
    }
}

impl Iterator for Parts<'_> {
    type Item = ProcessId;

    fn next(&mut self) -> Option<ProcessId> {
        let part = self.next;
        (!self.is_empty()).then(|| {
            self.next = self.processes[part].end as usize;
            part
        })
    }
}
