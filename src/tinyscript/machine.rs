//! The interpreter. It knows nothing of policies.

use dashu_int::IBig;
use dashu_int::ops::BitTest;

use super::program::{Formula, Kind, Program, StatementId, Term, VariableId};
use crate::ids::Table;
use crate::syntax::tokens::with_stack;

/// The most bits that an integer may take. Squaring in a loop would otherwise fill any memory.
pub const MAX_BITS: usize = 1 << 16;

/// What a variable holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Nothing: reading it is an error.
    Unset,
    /// An integer.
    Number(IBig),
    /// An integer that took more than [`MAX_BITS`] to work out. The run can go on until a guard needs it.
    TooLarge,
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Unset => f.write_str("unset"),
            Value::Number(number) => number.fmt(f),
            Value::TooLarge => f.write_str("too large"),
        }
    }
}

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
    /// Its guard needs a [`Value::TooLarge`].
    TooLarge,
    /// The loop came round without a step, so nothing has changed and it will do so for ever.
    Idles,
}

/// A run in progress.
pub struct Machine<'a> {
    program: &'a Program,
    values: Table<VariableId, Value>,
    next: Option<StatementId>,
    steps: u64,
    /// The number of steps at which each guard was last tested.
    tested_at: Table<StatementId, Option<u64>>,
}

impl<'a> Machine<'a> {
    /// Starts `program` with only `inputs` set.
    pub fn new(program: &'a Program, inputs: impl IntoIterator<Item = (VariableId, IBig)>) -> Self {
        let mut values = Table::filled(program.names.len(), Value::Unset);
        for (variable, number) in inputs {
            values[variable] = Value::Number(number);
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

    /// What each variable holds.
    pub fn values(&self) -> &Table<VariableId, Value> {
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
            self.values[target] = self.evaluate(term)?.map_or(Value::TooLarge, Value::Number);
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
                let sides = self.evaluate(&comparison.left)?.zip(self.evaluate(&comparison.right)?);
                let (left, right) = sides.ok_or(Halt::TooLarge)?;
                Ok(comparison.accepts[(left.cmp(&right) as i8 + 1) as usize])
            }
            Formula::Not(operand) => with_stack(|| self.holds(operand)).map(|holds| !holds),
            Formula::Chain(connective, operands) => with_stack(|| {
                operands[1..].iter().try_fold(self.holds(&operands[0])?, |left, right| {
                    if left == connective.continues_on() { self.holds(right) } else { Ok(connective.shortcut()) }
                })
            }),
        }
    }

    /// The value of `term`, or `None` if it is too large. Every operand is read either way.
    fn evaluate(&self, term: &Term) -> Result<Option<IBig>, Halt> {
        let fold = |operands: &[Term], apply: fn(IBig, IBig) -> IBig| {
            with_stack(|| {
                operands[1..].iter().try_fold(self.evaluate(&operands[0])?, |left, right| {
                    Ok(left.zip(self.evaluate(right)?).map(|(left, right)| apply(left, right)).filter(fits))
                })
            })
        };
        match term {
            Term::Number(number) => Ok(Some(number.clone())),
            Term::Variable(variable) => match &self.values[*variable] {
                Value::Unset => Err(Halt::Unset(*variable)),
                Value::Number(number) => Ok(Some(number.clone())),
                Value::TooLarge => Ok(None),
            },
            Term::Negated(operand) => Ok(with_stack(|| self.evaluate(operand))?.map(|number| -number)),
            Term::Sum(operands) => fold(operands, |left, right| left + right),
            Term::Product(operands) => fold(operands, |left, right| left * right),
        }
    }
}

/// Reads a decimal integer of at most [`MAX_BITS`].
pub fn parse_number(text: &str) -> Option<IBig> {
    // A digit is worth more than three bits, so a longer text is refused unread.
    (text.len() <= MAX_BITS / 3).then(|| text.parse().ok()).flatten().filter(fits)
}

pub(super) fn fits(number: &IBig) -> bool {
    number.bit_len() <= MAX_BITS
}
