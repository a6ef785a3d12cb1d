//! Printing a file of any notation in pidl's own.
//!
//! This module turns the tree into a flat list of pieces, and decides everything that depends on the
//! original text. [`layout`] then sees only the pieces. Line breaks that the author chose are kept, so
//! those that the layout adds are kept the next time, which makes formatting idempotent.

mod layout;

use self::layout::{Gap, Piece};
use super::Dialect;
use super::ast::{File, Item, ItemKind, Kind, Parts, Prefix, ProcessId};
use super::tokens::{is_blank, is_line_break, with_stack};
use crate::diagnostic::{Diagnostic, Span};

/// Prints `text` in pidl's notation, with its comments. The result has the same core and the same labels.
///
/// # Errors
/// Those of [`System::parse`](crate::System::parse).
pub fn format(text: &str, dialect: Option<Dialect>) -> Result<String, Vec<Diagnostic>> {
    let (file, _) = super::understand_file(text, dialect)?;
    let mut printer = Printer { text, file: &file, comments: &file.comments, pieces: Vec::new(), printed: 0 };
    file.items.iter().for_each(|item| printer.item(item));
    printer.comments_before(text.len() as u32, true);
    Ok(layout::lay_out(&printer.pieces))
}

struct Printer<'a> {
    text: &'a str,
    file: &'a File,
    /// Those that are still to be printed.
    comments: &'a [Span],
    pieces: Vec<Piece<'a>>,
    /// The end of the last thing that was printed, in the original text.
    printed: u32,
}

impl<'a> Printer<'a> {
    fn item(&mut self, item: &Item) {
        let start = match item.kind {
            ItemKind::Main(process) => self.start_of(self.bare_list(process).map_or(process, |list| list + 1)),
            _ => item.span.start,
        };
        self.comments_before(start, true);
        self.pieces.push(Piece::Item(self.gap_before(start)));
        self.printed = start;
        match &item.kind {
            ItemKind::Main(process) => self.body(*process, false),
            ItemKind::Definition { head, body } => {
                self.put("def ");
                self.prefix(head);
                self.put(" =");
                self.body(*body, true);
                self.put(";");
            }
            ItemKind::Assertion(property) => {
                self.put("assert");
                self.may_break(property.start, true);
                // The property's own comments are part of its text.
                self.comments = &self.comments[self.comments.partition_point(|comment| comment.start < property.end)..];
                self.pieces.push(Piece::Verbatim(&self.text[property.range()]));
                self.put(";");
            }
            ItemKind::Globals(names) => {
                self.put("// Global names:");
                for name in self.file.names(names) {
                    self.pieces.extend([Piece::Text(" "), Piece::Text(&self.text[name.range()])]);
                }
                self.pieces.push(Piece::EndOfLine);
            }
        }
        self.printed = self.printed.max(item.span.end);
    }

    /// A main process or the body of a definition. A list needs no brackets here.
    fn body(&mut self, process: ProcessId, defines: bool) {
        if let Some(list) = self.bare_list(process) {
            let gap = self.gap_before(self.start_of(list + 1));
            self.pieces.push(if defines { Piece::OpenBody(gap) } else { Piece::OpenMain });
            self.list(self.file.parts(list));
            self.pieces.push(Piece::Close { bracket: false });
        } else {
            if defines {
                self.may_break(self.start_of(process), true);
            }
            self.process(process);
        }
    }

    /// The list that `process` is, if no prefix comes before it. Its first part is the next process.
    fn bare_list(&self, process: ProcessId) -> Option<ProcessId> {
        let list = self.file.without_brackets(process);
        (self.file.prefixes(list).is_empty() && !self.file.parts(list).is_empty()).then_some(list)
    }

    fn process(&mut self, process: ProcessId) {
        self.run(process);
        self.printed = self.printed.max(self.file.processes[process].span.end);
    }

    /// Prints the prefixes of a process, through brackets that hold a single part, and what they cover.
    fn run(&mut self, mut process: ProcessId) {
        let mut previous = None;
        loop {
            let prefixes = self.file.prefixes(process);
            if previous == Some(Kind::Replication) && prefixes.first().is_some_and(|next| next.kind == Kind::Input) {
                // Without its brackets, `*(c?[x]P)` would be a resource.
                let start = prefixes[0].span.start;
                return self.bracketed(start, None, |printer| {
                    printer.begin_part(None, start);
                    printer.process(process);
                });
            }
            for prefix in prefixes {
                match previous.replace(prefix.kind) {
                    None => {}
                    Some(Kind::Replication) => self.comments_before(prefix.span.start, false),
                    Some(Kind::Tau) => {
                        self.put(".");
                        self.may_break(prefix.span.start, false);
                    }
                    Some(_) => self.may_break(prefix.span.start, prefix.kind != Kind::Restriction),
                }
                self.prefix(prefix);
            }
            match self.file.only_part(process) {
                Some(part) => process = part,
                None => break,
            }
        }
        let (parts, end) = (self.file.parts(process), self.file.processes[process].span.end);
        match previous {
            Some(Kind::If { .. }) => self.branches(parts),
            _ if !parts.is_empty() => {
                if previous == Some(Kind::Tau) {
                    self.put(".");
                }
                self.bracketed(self.start_of(process + 1), Some(end), |printer| printer.list(parts));
            }
            None | Some(Kind::Replication) => self.put("0"),
            Some(Kind::Restriction | Kind::Match { .. }) => self.put(" 0"),
            Some(_) => {}
        }
    }

    fn branches(&mut self, branches: Parts) {
        self.put(" then");
        for (branch, keyword) in branches.zip(["", "else "]) {
            self.may_break(self.start_of(branch), true);
            self.put(keyword);
            with_stack(|| self.process(branch));
        }
    }

    /// Prints the parts of a list. A sum beside `|` gets brackets.
    fn list(&mut self, mut parts: Parts) {
        let mut after_sum = parts.clone();
        if after_sum.next_sum().is_some() && after_sum.is_empty() {
            return self.sum(parts);
        }
        let mut operator = None;
        while let Some(first) = parts.clone().next() {
            let start = self.start_of(first);
            self.begin_part(operator.replace('|'), start);
            match parts.next_sum() {
                Some(branches) => self.bracketed(start, None, |printer| printer.sum(branches)),
                None => parts.next().into_iter().for_each(|part| self.process(part)),
            }
        }
    }

    fn sum(&mut self, branches: Parts) {
        let mut operator = None;
        for branch in branches {
            self.begin_part(operator.replace('+'), self.start_of(branch));
            self.process(branch);
        }
    }

    fn begin_part(&mut self, operator: Option<char>, start: u32) {
        let gap = self.gap_before(start).min(Gap::Line);
        self.comments_before(start, true);
        self.pieces.push(Piece::Part(operator, gap.max(self.gap_before(start))));
        self.printed = start;
    }

    /// Puts brackets around what `inside` prints, whose text begins at `start`.
    /// If the text had brackets there, they closed at `end`.
    fn bracketed(&mut self, start: u32, end: Option<u32>, inside: impl FnOnce(&mut Self)) {
        self.pieces.push(Piece::Open(self.gap_before(start)));
        with_stack(|| inside(self));
        if let Some(end) = end {
            self.comments_before(end, true);
            self.printed = end;
        }
        self.pieces.push(Piece::Close { bracket: true });
    }

    fn prefix(&mut self, prefix: &Prefix) {
        let names = self.file.names(&prefix.names);
        let sign = |equal| if equal { "=" } else { "!=" };
        match prefix.kind {
            Kind::Tau => self.put("tau"),
            Kind::Replication => self.put("*"),
            Kind::Restriction if names.is_empty() => self.put("(#)"),
            Kind::Restriction => self.names("(# ", names, true, ")"),
            Kind::Match { equal } => self.words(["[", self.slice(names[0]), sign(equal), self.slice(names[1]), "]"]),
            Kind::If { equal } => self.words(["if ", self.slice(names[0]), sign(equal), self.slice(names[1])]),
            Kind::Call => self.agent("", "[", names),
            Kind::Output => self.agent("", "![", names),
            Kind::Input => self.agent("", "?[", names),
            Kind::Resource => self.agent("*", "?[", names),
        }
        self.printed = prefix.span.end;
    }

    fn agent(&mut self, star: &'a str, opening: &'a str, names: &[Span]) {
        self.words([star, self.slice(names[0])]);
        self.names(opening, &names[1..], false, "]");
    }

    fn names(&mut self, opening: &'a str, names: &[Span], spaced: bool, closing: &'a str) {
        self.put(opening);
        for (position, &name) in names.iter().enumerate() {
            if position > 0 {
                self.put(",");
                self.may_break(name.start, spaced);
            } else {
                self.comments_before(name.start, false);
            }
            self.put(self.slice(name));
            self.printed = name.end;
        }
        self.put(closing);
    }

    /// A place in a run where the line may end, before the text at `next`.
    fn may_break(&mut self, next: u32, spaced: bool) {
        self.comments_before(next, false);
        self.pieces.push(Piece::Break { spaced, taken: self.gap_before(next) != Gap::None });
        self.printed = self.printed.max(next);
    }

    fn comments_before(&mut self, offset: u32, between_parts: bool) {
        while let [comment, later @ ..] = self.comments
            && comment.start < offset
        {
            let before = self.text[..comment.start as usize]
                .trim_end_matches(|c| (is_blank(c) && !is_line_break(c)) || matches!(c, '|' | '‖' | '+'));
            let follows_code = !before.is_empty() && !before.ends_with(is_line_break);
            let gap = if follows_code { Gap::None } else { self.gap_before(comment.start).max(Gap::Line) };
            self.pieces.push(Piece::Comment { text: self.slice(*comment), gap, between_parts });
            (self.comments, self.printed) = (later, self.printed.max(comment.end));
        }
    }

    /// What separates the text at `next` from the last thing that was printed.
    fn gap_before(&self, next: u32) -> Gap {
        let between = self.text.get(self.printed as usize..next as usize).unwrap_or_default();
        let mut later_lines = layout::lines(between).skip(1).peekable();
        let mut gap = Gap::None;
        while let Some(line) = later_lines.next() {
            let is_empty = later_lines.peek().is_some() && line.chars().all(is_blank);
            gap = gap.max(if is_empty { Gap::EmptyLine } else { Gap::Line });
        }
        gap
    }

    /// Where the first token of `process` that is printed stands.
    fn start_of(&self, process: ProcessId) -> u32 {
        let process = self.file.without_brackets(process);
        self.file.prefixes(process).first().map_or(self.file.processes[process].span.start, |first| first.span.start)
    }

    fn slice(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    fn put(&mut self, text: &'a str) {
        self.words([text]);
    }

    fn words<const N: usize>(&mut self, words: [&'a str; N]) {
        self.pieces.extend(words.into_iter().filter(|word| !word.is_empty()).map(Piece::Text));
    }
}
