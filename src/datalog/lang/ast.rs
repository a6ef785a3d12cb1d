//! A rule file as it is written.

use super::function::{Aggregator, Function};
use super::program::Parameter;
use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item<'a> {
    /// A type, and those that it is an alias, a subtype or a union of.
    Type(Name<'a>, Vec<Name<'a>>),
    Relation {
        name: Name<'a>,
        columns: Vec<(Name<'a>, Name<'a>)>,
        doc: String,
    },
    Directive(Transfer, Name<'a>, Vec<Parameter>),
    /// Each head holds if one of the bodies does.
    Clause {
        heads: Vec<Atom<'a>>,
        bodies: Vec<Vec<Literal<'a>>>,
        doc: String,
        span: Span,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Transfer {
    Input,
    Output,
    PrintSize,
}

#[derive(Clone, Debug)]
pub struct Atom<'a> {
    pub name: Name<'a>,
    pub terms: Vec<Term<'a>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Literal<'a> {
    pub negated: bool,
    pub claim: Claim<'a>,
}

#[derive(Clone, Debug)]
pub enum Claim<'a> {
    Atom(Atom<'a>),
    /// The term, a comparison or a constant, is not 0.
    Test(Term<'a>),
}

#[derive(Clone, Debug)]
pub struct Term<'a> {
    pub form: Form<'a>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form<'a> {
    Blank,
    Variable(&'a str),
    Number(i32),
    Symbol(String),
    Apply(Function, Vec<Term<'a>>),
    /// `count` is a sum with no target.
    Aggregate(Aggregator, Option<Box<Term<'a>>>, Vec<Literal<'a>>),
}

impl<'a> Literal<'a> {
    pub fn terms(&self) -> &[Term<'a>] {
        match &self.claim {
            Claim::Atom(atom) => &atom.terms,
            Claim::Test(term) => std::slice::from_ref(term),
        }
    }

    /// The two sides, if this is an equation.
    pub fn equation(&self) -> Option<(&Term<'a>, &Term<'a>)> {
        match &self.claim {
            Claim::Test(Term { form: Form::Apply(Function::Equal, sides), .. }) if !self.negated => {
                Some((&sides[0], &sides[1]))
            }
            _ => None,
        }
    }
}

impl<'a> Term<'a> {
    /// The variables and aggregates in this term that no aggregate encloses.
    pub fn leaves(&self) -> Vec<&Term<'a>> {
        match &self.form {
            Form::Variable(_) | Form::Aggregate(..) => vec![self],
            Form::Apply(_, operands) => operands.iter().flat_map(Term::leaves).collect(),
            _ => Vec::new(),
        }
    }

    /// The variables that the term could share with its surroundings. As in Soufflé, those of an
    /// aggregate's target are the aggregate's own.
    pub fn names(&self) -> Vec<&'a str> {
        match &self.form {
            Form::Variable(name) => vec![name],
            Form::Apply(_, operands) => operands.iter().flat_map(Term::names).collect(),
            Form::Aggregate(_, target, body) => {
                let own = target.as_ref().map(|target| target.names()).unwrap_or_default();
                body.iter().flat_map(Literal::terms).flat_map(Term::names).filter(|name| !own.contains(name)).collect()
            }
            _ => Vec::new(),
        }
    }
}
