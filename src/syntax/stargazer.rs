//! The grammar that James Bound and Stargazer share.

use nom::Parser as _;
use nom::bytes::complete::take_while;
use nom::character::complete::char;
use nom::combinator::verify;
use nom::number::complete::recognize_float;

use super::ast::{File, ItemKind, Kind, ProcessId};
use super::reader::{self, Notation, Reader, Reading};
use super::tokens::{Parsed, Scanned, Tokens, abridged, after_blanks, word};
use crate::diagnostic::{Diagnostic, Span};

pub fn read(text: &str) -> Reading {
    let mut reading = reader::read::<Stargazer>(text);
    (0..reading.file.processes.len()).for_each(|process| replicate_bracketed_input(&mut reading.file, process));
    reading
}

struct Stargazer;

impl Notation for Stargazer {
    const HAS_COMMENTS: bool = true;
    const BARS: &[&str] = &["|", "‖"];
    const MIXES_OPERATORS: bool = true;

    fn item(reader: &mut Reader<Self>) -> Parsed<()> {
        let start = reader.mark();
        let kind = if reader.file.items.is_empty() && reader.tokens.eat("#global") {
            while !reader.tokens.eat(";") {
                reader.file.names.push(reader.tokens.token(name, "a name or `;`")?);
                reader.tokens.eat(",");
            }
            ItemKind::Globals(start.name..reader.mark().name)
        } else if Self::at_boundary(reader) {
            call(reader)?;
            let head = reader.prefix(start, Kind::Call);
            reader.tokens.expect(":=")?;
            ItemKind::Definition { head, body: reader.body() }
        } else {
            ItemKind::Main(reader.body())
        };
        reader.add_item(start.offset, kind);
        Ok(())
    }

    fn process(reader: &mut Reader<Self>) -> Parsed<()> {
        loop {
            let start = reader.mark();
            if reader.tokens.eat("(") {
                return reader.group(start.offset);
            }
            if reader.tokens.eat("*") {
                reader.add_prefix(start, Kind::Replication);
                continue;
            }
            let kind = match reader.tokens.peek_word() {
                Some((found, _)) if found.starts_with('ν') => restriction(reader, "ν")?,
                Some(("new", after)) if !after.starts_with(['<', '⟨', '!', '?']) => restriction(reader, "new")?,
                Some(("0" | "zero", after)) if !starts_action(after) => return reader.tokens.name().map(drop),
                Some(("tau" | "τ", after)) if !starts_action(after) => reader.tokens.name().map(|_| Kind::Tau)?,
                Some((found, _)) if name(found).is_ok() => action(reader)?,
                Some((found, _)) if identifier(found).is_ok() && !Self::at_boundary(reader) => {
                    call(reader)?;
                    reader.add_prefix(start, Kind::Call);
                    return layout_hint(&mut reader.tokens);
                }
                _ => return Err(reader.tokens.expected("a process")),
            };
            reader.add_prefix(start, kind);
            if kind == Kind::Restriction {
                reader.tokens.expect(".")?;
            } else if !reader.tokens.eat(".") {
                return Ok(());
            }
        }
    }

    fn name(tokens: &mut Tokens) -> Parsed<Span> {
        tokens.token(name, "a name").map_err(|error| match identifier(tokens.rest()) {
            Ok(_) => Box::new(error.with_help("only definitions start with a capital")),
            Err(_) => error,
        })
    }

    /// Looks for the head of a definition. Its parameters need not be well formed.
    fn at_boundary(reader: &Reader<Self>) -> bool {
        let Ok((after, _)) = identifier(reader.tokens.rest()) else { return false };
        let after = after_blanks(after);
        let mut parameters = (char::<_, ()>('['), take_while(|c| !matches!(c, '[' | ']')), char(']'));
        parameters.parse(after).map_or(after, |(after, _)| after_blanks(after)).starts_with(":=")
    }

    fn may_stop(_: &Reader<Self>) -> bool {
        false
    }

    fn opens_group(tokens: &Tokens) -> bool {
        tokens.taken().ends_with(['.', '*'])
    }
}

/// A word that starts with neither a capital nor a digit.
fn name(text: &str) -> Scanned<'_> {
    verify(word, |found: &str| !found.starts_with(|c: char| c.is_uppercase() || c.is_numeric())).parse(text)
}

/// The name of a definition.
fn identifier(text: &str) -> Scanned<'_> {
    verify(word, |found: &str| found.starts_with(char::is_uppercase)).parse(text)
}

fn starts_action(text: &str) -> bool {
    text.starts_with(['(', '<', '⟨', '!', '?'])
}

fn restriction(reader: &mut Reader<Stargazer>, keyword: &str) -> Parsed<Kind> {
    reader.tokens.advance(keyword.len());
    if !reader.names_in("(", ")")? {
        reader.names()?;
    }
    Ok(Kind::Restriction)
}

fn action(reader: &mut Reader<Stargazer>) -> Parsed<Kind> {
    let channel = reader.tokens.name()?;
    reader.file.names.push(channel);
    let at = reader.tokens.offset();
    if reader.tokens.eat("@") {
        let port = reader.tokens.name().map(|_| reader.tokens.since(at))?;
        let error = Diagnostic::error(port, "pidl does not support Stargazer's ports");
        reader.report(error.with_help("use one channel for each port"));
    }
    if reader.names_in("(", ")")? {
        return Ok(Kind::Input);
    }
    if reader.names_in("<", ">")? || reader.names_in("⟨", "⟩")? {
        return Ok(Kind::Output);
    }
    let kind = if reader.tokens.eat("?") {
        Kind::Input
    } else if reader.tokens.eat("!") {
        Kind::Output
    } else {
        let channel = abridged(reader.tokens.slice(channel));
        return Err(reader.tokens.expected(&format!("`(`, `<`, `?` or `!` after `{channel}`")));
    };
    if !reader.names_in("(", ")")? && name(reader.tokens.rest()).is_ok() {
        reader.name()?;
    }
    Ok(kind)
}

fn call(reader: &mut Reader<Stargazer>) -> Parsed<()> {
    reader.file.names.push(reader.tokens.name()?);
    reader.names_in("[", "]").map(drop)
}

/// Skips `@(x,y)`, which tells Stargazer where to draw a call.
fn layout_hint(tokens: &mut Tokens) -> Parsed<()> {
    if tokens.eat("@") {
        for before in ["(", ","] {
            tokens.expect(before)?;
            tokens.token(recognize_float, "a number")?;
        }
        tokens.expect(")")?;
    }
    Ok(())
}

/// Turns `*(c(x).P)` into the resource `*c(x).P`.
///
/// The two behave alike, and a resource keeps apart the instances that it starts.
fn replicate_bracketed_input(file: &mut File, process: ProcessId) {
    let Some(star) = file.prefixes(process).last().filter(|last| last.kind == Kind::Replication) else { return };
    let (star, Some(inside)) = (star.span, file.only_part(process)) else { return };
    let inside = file.without_brackets(inside);
    if file.prefixes(inside).first().is_some_and(|first| first.kind == Kind::Input) {
        let input = &mut file.prefixes[file.processes[inside].prefixes.start as usize];
        (input.span, input.kind) = (star.to(input.span), Kind::Resource);
        file.processes[process].prefixes.end -= 1;
    }
}
