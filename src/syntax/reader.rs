//! What the parsers of all notations share: lists, brackets, and going on after an error.

use std::marker::PhantomData;

use super::ast::{File, Item, ItemKind, Kind, Prefix, Process, ProcessId};
use super::tokens::{Parsed, Tokens, abridged, with_stack};
use crate::diagnostic::{Diagnostic, Span};

/// A text with this many syntax errors is not read further.
const MAX_ERRORS: usize = 1000;

/// The grammar of one notation.
pub trait Notation: Sized {
    const HAS_COMMENTS: bool;
    /// The ways to write `|`.
    const BARS: &[&str] = &["|"];
    /// Whether one list may hold both `|` and `+`.
    const MIXES_OPERATORS: bool;

    /// Reads one part of a file. Unless it fails, it takes at least one token.
    fn item(reader: &mut Reader<Self>) -> Parsed<()>;
    /// Reads the prefixes of one process, and the list that they cover.
    fn process(reader: &mut Reader<Self>) -> Parsed<()>;
    fn name(tokens: &mut Tokens) -> Parsed<Span>;
    /// Takes what stands between two names.
    fn comma(tokens: &mut Tokens) -> bool {
        tokens.eat(",")
    }
    /// Whether an item plainly starts or ends here, even in the middle of broken text.
    fn at_boundary(reader: &Reader<Self>) -> bool;
    /// Whether a complete process outside all brackets may stop here, though this is no boundary.
    fn may_stop(reader: &Reader<Self>) -> bool;
    /// Whether the `(` that comes next holds processes rather than names.
    fn opens_group(tokens: &Tokens) -> bool;
}

/// What one notation made of a text.
pub struct Reading {
    pub file: File,
    pub errors: Vec<Diagnostic>,
    /// How many tokens were passed over after errors.
    pub skipped: usize,
}

pub fn read<N: Notation>(text: &str) -> Reading {
    let mut reader = Reader::<N>::new(text);
    while reader.tokens.peek().is_some() {
        let start = reader.tokens.offset();
        if let Err(error) = N::item(&mut reader) {
            reader.report(*error);
            if reader.tokens.offset() == start {
                reader.skip_token();
            }
            // The rest of a broken item may hold more errors.
            reader.skip_to_next_part();
            if reader.operator().is_some() {
                reader.body();
            }
        }
    }
    let Reader { tokens, file, mut errors, skipped, .. } = reader;
    errors.sort();
    Reading { file: File { comments: tokens.into_comments(), ..file }, errors, skipped }
}

pub struct Reader<'a, N> {
    pub tokens: Tokens<'a>,
    pub file: File,
    /// The innermost open bracket around processes.
    pub bracket: Option<usize>,
    /// The closing bracket of a list of names that an error left open.
    pub open_names: Option<&'static str>,
    errors: Vec<Diagnostic>,
    /// An error before this offset would only follow from the last one.
    quiet_until: usize,
    skipped: usize,
    notation: PhantomData<N>,
}

impl<'a, N: Notation> Reader<'a, N> {
    fn new(text: &'a str) -> Self {
        // Room that stays untouched costs nothing, whereas growing copies.
        let file = File {
            processes: Vec::with_capacity(text.len() / 12),
            prefixes: Vec::with_capacity(text.len() / 10),
            names: Vec::with_capacity(text.len() / 5),
            ..File::default()
        };
        Self {
            tokens: Tokens::with_comments(text, N::HAS_COMMENTS),
            file,
            bracket: None,
            open_names: None,
            errors: Vec::new(),
            quiet_until: 0,
            skipped: 0,
            notation: PhantomData,
        }
    }

    /// Adds the item that began at `start` and has just ended.
    pub fn add_item(&mut self, start: usize, kind: ItemKind) {
        self.file.items.push(Item { span: self.tokens.since(start), kind });
    }

    /// Reads the list that makes up a main process or the body of a definition.
    pub fn body(&mut self) -> ProcessId {
        let body = self.begin_process();
        self.list();
        self.end_process(body);
        body
    }

    /// Reads a list and its closing bracket. The one at `opened` has been taken.
    pub fn group(&mut self, opened: usize) -> Parsed<()> {
        let outer = self.bracket.replace(opened);
        self.nested(Self::list);
        self.bracket = outer;
        self.tokens.close(")", opened)
    }

    /// Runs `parse` one level deeper. Past the limit, reading ends.
    pub fn nested<T: Default>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if let Err(error) = self.tokens.descend() {
            self.give_up(*error);
            return T::default();
        }
        let parsed = with_stack(|| parse(self));
        self.tokens.ascend();
        parsed
    }

    /// Reads one or more parts, joined by `|` and `+`. After an error it goes on with the next part.
    pub fn list(&mut self) {
        let (mut before_last, mut last) = (None, None);
        let mut may_mix = N::MIXES_OPERATORS;
        loop {
            let part = self.file.processes.len();
            if let Err(error) = self.part() {
                self.report(*error);
                self.skip_to_next_part();
            }
            if !may_mix && let (Some((first, opening)), Some((second, operator))) = (before_last, last) {
                let before_plus = |part: ProcessId| self.file.processes[part].before_plus;
                if before_plus(first) != before_plus(second) {
                    self.refuse_mixture([first, second, part], [opening, operator]);
                    may_mix = true;
                }
            }
            let Some((plus, operator)) = self.operator_or_end() else { return };
            self.file.processes[part].before_plus = plus;
            (before_last, last) = (last, Some((part, operator)));
        }
    }

    /// Reads one process, as a part of the one that is being read.
    #[inline(always)]
    pub fn part(&mut self) -> Parsed<()> {
        let part = self.begin_process();
        let parsed = N::process(self);
        self.end_process(part);
        parsed
    }

    /// Where the next prefix starts, in the text and among the names.
    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { offset: self.tokens.offset(), name: self.file.names.len() as u32 }
    }

    /// The prefix that began at `start` and has just ended.
    #[inline]
    pub fn prefix(&self, start: Mark, kind: Kind) -> Prefix {
        Prefix { span: self.tokens.since(start.offset), kind, names: start.name..self.file.names.len() as u32 }
    }

    /// Adds that prefix to the current process. A `*` before an input makes it a resource.
    #[inline]
    pub fn add_prefix(&mut self, start: Mark, kind: Kind) {
        let prefix = self.prefix(start, kind);
        let run = self.file.processes.last().map_or(0, |current| current.prefixes.start as usize);
        match self.file.prefixes[run..].last_mut() {
            Some(star) if kind == Kind::Input && star.kind == Kind::Replication => {
                *star = Prefix { span: star.span.to(prefix.span), kind: Kind::Resource, ..prefix };
            }
            _ => self.file.prefixes.push(prefix),
        }
    }

    /// Adds a name to the current prefix.
    #[inline(always)]
    pub fn name(&mut self) -> Parsed<()> {
        let name = N::name(&mut self.tokens)?;
        self.file.names.push(name);
        Ok(())
    }

    /// Adds one or more names.
    #[inline]
    pub fn names(&mut self) -> Parsed<()> {
        self.name()?;
        while N::comma(&mut self.tokens) {
            self.name()?;
        }
        Ok(())
    }

    /// Adds the names up to `closing`, which closes the bracket that was taken at `opened`.
    #[inline(always)]
    pub fn names_until(&mut self, closing: &'static str, opened: usize) -> Parsed<()> {
        if self.tokens.eat(closing) {
            return Ok(());
        }
        let error = match self.names() {
            Ok(()) if self.tokens.eat(closing) => return Ok(()),
            Ok(()) => self.tokens.unclosed(&format!("`,` or `{closing}`"), opened),
            Err(error) => error,
        };
        self.open_names = Some(closing);
        Err(error)
    }

    /// Adds the names between two brackets, if the first comes next.
    #[inline(always)]
    pub fn names_in(&mut self, opening: &str, closing: &'static str) -> Parsed<bool> {
        let opened = self.tokens.offset();
        let found = self.tokens.eat(opening);
        if found {
            self.names_until(closing, opened)?;
        }
        Ok(found)
    }

    /// Adds the names of `a=b` or `a!=b`, and returns whether the sign is `=`.
    pub fn comparison(&mut self) -> Parsed<bool> {
        self.name()?;
        let equal = self.tokens.eat("=");
        if !equal && !self.tokens.eat("!=") {
            return Err(self.tokens.expected("`=` or `!=`"));
        }
        self.name().map(|()| equal)
    }

    /// Reads `[a=b]` or `[a!=b]`.
    pub fn matching(&mut self) -> Parsed<Kind> {
        let opened = self.tokens.advance(1).start as usize;
        let equal = self.comparison()?;
        self.tokens.close("]", opened).map(|()| Kind::Match { equal })
    }

    #[cold]
    pub fn report(&mut self, error: Diagnostic) {
        if N::HAS_COMMENTS && self.tokens.at_comment() {
            self.give_up(error);
        } else if self.errors.len() == MAX_ERRORS {
            self.give_up(Diagnostic::error(error.span, format!("reading stopped here, after {MAX_ERRORS} errors")));
        } else if self.tokens.offset() >= self.quiet_until {
            self.quiet_until = self.tokens.offset() + 1;
            self.errors.push(error);
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.errors.is_empty()
    }

    fn give_up(&mut self, error: Diagnostic) {
        if self.quiet_until != usize::MAX {
            self.errors.push(error);
            self.quiet_until = usize::MAX;
            self.tokens.advance(self.tokens.rest().len());
        }
    }

    #[inline]
    fn begin_process(&mut self) -> ProcessId {
        let (start, first) = (self.tokens.offset(), self.file.prefixes.len() as u32);
        let process = Process { span: Span::new(start, start), prefixes: first..first, end: 0, before_plus: false };
        self.file.processes.push(process);
        self.file.processes.len() - 1
    }

    #[inline]
    fn end_process(&mut self, id: ProcessId) {
        let File { processes, prefixes, .. } = &mut self.file;
        // `(0)` is `0`, so that no later stage can tell them apart.
        if matches!(&processes[id + 1..], [only] if only.prefixes.is_empty()) {
            processes.pop();
        }
        let last_prefix = processes.get(id + 1).map_or(prefixes.len() as u32, |part| part.prefixes.start);
        let end = processes.len() as u32;
        let process = &mut processes[id];
        process.span = self.tokens.since(process.span.start as usize);
        (process.prefixes.end, process.end) = (last_prefix, end);
    }

    /// Takes an operator, and returns whether it is `+`.
    #[inline]
    fn operator(&mut self) -> Option<bool> {
        let bar = N::BARS.iter().any(|bar| self.tokens.eat(bar));
        if bar { Some(false) } else { self.tokens.eat("+").then_some(true) }
    }

    #[inline]
    fn operator_or_end(&mut self) -> Option<(bool, Span)> {
        loop {
            let start = self.tokens.offset();
            if let Some(plus) = self.operator() {
                return Some((plus, self.tokens.since(start)));
            }
            if self.at_end_of_list() || (self.bracket.is_none() && N::may_stop(self)) {
                return None;
            }
            let error = match self.bracket {
                Some(_) => self.tokens.expected("`|`, `+` or `)`"),
                None if self.tokens.peek() == Some(b')') => {
                    Box::new(Diagnostic::error(self.tokens.next_span(), "this bracket closes nothing"))
                }
                None => self.tokens.expected("`|`, `+` or the end of the process"),
            };
            self.report(*error);
            self.skip_to_next_part();
        }
    }

    #[inline]
    fn at_end_of_list(&self) -> bool {
        match self.tokens.peek() {
            None => true,
            Some(b')') => self.bracket.is_some() && self.open_names != Some(")"),
            Some(_) => N::at_boundary(self),
        }
    }

    /// Goes to the next operator or the end of the list. Groups on the way are read, for their errors.
    #[cold]
    fn skip_to_next_part(&mut self) {
        let is_operator = |rest: &str| N::BARS.iter().chain(&["+"]).any(|operator| rest.starts_with(operator));
        while !is_operator(self.tokens.rest()) && !self.at_end_of_list() {
            if self.tokens.peek() == Some(b'(') && N::opens_group(&self.tokens) {
                self.open_names = None;
                if let Err(error) = self.part() {
                    self.report(*error);
                }
            } else {
                self.skip_token();
            }
        }
        self.open_names = None;
        self.quiet_until = self.quiet_until.max(self.tokens.offset() + 1);
    }

    fn skip_token(&mut self) {
        if N::HAS_COMMENTS && self.tokens.at_comment() {
            return self.report(*self.tokens.expected("`*/`"));
        }
        let token = self.tokens.slice(self.tokens.next_span());
        self.open_names = match token {
            "(" => Some(")"),
            "[" => Some("]"),
            _ => self.open_names.filter(|&closing| closing != token),
        };
        self.tokens.advance(token.len());
        self.skipped += 1;
    }

    #[cold]
    fn refuse_mixture(&mut self, parts: [ProcessId; 3], operators: [Span; 2]) {
        let [p, q, r] = parts.map(|part| match abridged(self.tokens.slice(self.file.processes[part].span)) {
            whole if !whole.ends_with('…') => whole,
            // A cut in the middle would leave brackets open, and brackets are the point here.
            _ => match self.file.prefixes(part).first() {
                Some(first) => abridged(self.tokens.slice(first.span)) + "…",
                None => "(…)".to_owned(),
            },
        });
        let [first, second] = operators.map(|operator| self.tokens.slice(operator));
        let error = Diagnostic::error(operators[1], "`|` and `+` in one list can be read in two ways")
            .with_help(format!("write `({p} {first} {q}) {second} {r}`\nor    `{p} {first} ({q} {second} {r})`"));
        if self.errors.len() < MAX_ERRORS && self.quiet_until != usize::MAX {
            self.errors.push(error);
        }
    }
}

/// The start of a prefix.
#[derive(Clone, Copy)]
pub struct Mark {
    pub offset: usize,
    pub name: u32,
}
