//! The grammar of pidl's own notation. Keywords are contextual: `tau![]` is an output.

use super::ast::{ItemKind, Kind};
use super::reader::{Notation, Reader};
use super::tokens::{Parsed, Tokens, abridged, after_blanks, is_blank, is_line_break, word};
use crate::diagnostic::Span;

pub struct Pisa;

impl Notation for Pisa {
    const HAS_COMMENTS: bool = true;
    const MIXES_OPERATORS: bool = false;

    fn item(reader: &mut Reader<Self>) -> Parsed<()> {
        let start = reader.tokens.offset();
        match keyword(&reader.tokens) {
            Some(Keyword::Def) => {
                reader.tokens.name()?;
                let head = reader.mark();
                reader.name()?;
                arguments(reader)?;
                let head = reader.prefix(head, Kind::Call);
                reader.tokens.expect("=")?;
                let body = reader.body();
                reader.add_item(start, ItemKind::Definition { head, body });
                reader.tokens.expect(";")
            }
            Some(Keyword::Assert) => {
                reader.tokens.name()?;
                let property = property(&mut reader.tokens)?;
                reader.add_item(start, ItemKind::Assertion(property));
                reader.tokens.expect(";")
            }
            // Only an item that failed leaves its `;` behind.
            _ if reader.has_failed() && reader.tokens.eat(";") => Ok(()),
            _ => {
                let main = reader.body();
                reader.add_item(start, ItemKind::Main(main));
                reader.tokens.eat(";");
                Ok(())
            }
        }
    }

    fn process(reader: &mut Reader<Self>) -> Parsed<()> {
        let mut may_end = false;
        loop {
            let start = reader.mark();
            let kind = match reader.tokens.peek() {
                Some(b'(') => {
                    reader.tokens.advance(1);
                    if !reader.tokens.eat("#") {
                        return reader.group(start.offset);
                    }
                    reader.names_until(")", start.offset).map(|()| Kind::Restriction)?
                }
                Some(b'[') => reader.matching()?,
                Some(b'*') => {
                    reader.tokens.advance(1);
                    Kind::Replication
                }
                Some(b'|' | b'+' | b')') if may_end => return Ok(()),
                _ => match keyword(&reader.tokens) {
                    Some(Keyword::Nil) => return reader.tokens.name().map(drop),
                    Some(Keyword::If) => return conditional(reader),
                    Some(Keyword::Tau) => reader.tokens.name().map(|_| Kind::Tau)?,
                    keyword => match reader.tokens.word_length() {
                        length @ 1.. if keyword.is_none() => action_or_call(reader, length)?,
                        _ if may_end => return Ok(()),
                        _ => return Err(reader.tokens.expected("a process")),
                    },
                },
            };
            reader.add_prefix(start, kind);
            if kind == Kind::Call {
                return Ok(());
            }
            may_end = matches!(kind, Kind::Output | Kind::Input | Kind::Tau) && !reader.tokens.eat(".");
        }
    }

    #[inline(always)]
    fn name(tokens: &mut Tokens) -> Parsed<Span> {
        tokens.name()
    }

    #[inline]
    fn comma(tokens: &mut Tokens) -> bool {
        tokens.eat(",") || tokens.eat(";")
    }

    fn at_boundary(reader: &Reader<Self>) -> bool {
        let Some(after) = reader.tokens.rest().strip_prefix(';') else {
            return matches!(keyword(&reader.tokens), Some(Keyword::Def | Keyword::Assert));
        };
        // Inside brackets, a `;` ends an item only if it also ends its line.
        let next = after.chars().find(|&c| !is_blank(c) || is_line_break(c));
        (reader.bracket.is_none() && reader.open_names.is_none()) || next.is_none_or(|c| is_line_break(c) || c == '/')
    }

    fn may_stop(_: &Reader<Self>) -> bool {
        false
    }

    fn opens_group(tokens: &Tokens) -> bool {
        !after_blanks(&tokens.rest()[1..]).starts_with('#') && tokens.taken().ends_with([']', ')', '.', '*'])
    }
}

#[derive(Clone, Copy)]
enum Keyword {
    Def,
    Assert,
    If,
    Else,
    Tau,
    Nil,
}

/// The keyword that comes next, unless what follows makes it a channel or a call.
#[inline(always)]
fn keyword(tokens: &Tokens) -> Option<Keyword> {
    let (length, keyword) = match tokens.rest().as_bytes() {
        [b'd', b'e', b'f', ..] => (3, Keyword::Def),
        [b'a', b's', b's', b'e', b'r', b't', ..] => (6, Keyword::Assert),
        [b'i', b'f', ..] => (2, Keyword::If),
        [b'e', b'l', b's', b'e', ..] => (4, Keyword::Else),
        [b't', b'a', b'u', ..] => (3, Keyword::Tau),
        [b'0', ..] => (1, Keyword::Nil),
        _ => return None,
    };
    let (found, after) = tokens.peek_word()?;
    (found.len() == length && !follows_name(after)).then_some(keyword)
}

fn follows_name(text: &str) -> bool {
    text.starts_with(['!', '?']) || (text.starts_with('[') && !starts_with_match(text))
}

fn starts_with_match(text: &str) -> bool {
    word(after_blanks(&text[1..])).is_ok_and(|(after, _)| after_blanks(after).starts_with(['=', '!']))
}

#[inline]
fn action_or_call(reader: &mut Reader<Pisa>, length: usize) -> Parsed<Kind> {
    let name = reader.tokens.advance(length);
    reader.file.names.push(name);
    let kind = if reader.tokens.eat("!") {
        Kind::Output
    } else if reader.tokens.eat("?") {
        Kind::Input
    } else if reader.tokens.peek() == Some(b'[') {
        Kind::Call
    } else {
        return Err(reader
            .tokens
            .expected(&format!("`!`, `?` or `[` after `{}`", abridged(reader.tokens.slice(name)))));
    };
    arguments(reader).map(|()| kind)
}

#[inline(always)]
fn arguments(reader: &mut Reader<Pisa>) -> Parsed<()> {
    if reader.names_in("[", "]")? { Ok(()) } else { Err(reader.tokens.expected("`[`")) }
}

fn conditional(reader: &mut Reader<Pisa>) -> Parsed<()> {
    let start = reader.mark();
    reader.tokens.name()?;
    let equal = reader.comparison()?;
    reader.add_prefix(start, Kind::If { equal });
    for keyword in ["then", "else"] {
        if reader.tokens.peek_word().is_none_or(|(found, _)| found != keyword) {
            return Err(reader.tokens.expected(&format!("`{keyword}`")));
        }
        reader.tokens.name()?;
        reader.nested(|reader| reader.part().err()).map_or(Ok(()), Err)?;
    }
    Ok(())
}

/// Takes the text up to the `;` that ends a property. Inside square brackets, `;` only separates names.
fn property(tokens: &mut Tokens) -> Parsed<Span> {
    let start = tokens.offset();
    let mut in_list = false;
    loop {
        let at_item = matches!(tokens.peek_word(), Some(("def" | "assert", after)) if word(after).is_ok());
        match tokens.slice(tokens.next_span()) {
            ";" if !in_list && tokens.offset() == start => return Err(tokens.expected("a property")),
            ";" if !in_list => return Ok(tokens.since(start)),
            token if token.is_empty() || (at_item && tokens.starts_line()) || tokens.at_comment() => {
                return Err(tokens.expected("`;`"));
            }
            token => {
                in_list = token == "[" || (in_list && token != "]");
                tokens.advance(token.len());
            }
        }
    }
}
