//! The interpreter. It knows nothing of policies.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::program::{Formula, Kind, Program, StatementId, Term, VariableId};
use super::value::Value;
use crate::ids::Table;
use crate::syntax::tokens::with_stack;

/// What a statement did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It set a variable. An `output` sets `#stdout`.
    Assigned(VariableId),
    /// It printed the value that `#stdout` now has.
    Printed,
    /// Its guard had this value. This is not a step.
    Tested(bool),
    /// It was `skip` or `abort`.
    Nothing,
}

/// Why a run cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The statement reads a variable that is not set.
    Unset(VariableId),
    /// Its guard needs more than is known of a [`Value::TooLarge`].
    TooLarge,
    /// The loop came round without a step, so nothing has changed and it will do so for ever.
    Idles,
}

/// A run in progress.
pub struct Machine<'a> {
    program: &'a Program,
    values: Table<VariableId, Option<Value>>,
    next: Option<StatementId>,
    steps: u64,
    /// The number of steps at which each guard was last tested.
    tested_at: Table<StatementId, Option<u64>>,
}

impl<'a> Machine<'a> {
    /// Starts `program` with only `inputs` set.
    pub fn new(program: &'a Program, inputs: impl IntoIterator<Item = (VariableId, IBig)>) -> Self {
        let mut values = Table::filled(program.names.len(), None);
        for (variable, number) in inputs {
            values[variable] = Some(Value::Number(number));
        }
        let tested_at = Table::filled(program.statements.len(), None);
        Self { program, values, next: program.body.first().copied(), steps: 0, tested_at }
    }

    /// The statement that runs next, unless the run has ended.
    pub fn upcoming(&self) -> Option<StatementId> {
        self.next
    }

    /// How many steps the run has taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// What each variable holds, if it is set.
    pub fn values(&self) -> &Table<VariableId, Option<Value>> {
        &self.values
    }

    /// Runs the upcoming statement, or tests its guard. After the end, this does nothing.
    ///
    /// # Errors
    /// Why that statement cannot run.
    pub fn advance(&mut self) -> Result<Effect, Halt> {
        let Some(at) = self.next else { return Ok(Effect::Nothing) };
        let (statement, successors) = (&self.program.statements[at], self.program.successors[at]);
        if let Some(guard) = statement.guard() {
            if self.tested_at[at].replace(self.steps) == Some(self.steps) {
                return Err(Halt::Idles);
            }
            let holds = self.holds(&guard.formula)?;
            self.next = if holds { successors.next } else { successors.otherwise };
            return Ok(Effect::Tested(holds));
        }
        if let Some((target, term)) = statement.assignment() {
            self.values[target] = Some(self.evaluate(term)?);
        }
        (self.next, self.steps) = (successors.next, self.steps + 1);
        Ok(match statement.kind {
            Kind::Assign(target, _) => Effect::Assigned(target),
            Kind::Output(_) => Effect::Printed,
            _ => Effect::Nothing,
        })
    }

    pub(super) fn holds(&self, formula: &Formula) -> Result<bool, Halt> {
        match formula {
            Formula::Constant(value) => Ok(*value),
            Formula::Compare(comparison) => {
                let order = self.evaluate(&comparison.left)?.compare(self.evaluate(&comparison.right)?);
                let order = order.or_else(|| (comparison.left == comparison.right).then_some(Ordering::Equal));
                Ok(comparison.accepts[(order.ok_or(Halt::TooLarge)? as i8 + 1) as usize])
            }
            Formula::Not(operand) => with_stack(|| self.holds(operand)).map(|holds| !holds),
            Formula::Chain(connective, operands) => with_stack(|| {
                operands[1..].iter().try_fold(self.holds(&operands[0])?, |left, right| {
                    if left == connective.continues_on() { self.holds(right) } else { Ok(connective.shortcut()) }
                })
            }),
        }
    }

    fn evaluate(&self, term: &Term) -> Result<Value, Halt> {
        let fold = |operands: &[Term], apply: fn(Value, Value) -> Value| {
            with_stack(|| {
                let first = self.evaluate(&operands[0])?;
                operands[1..].iter().try_fold(first, |left, right| Ok(apply(left, self.evaluate(right)?)))
            })
        };
        match term {
            Term::Number(number) => Ok(Value::Number(number.clone())),
            Term::Variable(variable) => self.values[*variable].clone().ok_or(Halt::Unset(*variable)),
            Term::Negated(operand) => Ok(-with_stack(|| self.evaluate(operand))?),
            Term::Sum(operands) => fold(operands, |left, right| left + right),
            Term::Product(operands) => fold(operands, |left, right| left * right),
        }
    }
}
