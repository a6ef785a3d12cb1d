//! From tokens to items. Bodies come out as alternatives of plain conjunctions.

use itertools::Itertools;

use super::ast::{Atom, Claim, Form, Item, Literal, Name, Term, Transfer};
use super::function::{Aggregator, Function};
use super::program::Parameter;
use super::tokens::{Class, Token, tokens};
use super::{Checked, refuse, unsupported};
use crate::diagnostic::Span;

/// How deep brackets and operators may nest.
const MAX_DEPTH: usize = 200;
/// What an aggregate counts towards [`MAX_DEPTH`]. Checking doubles its work at each level of them.
const AGGREGATE_DEPTH: usize = 24;
/// How many literals a body may have, once `;` is multiplied out.
const MAX_LITERALS: usize = 10_000;
/// How many of them one alternative may have.
const MAX_CONJUNCTS: usize = 500;
/// Unary operators bind tighter than all binary ones but `^`.
const UNARY: u8 = 10;

type Bodies<'a> = Vec<Vec<Literal<'a>>>;

pub fn parse(text: &str) -> Checked<Vec<Item<'_>>> {
    let mut parser = Parser { tokens: tokens(text)?, at: 0, items: Vec::new() };
    while parser.peek().class != Class::End {
        parser.item()?;
    }
    Ok(parser.items)
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    items: Vec<Item<'a>>,
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Checked<()> {
        let first = self.peek();
        if first.class != Class::Directive {
            return self.clause();
        }
        self.at += 1;
        match first.text {
            ".decl" => self.declaration(&first.doc()),
            ".type" => self.type_declaration(),
            ".input" => self.directive(Transfer::Input),
            ".output" => self.directive(Transfer::Output),
            ".printsize" => self.directive(Transfer::PrintSize),
            ".plan" => self.separated(",", Self::join_order).map(drop),
            _ => {
                self.take(Class::Text, "the name of a pragma, in quotes")?;
                self.at += usize::from(self.peek().class == Class::Text);
                Ok(())
            }
        }
    }

    fn declaration(&mut self, doc: &str) -> Checked<()> {
        let names = self.separated(",", |parser| parser.name("the name of a relation"))?;
        let columns = self.bracketed(|parser| {
            let column = parser.name("the name of a column")?;
            parser.expect(":")?;
            Ok((column, parser.name("a type")?))
        })?;
        let declared = names.iter().map(|&name| Item::Relation { name, columns: columns.clone(), doc: doc.into() });
        self.items.extend(declared);
        while !self.is_call() {
            let transfer = match self.peek().text {
                "input" => Some(Transfer::Input),
                "output" => Some(Transfer::Output),
                "printsize" => Some(Transfer::PrintSize),
                "inline" | "no_inline" | "magic" | "no_magic" | "btree" | "brie" => None,
                _ => break,
            };
            self.at += 1;
            self.items.extend(names.iter().filter_map(|&name| Some(Item::Directive(transfer?, name, Vec::new()))));
        }
        Ok(())
    }

    fn type_declaration(&mut self) -> Checked<()> {
        let name = self.name("the name of a type")?;
        let bases = if self.eat("<:") || self.eat("=") {
            self.separated("|", |parser| parser.name("a type"))?
        } else {
            // Soufflé's older form declares a type of symbols.
            vec![Name { text: "symbol", span: name.span }]
        };
        if self.peek().text == "{" {
            return unsupported(self.peek().span, "algebraic data types");
        }
        self.items.push(Item::Type(name, bases));
        Ok(())
    }

    fn directive(&mut self, transfer: Transfer) -> Checked<()> {
        let names = self.separated(",", |parser| parser.name("the name of a relation"))?;
        let parameters = if self.peek().text == "(" { self.bracketed(Self::parameter)? } else { Vec::new() };
        self.items.extend(names.into_iter().map(|name| Item::Directive(transfer, name, parameters.clone())));
        Ok(())
    }

    fn parameter(&mut self) -> Checked<Parameter> {
        let key = self.name("the name of a parameter")?;
        self.expect("=")?;
        let value = self.peek();
        if !matches!(value.class, Class::Word | Class::Text | Class::Number) {
            return self.unexpected("a value");
        }
        self.at += 1;
        Ok(Parameter { key: key.text.to_owned(), value: value.unquoted()?, span: self.since(key.span) })
    }

    fn join_order(&mut self) -> Checked<()> {
        self.take(Class::Number, "the number of a version of the rule")?;
        self.expect(":")?;
        self.bracketed(|parser| parser.take(Class::Number, "the number of an atom")).map(drop)
    }

    fn clause(&mut self) -> Checked<()> {
        let first = self.peek();
        if first.class != Class::Word {
            return self.unexpected("a rule, a fact or a directive such as `.decl`");
        }
        let heads = self.separated(",", |parser| parser.atom(0))?;
        if self.peek().text == "<=" {
            return unsupported(self.peek().span, "subsumption (`<=`)");
        }
        let has_body = self.eat(":-");
        let bodies = if has_body { self.disjunction(false, 0)? } else { vec![Vec::new()] };
        if !self.eat(".") {
            return self.unexpected(if has_body { "`,`, `;` or `.`" } else { "`:-` or `.`" });
        }
        let doc = if has_body { first.doc() } else { String::new() };
        self.items.push(Item::Clause { heads, bodies, doc, span: self.since(first.span) });
        Ok(())
    }

    /// Under a negation, `,` and `;` swap their meanings.
    fn disjunction(&mut self, negated: bool, depth: usize) -> Checked<Bodies<'a>> {
        let start = self.peek().span;
        let alternatives = self.separated(";", |parser| {
            let parts = parser.separated(",", |parser| parser.literal(negated, depth))?;
            combine(parts, !negated, parser.since(start))
        })?;
        combine(alternatives, negated, self.since(start))
    }

    fn literal(&mut self, mut negated: bool, depth: usize) -> Checked<Bodies<'a>> {
        self.check_depth(depth)?;
        while self.eat("!") {
            negated = !negated;
        }
        let (first, start) = (self.peek(), self.at);
        let claim = match first.text {
            "true" | "false" => {
                self.at += 1;
                Claim::Test(Term { form: Form::Number((first.text == "true").into()), span: first.span })
            }
            "contains" => Claim::Test(self.call(depth)?),
            _ if self.is_call() && !is_keyword(first.text) => Claim::Atom(self.atom(depth)?),
            _ => match self.comparison(depth) {
                Ok((term, inverted)) => {
                    negated ^= inverted;
                    Claim::Test(term)
                }
                // A bracket opens either a term or a body. If it is neither, the reading that got further is meant.
                Err(as_term) if first.text == "(" => {
                    self.at = start + 1;
                    let bodies = self.disjunction(negated, depth + 1).and_then(|all| self.expect(")").map(|()| all));
                    return bodies.map_err(|as_body| if as_body.span < as_term.span { as_term } else { as_body });
                }
                Err(error) => return Err(error),
            },
        };
        Ok(vec![vec![Literal { negated, claim }]])
    }

    /// A comparison as `=` or `<`, and whether it is the negation of that.
    fn comparison(&mut self, depth: usize) -> Checked<(Term<'a>, bool)> {
        let left = self.term(0, depth)?;
        let (function, swapped, inverted) = match self.peek().text {
            "=" => (Function::Equal, false, false),
            "!=" => (Function::Equal, false, true),
            "<" => (Function::Less, false, false),
            ">" => (Function::Less, true, false),
            ">=" => (Function::Less, false, true),
            "<=" => (Function::Less, true, true),
            _ => return self.unexpected("a comparison such as `=` or `<`"),
        };
        self.at += 1;
        let right = self.term(0, depth)?;
        let span = left.span.to(right.span);
        let sides = if swapped { vec![right, left] } else { vec![left, right] };
        Ok((Term { form: Form::Apply(function, sides), span }, inverted))
    }

    fn atom(&mut self, depth: usize) -> Checked<Atom<'a>> {
        let name = self.name("the name of a relation")?;
        let terms = self.bracketed(|parser| parser.term(0, depth))?;
        Ok(Atom { name, terms, span: self.since(name.span) })
    }

    /// A term whose operators bind tighter than `looser`.
    fn term(&mut self, looser: u8, mut depth: usize) -> Checked<Term<'a>> {
        let start = self.peek().span;
        let mut left = self.operand(depth)?;
        while let Some((function, tightness)) = infix(self.peek().text).filter(|&(_, tightness)| tightness > looser) {
            self.at += 1;
            depth += 1;
            let right = self.term(tightness.min(UNARY), depth)?;
            left = Term { form: Form::Apply(function, vec![left, right]), span: self.since(start) };
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Checked<Term<'a>> {
        self.check_depth(depth)?;
        let first = self.peek();
        let form = match (first.class, first.text) {
            (Class::Word, "count" | "sum") => return self.aggregate(depth),
            (Class::Word, "min" | "max") if !self.has_several_operands() => return self.aggregate(depth),
            (_, "-" | "bnot" | "lnot") => {
                self.at += 1;
                let operand = self.term(UNARY, depth + 1)?;
                let form = match (first.text, &operand.form) {
                    ("-", Form::Number(number)) => Form::Number(number.wrapping_neg()),
                    ("-", _) => Form::Apply(Function::Negate, vec![operand]),
                    ("bnot", _) => Form::Apply(Function::BitNot, vec![operand]),
                    _ => Form::Apply(Function::Not, vec![operand]),
                };
                return Ok(Term { form, span: self.since(first.span) });
            }
            (Class::Word, _) if self.is_call() => return self.call(depth),
            (Class::Sign, "(") => {
                self.at += 1;
                let inner = self.term(0, depth + 1)?;
                return self.expect(")").map(|()| inner);
            }
            (Class::Word, "_") => Form::Blank,
            (Class::Word, name) => Form::Variable(name),
            (Class::Text, _) => Form::Symbol(first.unquoted()?),
            (Class::Number, _) => Form::Number(number(first, self.tokens[self.at - 1].text == "-")?),
            _ => return self.unexpected("a variable, a constant or an expression"),
        };
        self.at += 1;
        Ok(Term { form, span: first.span })
    }

    fn call(&mut self, depth: usize) -> Checked<Term<'a>> {
        let Atom { name, terms, span } = self.atom(depth + 1)?;
        match Function::named(name.text) {
            None => refuse(name.span, format!("there is no function `{}`", name.text)),
            Some((function, least, most)) if (least..=most).contains(&terms.len()) => {
                Ok(Term { form: Form::Apply(function, terms), span })
            }
            Some((_, least, most)) => {
                let or_more = if most > least { " or more" } else { "" };
                refuse(span, format!("`{}` takes {least}{or_more} arguments, and has {} here", name.text, terms.len()))
            }
        }
    }

    fn aggregate(&mut self, depth: usize) -> Checked<Term<'a>> {
        let (first, depth) = (self.peek(), depth + AGGREGATE_DEPTH);
        self.at += 1;
        let aggregator = match first.text {
            "min" => Aggregator::Min,
            "max" => Aggregator::Max,
            _ => Aggregator::Sum,
        };
        let target = if first.text == "count" { None } else { Some(Box::new(self.term(0, depth)?)) };
        self.expect(":")?;
        let body = if self.eat("{") {
            let bodies = self.disjunction(false, depth)?;
            self.expect("}")?;
            match bodies.into_iter().exactly_one() {
                Ok(body) => body,
                Err(_) => return refuse(self.since(first.span), "the body of an aggregate cannot hold alternatives"),
            }
        } else {
            vec![Literal { negated: false, claim: Claim::Atom(self.atom(depth)?) }]
        };
        Ok(Term { form: Form::Aggregate(aggregator, target, body), span: self.since(first.span) })
    }

    /// Tells the function `min(a, b)` from the aggregate `min (a + b) : …`.
    fn has_several_operands(&self) -> bool {
        let mut open = 0;
        for token in &self.tokens[self.at + 1..] {
            match token.text {
                "(" | "{" => open += 1,
                ")" | "}" => open -= 1,
                "," if open == 1 => return true,
                _ => {}
            }
            if open <= 0 {
                break;
            }
        }
        false
    }

    fn bracketed<T>(&mut self, element: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        self.expect("(")?;
        let elements = if self.peek().text == ")" { Vec::new() } else { self.separated(",", element)? };
        if self.eat(")") { Ok(elements) } else { self.unexpected("`,` or `)`") }
    }

    fn separated<T>(&mut self, sign: &str, mut element: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(sign) {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    fn name(&mut self, wanted: &str) -> Checked<Name<'a>> {
        self.take(Class::Word, wanted).map(|Token { text, span, .. }| Name { text, span })
    }

    fn take(&mut self, class: Class, wanted: &str) -> Checked<Token<'a>> {
        let token = self.peek();
        if token.class != class {
            return self.unexpected(wanted);
        }
        self.at += 1;
        Ok(token)
    }

    fn expect(&mut self, sign: &str) -> Checked<()> {
        if self.eat(sign) { Ok(()) } else { self.unexpected(&format!("`{sign}`")) }
    }

    fn eat(&mut self, sign: &str) -> bool {
        let found = self.peek().text == sign;
        self.at += usize::from(found);
        found
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    fn is_call(&self) -> bool {
        self.peek().class == Class::Word && self.tokens[self.at + 1].text == "("
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at - 1].span)
    }

    fn check_depth(&self, depth: usize) -> Checked<()> {
        if depth > MAX_DEPTH {
            return refuse(self.peek().span, format!("this nests deeper than the limit of {MAX_DEPTH} levels"));
        }
        Ok(())
    }

    fn unexpected<T>(&self, wanted: &str) -> Checked<T> {
        let token = self.peek();
        let found = match token.class {
            Class::End => "the end of the file".to_owned(),
            Class::Text => "a string".to_owned(),
            _ => format!("`{}`", token.text),
        };
        refuse(token.span, format!("expected {wanted}, found {found}"))
    }
}

/// The alternatives under which all of `parts` hold, or those under which any does.
fn combine(parts: Vec<Bodies<'_>>, all: bool, span: Span) -> Checked<Bodies<'_>> {
    let too_large = || {
        let limits = format!("{MAX_CONJUNCTS} literals in an alternative, and {MAX_LITERALS} in all");
        refuse(span, format!("with `;` multiplied out, this body is past the limit of {limits}"))
    };
    let mut bodies = Vec::new();
    let mut literals = 0;
    let alternatives: Box<dyn Iterator<Item = Vec<Literal>>> = match all {
        true => Box::new(parts.into_iter().multi_cartesian_product().map(|choice| choice.concat())),
        false => Box::new(parts.into_iter().flatten()),
    };
    for body in alternatives {
        literals += body.len();
        if literals > MAX_LITERALS || body.len() > MAX_CONJUNCTS {
            return too_large();
        }
        bodies.push(body);
    }
    Ok(bodies)
}

fn number(token: Token, after_minus: bool) -> Checked<i32> {
    if token.text.contains('.') {
        return unsupported(token.span, "floats");
    }
    if token.text.ends_with('u') {
        return unsupported(token.span, "unsigned numbers");
    }
    let (digits, radix) = match token.text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (token.text, 10),
    };
    match u32::from_str_radix(digits, radix) {
        Ok(bits) if bits <= i32::MAX as u32 + u32::from(after_minus) => Ok(bits as i32),
        _ => refuse(token.span, format!("`{}` is not a number from {} to {}", token.text, i32::MIN, i32::MAX)),
    }
}

fn is_keyword(word: &str) -> bool {
    Function::named(word).is_some() || matches!(word, "sum" | "bnot" | "lnot")
}

fn infix(sign: &str) -> Option<(Function, u8)> {
    Some(match sign {
        "lor" => (Function::Or, 1),
        "lxor" => (Function::Xor, 2),
        "land" => (Function::And, 3),
        "bor" => (Function::BitOr, 4),
        "bxor" => (Function::BitXor, 5),
        "band" => (Function::BitAnd, 6),
        "bshl" => (Function::ShiftLeft, 7),
        "bshr" => (Function::ShiftRight, 7),
        "bshru" => (Function::ShiftRightUnsigned, 7),
        "+" => (Function::Add, 8),
        "-" => (Function::Subtract, 8),
        "*" => (Function::Multiply, 9),
        "/" => (Function::Divide, 9),
        "%" => (Function::Remainder, 9),
        "^" => (Function::Power, UNARY + 1),
        _ => return None,
    })
}
