//! A checked program: every name is resolved, every variable is bound, and all types agree.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::function::{Aggregator, Function};
use super::plan::Plan;
use super::strata::Stratum;
use crate::diagnostic::{Diagnostic, Span};

/// A Datalog program, ready to run.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) relations: Vec<Relation>,
    pub(super) by_name: FxHashMap<String, RelationId>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) facts: Vec<(RelationId, Vec<u32>)>,
    /// The symbols in the text. A symbol is stored as its position here.
    pub(crate) symbols: IndexSet<Box<str>, FxBuildHasher>,
    pub(crate) strata: Vec<Stratum>,
    pub(crate) plan: Plan,
}

/// A message about one of the texts of a program.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Located {
    /// The position of the text among those that were compiled.
    pub text: usize,
    /// The message.
    pub diagnostic: Diagnostic,
}

/// A position in [`Program::relations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelationId(pub usize);

/// What a column holds. Either is stored as one `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A signed number of 32 bits.
    Number,
    /// A text.
    Symbol,
}

/// A declared relation.
#[derive(Clone, Debug)]
pub struct Relation {
    /// Its name.
    pub name: String,
    /// Its columns.
    pub columns: Vec<Column>,
    /// The `//` comment just above its declaration.
    pub doc: String,
    /// The text that declares it.
    pub text: usize,
    /// Its name in the declaration.
    pub span: Span,
    /// Its `.input` directives.
    pub inputs: Vec<Directive>,
    /// Its `.output` directives.
    pub outputs: Vec<Directive>,
    /// Whether it has a `.printsize`.
    pub prints_size: bool,
    /// The relations that its rules read, without repeats.
    pub(crate) premises: Vec<RelationId>,
    pub(super) is_read: bool,
}

/// A column of a relation.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Its type, as written.
    pub type_name: String,
}

/// An `.input` or an `.output`.
#[derive(Clone, Debug)]
pub struct Directive {
    /// The text that it is in.
    pub text: usize,
    /// The relation's name in it.
    pub span: Span,
    /// What stands in its brackets.
    pub parameters: Vec<Parameter>,
}

/// One `key=value` of a directive.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The key.
    pub key: String,
    /// The value, without quotes.
    pub value: String,
    /// Both.
    pub span: Span,
}

/// A variable of a rule. They are numbered from 0, and each `_` is one of its own.
pub type Variable = usize;

/// A rule with one head and no `;`.
#[derive(Clone, Debug)]
pub struct Rule {
    /// What it derives.
    pub head: Atom,
    /// What must hold.
    pub body: Vec<Literal>,
    /// How many variables it has.
    pub variables: usize,
    /// The `//` comment just above it.
    pub doc: String,
    /// The text that it is in.
    pub text: usize,
    /// The whole rule.
    pub span: Span,
}

/// A relation and a term for each column. In a body, no term is a [`Term::Apply`].
#[derive(Clone, Debug)]
pub struct Atom {
    /// The relation.
    pub relation: RelationId,
    /// The terms.
    pub terms: Vec<Term>,
    /// Where it is written.
    pub span: Span,
}

/// One condition of a body.
#[derive(Clone, Debug)]
pub enum Literal {
    /// The relation has a matching row.
    Holds(Atom),
    /// It has none. The variables are those that stand for `_`.
    Lacks(Atom, Vec<Variable>),
    /// Both terms have one value. This binds a side that is a variable.
    Equal(Term, Term),
    /// The term is not 0.
    Test(Term),
    /// A variable is the aggregate of a body.
    Aggregate(Aggregate),
}

/// `result = aggregator value : { body }`
#[derive(Clone, Debug)]
pub struct Aggregate {
    /// The variable that equals the aggregate.
    pub result: Variable,
    /// How the values are combined.
    pub aggregator: Aggregator,
    /// The variable of the body that is combined.
    pub value: Variable,
    /// The variables of the body that are bound outside it.
    pub group: Vec<Variable>,
    /// Two ways to satisfy the body give a value each only if they differ in one of these.
    pub counted: Vec<Variable>,
    /// What must hold.
    pub body: Vec<Literal>,
}

/// An expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// The value of a variable.
    Variable(Variable),
    /// The bits of a number, or the position of a symbol.
    Constant(u32),
    /// A function of other terms.
    Apply(Function, Vec<Term>),
}

impl Program {
    /// The relations, in the order of their declarations.
    pub fn relations(&self) -> &[Relation] {
        &self.relations
    }

    /// The relation of this name.
    pub fn relation(&self, name: &str) -> Option<RelationId> {
        self.by_name.get(name).copied()
    }

    /// The rules, apart from facts that hold only constants.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether rows of `relation` can make a difference: a rule reads it, or it is a result.
    pub fn reads(&self, relation: RelationId) -> bool {
        self[relation].is_read || self[relation].is_result()
    }

    /// Whether a chain of rules leads from `premise` to `conclusion`, or both are the same.
    pub fn depends_on(&self, conclusion: RelationId, premise: RelationId) -> bool {
        self.needed_for([conclusion])[premise.0]
    }

    /// For each relation, whether a result depends on it. A run computes only those.
    pub fn needed(&self) -> Vec<bool> {
        self.needed_for(
            self.relations
                .iter()
                .enumerate()
                .filter(|(_, relation)| relation.is_result())
                .map(|(at, _)| RelationId(at)),
        )
    }

    /// For each relation, whether one of `goals` depends on it.
    pub(crate) fn needed_for(&self, goals: impl IntoIterator<Item = RelationId>) -> Vec<bool> {
        let mut needed = vec![false; self.relations.len()];
        let mut pending = Vec::from_iter(goals);
        while let Some(relation) = pending.pop() {
            if !std::mem::replace(&mut needed[relation.0], true) {
                pending.extend(&self[relation].premises);
            }
        }
        needed
    }
}

impl std::ops::Index<RelationId> for Program {
    type Output = Relation;

    fn index(&self, relation: RelationId) -> &Relation {
        &self.relations[relation.0]
    }
}

impl Relation {
    /// Whether a run returns its rows: it has an `.output` or a `.printsize`.
    pub fn is_result(&self) -> bool {
        self.prints_size || !self.outputs.is_empty()
    }
}

impl Rule {
    /// Whether it can derive a value that is neither in its premises nor in its text.
    pub(crate) fn computes(&self) -> bool {
        let is_computed = |term: &Term| matches!(term, Term::Apply(..));
        self.head.terms.iter().any(is_computed)
            || self.body.iter().any(|literal| match literal {
                Literal::Equal(left, right) => is_computed(left) || is_computed(right),
                other => matches!(other, Literal::Aggregate(_)),
            })
    }
}

impl Kind {
    /// The name of the type.
    pub fn as_str(self) -> &'static str {
        match self {
            Kind::Number => "number",
            Kind::Symbol => "symbol",
        }
    }
}

impl Term {
    /// Whether `test` holds of this term or of one inside it.
    pub(crate) fn any(&self, test: &mut impl FnMut(&Term) -> bool) -> bool {
        test(self) || matches!(self, Term::Apply(_, operands) if operands.iter().any(|operand| operand.any(test)))
    }

    /// Whether it applies a function of which `test` holds.
    pub(crate) fn applies(&self, test: impl Fn(Function) -> bool) -> bool {
        self.any(&mut |term| matches!(term, Term::Apply(function, _) if test(*function)))
    }

    pub(crate) fn variables(&self) -> Vec<Variable> {
        let mut found = Vec::new();
        self.any(&mut |term| {
            if let Term::Variable(variable) = term {
                found.push(*variable);
            }
            false
        });
        found
    }
}

impl Literal {
    /// The variables that it shares with the rest of its body.
    pub(super) fn variables(&self) -> Vec<Variable> {
        match self {
            Literal::Holds(atom) => atom.terms.iter().flat_map(Term::variables).collect(),
            Literal::Lacks(atom, blanks) => {
                atom.terms.iter().flat_map(Term::variables).filter(|variable| !blanks.contains(variable)).collect()
            }
            Literal::Equal(left, right) => [left.variables(), right.variables()].concat(),
            Literal::Test(term) => term.variables(),
            Literal::Aggregate(aggregate) => [&aggregate.group[..], &[aggregate.result]].concat(),
        }
    }

    /// Its atoms, each with whether its relation must be complete before it is read.
    pub(crate) fn atoms(&self) -> Vec<(&Atom, bool)> {
        match self {
            Literal::Holds(atom) => vec![(atom, false)],
            Literal::Lacks(atom, _) => vec![(atom, true)],
            Literal::Equal(..) | Literal::Test(_) => Vec::new(),
            Literal::Aggregate(aggregate) => {
                aggregate.body.iter().flat_map(Literal::atoms).map(|(atom, _)| (atom, true)).collect()
            }
        }
    }
}
