//! The syntax of properties. An agent is kept as text, since each notation writes it in its own way.

use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::tokens::{Parsed, Tokens};

const KINDS: [&str; 7] = ["count", "exclusive", "unreachable", "bounded", "secret", "never", "same_instance"];

/// Agents joined by `+`, and the variable after `per`.
pub struct Sum {
    pub agents: Vec<Span>,
    pub key: Option<Span>,
}

pub enum Syntax {
    Count(Sum, u64),
    Exclusive(Sum, Sum),
    Bounded(Vec<Span>),
    Secret(Span),
    Never { name: Span, variable: Span },
    SameInstance { variables: [Span; 2], agents: Vec<Span> },
}

pub fn property(text: &str) -> Parsed<Syntax> {
    let mut tokens = Tokens::new(text);
    let parsed = whole(&mut tokens);
    parsed.map_err(|mut error| {
        error.message = error.message.replace("the end of the file", "the end of the property");
        error
    })
}

fn whole(tokens: &mut Tokens) -> Parsed<Syntax> {
    let kind = tokens.slice(tokens.next_span());
    if !KINDS.contains(&kind) {
        let error =
            tokens.expected("a property").with_help(format!("a property begins with one of {}", KINDS.join(", ")));
        return Err(Box::new(error.suggesting(kind, KINDS.into_iter().filter(|_| !kind.is_empty()))));
    }
    tokens.advance(kind.len());
    let opened = tokens.offset();
    tokens.expect("(")?;
    let mut syntax = arguments(tokens, kind)?;
    tokens.close(")", opened)?;
    match &mut syntax {
        Syntax::Count(sum, limit) if kind == "count" => {
            if !tokens.eat("≤") {
                tokens.expect("<=")?;
            }
            *limit = number(tokens)?;
            sum.key = key(tokens)?;
        }
        Syntax::SameInstance { agents: at, .. } => {
            if !keyword(tokens, "at") {
                return Err(tokens.expected("`at` and an agent"));
            }
            *at = agents(tokens)?;
        }
        _ => {}
    }
    tokens.eat(";");
    if tokens.rest().is_empty() { Ok(syntax) } else { Err(tokens.expected("the end of the property")) }
}

/// What stands between the brackets. The parts that follow them are left empty.
fn arguments(tokens: &mut Tokens, kind: &str) -> Parsed<Syntax> {
    Ok(match kind {
        "bounded" => Syntax::Bounded(agents(tokens)?),
        "secret" => Syntax::Secret(name(tokens)?),
        "never" => {
            let name = name(tokens)?;
            if !tokens.eat("→") {
                tokens.expect("->")?;
            }
            Syntax::Never { name, variable: tokens.name()? }
        }
        "same_instance" => {
            let first = tokens.name()?;
            tokens.expect(",")?;
            Syntax::SameInstance { variables: [first, tokens.name()?], agents: Vec::new() }
        }
        "exclusive" => {
            let first = Sum { agents: agents(tokens)?, key: key(tokens)? };
            tokens.expect(",")?;
            let second = Sum { agents: agents(tokens)?, key: key(tokens)? };
            if let Some(lonely) = first.key.xor(second.key) {
                return Err(Box::new(Diagnostic::error(lonely, "both sides of `exclusive` take `per`, or neither")));
            }
            Syntax::Exclusive(first, second)
        }
        _ => Syntax::Count(Sum { agents: agents(tokens)?, key: None }, 0),
    })
}

fn keyword(tokens: &mut Tokens, word: &str) -> bool {
    tokens.slice(tokens.next_span()) == word && tokens.eat(word)
}

fn key(tokens: &mut Tokens) -> Parsed<Option<Span>> {
    keyword(tokens, "per").then(|| tokens.name()).transpose()
}

fn number(tokens: &mut Tokens) -> Parsed<u64> {
    let digits = tokens.slice(tokens.next_span());
    let number = digits.parse::<u32>().map_err(|_| tokens.expected(&format!("a number up to {}", u32::MAX)))?;
    tokens.advance(digits.len());
    Ok(number.into())
}

/// A spelling, or a name as reports write it: `a~2`, `(intruder)`.
fn name(tokens: &mut Tokens) -> Parsed<Span> {
    let start = tokens.offset();
    if !tokens.eat("(intruder)") {
        tokens.name()?;
        if tokens.eat("~") {
            number(tokens)?;
        }
    }
    Ok(tokens.since(start))
}

fn agents(tokens: &mut Tokens) -> Parsed<Vec<Span>> {
    let mut found = vec![agent(tokens)?];
    while tokens.eat("+") {
        found.push(agent(tokens)?);
    }
    Ok(found)
}

fn agent(tokens: &mut Tokens) -> Parsed<Span> {
    let (start, mut depth) = (tokens.offset(), 0u32);
    loop {
        let token = tokens.slice(tokens.next_span());
        let is_channel = || tokens.peek_word().is_some_and(|(_, after)| after.starts_with(['?', '!', '(', '<', '[']));
        match token {
            "" => break,
            "+" | "," | ")" | ";" if depth == 0 => break,
            "per" if depth == 0 && tokens.offset() > start && !is_channel() => break,
            "<" if tokens.rest().starts_with("<=") => break,
            "(" | "[" | "<" | "⟨" => depth += 1,
            ")" | "]" | ">" | "⟩" => depth = depth.saturating_sub(1),
            _ => {}
        }
        tokens.advance(token.len());
    }
    if tokens.offset() == start { Err(tokens.expected("an agent")) } else { Ok(tokens.since(start)) }
}
