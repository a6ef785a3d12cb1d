//! The parser of pidl's own notation. Keywords are contextual: `tau![]` is an output.

use super::Dialect;
use super::ast::{Comparison, File, Item, Names, Prefix, PrefixKind, Process, Tail};
use super::tokens::{Parsed, Tokens};
use crate::diagnostic::{Diagnostic, Span};

pub fn parse(text: &str) -> Result<File, Vec<Diagnostic>> {
    let mut tokens = Tokens::new(text);
    let mut items = Vec::new();
    while !tokens.rest().is_empty() {
        items.push(item(&mut tokens).map_err(|error| vec![*error])?);
    }
    Ok(tokens.into_file(Dialect::Pisa, items))
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Def,
    Assert,
    If,
    Else,
    Tau,
    Nil,
    Channel,
    Other,
}

/// What the next word is, which the token after it decides.
fn classify(tokens: &Tokens) -> Option<Word> {
    let (word, after) = tokens.peek_word()?;
    Some(match word {
        _ if after.starts_with(['!', '?']) => Word::Channel,
        "else" => Word::Else,
        "tau" => Word::Tau,
        "0" => Word::Nil,
        _ if after.starts_with('[') => Word::Other,
        "def" => Word::Def,
        "assert" => Word::Assert,
        "if" => Word::If,
        _ => Word::Other,
    })
}

fn item(tokens: &mut Tokens) -> Parsed<Item> {
    match classify(tokens) {
        Some(Word::Def) => {
            tokens.name()?;
            let name = tokens.name()?;
            let parameters = bracketed_names(tokens)?;
            let head = tokens.since(name.start as usize);
            tokens.expect("=")?;
            let body = process(tokens)?;
            tokens.expect(";")?;
            Ok(Item::Definition { head, name, parameters, body })
        }
        Some(Word::Assert) => {
            tokens.name()?;
            assertion(tokens).map(Item::Assertion)
        }
        _ => {
            let main = process(tokens)?;
            let ends = tokens.eat(";") || matches!(classify(tokens), Some(Word::Def | Word::Assert));
            if ends || tokens.rest().is_empty() {
                Ok(Item::Main(main))
            } else if tokens.rest().starts_with(')') {
                Err(Box::new(Diagnostic::error(tokens.next_span(), "this bracket closes nothing")))
            } else {
                Err(tokens.expected("`|`, `+` or the end of the process"))
            }
        }
    }
}

/// Takes a property and its `;`. Inside square brackets, `;` only separates names.
fn assertion(tokens: &mut Tokens) -> Parsed<Span> {
    let start = tokens.offset();
    let mut in_list = false;
    loop {
        match tokens.slice(tokens.next_span()) {
            "" => return Err(tokens.expected("`;`")),
            ";" if !in_list => break,
            token => {
                in_list = token == "[" || (in_list && token != "]");
                tokens.advance(token.len());
            }
        }
    }
    let property = tokens.since(start);
    tokens.expect(";")?;
    Ok(property)
}

fn process(tokens: &mut Tokens) -> Parsed<Process> {
    let start = tokens.offset();
    let tail = list(tokens)?;
    Ok(Process { span: tokens.since(start), prefixes: Vec::new(), tail })
}

fn list(tokens: &mut Tokens) -> Parsed<Tail> {
    let mut parts = vec![unary(tokens)?];
    let first_operator = tokens.next_span();
    let (operator, other) = if tokens.rest().starts_with('+') { ("+", "|") } else { ("|", "+") };
    while tokens.eat(operator) {
        parts.push(unary(tokens)?);
    }
    if tokens.rest().starts_with(other) {
        let error = Diagnostic::error(tokens.next_span(), "`|` and `+` in one list can be read in two ways")
            .with_related(first_operator, format!("the list began with `{operator}`"))
            .with_help(format!("write `(P {operator} Q) {other} R` or `P {operator} (Q {other} R)`"));
        return Err(Box::new(error));
    }
    Ok(if operator == "+" { Tail::Choice(parts) } else { Tail::Parallel(parts) })
}

fn unary(tokens: &mut Tokens) -> Parsed<Process> {
    let process_start = tokens.offset();
    let mut prefixes = Vec::new();
    let mut may_end = false;
    let tail = loop {
        let start = tokens.offset();
        let kind = if tokens.eat("(") {
            if !tokens.eat("#") {
                let inside = tokens.nested(list)?;
                tokens.close(")", start)?;
                break inside;
            }
            PrefixKind::Restriction(tokens.names_until(")", start)?)
        } else if tokens.eat("[") {
            let comparison = comparison(tokens)?;
            tokens.close("]", start)?;
            PrefixKind::Match(comparison)
        } else if tokens.eat("*") {
            PrefixKind::Replication
        } else {
            match classify(tokens) {
                Some(Word::Channel) => action(tokens)?,
                Some(Word::Tau) => tokens.name().map(|_| PrefixKind::Tau)?,
                Some(Word::Nil) => break tokens.name().map(|_| Tail::Nil)?,
                Some(Word::If) => break tokens.nested(conditional)?,
                Some(Word::Other) => break call(tokens)?,
                _ if may_end => break Tail::Nil,
                _ => return Err(tokens.expected("a process")),
            }
        };
        let is_action = matches!(kind, PrefixKind::Output(..) | PrefixKind::Input(..) | PrefixKind::Tau);
        if prefixes.is_empty() {
            // Most runs have one prefix, and a growing vector would start with room for four.
            prefixes.reserve_exact(1);
        }
        prefixes.push(Prefix { span: tokens.since(start), kind });
        may_end = is_action && !tokens.eat(".");
    };
    Ok(Process { span: tokens.since(process_start), prefixes, tail })
}

fn action(tokens: &mut Tokens) -> Parsed<PrefixKind> {
    let channel = tokens.name()?;
    let kind = if tokens.rest().starts_with('!') { PrefixKind::Output } else { PrefixKind::Input };
    tokens.advance(1);
    Ok(kind(channel, bracketed_names(tokens)?))
}

fn call(tokens: &mut Tokens) -> Parsed<Tail> {
    let name = tokens.name()?;
    if !tokens.rest().starts_with('[') {
        return Err(tokens.expected(&format!("`!`, `?` or `[` after `{}`", tokens.slice(name))));
    }
    let arguments = bracketed_names(tokens)?;
    Ok(Tail::Call { span: tokens.since(name.start as usize), name, arguments })
}

fn conditional(tokens: &mut Tokens) -> Parsed<Tail> {
    tokens.name()?;
    let comparison = comparison(tokens)?;
    let mut branch = |keyword: &str| match tokens.peek_word() {
        Some((word, _)) if word == keyword => tokens.name().and_then(|_| unary(tokens)),
        _ => Err(tokens.expected(&format!("`{keyword}`"))),
    };
    Ok(Tail::If(comparison, Box::new([branch("then")?, branch("else")?])))
}

fn comparison(tokens: &mut Tokens) -> Parsed<Comparison> {
    let left = tokens.name()?;
    let equal = tokens.eat("=");
    if !equal && !tokens.eat("!=") {
        return Err(tokens.expected("`=` or `!=`"));
    }
    Ok(Comparison { left, right: tokens.name()?, equal })
}

fn bracketed_names(tokens: &mut Tokens) -> Parsed<Names> {
    let opened = tokens.offset();
    tokens.expect("[")?;
    tokens.names_until("]", opened)
}
