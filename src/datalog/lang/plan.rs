//! Splits rules into steps that read at most two tables. Every engine runs these steps.
//!
//! A body is joined from left to right, except that an atom which shares a variable goes before
//! one which does not. Conditions apply as soon as their variables are bound, and each table
//! between two steps keeps only the variables that the rest of the rule reads.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::{Aggregator, Function};
use super::program::{Aggregate, Atom, Literal, Program, Term, Variable};

/// The tables of a program: its relations under their ids, then intermediate ones.
#[derive(Clone, Debug, Default, Hash)]
pub struct Plan {
    /// An intermediate table has one step, and comes after the intermediate tables that it reads.
    pub tables: Vec<Table>,
}

/// A set of rows, and the steps that add to it.
#[derive(Clone, Debug, Hash)]
pub struct Table {
    pub arity: usize,
    /// Each with the position of the rule that it serves.
    pub steps: Vec<(Step, usize)>,
}

/// For each binding that `source` gives and `actions` let through, the row `head`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub source: Source,
    pub actions: Vec<Action>,
    pub head: Vec<Term>,
    /// How many variables it has. They are numbered from 0, those of the source first.
    pub variables: usize,
}

/// A table, and a different variable for each of its columns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub table: usize,
    pub variables: Vec<Variable>,
}

/// Where the bindings of a step come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// One empty binding.
    Once,
    /// The rows of a table.
    Scan(Pattern),
    /// The pairs of rows that agree on their shared variables.
    Join(Pattern, Pattern),
    /// The rows of the first table that match none of the second, which has no other variables.
    Without(Pattern, Pattern),
    /// Each row of `keys`, with the aggregate of `value` over the `rows` that match it.
    Group { keys: Pattern, rows: Pattern, aggregator: Aggregator, value: Variable, result: Variable },
}

/// What a step does with a binding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Gives a variable its value.
    Bind(Variable, Term),
    /// Drops the binding if the term is 0.
    Test(Term),
}

impl Plan {
    /// The tables whose rows are counted, or subtracted from others.
    pub fn must_be_sets(&self) -> FxHashSet<usize> {
        let patterns = self.tables.iter().flat_map(|table| &table.steps).flat_map(|(step, _)| match &step.source {
            Source::Without(_, right) => vec![right],
            Source::Group { keys, rows, .. } => vec![keys, rows],
            _ => Vec::new(),
        });
        patterns.map(|pattern| pattern.table).collect()
    }
}

impl Step {
    /// Whether it applies a function of which `test` holds.
    pub fn applies(&self, test: impl Fn(Function) -> bool) -> bool {
        let computed = self.actions.iter().map(|(Action::Bind(_, term) | Action::Test(term))| term);
        computed.chain(&self.head).any(|term| term.applies(&test))
    }
}

impl Pattern {
    /// The column of each of `variables`.
    pub fn columns(&self, variables: &[Variable]) -> Vec<usize> {
        variables.iter().filter_map(|variable| self.variables.iter().position(|own| own == variable)).collect()
    }

    /// The variables that it shares with `other`, and the rest.
    pub fn split(&self, other: &Pattern) -> (Vec<Variable>, Vec<Variable>) {
        self.variables.iter().partition(|variable| other.variables.contains(variable))
    }
}

impl Source {
    /// How many variables it binds.
    pub fn width(&self) -> usize {
        match self {
            Source::Group { result, .. } => result + 1,
            _ => self.patterns().iter().flat_map(|pattern| &pattern.variables).max().map_or(0, |last| last + 1),
        }
    }

    /// The tables that it reads.
    pub fn patterns(&self) -> Vec<&Pattern> {
        match self {
            Source::Once => Vec::new(),
            Source::Scan(only) => vec![only],
            Source::Join(left, right) | Source::Without(left, right) => vec![left, right],
            Source::Group { keys, rows, .. } => vec![keys, rows],
        }
    }
}

pub(super) fn plan(program: &Program) -> Plan {
    let tables = program.relations.iter().map(|relation| Table { arity: relation.columns.len(), steps: Vec::new() });
    let mut planner = Planner { tables: tables.collect(), shared: FxHashMap::default(), rule: 0, variables: 0 };
    for (index, rule) in program.rules.iter().enumerate() {
        (planner.rule, planner.variables) = (index, rule.variables);
        let kept: Vec<_> = rule.head.terms.iter().flat_map(Term::variables).collect();
        let step = planner.body(Draft::once(), rule.body.iter().collect(), &kept).finish(&rule.head.terms);
        planner.tables[rule.head.relation.0].steps.push((step, index));
    }
    Plan { tables: planner.tables }
}

struct Planner {
    tables: Vec<Table>,
    /// The intermediate table of each step, so that equal steps run once.
    shared: FxHashMap<Step, usize>,
    rule: usize,
    variables: usize,
}

/// A step that can still take actions.
struct Draft {
    source: Source,
    actions: Vec<Action>,
    bound: IndexSet<Variable>,
}

impl Planner {
    /// Continues `draft` with `body`. The result binds the variables of `kept`.
    fn body(&mut self, mut draft: Draft, mut rest: Vec<&Literal>, kept: &[Variable]) -> Draft {
        while let Some(next) = (0..rest.len()).filter_map(|at| Some((draft.urgency(rest[at], &rest)?, at))).min() {
            let literal = rest.remove(next.1);
            let needed = |rest: &[&Literal]| -> FxHashSet<Variable> {
                rest.iter().flat_map(|later| later.variables()).chain(kept.iter().copied()).collect()
            };
            draft = match literal {
                Literal::Equal(..) | Literal::Test(_) => draft.with(literal),
                Literal::Holds(atom) if draft.is_blank() => self.scan(atom),
                Literal::Holds(atom) => {
                    let is_apart = literal.variables().iter().all(|variable| !draft.bound.contains(variable));
                    let companions = companions(literal, &mut rest, is_apart);
                    let needed = needed(&rest);
                    let kept = needed.iter().chain(&draft.bound).copied().collect_vec();
                    let right = self.scan(atom);
                    let right = self.body(right, companions, &kept);
                    self.join(draft, right, needed)
                }
                Literal::Lacks(atom, _) => {
                    let shared = FxHashSet::from_iter(literal.variables());
                    let left = self.store(draft, &(&needed(&rest) | &shared));
                    let right = self.scan(atom);
                    let right = self.store(right, &shared);
                    Draft::of(left.variables.clone(), Source::Without(left, right))
                }
                Literal::Aggregate(aggregate) => self.aggregate(draft, aggregate, needed(&rest)),
            };
        }
        assert!(rest.is_empty(), "the checker found an order that binds every variable");
        draft
    }

    fn scan(&mut self, atom: &Atom) -> Draft {
        let (mut variables, mut actions) = (Vec::new(), Vec::new());
        for term in &atom.terms {
            match term {
                Term::Variable(variable) if !variables.contains(variable) => variables.push(*variable),
                _ => {
                    actions.push(equality(&Term::Variable(self.variables), term));
                    variables.push(self.variables);
                    self.variables += 1;
                }
            }
        }
        Draft { actions, ..Draft::scan(Pattern { table: atom.relation.0, variables }) }
    }

    fn join(&mut self, left: Draft, right: Draft, mut needed: FxHashSet<Variable>) -> Draft {
        needed.extend(left.bound.intersection(&right.bound));
        let (left, right) = (self.store(left, &needed), self.store(right, &needed));
        Draft::of([&left.variables[..], &right.variables].concat(), Source::Join(left, right))
    }

    fn aggregate(&mut self, draft: Draft, aggregate: &Aggregate, needed: FxHashSet<Variable>) -> Draft {
        let &Aggregate { result, aggregator, value, ref group, ref counted, ref body } = aggregate;
        let grouped = FxHashSet::from_iter(group.iter().copied());
        // If something else has bound the result already, the join below compares the two.
        let needed = &needed | &FxHashSet::from_iter([result]);
        let outer = (!draft.is_blank()).then(|| self.store(draft, &(&needed | &grouped)));
        let keys = self.store(outer.clone().map_or_else(Draft::once, Draft::scan), &grouped);
        let kept = [&group[..], counted, &[value]].concat();
        let rows = self.body(
            if outer.is_some() { Draft::scan(keys.clone()) } else { Draft::once() },
            body.iter().collect(),
            &kept,
        );
        let rows = self.store(rows, &kept.into_iter().collect());
        let bound = [&keys.variables[..], &[result]].concat();
        let is_whole = outer.as_ref().is_none_or(|outer| *outer == keys);
        let groups = Draft::of(bound, Source::Group { keys, rows, aggregator, value, result });
        match outer {
            Some(outer) if !is_whole => self.join(Draft::scan(outer), groups, needed),
            _ => groups,
        }
    }

    /// A table that holds the `needed` variables of `draft`.
    fn store(&mut self, draft: Draft, needed: &FxHashSet<Variable>) -> Pattern {
        let variables: Vec<_> = draft.bound.iter().copied().filter(|variable| needed.contains(variable)).collect();
        if let Source::Scan(whole) = &draft.source
            && draft.actions.is_empty()
            && whole.variables == variables
        {
            return whole.clone();
        }
        let step = draft.finish(&variables.iter().copied().map(Term::Variable).collect_vec());
        let table = *self.shared.entry(step).or_insert_with_key(|step| {
            self.tables.push(Table { arity: variables.len(), steps: vec![(step.clone(), self.rule)] });
            self.tables.len() - 1
        });
        Pattern { table, variables }
    }
}

impl Draft {
    fn of(bound: Vec<Variable>, source: Source) -> Self {
        Self { source, actions: Vec::new(), bound: bound.into_iter().collect() }
    }

    fn once() -> Self {
        Self::of(Vec::new(), Source::Once)
    }

    fn scan(pattern: Pattern) -> Self {
        Self::of(pattern.variables.clone(), Source::Scan(pattern))
    }

    fn is_blank(&self) -> bool {
        self.source == Source::Once && self.actions.is_empty()
    }

    /// How soon `literal` should come next, the least first. `None` if it cannot come yet.
    fn urgency(&self, literal: &Literal, rest: &[&Literal]) -> Option<u8> {
        let variables = literal.variables();
        let unbound = variables.iter().filter(|&variable| !self.bound.contains(variable)).count();
        match literal {
            Literal::Holds(_) => {
                // Such an atom can be looked up once the operands are known, but would be enumerated now.
                let is_computed = rest.iter().any(|other| {
                    matches!(other, Literal::Equal(Term::Variable(set), Term::Apply(..)) if variables.contains(set))
                });
                Some(match (unbound < variables.len(), unbound == 0, is_computed) {
                    (true, true, _) => 3,
                    (true, false, _) => 4,
                    (false, _, false) if self.is_blank() => 0,
                    (false, _, false) => 8,
                    (false, _, true) => 9,
                })
            }
            Literal::Lacks(..) => (unbound == 0).then_some(2),
            Literal::Aggregate(aggregate) => {
                aggregate.group.iter().all(|variable| self.bound.contains(variable)).then_some(7)
            }
            _ if self.can_test(literal) => Some(if is_partial(literal) { 5 } else { 0 }),
            _ => self.binding(literal).map(|_| if is_partial(literal) { 6 } else { 1 }),
        }
    }

    fn can_test(&self, literal: &Literal) -> bool {
        matches!(literal, Literal::Equal(..) | Literal::Test(_))
            && literal.variables().iter().all(|variable| self.bound.contains(variable))
    }

    /// The variable that `literal` can bind now, and its value.
    fn binding<'a>(&self, literal: &'a Literal) -> Option<(Variable, &'a Term)> {
        let Literal::Equal(left, right) = literal else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(side, value)| match side {
            Term::Variable(variable) if !self.bound.contains(variable) => {
                value.variables().iter().all(|read| self.bound.contains(read)).then_some((*variable, value))
            }
            _ => None,
        })
    }

    fn with(mut self, condition: &Literal) -> Self {
        if let Some((variable, value)) = self.binding(condition) {
            self.bound.insert(variable);
            self.actions.push(Action::Bind(variable, value.clone()));
        } else if let Literal::Equal(left, right) = condition {
            self.actions.push(equality(left, right));
        } else if let Literal::Test(test) = condition {
            self.actions.push(Action::Test(test.clone()));
        }
        self
    }

    /// Numbers the variables in order of appearance, so that steps which do the same are equal.
    fn finish(self, head: &[Term]) -> Step {
        let mut numbers = Numbering::default();
        let source = match self.source {
            Source::Once => Source::Once,
            Source::Scan(only) => Source::Scan(numbers.pattern(only)),
            Source::Join(left, right) => Source::Join(numbers.pattern(left), numbers.pattern(right)),
            Source::Without(left, right) => Source::Without(numbers.pattern(left), numbers.pattern(right)),
            Source::Group { keys, rows, aggregator, value, result } => {
                let (keys, result, rows) = (numbers.pattern(keys), numbers.variable(result), numbers.pattern(rows));
                Source::Group { keys, rows, aggregator, value: numbers.variable(value), result }
            }
        };
        let action = |action: &Action| match action {
            Action::Bind(variable, value) => Action::Bind(numbers.variable(*variable), numbers.term(value)),
            Action::Test(test) => Action::Test(numbers.term(test)),
        };
        let actions = self.actions.iter().map(action).collect();
        Step { source, actions, head: head.iter().map(|term| numbers.term(term)).collect(), variables: numbers.0.len() }
    }
}

#[derive(Default)]
struct Numbering(IndexSet<Variable>);

impl Numbering {
    fn variable(&mut self, variable: Variable) -> Variable {
        self.0.insert_full(variable).0
    }

    fn pattern(&mut self, Pattern { table, variables }: Pattern) -> Pattern {
        Pattern { table, variables: variables.into_iter().map(|variable| self.variable(variable)).collect() }
    }

    fn term(&mut self, term: &Term) -> Term {
        match term {
            Term::Variable(variable) => Term::Variable(self.variable(*variable)),
            Term::Constant(_) => term.clone(),
            Term::Apply(function, operands) => {
                Term::Apply(*function, operands.iter().map(|operand| self.term(operand)).collect())
            }
        }
    }
}

/// Takes out of `rest` what is best done with `atom` before that is joined: the tests on its variables, and
/// if it `is_apart` from all that came before, the atoms that it is connected to. That keeps a product small.
fn companions<'l>(atom: &Literal, rest: &mut Vec<&'l Literal>, is_apart: bool) -> Vec<&'l Literal> {
    let (mut taken, mut bound) = (Vec::new(), FxHashSet::from_iter(atom.variables()));
    let touches = |other: &Literal, bound: &FxHashSet<_>| {
        is_apart && matches!(other, Literal::Holds(_)) && other.variables().iter().any(|own| bound.contains(own))
    };
    while let Some(at) = rest.iter().position(|other| touches(other, &bound)) {
        bound.extend(rest[at].variables());
        taken.push(rest.remove(at));
    }
    taken.extend(rest.extract_if(.., |other| {
        matches!(other, Literal::Equal(..) | Literal::Test(_))
            && !is_partial(other)
            && other.variables().iter().all(|own| bound.contains(own))
    }));
    taken
}

fn equality(left: &Term, right: &Term) -> Action {
    Action::Test(Term::Apply(Function::Equal, vec![left.clone(), right.clone()]))
}

fn is_partial(literal: &Literal) -> bool {
    match literal {
        Literal::Equal(left, right) => left.applies(Function::is_partial) || right.applies(Function::is_partial),
        Literal::Test(test) => test.applies(Function::is_partial),
        _ => false,
    }
}
