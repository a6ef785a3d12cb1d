//! Tells whether a program's results depend on how agents, variables and blocks are numbered.

use rustc_hash::FxHashSet;

use super::numbers::holds_ids;
use crate::datalog::{Atom, Function, Literal, Program, Rule, Term, Variable};

/// Whether ids stay in columns of their own types, and are only tested for equality, with each other or with 0.
/// Renumbering the input then renumbers the results and changes nothing else.
pub fn keeps_ids_opaque(program: &Program) -> bool {
    let mut facts = program.facts.iter().flat_map(|(relation, row)| program[*relation].columns.iter().zip(row));
    facts.all(|(column, &word)| word == 0 || !holds_ids(column))
        && program.rules().iter().all(|rule| Scope::of(program, rule).allows_rule(rule))
}

struct Scope<'a> {
    program: &'a Program,
    /// The variables of the rule that stand in a column of ids.
    ids: FxHashSet<Variable>,
}

impl<'a> Scope<'a> {
    fn of(program: &'a Program, rule: &Rule) -> Self {
        let atoms = rule.body.iter().flat_map(Literal::atoms).map(|(atom, _)| atom).chain([&rule.head]);
        let cells = atoms.flat_map(|atom| program[atom.relation].columns.iter().zip(&atom.terms));
        Self {
            program,
            ids: cells.filter(|(column, _)| holds_ids(column)).flat_map(|(_, term)| term.variables()).collect(),
        }
    }

    fn allows_rule(&self, rule: &Rule) -> bool {
        self.allows_atom(&rule.head) && rule.body.iter().all(|literal| self.allows(literal))
    }

    fn allows(&self, literal: &Literal) -> bool {
        match literal {
            Literal::Holds(atom) | Literal::Lacks(atom, _) => self.allows_atom(atom),
            Literal::Equal(left, right) => self.are_comparable(left, right),
            Literal::Test(term) => self.is_plain(term),
            Literal::Aggregate(aggregate) => {
                [aggregate.value, aggregate.result].iter().all(|variable| !self.ids.contains(variable))
                    && aggregate.body.iter().all(|inner| self.allows(inner))
            }
        }
    }

    fn allows_atom(&self, atom: &Atom) -> bool {
        let mut cells = self.program[atom.relation].columns.iter().zip(&atom.terms);
        cells.all(|(column, term)| if holds_ids(column) { self.is_id(term) } else { self.is_plain(term) })
    }

    fn are_comparable(&self, left: &Term, right: &Term) -> bool {
        (self.is_id(left) && self.is_id(right)) || (self.is_plain(left) && self.is_plain(right))
    }

    fn is_id(&self, term: &Term) -> bool {
        *term == Term::Constant(0) || matches!(term, Term::Variable(variable) if self.ids.contains(variable))
    }

    /// Whether the value of `term` is the same under every numbering.
    fn is_plain(&self, term: &Term) -> bool {
        match term {
            Term::Constant(_) => true,
            Term::Variable(variable) => !self.ids.contains(variable),
            Term::Apply(Function::Equal, sides) => self.are_comparable(&sides[0], &sides[1]),
            Term::Apply(_, operands) => operands.iter().all(|operand| self.is_plain(operand)),
        }
    }
}
