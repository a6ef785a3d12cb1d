//! A parsed program: its statements in text order, and the order in which they run.

use std::sync::OnceLock;

use dashu_int::IBig;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::diagnostic::Span;
use crate::ids::{Groups, Id, Table, id_type};
use crate::source::Source;
use crate::syntax::tokens::with_stack;

id_type! {
    /// A statement. Statements count in text order, so those inside an `if` or a loop follow it.
    pub StatementId
}
id_type! {
    /// A variable.
    pub VariableId
}

impl VariableId {
    /// `#stdout`, which each `output` sets.
    pub const STDOUT: VariableId = VariableId(0);
}

/// An expression whose value is an integer. Chains of operators are lists, however long they are.
#[derive(Debug, PartialEq)]
pub(super) enum Term {
    Number(IBig),
    Variable(VariableId),
    Negated(Box<Term>),
    Sum(Vec<Term>),
    Product(Vec<Term>),
}

/// An expression that is true or false.
#[derive(Debug)]
pub(super) enum Formula {
    Constant(bool),
    Compare(Box<Comparison>),
    Not(Box<Formula>),
    /// Two or more operands, which group to the left.
    Chain(Connective, Vec<Formula>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Connective {
    And,
    Or,
    Implies,
}

impl Connective {
    /// The value of the left operand that leaves the result to the right one. With the other value, the right
    /// operand is not evaluated.
    pub fn continues_on(self) -> bool {
        self != Connective::Or
    }

    /// The result when the right operand is not evaluated.
    pub fn shortcut(self) -> bool {
        self != Connective::And
    }
}

#[derive(Debug)]
pub(super) struct Comparison {
    pub left: Term,
    pub right: Term,
    /// Whether it is true when the left side is less than, equal to and greater than the right.
    pub accepts: [bool; 3],
    pub span: Span,
}

/// A formula and where it is written.
#[derive(Debug)]
pub(super) struct Guard {
    pub formula: Formula,
    pub span: Span,
}

#[derive(Debug)]
pub(super) enum Kind {
    Assign(VariableId, Term),
    Output(Term),
    Skip,
    Abort,
    If(Guard, Vec<StatementId>, Vec<StatementId>),
    While(Guard, Vec<StatementId>),
}

#[derive(Debug)]
pub(super) struct Statement {
    pub kind: Kind,
    /// The whole of a simple statement. For an `if` or a loop, its keyword and guard.
    pub span: Span,
    /// The first statement that is not inside this one.
    pub end: StatementId,
}

impl Statement {
    pub fn assignment(&self) -> Option<(VariableId, &Term)> {
        match &self.kind {
            Kind::Assign(target, value) => Some((*target, value)),
            Kind::Output(value) => Some((VariableId::STDOUT, value)),
            _ => None,
        }
    }

    pub fn guard(&self) -> Option<&Guard> {
        match &self.kind {
            Kind::If(guard, ..) | Kind::While(guard, _) => Some(guard),
            _ => None,
        }
    }
}

/// What runs after a statement. `None` is the end of the program.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Successors {
    /// After a simple statement, or a guard that holds.
    pub next: Option<StatementId>,
    /// After a guard that fails.
    pub otherwise: Option<StatementId>,
}

/// A Tinyscript program.
#[derive(Debug)]
pub struct Program {
    /// The text that it came from.
    pub source: Source,
    pub(super) names: IndexSet<String>,
    pub(super) statements: Table<StatementId, Statement>,
    /// The outermost statements. There is at least one.
    pub(super) body: Vec<StatementId>,
    pub(super) successors: Table<StatementId, Successors>,
    /// The variables that each statement mentions on its right, or in its guard.
    pub(super) reads: Groups<StatementId, VariableId>,
    assigned: Table<StatementId, OnceLock<Vec<VariableId>>>,
}

impl Program {
    pub(super) fn new(
        source: Source,
        names: IndexSet<String>,
        statements: Table<StatementId, Statement>,
        body: Vec<StatementId>,
    ) -> Self {
        let mut reads = Groups::default();
        for statement in statements.values() {
            reads.push(match (statement.assignment(), statement.guard()) {
                (Some((_, value)), _) => variables([value]),
                (_, Some(guard)) => guard.formula.variables(),
                _ => Vec::new(),
            });
        }
        let (successors, assigned) = (link(&statements, &body), Table::filled(statements.len(), OnceLock::new()));
        Self { source, names, statements, body, successors, reads, assigned }
    }

    /// Every variable, with `#stdout` first.
    pub fn variables(&self) -> impl Iterator<Item = VariableId> + Clone + use<> {
        (0..self.names.len()).map(VariableId::at)
    }

    /// The variable that is spelled `name`.
    pub fn variable(&self, name: &str) -> Option<VariableId> {
        self.names.get_index_of(name).map(VariableId::at)
    }

    /// How `variable` is spelled.
    pub fn name(&self, variable: VariableId) -> &str {
        &self.names[variable.index()]
    }

    /// Where `statement` is written. For an `if` or a loop, this is its keyword and guard.
    pub fn span(&self, statement: StatementId) -> Span {
        self.statements[statement].span
    }

    /// The text of [`Program::span`], on one line.
    pub fn text(&self, statement: StatementId) -> String {
        let lines = self.source.slice(self.span(statement)).split(['\n', '\r']);
        lines.flat_map(|line| line.split("//").next()).flat_map(str::split_whitespace).join(" ")
    }

    /// `statement` and those inside it.
    pub(super) fn within(&self, statement: StatementId) -> &[Statement] {
        &self.statements.values()[statement.index()..self.statements[statement].end.index()]
    }

    /// The variables that running `statement` may change.
    pub(super) fn assigned_within(&self, statement: StatementId) -> &[VariableId] {
        self.assigned[statement].get_or_init(|| {
            self.within(statement).iter().filter_map(|inner| Some(inner.assignment()?.0)).unique().collect()
        })
    }

    /// The fewest and the most steps that one pass through `block` takes, whatever its guards say. With a loop
    /// there is no most.
    pub(super) fn steps_through(&self, block: &[StatementId]) -> (u64, Option<u64>) {
        let each = block.iter().map(|&statement| match &self.statements[statement].kind {
            Kind::If(_, then, otherwise) => {
                let (then, otherwise) = with_stack(|| (self.steps_through(then), self.steps_through(otherwise)));
                (then.0.min(otherwise.0), then.1.zip(otherwise.1).map(|(a, b)| a.max(b)))
            }
            Kind::While(..) => (0, None),
            _ => (1, Some(1)),
        });
        each.fold((0, Some(0)), |sum, one| (sum.0 + one.0, sum.1.zip(one.1).map(|(a, b)| a + b)))
    }
}

fn link(statements: &Table<StatementId, Statement>, body: &[StatementId]) -> Table<StatementId, Successors> {
    let mut successors = Table::filled(statements.len(), Successors::default());
    let mut blocks = vec![(body, None)];
    while let Some((block, after_block)) = blocks.pop() {
        for (at, &statement) in block.iter().enumerate() {
            let after = block.get(at + 1).copied().or(after_block);
            successors[statement] = match &statements[statement].kind {
                Kind::Abort => Successors::default(),
                Kind::If(_, then, otherwise) => {
                    blocks.extend([(&then[..], after), (&otherwise[..], after)]);
                    Successors { next: Some(then[0]), otherwise: otherwise.first().copied().or(after) }
                }
                Kind::While(_, body) => {
                    blocks.push((body, Some(statement)));
                    Successors { next: Some(body[0]), otherwise: after }
                }
                _ => Successors { next: after, otherwise: None },
            };
        }
    }
    successors
}

impl Formula {
    /// The comparisons, in text order.
    pub fn comparisons(&self) -> impl Iterator<Item = &Comparison> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Formula::Constant(_) => {}
                    Formula::Compare(comparison) => return Some(&**comparison),
                    Formula::Not(operand) => pending.push(operand),
                    Formula::Chain(_, operands) => pending.extend(operands.iter().rev()),
                }
            }
        })
    }

    pub fn variables(&self) -> Vec<VariableId> {
        variables(self.comparisons().flat_map(Comparison::sides))
    }
}

impl Comparison {
    pub fn sides(&self) -> [&Term; 2] {
        [&self.left, &self.right]
    }
}

impl Term {
    /// The numbers and variables, in text order.
    pub fn leaves(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Term::Negated(operand) => pending.push(operand),
                    Term::Sum(operands) | Term::Product(operands) => pending.extend(operands.iter().rev()),
                    leaf => return Some(leaf),
                }
            }
        })
    }
}

/// The variables that `terms` mention, each once.
pub(super) fn variables<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Vec<VariableId> {
    let variable = |leaf: &Term| if let Term::Variable(variable) = leaf { Some(*variable) } else { None };
    terms.into_iter().flat_map(Term::leaves).filter_map(variable).unique().collect()
}
