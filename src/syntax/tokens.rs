//! What the notations share: spaces, comments, words, lists of names, brackets and their errors.

use nom::bytes::complete::{tag, take_till, take_until, take_while, take_while1};
use nom::combinator::recognize;
use nom::{IResult, Parser as _, branch::alt};

use super::Dialect;
use super::ast::{File, Item, Names};
use crate::diagnostic::{Diagnostic, Span};

/// How deep brackets and `if`s may nest. Lists and runs of prefixes have no limit.
pub const MAX_NESTING: usize = 2000;

/// Errors are rare and large, so they are boxed.
pub type Parsed<T> = Result<T, Box<Diagnostic>>;
type Scanned<'a> = IResult<&'a str, &'a str, ()>;

/// A position in a text. It always rests on a token, never on a space or a comment.
pub struct Tokens<'a> {
    text: &'a str,
    rest: &'a str,
    previous_end: usize,
    depth: usize,
    names: Vec<Span>,
    comments: Vec<Span>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { text, rest: text, previous_end: 0, depth: 0, names: Vec::new(), comments: Vec::new() };
        tokens.skip_blanks();
        tokens
    }

    pub fn into_file(self, dialect: Dialect, items: Vec<Item>) -> File {
        File { dialect, items, names: self.names, comments: self.comments }
    }

    /// The text from the next token on.
    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// The span from `start` to the end of the last token taken.
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.previous_end.max(start))
    }

    pub fn slice(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// Takes the next `bytes` bytes as a token.
    pub fn advance(&mut self, bytes: usize) -> Span {
        let start = self.offset();
        self.previous_end = start + bytes;
        self.rest = &self.rest[bytes..];
        self.skip_blanks();
        Span::new(start, self.previous_end)
    }

    /// Takes `symbol` if it comes next.
    #[inline]
    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest.starts_with(symbol);
        if found {
            self.advance(symbol.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// Takes the bracket that closes the one at `opened`.
    #[inline]
    pub fn close(&mut self, symbol: &str, opened: usize) -> Parsed<()> {
        self.expect(symbol).map_err(|error| {
            let bracket = self.text[opened..].chars().next().map_or(0, char::len_utf8);
            Box::new(error.with_related(Span::new(opened, opened + bracket), "this bracket is still open"))
        })
    }

    /// The next token if it is a word, and the text from the token after it.
    #[inline]
    pub fn peek_word(&self) -> Option<(&'a str, &'a str)> {
        let (mut after, found) = word(self.rest).ok()?;
        while let Ok((rest, _)) = alt((spaces, comment)).parse(after) {
            after = rest;
        }
        Some((found, after))
    }

    #[inline]
    pub fn name(&mut self) -> Parsed<Span> {
        match word(self.rest) {
            Ok((_, found)) => Ok(self.advance(found.len())),
            Err(_) => Err(self.expected("a name")),
        }
    }

    /// Takes names, separated by `,` or `;`, and then `closing`, which closes the bracket at `opened`.
    pub fn names_until(&mut self, closing: &str, opened: usize) -> Parsed<Names> {
        let first = self.names.len() as u32;
        let mut more = !self.rest.starts_with(closing);
        while more {
            let name = self.name()?;
            self.names.push(name);
            more = self.eat(",") || self.eat(";");
        }
        self.close(closing, opened)?;
        Ok(first..self.names.len() as u32)
    }

    /// Runs `parse` one level deeper, within [`MAX_NESTING`].
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep, which is the limit");
            return Err(Box::new(Diagnostic::error(self.next_span(), message)));
        }
        self.depth += 1;
        let parsed = with_stack(|| parse(self));
        self.depth -= 1;
        parsed
    }

    /// The error for finding the next token where `wanted` should be.
    #[cold]
    pub fn expected(&self, wanted: &str) -> Box<Diagnostic> {
        let span = self.next_span();
        let message = match self.slice(span) {
            "" => format!("expected {wanted}, found the end of the file"),
            _ if self.rest.starts_with("/*") => "this comment is never closed".to_owned(),
            found => format!("expected {wanted}, found `{}`", found.escape_debug()),
        };
        Box::new(Diagnostic::error(span, message))
    }

    /// The next word or character. At the end of the text, the place after the last token.
    pub fn next_span(&self) -> Span {
        let length = word(self.rest).map(|(_, found)| found.len()).ok();
        match length.or(self.rest.chars().next().map(char::len_utf8)) {
            Some(length) => Span::new(self.offset(), self.offset() + length),
            None => Span::new(self.previous_end, self.previous_end),
        }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        while self.rest.as_bytes().first().is_some_and(|&byte| !byte.is_ascii_graphic() || byte == b'/') {
            if let Ok((rest, _)) = spaces(self.rest) {
                self.rest = rest;
            } else if let Ok((rest, found)) = comment(self.rest) {
                self.comments.push(Span::new(self.offset(), self.offset() + found.len()));
                self.rest = rest;
            } else {
                break;
            }
        }
    }
}

/// Runs one level of a recursion over nested syntax, on a new stack if this one is nearly full.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}

#[inline]
fn word(text: &str) -> Scanned<'_> {
    let starts = |c: char| c.is_alphanumeric() || c == '_' || c == '\'';
    let continues = |c: char| starts(c) || (!c.is_ascii() && !is_blank(c) && unicode_ident::is_xid_continue(c));
    recognize((take_while1(starts), take_while(continues))).parse(text)
}

#[inline]
fn spaces(text: &str) -> Scanned<'_> {
    take_while1(is_blank).parse(text)
}

/// Text pasted from papers and web pages also holds characters of no width.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

#[inline]
fn comment(text: &str) -> Scanned<'_> {
    let line = recognize((tag("//"), take_till(|c| c == '\n' || c == '\r')));
    alt((line, recognize((tag("/*"), take_until("*/"), tag("*/"))))).parse(text)
}
