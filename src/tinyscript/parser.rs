//! Text to statements.
//!
//! A bracket may open a term or a formula. One grammar reads both and sorts them afterwards, so nothing is read twice.

use indexmap::IndexSet;
use nom::bytes::complete::take_while;
use nom::character::complete::{digit1, satisfy};
use nom::combinator::recognize;
use nom::{IResult, Parser as _};

use super::program::{Comparison, Connective, Formula, Guard, Kind, Program, Statement, StatementId, Term, VariableId};
use super::value::{MAX_BITS, parse_number};
use crate::diagnostic::{Diagnostic, Span};
use crate::ids::{Id, Table};
use crate::source::Source;
use crate::syntax::tokens::{Parsed, Tokens, with_stack};

/// The largest program, which is also the largest instrumented one.
pub(super) const MAX_PROGRAM_BYTES: usize = 32 << 20;
/// How deep brackets, signs and statements may nest. Sequences and chains of operators have no limit.
const MAX_NESTING: usize = 1000;
/// The other keywords, such as `done` and `pass`, are also good names, and may be used so.
const RESERVED: [&str; 8] = ["if", "then", "else", "endif", "while", "do", "true", "false"];
/// From the loosest to the tightest.
const CONNECTIVES: [(&str, Connective); 3] =
    [("->", Connective::Implies), ("||", Connective::Or), ("&&", Connective::And)];
/// Each symbol comes before those that it starts with.
const COMPARISONS: [(&str, [bool; 3]); 7] = [
    ("==", [false, true, false]),
    ("=", [false, true, false]),
    ("!=", [true, false, true]),
    ("<=", [true, true, false]),
    ("<", [true, false, false]),
    (">=", [false, true, true]),
    (">", [false, false, true]),
];

impl Program {
    /// Reads a program.
    ///
    /// # Errors
    /// The first place at which the text leaves the language.
    pub fn parse(source: Source) -> Result<Self, Box<Diagnostic>> {
        if source.text().len() > MAX_PROGRAM_BYTES {
            let message = format!("this program is larger than the limit of {} MiB", MAX_PROGRAM_BYTES >> 20);
            return Err(Box::new(Diagnostic::error(Span::default(), message)));
        }
        let mut parser = Parser::new(source.text(), IndexSet::from(["#stdout".to_owned()]));
        let body = parser.block()?;
        parser.finish("`;` or the end of the file")?;
        let Parser { names, statements, .. } = parser;
        Ok(Self::new(source, names, statements, body))
    }

    /// Reads a formula over the variables of this program.
    pub(super) fn parse_formula(&self, text: &str) -> Parsed<Guard> {
        let mut parser = Parser { closed: true, ..Parser::new(text, self.names.clone()) };
        let guard = parser.guard()?;
        parser.finish("the end of the formula")?;
        Ok(guard)
    }
}

enum Expression {
    Term(Term),
    Formula(Formula),
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    names: IndexSet<String>,
    /// Whether a new name is an error.
    closed: bool,
    depth: usize,
    statements: Table<StatementId, Statement>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, names: IndexSet<String>) -> Self {
        Self { tokens: Tokens::new(text), names, closed: false, depth: 0, statements: Table::default() }
    }

    fn finish(&self, wanted: &str) -> Parsed<()> {
        if self.tokens.rest().is_empty() { Ok(()) } else { Err(self.tokens.expected(wanted)) }
    }

    fn block(&mut self) -> Parsed<Vec<StatementId>> {
        let mut block = vec![self.statement()?];
        while self.tokens.eat(";") && !self.at_end_of_block() {
            block.push(self.statement()?);
        }
        Ok(block)
    }

    fn at_end_of_block(&self) -> bool {
        match identifier(self.tokens.rest()) {
            Ok((after, "done")) => !Tokens::new(after).eat(":="),
            Ok((_, word)) => matches!(word, "else" | "endif"),
            Err(_) => self.tokens.rest().is_empty(),
        }
    }

    fn statement(&mut self) -> Parsed<StatementId> {
        let start = self.tokens.offset();
        let word = match self.word() {
            Some(word) if matches!(word, "if" | "while") || !(RESERVED.contains(&word) || self.at_end_of_block()) => {
                word
            }
            _ => return Err(self.tokens.expected("a statement")),
        };
        let first = self.tokens.advance(word.len());
        // The id is taken now, so that the statements inside get later ones.
        let id = self.statements.push(Statement { kind: Kind::Skip, span: first, end: StatementId::default() });
        let kind = match word {
            "if" => {
                let guard = self.guard()?;
                self.keyword("then")?;
                let then = self.nested(Self::block)?;
                let otherwise = if self.eat_word("else") { self.nested(Self::block)? } else { Vec::new() };
                self.close("endif", first)?;
                Kind::If(guard, then, otherwise)
            }
            "while" => {
                let guard = self.guard()?;
                self.keyword("do")?;
                let body = self.nested(Self::block)?;
                self.close("done", first)?;
                Kind::While(guard, body)
            }
            _ if self.tokens.eat(":=") => Kind::Assign(self.variable(first)?, self.term(Self::expression)?),
            "output" => Kind::Output(self.term(Self::expression)?),
            "skip" | "pass" => Kind::Skip,
            "abort" => Kind::Abort,
            _ if self.tokens.rest().starts_with('=') => return Err(self.tokens.expected("`:=`")),
            _ => {
                let keywords = ["if", "while", "output", "skip", "abort", "else", "endif", "done"];
                return Err(Box::new(self.tokens.expected(&format!("`:=` after `{word}`")).suggesting(word, keywords)));
            }
        };
        let mut statement = Statement { kind, span: self.tokens.since(start), end: Id::at(self.statements.len()) };
        statement.span = statement.guard().map_or(statement.span, |guard| first.to(guard.span));
        self.statements[id] = statement;
        Ok(id)
    }

    fn guard(&mut self) -> Parsed<Guard> {
        let start = self.tokens.offset();
        Ok(Guard { formula: self.formula(Self::expression)?, span: self.tokens.since(start) })
    }

    fn expression(&mut self) -> Parsed<Expression> {
        self.chain(&CONNECTIVES)
    }

    fn chain(&mut self, levels: &[(&str, Connective)]) -> Parsed<Expression> {
        let Some((&(symbol, connective), tighter)) = levels.split_first() else { return self.negation() };
        let start = self.tokens.offset();
        let first = self.chain(tighter)?;
        if !self.tokens.rest().starts_with(symbol) {
            return Ok(first);
        }
        let mut operands = vec![self.as_formula(first, start)?];
        while self.tokens.eat(symbol) {
            operands.push(self.formula(|parser| parser.chain(tighter))?);
        }
        Ok(Expression::Formula(Formula::Chain(connective, operands)))
    }

    fn negation(&mut self) -> Parsed<Expression> {
        if !self.tokens.eat("!") {
            return self.comparison();
        }
        let operand = self.nested(|parser| parser.formula(Self::negation))?;
        Ok(Expression::Formula(Formula::Not(Box::new(operand))))
    }

    fn comparison(&mut self) -> Parsed<Expression> {
        let start = self.tokens.offset();
        let first = self.sum()?;
        let Some(&(symbol, accepts)) = COMPARISONS.iter().find(|(symbol, _)| self.tokens.rest().starts_with(symbol))
        else {
            return Ok(first);
        };
        let left = self.as_term(first, start)?;
        self.tokens.advance(symbol.len());
        let right = self.term(Self::sum)?;
        let comparison = Comparison { left, right, accepts, span: self.tokens.since(start) };
        Ok(Expression::Formula(Formula::Compare(Box::new(comparison))))
    }

    fn sum(&mut self) -> Parsed<Expression> {
        let goes_on = |rest: &str| rest.starts_with(['+', '-']) && !rest.starts_with("->");
        let start = self.tokens.offset();
        let first = self.product()?;
        if !goes_on(self.tokens.rest()) {
            return Ok(first);
        }
        let mut operands = vec![self.as_term(first, start)?];
        while goes_on(self.tokens.rest()) {
            let subtracts = self.tokens.rest().starts_with('-');
            self.tokens.advance(1);
            let operand = self.term(Self::product)?;
            operands.push(if subtracts { negated(operand) } else { operand });
        }
        Ok(Expression::Term(Term::Sum(operands)))
    }

    fn product(&mut self) -> Parsed<Expression> {
        let start = self.tokens.offset();
        let first = self.factor()?;
        if !self.tokens.rest().starts_with('*') {
            return Ok(first);
        }
        let mut operands = vec![self.as_term(first, start)?];
        while self.tokens.eat("*") {
            operands.push(self.term(Self::factor)?);
        }
        Ok(Expression::Term(Term::Product(operands)))
    }

    fn factor(&mut self) -> Parsed<Expression> {
        let start = self.tokens.offset();
        if self.tokens.eat("(") {
            let inner = self.nested(Self::expression)?;
            self.tokens.close(")", start)?;
            return Ok(inner);
        }
        if self.tokens.eat("-") {
            return Ok(Expression::Term(negated(self.nested(|parser| parser.term(Self::factor))?)));
        }
        if let Ok((_, digits)) = digit1::<_, ()>(self.tokens.rest()) {
            let span = self.tokens.advance(digits.len());
            let too_large = || Diagnostic::error(span, format!("this number is past the limit of {MAX_BITS} bits"));
            return Ok(Expression::Term(Term::Number(parse_number(digits).ok_or_else(too_large)?)));
        }
        match self.word() {
            Some(word @ ("true" | "false")) => {
                self.tokens.advance(word.len());
                Ok(Expression::Formula(Formula::Constant(word == "true")))
            }
            Some(word) if !RESERVED.contains(&word) => {
                let span = self.tokens.advance(word.len());
                Ok(Expression::Term(Term::Variable(self.variable(span)?)))
            }
            _ => Err(self.tokens.expected("a number, a variable or `(`")),
        }
    }

    fn variable(&mut self, span: Span) -> Parsed<VariableId> {
        let name = self.tokens.slice(span);
        match self.names.get_index_of(name) {
            Some(index) => Ok(VariableId::at(index)),
            None if self.closed => {
                let problem = Diagnostic::error(span, format!("the program has no variable `{name}`"));
                Err(Box::new(problem.suggesting(name, self.names.iter().map(String::as_str))))
            }
            None => Ok(VariableId::at(self.names.insert_full(name.to_owned()).0)),
        }
    }

    fn term(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Expression>) -> Parsed<Term> {
        let start = self.tokens.offset();
        let parsed = parse(self)?;
        self.as_term(parsed, start)
    }

    fn formula(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Expression>) -> Parsed<Formula> {
        let start = self.tokens.offset();
        let parsed = parse(self)?;
        self.as_formula(parsed, start)
    }

    fn as_term(&self, parsed: Expression, start: usize) -> Parsed<Term> {
        match parsed {
            Expression::Term(term) => Ok(term),
            Expression::Formula(_) => {
                Err(Box::new(Diagnostic::error(self.tokens.since(start), "expected a number, found a condition")))
            }
        }
    }

    fn as_formula(&self, parsed: Expression, start: usize) -> Parsed<Formula> {
        match parsed {
            Expression::Formula(formula) => Ok(formula),
            Expression::Term(_) => {
                let problem = Diagnostic::error(self.tokens.since(start), "expected a condition, found a number");
                Err(Box::new(problem.with_help("compare it with `==`, `!=`, `<`, `<=`, `>` or `>=`")))
            }
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let message = format!("this passes the limit of {MAX_NESTING} levels of nesting");
            return Err(Box::new(Diagnostic::error(self.tokens.next_span(), message)));
        }
        self.depth += 1;
        let parsed = with_stack(|| parse(self));
        self.depth -= 1;
        parsed
    }

    fn word(&self) -> Option<&'a str> {
        identifier(self.tokens.rest()).ok().map(|(_, word)| word)
    }

    fn eat_word(&mut self, keyword: &str) -> bool {
        self.word() == Some(keyword) && self.tokens.eat(keyword)
    }

    fn keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_word(keyword) { Ok(()) } else { Err(self.tokens.expected(&format!("`{keyword}`"))) }
    }

    fn close(&mut self, keyword: &str, opened: Span) -> Parsed<()> {
        if self.eat_word(keyword) {
            return Ok(());
        }
        let problem = self.tokens.expected(&format!("`;` or `{keyword}`"));
        Err(Box::new(problem.with_related(opened, format!("this `{}` is still open", self.tokens.slice(opened)))))
    }
}

fn negated(term: Term) -> Term {
    match term {
        Term::Number(number) => Term::Number(-number),
        other => Term::Negated(Box::new(other)),
    }
}

fn identifier(text: &str) -> IResult<&str, &str, ()> {
    let first = satisfy(|c| c.is_ascii_alphabetic() || c == '#');
    recognize((first, take_while(|c: char| c.is_ascii_alphanumeric() || c == '_'))).parse(text)
}
