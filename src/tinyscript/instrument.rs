//! Rewrites a program so that a violation of a policy sets a marker.
//!
//! The program aborts as soon as the marker is set. Otherwise a violation in a loop that never exits would never reach
//! the end, where the marker is read.

use rustc_hash::FxHashSet;

use super::parser::MAX_PROGRAM_BYTES;
use super::policy::{Claim, Demand};
use super::program::{Formula, Guard, Kind, Program, StatementId, VariableId, variables};
use crate::ids::Table;
use crate::source::Source;
use crate::syntax::tokens::with_stack;

/// Deeper statements are indented no further, so that the text stays linear in the program.
const MAX_INDENT: usize = 40;

/// The reads that may be of an unset variable, or of a tainted one.
pub type Suspects = FxHashSet<(StatementId, VariableId)>;

/// The text of a program that ends with `marker` set to 1 exactly when the original violates the policy.
pub struct Instrumented {
    pub text: String,
    marker: String,
}

impl Instrumented {
    /// The program and its marker. Gives `None` if the checks took it past the limit on nesting.
    pub fn parse(self) -> Option<(Program, VariableId)> {
        let program = Program::parse(Source::new("instrumented", self.text)).ok()?;
        let marker = program.variable(&self.marker)?;
        Some((program, marker))
    }
}

/// Instruments `program`. Only the reads among `suspects` are watched. Gives `None` if the result is too large.
pub fn instrument(program: &Program, demand: &Demand, suspects: &Suspects) -> Option<Instrumented> {
    let mut writer = Writer {
        program,
        demand,
        suspects,
        flags: Table::filled(program.names.len(), None),
        marker: String::new(),
        scratch: String::new(),
        taken: FxHashSet::default(),
        text: String::new(),
        depth: 0,
        after_statement: false,
    };
    writer.declare();
    writer.block(&program.body);
    if let Demand::Post(claim) = demand {
        writer.require(claim);
    }
    (writer.text.len() < MAX_PROGRAM_BYTES).then(|| Instrumented { text: writer.text + "\n", marker: writer.marker })
}

struct Writer<'a> {
    program: &'a Program,
    demand: &'a Demand,
    suspects: &'a Suspects,
    /// For a watched variable, the one that is 1 while it is unset or tainted.
    flags: Table<VariableId, Option<String>>,
    marker: String,
    /// The step counter for `runtime`, and the value of a guard so far for `defuse`.
    scratch: String,
    taken: FxHashSet<String>,
    text: String,
    depth: usize,
    after_statement: bool,
}

impl Writer<'_> {
    fn declare(&mut self) {
        self.marker = self.fresh("violated");
        self.line(&format!("{} := 0", self.marker));
        let (stem, raised): (_, FxHashSet<VariableId>) = match self.demand {
            Demand::Runtime(_) => {
                self.scratch = self.fresh("steps");
                return self.line(&format!("{} := 0", self.scratch));
            }
            Demand::Defuse => {
                self.scratch = self.fresh("holds");
                ("unset", self.program.variables().collect())
            }
            Demand::Taint(secrets) => ("tainted", secrets.iter().copied().collect()),
            Demand::Invariant(_) | Demand::Post(_) => return,
        };
        let watched: FxHashSet<VariableId> = self.suspects.iter().map(|&(_, variable)| variable).collect();
        for variable in self.program.variables().filter(|variable| watched.contains(variable)) {
            let flag = self.fresh(&format!("{stem}_{}", self.program.name(variable).trim_start_matches('#')));
            self.line(&format!("{flag} := {}", u8::from(raised.contains(&variable))));
            self.flags[variable] = Some(flag);
        }
    }

    fn block(&mut self, block: &[StatementId]) {
        with_stack(|| block.iter().for_each(|&statement| self.statement(statement)));
    }

    fn statement(&mut self, at: StatementId) {
        let program = self.program;
        match &program.statements[at].kind {
            Kind::If(guard, then, otherwise) => {
                self.watch_guard(at, guard);
                self.open(&format!("if {} then", program.source.slice(guard.span)));
                self.block(then);
                if !otherwise.is_empty() {
                    self.close("else");
                    (self.depth, self.after_statement) = (self.depth + 1, false);
                    self.block(otherwise);
                }
                self.close("endif");
            }
            Kind::While(guard, body) => {
                self.watch_guard(at, guard);
                self.open(&format!("while {} do", program.source.slice(guard.span)));
                self.loop_body(body);
                self.watch_guard(at, guard);
                self.close("done");
            }
            _ => self.step(at),
        }
    }

    /// A pass that takes no step changes nothing, so the loop never ends: that too violates `runtime`.
    fn loop_body(&mut self, body: &[StatementId]) {
        if !matches!(self.demand, Demand::Runtime(_)) || self.program.steps_through(body).0 > 0 {
            return self.block(body);
        }
        let before = self.fresh(&format!("steps_before_{}", body[0].0));
        self.line(&format!("{before} := {}", self.scratch));
        self.block(body);
        self.violation_if(&format!("{} == {before}", self.scratch));
    }

    fn step(&mut self, at: StatementId) {
        let statement = &self.program.statements[at];
        let target = statement.assignment().map(|(target, _)| target);
        let flag = target.and_then(|target| self.flags[target].clone());
        let mut flagged = self.any_flagged(at, &self.program.reads[at]);
        match (self.demand, &statement.kind) {
            (Demand::Runtime(limit), _) => {
                self.line(&format!("{0} := {0} + 1", self.scratch));
                self.violation_if(&format!("{} > {limit}", self.scratch));
            }
            (Demand::Defuse, _) | (Demand::Taint(_), Kind::Output(_)) => {
                flagged.take().iter().for_each(|condition| self.violation_if(condition));
            }
            (Demand::Post(claim), Kind::Abort) => self.require(claim),
            _ => {}
        }
        match (flag, flagged) {
            (Some(flag), Some(condition)) => self.set(&flag, &condition),
            (Some(flag), None) => self.line(&format!("{flag} := 0")),
            (None, _) => {}
        }
        self.line(self.program.source.slice(statement.span));
        if let Demand::Invariant(claim) = self.demand
            && target.is_some_and(|target| claim.variables.contains(&target))
        {
            self.require(claim);
        }
    }

    fn watch_guard(&mut self, at: StatementId, guard: &Guard) {
        let Demand::Defuse = self.demand else { return };
        let Some(condition) = self.any_flagged(at, &self.program.reads[at]) else { return };
        match guard.formula {
            Formula::Compare(_) => self.violation_if(&condition),
            _ => self.evaluate(at, &guard.formula),
        }
    }

    /// Works `formula` out one comparison at a time, since a comparison that is skipped reads nothing.
    fn evaluate(&mut self, at: StatementId, formula: &Formula) {
        let holds = self.scratch.clone();
        match formula {
            Formula::Constant(value) => self.line(&format!("{holds} := {}", u8::from(*value))),
            Formula::Compare(comparison) => {
                let flagged = self.any_flagged(at, &variables(comparison.sides()));
                flagged.iter().for_each(|condition| self.violation_if(condition));
                self.set(&holds, self.program.source.slice(comparison.span));
            }
            Formula::Not(operand) => {
                with_stack(|| self.evaluate(at, operand));
                self.line(&format!("{holds} := 1 - {holds}"));
            }
            Formula::Chain(connective, operands) => with_stack(|| {
                self.evaluate(at, &operands[0]);
                for operand in &operands[1..] {
                    self.open(&format!("if {holds} == {} then", u8::from(connective.continues_on())));
                    self.evaluate(at, operand);
                    self.close(&format!("else {holds} := {} endif", u8::from(connective.shortcut())));
                }
            }),
        }
    }

    /// The condition that one of `reads` is unset or tainted, unless none can be.
    fn any_flagged(&self, at: StatementId, reads: &[VariableId]) -> Option<String> {
        let suspect = reads.iter().filter(|&&variable| self.suspects.contains(&(at, variable)));
        let tests: Vec<_> = suspect.flat_map(|&variable| &self.flags[variable]).map(|f| format!("{f} == 1")).collect();
        (!tests.is_empty()).then(|| tests.join(" || "))
    }

    fn require(&mut self, claim: &Claim) {
        self.violation_if(&format!("!({})", claim.text));
    }

    fn violation_if(&mut self, condition: &str) {
        self.line(&format!("if {condition} then {} := 1; abort endif", self.marker));
    }

    fn set(&mut self, flag: &str, condition: &str) {
        self.line(&format!("if {condition} then {flag} := 1 else {flag} := 0 endif"));
    }

    fn fresh(&mut self, stem: &str) -> String {
        let mut name = format!("#{stem}");
        while self.program.names.contains(&name) || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    fn open(&mut self, header: &str) {
        self.line(header);
        (self.depth, self.after_statement) = (self.depth + 1, false);
    }

    fn close(&mut self, keyword: &str) {
        (self.depth, self.after_statement) = (self.depth - 1, false);
        self.line(keyword);
    }

    fn line(&mut self, line: &str) {
        if self.text.len() >= MAX_PROGRAM_BYTES {
            return;
        }
        if !self.text.is_empty() {
            self.text += if self.after_statement { ";\n" } else { "\n" };
        }
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(MAX_INDENT)));
        self.text += line;
        self.after_statement = true;
    }
}
