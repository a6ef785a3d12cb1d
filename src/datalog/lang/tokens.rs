//! The words of a rule file. Soufflé's words that lie outside the subset are refused here, by name.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while, take_while1};
use nom::character::complete::{anychar, char, digit1, none_of, one_of, satisfy};
use nom::combinator::{opt, recognize, value, verify};
use nom::multi::many0_count;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::{Checked, refuse, unsupported};
use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Text,
    Directive,
    Sign,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
    /// The space and comments before it.
    pub gap: &'a str,
}

const DIRECTIVES: [&str; 7] = [".decl", ".type", ".input", ".output", ".printsize", ".plan", ".pragma"];

/// The tokens of `text`, which end with one of [`Class::End`].
pub fn tokens(text: &str) -> Checked<Vec<Token<'_>>> {
    let mut found = Vec::new();
    let mut rest = text;
    loop {
        let (start, gap) = gap(rest).unwrap_or((rest, ""));
        let at = text.len() - start.len();
        if start.is_empty() {
            let end = text.len() - rest.len();
            found.push(Token { class: Class::End, text: "", span: Span::new(end, end), gap });
            return Ok(found);
        }
        if start.starts_with("/*") {
            return refuse(Span::new(at, at + 2), "this comment is never closed");
        }
        let Ok((after, class)) = token(start) else {
            let stray = start.chars().next().unwrap_or_default();
            let span = Span::new(at, at + stray.len_utf8());
            return match stray {
                '"' => refuse(span, "this string is never closed"),
                _ => refuse(span, format!("the character {stray:?} has no meaning here")),
            };
        };
        let span = Span::new(at, text.len() - after.len());
        let token = Token { class, text: &text[span.range()], span, gap };
        if let Some(feature) = foreign(token.text) {
            return unsupported(span, &format!("{feature} (`{}`)", token.text));
        }
        found.push(token);
        rest = after;
    }
}

impl Token<'_> {
    /// The `//` lines directly above the token, as one line.
    pub fn doc(&self) -> String {
        // Unless the token is the first, a comment on the gap's first line is about the token before.
        let trails = usize::from(self.gap.len() < self.span.start as usize);
        let lines: Vec<&str> = self.gap.split("\r\n").flat_map(|part| part.split(['\n', '\r'])).skip(trails).collect();
        let above = lines.iter().rev().skip(1).map_while(|line| line.trim().strip_prefix("//"));
        let mut sentence: Vec<&str> = above.map(|line| line.trim_start_matches('/').trim()).collect();
        sentence.reverse();
        sentence.join(" ")
    }

    /// What a string stands for, or the text of another token.
    pub fn unquoted(&self) -> Checked<String> {
        if self.class != Class::Text {
            return Ok(self.text.to_owned());
        }
        let mut meant = String::new();
        let mut written = self.text[1..self.text.len() - 1].chars();
        while let Some(character) = written.next() {
            meant.push(match (character, if character == '\\' { written.next() } else { None }) {
                (_, None) => character,
                (_, Some(quoted @ ('"' | '\'' | '\\'))) => quoted,
                (_, Some('a')) => '\x07',
                (_, Some('b')) => '\x08',
                (_, Some('f')) => '\x0c',
                (_, Some('n')) => '\n',
                (_, Some('r')) => '\r',
                (_, Some('t')) => '\t',
                (_, Some('v')) => '\x0b',
                (_, Some(other)) => return refuse(self.span, format!("`\\{other}` is not an escape sequence")),
            });
        }
        Ok(meant)
    }
}

fn gap(input: &str) -> IResult<&str, &str> {
    let space = take_while1(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
    let line = preceded(tag("//"), take_till(|c| c == '\n' || c == '\r'));
    let block = recognize((tag("/*"), take_until("*/"), tag("*/")));
    recognize(many0_count(alt((space, line, block)))).parse(input)
}

fn token(input: &str) -> IResult<&str, Class> {
    let is_directive = |text: &str| DIRECTIVES.contains(&text) || foreign(text).is_some();
    let number = (digit1, take_while(|c: char| c.is_ascii_alphanumeric()), opt((char('.'), digit1)));
    let text = (char('"'), many0_count(alt((preceded(char('\\'), anychar), none_of("\"\\\n")))), char('"'));
    alt((
        value(Class::Word, alt((tag("choice-domain"), word))),
        value(Class::Number, number),
        value(Class::Text, text),
        value(Class::Directive, verify(recognize((one_of(".#"), word)), is_directive)),
        value(Class::Sign, alt((tag(":-"), tag("<:"), tag("<="), tag(">="), tag("!=")))),
        value(Class::Sign, one_of("(){}[],;:.!=<>+-*/%^|$@")),
    ))
    .parse(input)
}

fn word(input: &str) -> IResult<&str, &str> {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '?';
    recognize((satisfy(is_letter), take_while(|c: char| is_letter(c) || c.is_ascii_digit()))).parse(input)
}

/// The feature of Soufflé that `token` belongs to, if it is outside the subset.
fn foreign(token: &str) -> Option<&'static str> {
    Some(match token {
        ".comp" | ".init" | ".override" | "overridable" => "components",
        ".functor" | "@" | "stateful" => "user-defined functors",
        ".lattice" => "lattices",
        ".limitsize" => "size limits",
        ".include" | ".once" => "included files",
        ".number_type" | ".symbol_type" => "old type declarations",
        "#include" | "#define" | "#undef" | "#if" | "#ifdef" | "#ifndef" | "#pragma" => "preprocessor",
        "[" | "nil" => "records",
        "$" => "algebraic data types and counter",
        "eqrel" => "equivalence relations",
        "btree_delete" => "subsumption",
        "choice-domain" => "choice domains",
        "mean" => "aggregate",
        "match" => "regular expressions",
        "as" => "type casts",
        "ord" | "range" | "autoinc" | "to_float" | "to_unsigned" | "recursive_iteration_cnt" => "functor",
        _ => return None,
    })
}
