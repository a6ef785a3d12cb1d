//! A program as the relations of `rules/tinyscript/base.dl`, and what the rules beside that file derive from them.

use itertools::Itertools;

use super::instrument::Suspects;
use super::policy::{Policy, Settings};
use super::program::{Kind, Program, StatementId};
use crate::datalog::{self, Column, Database, Value, builtin};
use crate::diagnostic::{Diagnostic, Span};
use crate::extension::{Cell, Extension, Feed, Given, Places, RuleError, RuleSet, cells, findings};
use crate::ids::Id;
use crate::source::Source;
use crate::stop::Stop;

/// The rules may pair each statement with each assigned variable. Past this many pairs they are not run.
const MAX_PAIRS: usize = 4_000_000;

/// What users' rules may read: the base relations, and then the derived ones.
pub(crate) const GIVEN: [Given; 4] = [
    ("rules/tinyscript/base.dl", include_str!("../../rules/tinyscript/base.dl")),
    ("rules/tinyscript/live.dl", include_str!("../../rules/tinyscript/live.dl")),
    ("rules/tinyscript/undefined.dl", include_str!("../../rules/tinyscript/undefined.dl")),
    ("rules/tinyscript/tainted.dl", include_str!("../../rules/tinyscript/tainted.dl")),
];

/// A program, with what else its base relations depend on.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// The program.
    pub program: &'a Program,
    /// These decide `secret`.
    pub settings: &'a Settings,
    /// These decide `observed`.
    pub policies: &'a [Policy],
}

/// Joins users' rule `files` to the relations of Tinyscript.
///
/// # Errors
/// What is wrong in the files.
pub fn compile_rules(files: Vec<Source>) -> Result<RuleSet, RuleError> {
    RuleSet::compile(&GIVEN, files)
}

impl Facts<'_> {
    /// The base relations, as the results of a program that only declares them.
    pub fn base_relations(&self) -> (datalog::Program, Database) {
        let mut declarations = datalog::Program::compile(&[GIVEN[0].1]).expect("the build script compiled this text");
        for relation in &mut declarations.relations {
            (relation.prints_size, relation.outputs) = (!relation.inputs.is_empty(), Vec::new());
        }
        let (database, ()) = Feed::collect(&declarations, |feed| self.fill(feed));
        (declarations, database)
    }

    /// The findings of the lints that are always on.
    pub fn lints(&self) -> Vec<Diagnostic> {
        let (rules, database) = self.derive(&builtin::TINYSCRIPT_LINTS);
        let rows = cells(&database, rules.relation("finding").expect("base.dl declares it"));
        findings(rows, self.program).expect("the built-in lints give valid findings")
    }

    /// Runs `rules`, which come from [`compile_rules`].
    ///
    /// # Errors
    /// A rule failed, outgrew a limit, or was stopped.
    pub fn evaluate(&self, rules: &RuleSet, stop: &Stop) -> Result<Extension, RuleError> {
        let database = rules.run(rules.program(), stop, |feed| {
            self.fill(feed);
            Ok(())
        })?;
        rules.results(self.program, |relation| cells(&database, relation))
    }

    fn derive(&self, rules: &'static builtin::Builtin) -> (&'static datalog::Program, Database) {
        let (database, ()) = Feed::collect(rules.program(), |feed| self.fill(feed));
        (rules.program(), rules.run(database).expect("these rules apply no function that can fail"))
    }

    fn fill(&self, feed: &mut Feed) {
        let Facts { program, settings, policies } = *self;
        let statements = || program.statements.iter().map(|(at, statement)| (at, number(at), statement));
        feed.texts("statement", statements().map(|(_, s, statement)| (s, kind_name(&statement.kind))));
        feed.numbers("start", program.body.iter().take(1).map(|&at| [number(at)]));
        feed.numbers(
            "next",
            program.successors.iter().flat_map(|(at, to)| {
                to.next.into_iter().chain(to.otherwise).map(move |next| [number(at), number(next)])
            }),
        );
        feed.numbers(
            "encloses",
            statements().flat_map(|(_, s, statement)| {
                let (first, second): (&[_], &[_]) = match &statement.kind {
                    Kind::If(_, then, otherwise) => (then, otherwise),
                    Kind::While(_, body) => (body, &[]),
                    _ => (&[], &[]),
                };
                first.iter().chain(second).map(move |&inner| [s, number(inner)])
            }),
        );
        let targets = statements().filter_map(|(_, s, statement)| Some((s, program.name(statement.assignment()?.0))));
        feed.texts("assigns", targets);
        feed.texts("reads", program.reads.pairs().map(|(at, &variable)| (number(at), program.name(variable))));
        feed.symbols("secret", settings.secrets(program).map(|variable| program.name(variable)));
        feed.symbols("observed", policies.iter().flat_map(Policy::observed).map(|&variable| program.name(variable)));
        feed.texts("statement_text", statements().map(|(at, s, _)| (s, program.text(at))));
        let positions = statements().map(|(_, s, statement)| (s, program.source.position(statement.span.start)));
        feed.numbers("statement_position", positions.map(|(s, at)| [s, at.line, at.column]));
    }
}

impl Places for Program {
    fn span(&self, id: i32) -> Option<Span> {
        self.statements.values().get(usize::try_from(id).ok()?.checked_sub(1)?).map(|statement| statement.span)
    }

    fn show(&self, _: &Column, value: i32) -> Cell {
        Cell::Number(value)
    }
}

/// The reads that the rules cannot clear.
pub(super) struct Dataflow {
    pub undefined: Suspects,
    pub tainted: Suspects,
}

impl Dataflow {
    pub fn new(program: &Program, settings: &Settings) -> Self {
        let targets = program.statements.values().iter().filter_map(|statement| Some(statement.assignment()?.0));
        if targets.unique().count() * program.statements.len() > MAX_PAIRS {
            return Self { undefined: all_reads(program), tainted: all_reads(program) };
        }
        let (rules, database) = Facts { program, settings, policies: &[] }.derive(&builtin::TINYSCRIPT);
        let read = |row: Vec<Value>| match row[..] {
            [Value::Number(s), Value::Symbol(x)] => program.variable(x).map(|x| (StatementId::at(s as usize - 1), x)),
            _ => None,
        };
        let suspects = |name| {
            let rows = database.rows(rules.relation(name).expect("the rule files declare it"));
            rows.map(|row| read(row).expect("each row is one of `reads`")).collect()
        };
        Self { undefined: suspects("may_be_undefined"), tainted: suspects("may_be_tainted") }
    }
}

pub(super) fn all_reads(program: &Program) -> Suspects {
    program.reads.pairs().map(|(at, &variable)| (at, variable)).collect()
}

fn number(statement: StatementId) -> u32 {
    statement.0 + 1
}

fn kind_name(kind: &Kind) -> &'static str {
    match kind {
        Kind::Assign(..) => "assign",
        Kind::Output(_) => "output",
        Kind::Skip => "skip",
        Kind::Abort => "abort",
        Kind::If(..) => "if",
        Kind::While(..) => "while",
    }
}
