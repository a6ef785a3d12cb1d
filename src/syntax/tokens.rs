//! A cursor over the tokens of a text: blanks, comments, words, brackets and their errors.

use nom::bytes::complete::{tag, take_till, take_until, take_while, take_while1};
use nom::character::complete::satisfy;
use nom::combinator::recognize;
use nom::{IResult, Parser as _, branch::alt};

use crate::diagnostic::{Diagnostic, Span};

/// How deep brackets and `if`s may nest. Lists and runs of prefixes have no limit.
pub const MAX_NESTING: usize = 2000;
/// How much of a user's text a message quotes.
const MAX_QUOTED_CHARACTERS: usize = 40;

static IN_ASCII_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'\'';
        byte += 1;
    }
    table
};

/// Errors are rare and large, so they are boxed.
pub type Parsed<T> = Result<T, Box<Diagnostic>>;
pub type Scanned<'a> = IResult<&'a str, &'a str, ()>;

/// A position in a text. It always rests on a token, never on a blank or a comment.
pub struct Tokens<'a> {
    text: &'a str,
    offset: usize,
    previous_end: usize,
    depth: usize,
    /// `None` in a language without comments.
    comments: Option<Vec<Span>>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::with_comments(text, true)
    }

    pub fn with_comments(text: &'a str, allowed: bool) -> Self {
        let mut tokens = Self { text, offset: 0, previous_end: 0, depth: 0, comments: allowed.then(Vec::new) };
        tokens.skip_blanks();
        tokens
    }

    pub fn into_comments(self) -> Vec<Span> {
        self.comments.unwrap_or_default()
    }

    /// The text from the next token on.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The text up to the end of the last token taken.
    pub fn taken(&self) -> &'a str {
        &self.text[..self.previous_end]
    }

    /// Whether a line break comes before the next token.
    pub fn starts_line(&self) -> bool {
        self.text[self.previous_end..self.offset].contains(is_line_break)
    }

    /// The span from `start` to the end of the last token taken.
    #[inline]
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.previous_end.max(start))
    }

    pub fn slice(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// Takes the next `bytes` bytes as a token.
    #[inline]
    pub fn advance(&mut self, bytes: usize) -> Span {
        let start = self.offset;
        self.previous_end = start + bytes;
        self.offset = self.previous_end;
        self.skip_blanks();
        Span::new(start, self.previous_end)
    }

    /// Takes `symbol` if it comes next.
    #[inline(always)]
    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.text.as_bytes()[self.offset..].starts_with(symbol.as_bytes());
        if found {
            self.advance(symbol.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// Takes the bracket that closes the one at `opened`.
    #[inline(always)]
    pub fn close(&mut self, symbol: &str, opened: usize) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unclosed(&format!("`{symbol}`"), opened)) }
    }

    /// The next token if it is a word, and the text from the token after it.
    pub fn peek_word(&self) -> Option<(&'a str, &'a str)> {
        let (found, after) = self.rest().split_at(self.word_length());
        (!found.is_empty()).then(|| (found, after_blanks(after)))
    }

    #[inline(always)]
    pub fn name(&mut self) -> Parsed<Span> {
        match self.word_length() {
            0 => Err(self.expected("a name")),
            length => Ok(self.advance(length)),
        }
    }

    /// The length of the next token if it is a word, or else 0.
    #[inline(always)]
    pub fn word_length(&self) -> usize {
        // Nearly all words are ASCII, and bytes are much cheaper to scan than characters.
        let bytes = &self.text.as_bytes()[self.offset..];
        match bytes.iter().position(|&byte| !IN_ASCII_WORD[byte as usize]) {
            Some(length) if bytes[length].is_ascii() => length,
            _ => word(self.rest()).map_or(0, |(_, found)| found.len()),
        }
    }

    /// Takes what `scan` recognises.
    pub fn token(&mut self, scan: impl FnOnce(&'a str) -> Scanned<'a>, wanted: &str) -> Parsed<Span> {
        match scan(self.rest()) {
            Ok((_, found)) => Ok(self.advance(found.len())),
            Err(_) => Err(self.expected(wanted)),
        }
    }

    /// Goes one level deeper, within [`MAX_NESTING`].
    pub fn descend(&mut self) -> Parsed<()> {
        if self.depth == MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep, which is the limit");
            return Err(Box::new(Diagnostic::error(self.next_span(), message)));
        }
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// The error for finding the next token where `wanted` should be.
    #[cold]
    pub fn expected(&self, wanted: &str) -> Box<Diagnostic> {
        let span = self.next_span();
        let message = match self.slice(span) {
            "" => format!("expected {wanted}, found the end of the file"),
            _ if self.at_comment() && self.comments.is_none() => "this notation has no comments".to_owned(),
            _ if self.at_comment() => "this comment is never closed".to_owned(),
            found @ ("'" | "\"" | "\\") => format!("expected {wanted}, found `{found}`"),
            found if word(found).is_ok() => format!("expected {wanted}, found `{}`", abridged(found)),
            found => format!("expected {wanted}, found `{}`", found.escape_debug()),
        };
        Box::new(Diagnostic::error(span, message))
    }

    /// The same, inside the bracket at `opened`.
    #[cold]
    pub fn unclosed(&self, wanted: &str, opened: usize) -> Box<Diagnostic> {
        let bracket = Span::new(opened, self.text.ceil_char_boundary(opened + 1));
        Box::new(self.expected(wanted).with_related(bracket, "this bracket is still open"))
    }

    /// Whether the next token opens a comment that could not be skipped.
    pub fn at_comment(&self) -> bool {
        self.rest().starts_with("/*") || self.rest().starts_with("//")
    }

    /// The next word or character. At the end of the text, the place after the last token.
    pub fn next_span(&self) -> Span {
        let length = word(self.rest()).map(|(_, found)| found.len()).ok();
        match length.or(self.rest().chars().next().map(char::len_utf8)) {
            Some(length) => Span::new(self.offset, self.offset + length),
            None => Span::new(self.previous_end, self.previous_end),
        }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        while let Some(byte) = self.peek() {
            match byte {
                b'!'..=b'.' | b'0'..=b'~' => return,
                b' ' | b'\n' => self.offset += 1,
                _ => return self.skip_rare_blanks(),
            }
        }
    }

    #[inline(never)]
    fn skip_rare_blanks(&mut self) {
        loop {
            let rest = self.rest();
            if let Ok((_, found)) = blanks(rest) {
                self.offset += found.len();
            } else if let Some(comments) = &mut self.comments
                && let Ok((_, found)) = comment(rest)
            {
                comments.push(Span::new(self.offset, self.offset + found.len()));
                self.offset += found.len();
            } else {
                return;
            }
        }
    }
}

/// Runs one level of a recursion over nested syntax, on a new stack if this one is nearly full.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}

/// Letters of any script, digits, `_` and `'`.
pub fn word(text: &str) -> Scanned<'_> {
    let starts = |c: char| c.is_alphanumeric() || c == '_' || c == '\'';
    let continues = |c: char| starts(c) || (!c.is_ascii() && !is_blank(c) && unicode_ident::is_xid_continue(c));
    recognize((satisfy(starts), take_while(continues))).parse(text)
}

/// The text from its first token on.
pub fn after_blanks(mut text: &str) -> &str {
    while let Ok((rest, _)) = alt((blanks, comment)).parse(text) {
        text = rest;
    }
    text
}

/// The tokens of `text`, with nothing between them.
pub fn without_blanks(text: &str) -> String {
    let mut packed = String::with_capacity(text.len());
    let mut rest = text.chars();
    while let Some(c) = {
        rest = after_blanks(rest.as_str()).chars();
        rest.next()
    } {
        packed.push(c);
    }
    packed
}

/// The start of `text`, on one line, for a message to quote.
pub fn abridged(text: &str) -> String {
    let end = text.char_indices().nth(MAX_QUOTED_CHARACTERS).map_or(text.len(), |(offset, _)| offset);
    let words: Vec<&str> = text[..end].split(|c| is_blank(c) || c.is_control()).filter(|w| !w.is_empty()).collect();
    words.join(" ") + if end < text.len() { "…" } else { "" }
}

/// Text pasted from papers and web pages also holds characters of no width.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

pub fn is_line_break(c: char) -> bool {
    c == '\n' || c == '\r'
}

fn blanks(text: &str) -> Scanned<'_> {
    take_while1(is_blank).parse(text)
}

fn comment(text: &str) -> Scanned<'_> {
    let line = recognize((tag("//"), take_till(is_line_break)));
    alt((line, recognize((tag("/*"), take_until("*/"), tag("*/"))))).parse(text)
}
