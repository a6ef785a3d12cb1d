//! Checks one rule: finds what binds each variable, gives it a type, and scopes aggregates as Soufflé does.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::ast::{self, Claim, Form};
use super::check::resolve;
use super::function::{Aggregator, Function};
use super::program::{Aggregate, Atom, Kind, Literal, Program, RelationId, Term, Variable};
use super::{Checked, refuse};
use crate::diagnostic::{Diagnostic, Span};

/// The checked head and body, and the number of their variables.
pub fn check(program: &mut Program, head: &ast::Atom, body: &[ast::Literal]) -> Checked<(Atom, Vec<Literal>, usize)> {
    let mut clause = Clause { program, variables: 0 };
    let mut scope = Scope::default();
    let relation = clause.relation(head)?;
    clause.body(&mut scope, body, &head.terms)?;
    let terms = (0..head.terms.len()).map(|column| clause.argument(&scope, relation, column, head));
    let terms = terms.try_collect()?;
    Ok((Atom { relation, terms, span: head.span }, scope.literals, clause.variables))
}

struct Clause<'p> {
    program: &'p mut Program,
    variables: usize,
}

/// The body of a rule or of an aggregate, as far as it is checked.
#[derive(Default)]
struct Scope<'a> {
    bound: FxHashMap<&'a str, (Variable, Kind)>,
    /// The variables that are written outside all aggregates of this body.
    visible: Vec<&'a str>,
    /// Those of them that are one side of an equation.
    equated: Vec<&'a str>,
    /// The result of each aggregate, by its place in the text.
    results: FxHashMap<Span, Variable>,
    literals: Vec<Literal>,
}

impl<'a> Clause<'_> {
    /// Adds `body` to `scope`. The terms of `after` will be read in that scope.
    fn body(&mut self, scope: &mut Scope<'a>, body: &[ast::Literal<'a>], after: &[ast::Term<'a>]) -> Checked<()> {
        let leaves = body.iter().flat_map(ast::Literal::terms).chain(after).flat_map(ast::Term::leaves);
        let (variables, mut aggregates): (Vec<_>, Vec<_>) = leaves.partition(|leaf| variable_name(leaf).is_some());
        scope.visible = variables.into_iter().filter_map(variable_name).collect();
        let sides = body.iter().filter_map(ast::Literal::equation).flat_map(|(left, right)| [left, right]);
        scope.equated = sides.filter_map(variable_name).collect();
        for literal in body {
            if let (Claim::Atom(atom), false) = (&literal.claim, literal.negated) {
                self.bind_by_atom(scope, atom)?;
            }
        }
        loop {
            while self.bind_by_equation(scope, body) {}
            // An aggregate waits for the variables that other aggregates will bind. Those that are still
            // unbound then are its witnesses.
            let is_ready = |aggregate: &&ast::Term| scope.unbound_in(aggregate).is_empty();
            let awaits_none =
                |aggregate: &&ast::Term| !scope.unbound_in(aggregate).iter().any(|name| scope.equated.contains(name));
            let next = aggregates.iter().position(is_ready).or_else(|| aggregates.iter().position(awaits_none));
            if aggregates.is_empty() {
                return body.iter().try_for_each(|literal| self.literal(scope, literal));
            }
            self.aggregate(scope, aggregates.remove(next.unwrap_or(0)))?;
        }
    }

    fn bind_by_atom(&mut self, scope: &mut Scope<'a>, atom: &ast::Atom<'a>) -> Checked<()> {
        let relation = self.relation(atom)?;
        for (column, term) in atom.terms.iter().enumerate() {
            if let Some(name) = variable_name(term) {
                let kind = self.program[relation].columns[column].kind;
                scope.bound.entry(name).or_insert_with(|| (self.fresh(), kind));
            }
        }
        Ok(())
    }

    /// Binds one variable that equals a term with a value, if there is one.
    fn bind_by_equation(&mut self, scope: &mut Scope<'a>, body: &[ast::Literal<'a>]) -> bool {
        let mut sides = body.iter().filter_map(ast::Literal::equation).flat_map(|(a, b)| [(a, b), (b, a)]);
        let found = sides.find_map(|(side, other)| {
            Some((variable_name(side).filter(|name| !scope.bound.contains_key(name))?, scope.kind(other)?))
        });
        found.map(|(name, kind)| scope.bound.insert(name, (self.fresh(), kind))).is_some()
    }

    fn aggregate(&mut self, scope: &mut Scope<'a>, term: &ast::Term<'a>) -> Checked<()> {
        let Form::Aggregate(aggregator, target, body) = &term.form else { return Ok(()) };
        self.hoist_witnesses(scope, body)?;
        let shared: Vec<_> =
            term.names().into_iter().unique().filter_map(|name| Some((name, *scope.bound.get(name)?))).collect();
        let group = shared.iter().map(|&(_, (variable, _))| variable).collect();
        let (value, result) = (self.fresh(), self.fresh());
        let mut instance = |result: Variable| -> Checked<Scope<'a>> {
            let mut inner = Scope { bound: shared.iter().copied().collect(), ..Scope::default() };
            self.body(&mut inner, body, target.as_deref().map_or(&[], std::slice::from_ref))?;
            let value = match target {
                Some(target) => self.typed(&inner, target, Kind::Number, "an aggregate takes")?,
                None => Term::Constant(1),
            };
            inner.literals.push(Literal::Equal(Term::Variable(result), value));
            Ok(inner)
        };
        let inner = instance(value)?;
        let counted = match aggregator {
            Aggregator::Sum if ignores_blanks(body) => {
                inner.bound.values().map(|&(variable, _)| variable).sorted().collect()
            }
            Aggregator::Sum => inner
                .literals
                .iter()
                .filter(|literal| matches!(literal, Literal::Holds(_)))
                .flat_map(Literal::variables)
                .collect(),
            Aggregator::Min | Aggregator::Max => Vec::new(),
        };
        let mut witnesses = scope.unbound_in(term);
        witnesses.extend(
            target.iter().flat_map(|target| scope.unbound_in(target)).filter(|name| !scope.equated.contains(name)),
        );
        scope.literals.push(Literal::Aggregate(Aggregate {
            result,
            aggregator: *aggregator,
            value,
            group,
            counted,
            body: inner.literals,
        }));
        scope.results.insert(term.span, result);
        if let Some(witness) = witnesses.first() {
            if *aggregator == Aggregator::Sum {
                let message = format!("`{witness}` is used outside this aggregate, but is bound only inside it");
                let help = "bind it before the aggregate, to get one result for each of its values";
                return Err(Diagnostic::error(term.span, message).with_help(help).into());
            }
            // The witnesses of a minimum are the values with which the body attains it.
            let attained = instance(result)?;
            scope.bound.extend(witnesses.iter().filter_map(|&name| Some((name, *attained.bound.get(name)?))));
            scope.literals.extend(attained.literals);
        }
        Ok(())
    }

    /// Repeats in `scope` each aggregate of `body` that needs nothing of that body, and has a witness that `scope` lacks.
    fn hoist_witnesses(&mut self, scope: &mut Scope<'a>, body: &[ast::Literal<'a>]) -> Checked<()> {
        let leaves = body.iter().flat_map(ast::Literal::terms).flat_map(ast::Term::leaves);
        let own = leaves.clone().filter_map(variable_name).collect_vec();
        for inner in leaves.filter(|leaf| variable_name(leaf).is_none()) {
            let lacks_witness = scope.unbound_in(inner).iter().any(|name| !scope.equated.contains(name));
            if lacks_witness && !inner.names().iter().any(|name| own.contains(name)) {
                self.aggregate(scope, inner)?;
            }
        }
        Ok(())
    }

    fn literal(&mut self, scope: &mut Scope<'a>, literal: &ast::Literal<'a>) -> Checked<()> {
        if let Some((left, right)) = literal.equation()
            && let Some(other) = [(left, right), (right, left)]
                .into_iter()
                .find_map(|(side, other)| matches!(side.form, Form::Blank).then_some(other))
        {
            return self.term(scope, other).map(drop);
        }
        let checked = match &literal.claim {
            Claim::Atom(atom) => self.body_atom(scope, atom, literal.negated)?,
            Claim::Test(test) => match (self.term(scope, test)?.0, literal.negated) {
                (Term::Apply(Function::Equal, sides), false) => Literal::Equal(sides[0].clone(), sides[1].clone()),
                (test, false) => Literal::Test(test),
                (test, true) => Literal::Test(Term::Apply(Function::Not, vec![test])),
            },
        };
        scope.literals.push(checked);
        Ok(())
    }

    fn body_atom(&mut self, scope: &mut Scope<'a>, atom: &ast::Atom<'a>, negated: bool) -> Checked<Literal> {
        let relation = self.relation(atom)?;
        let (mut terms, mut blanks) = (Vec::new(), Vec::new());
        for (column, written) in atom.terms.iter().enumerate() {
            if matches!(written.form, Form::Blank) {
                blanks.push(self.fresh());
                terms.extend(blanks.last().copied().map(Term::Variable));
                continue;
            }
            terms.push(match self.argument(scope, relation, column, atom)? {
                computed @ Term::Apply(..) => {
                    let stand_in = Term::Variable(self.fresh());
                    scope.literals.push(Literal::Equal(stand_in.clone(), computed));
                    stand_in
                }
                plain => plain,
            });
        }
        let atom = Atom { relation, terms, span: atom.span };
        Ok(if negated { Literal::Lacks(atom, blanks) } else { Literal::Holds(atom) })
    }

    fn relation(&self, atom: &ast::Atom) -> Checked<RelationId> {
        let relation = resolve(self.program, atom.name)?;
        let (name, columns) = (atom.name.text, &self.program[relation].columns);
        if columns.len() == atom.terms.len() {
            return Ok(relation);
        }
        let plural = if columns.len() == 1 { "" } else { "s" };
        let message = format!("`{name}` has {} column{plural}, and is given {} here", columns.len(), atom.terms.len());
        let declared = columns.iter().map(|column| format!("{}: {}", column.name, column.type_name)).join(", ");
        Err(Diagnostic::error(atom.span, message).with_help(format!("it is declared as `{name}({declared})`")).into())
    }

    fn argument(&mut self, scope: &Scope, relation: RelationId, column: usize, atom: &ast::Atom) -> Checked<Term> {
        let declared = &self.program[relation].columns[column];
        let (kind, place) = (declared.kind, format!("the column `{}` of `{}` holds", declared.name, atom.name.text));
        self.typed(scope, &atom.terms[column], kind, &place)
    }

    fn typed(&mut self, scope: &Scope, term: &ast::Term, wanted: Kind, place: &str) -> Checked<Term> {
        match self.term(scope, term)? {
            (checked, kind) if kind == wanted => Ok(checked),
            (_, kind) => refuse(term.span, format!("this is a {}, but {place} a {}", kind.as_str(), wanted.as_str())),
        }
    }

    fn term(&mut self, scope: &Scope, term: &ast::Term) -> Checked<(Term, Kind)> {
        Ok(match &term.form {
            Form::Blank => return refuse(term.span, "`_` can stand only for a whole column of an atom in a body"),
            Form::Number(number) => (Term::Constant(*number as u32), Kind::Number),
            Form::Symbol(text) => {
                (Term::Constant(self.program.symbols.insert_full(text.as_str().into()).0 as u32), Kind::Symbol)
            }
            Form::Aggregate(..) => (Term::Variable(scope.results[&term.span]), Kind::Number),
            Form::Variable(name) => {
                let Some(&(variable, kind)) = scope.bound.get(name) else {
                    let help = "use it as a column of an atom that is not negated, or set it with `=`";
                    let error = Diagnostic::error(term.span, format!("the variable `{name}` is not bound"));
                    return Err(error.with_help(help).into());
                };
                (Term::Variable(variable), kind)
            }
            Form::Apply(function, operands) => {
                let first = scope.kind(&operands[0]).unwrap_or(Kind::Number);
                let function = function.overloaded(first);
                let place = if matches!(function, Function::Equal | Function::Less | Function::LessSymbol) {
                    "it is compared with"
                } else {
                    "this operation takes"
                };
                let operand =
                    |(position, operand)| self.typed(scope, operand, function.operand(position, first), place);
                (Term::Apply(function, operands.iter().enumerate().map(operand).try_collect()?), function.result())
            }
        })
    }

    fn fresh(&mut self) -> Variable {
        self.variables += 1;
        self.variables - 1
    }
}

impl<'a> Scope<'a> {
    /// The kind of `term`, if everything in it has a value yet.
    fn kind(&self, term: &ast::Term) -> Option<Kind> {
        match &term.form {
            Form::Blank => None,
            Form::Number(_) => Some(Kind::Number),
            Form::Symbol(_) => Some(Kind::Symbol),
            Form::Variable(name) => self.bound.get(name).map(|&(_, kind)| kind),
            Form::Aggregate(..) => self.results.contains_key(&term.span).then_some(Kind::Number),
            Form::Apply(function, operands) => {
                let kinds: Vec<Kind> = operands.iter().map(|operand| self.kind(operand)).collect::<Option<_>>()?;
                Some(function.overloaded(kinds[0]).result())
            }
        }
    }

    /// The variables that `term` shares with this body, and that have no value yet.
    fn unbound_in(&self, term: &ast::Term<'a>) -> Vec<&'a str> {
        let shared = term.names().into_iter().filter(|name| self.visible.contains(name));
        shared.filter(|name| !self.bound.contains_key(name)).unique().collect()
    }
}

/// Whether Soufflé copies the named variables of this body into a relation before it counts or sums, which merges
/// rows that differ only under a `_`.
fn ignores_blanks(body: &[ast::Literal]) -> bool {
    let atoms = body.iter().filter(|literal| matches!(literal.claim, Claim::Atom(_)) && !literal.negated);
    let nests =
        body.iter().flat_map(ast::Literal::terms).flat_map(ast::Term::leaves).any(|leaf| variable_name(leaf).is_none());
    nests || atoms.clone().count() > 1 || !atoms.flat_map(ast::Literal::terms).flat_map(ast::Term::names).all_unique()
}

fn variable_name<'a>(term: &ast::Term<'a>) -> Option<&'a str> {
    if let Form::Variable(name) = term.form { Some(name) } else { None }
}
