//! The grammar of pifra.

use nom::Parser as _;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{alphanumeric1, char};
use nom::combinator::{opt, recognize};
use nom::multi::fold_many0;

use super::ast::{ItemKind, Kind};
use super::reader::{Notation, Reader};
use super::tokens::{Parsed, Scanned, Tokens, is_blank};
use crate::diagnostic::Span;

pub struct Pifra;

impl Notation for Pifra {
    const HAS_COMMENTS: bool = false;
    const MIXES_OPERATORS: bool = true;

    fn item(reader: &mut Reader<Self>) -> Parsed<()> {
        let start = reader.mark();
        let kind = if head(reader.tokens.rest()).is_ok() {
            reader.name()?;
            reader.names_in("(", ")")?;
            let head = reader.prefix(start, Kind::Call);
            reader.tokens.expect("=")?;
            ItemKind::Definition { head, body: reader.body() }
        } else {
            ItemKind::Main(reader.body())
        };
        reader.add_item(start.offset, kind);
        // Nothing ends a process, so the only sign of a missing operator is a second main process.
        let follows_main = matches!(reader.file.items.last().map(|item| &item.kind), Some(ItemKind::Main(_)));
        if follows_main && !reader.tokens.starts_line() && Self::may_stop(reader) && !Self::at_boundary(reader) {
            return Err(reader.tokens.expected("`|`, `+` or the end of the process"));
        }
        Ok(())
    }

    fn process(reader: &mut Reader<Self>) -> Parsed<()> {
        loop {
            let start = reader.mark();
            let kind = if reader.tokens.eat("(") {
                return reader.group(start.offset);
            } else if reader.tokens.eat("$") {
                reader.name().map(|()| Kind::Restriction)?
            } else if reader.tokens.peek() == Some(b'[') {
                reader.matching()?
            } else {
                match name(reader.tokens.rest()) {
                    Ok((_, "0")) => return Self::name(&mut reader.tokens).map(drop),
                    Ok(_) if head(reader.tokens.rest()).is_err() => action_or_call(reader)?,
                    _ => return Err(reader.tokens.expected("a process")),
                }
            };
            reader.add_prefix(start, kind);
            match kind {
                Kind::Call => return Ok(()),
                Kind::Match { .. } if reader.tokens.peek() == Some(b'[') => {}
                Kind::Match { .. } => {
                    // A match takes everything to its right.
                    reader.nested(Reader::list);
                    return Ok(());
                }
                _ => reader.tokens.expect(".")?,
            }
        }
    }

    fn name(tokens: &mut Tokens) -> Parsed<Span> {
        tokens.token(name, "a name")
    }

    fn at_boundary(reader: &Reader<Self>) -> bool {
        let last = reader.tokens.taken().chars().next_back();
        let may_be_complete = reader.bracket.is_none() && last.is_none_or(|c| !".,$[]=|+".contains(c));
        (may_be_complete && reader.tokens.starts_line() && Self::may_stop(reader))
            || (last != Some('[') && head(reader.tokens.rest()).is_ok())
    }

    fn may_stop(reader: &Reader<Self>) -> bool {
        reader.tokens.rest().starts_with(['(', '$', '[']) || name(reader.tokens.rest()).is_ok()
    }

    fn opens_group(tokens: &Tokens) -> bool {
        tokens.taken().ends_with(['.', ']'])
    }
}

fn action_or_call(reader: &mut Reader<Pifra>) -> Parsed<Kind> {
    reader.name()?;
    if reader.tokens.eat("'") || reader.tokens.peek() == Some(b'<') {
        let opened = reader.tokens.offset();
        reader.tokens.expect("<")?;
        reader.name()?;
        return reader.tokens.close(">", opened).map(|()| Kind::Output);
    }
    // A bracket at the start of a line may also open the main process.
    let first = reader.file.names.len();
    if !reader.tokens.starts_line() || arguments(reader.tokens.rest()).is_ok() {
        reader.names_in("(", ")")?;
    }
    match (reader.tokens.peek(), reader.file.names.len() - first) {
        (Some(b'.'), 1) => Ok(Kind::Input),
        (Some(b'.'), _) => {
            let error = reader.tokens.expected("the end of the call");
            Err(Box::new(error.with_help("an input receives exactly one name, and nothing follows a call")))
        }
        _ => Ok(Kind::Call),
    }
}

fn name(text: &str) -> Scanned<'_> {
    recognize((opt(char('_')), alphanumeric1)).parse(text)
}

fn blanks(text: &str) -> Scanned<'_> {
    take_while(is_blank).parse(text)
}

fn arguments(text: &str) -> Scanned<'_> {
    let more = fold_many0((char(','), blanks, name, blanks), || (), |(), _| ());
    recognize((char('('), blanks, name, blanks, more, char(')'))).parse(text)
}

/// A definition up to its `=`.
fn head(text: &str) -> Scanned<'_> {
    recognize((name, blanks, opt(alt((arguments, tag("()")))), blanks, char('='))).parse(text)
}
