//! What functions and aggregates compute. Every engine calls this, so they cannot disagree.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Failure;
use super::database::Symbols;
use super::lang::plan::{Action, Step};
use super::lang::{Aggregator, Function, Located, Program, Term, Variable};
use crate::diagnostic::Diagnostic;

/// How much text the rules of one run may make. Without a limit, `cat` can double a symbol in each round.
const MAX_TEXT_BYTES: usize = 1 << 30;

/// Why a function has no value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
enum Fault {
    #[error("this rule divides by zero")]
    DivisionByZero,
    #[error("this rule applies `to_number` to {0:?}, which is not a number")]
    NotANumber(String),
    #[error("the symbols that rules make outgrew the limit of {} GiB at this rule", MAX_TEXT_BYTES >> 30)]
    TooMuchText,
}

/// Applies functions, for any number of threads.
pub struct Evaluator {
    symbols: RwLock<Symbols>,
    bytes_made: AtomicUsize,
    /// How many bindings of each rule have each fault. A session takes bindings back, and their faults with them.
    faults: Mutex<BTreeMap<(usize, Fault), i64>>,
}

impl Evaluator {
    pub fn new(symbols: Symbols) -> Self {
        Self { symbols: RwLock::new(symbols), bytes_made: AtomicUsize::new(0), faults: Mutex::default() }
    }

    pub fn symbols(&self) -> RwLockReadGuard<'_, Symbols> {
        self.symbols.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn symbols_mut(&self) -> RwLockWriteGuard<'_, Symbols> {
        self.symbols.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_failed(&self) -> bool {
        !self.faults().is_empty()
    }

    /// The first rule in which a function has no value.
    pub fn failure(&self, program: &Program) -> Option<Failure> {
        let (rule, fault) = self.faults().keys().next()?.clone();
        let rule = &program.rules()[rule];
        let diagnostic = Diagnostic::error(rule.span, fault.to_string());
        Some(Failure::Rule(Box::new(Located { text: rule.text, diagnostic })))
    }

    /// The value of `function`. If it has none, that is noted for so many `copies` of a binding of `rule`.
    #[inline(always)]
    pub fn apply(&self, function: Function, operands: &[u32], rule: usize, copies: i64) -> Option<u32> {
        self.value(function, operands).map_err(|fault| self.note((rule, fault), copies)).ok()
    }

    #[cold]
    fn note(&self, fault: (usize, Fault), copies: i64) {
        let mut faults = self.faults();
        let count = faults.remove(&fault).unwrap_or(0) + copies;
        if count != 0 {
            faults.insert(fault, count);
        }
    }

    fn faults(&self) -> MutexGuard<'_, BTreeMap<(usize, Fault), i64>> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Arithmetic wraps around at 32 bits, and division rounds towards zero.
    #[inline(always)]
    fn value(&self, function: Function, operands: &[u32]) -> Result<u32, Fault> {
        let (a, b) = (operands[0] as i32, operands[operands.len() - 1] as i32);
        let numbers = operands.iter().map(|&word| word as i32);
        Ok(match function {
            Function::Add => a.wrapping_add(b),
            Function::Subtract => a.wrapping_sub(b),
            Function::Multiply => a.wrapping_mul(b),
            Function::Divide | Function::Remainder if b == 0 => return Err(Fault::DivisionByZero),
            Function::Divide => a.wrapping_div(b),
            Function::Remainder => a.wrapping_rem(b),
            Function::Power => f64::from(a).powi(b) as i64 as i32,
            Function::Negate => a.wrapping_neg(),
            Function::BitAnd => a & b,
            Function::BitOr => a | b,
            Function::BitXor => a ^ b,
            Function::BitNot => !a,
            Function::ShiftLeft => a.wrapping_shl(b as u32),
            Function::ShiftRight => a.wrapping_shr(b as u32),
            Function::ShiftRightUnsigned => (a as u32).wrapping_shr(b as u32) as i32,
            Function::And => (a != 0 && b != 0).into(),
            Function::Or => (a != 0 || b != 0).into(),
            Function::Xor => ((a != 0) != (b != 0)).into(),
            Function::Not => (a == 0).into(),
            Function::Min => numbers.fold(a, i32::min),
            Function::Max => numbers.fold(a, i32::max),
            Function::Equal => (a == b).into(),
            Function::Less => (a < b).into(),
            _ => return self.apply_to_text(function, operands),
        } as u32)
    }

    fn apply_to_text(&self, function: Function, operands: &[u32]) -> Result<u32, Fault> {
        let symbols = self.symbols();
        let text = |position: usize| symbols.text(operands[position]);
        let texts = operands.iter().map(|&word| (symbols.text(word), word));
        let made = match function {
            Function::Strlen => return Ok(text(0).len() as u32),
            Function::Contains => return Ok(text(1).contains(text(0)).into()),
            Function::LessSymbol => return Ok((text(0) < text(1)).into()),
            Function::MinSymbol => return Ok(texts.min().map_or(0, |(_, word)| word)),
            Function::MaxSymbol => return Ok(texts.max().map_or(0, |(_, word)| word)),
            Function::ToNumber => {
                let number = leading_number(text(0)).map(|number| number as u32);
                return number.ok_or_else(|| Fault::NotANumber(text(0).chars().take(80).collect()));
            }
            Function::ToString => (operands[0] as i32).to_string(),
            Function::Substr => {
                // As in Soufflé, positions count bytes, and a negative one lies past the end.
                let rest = text(0).as_bytes().get(operands[1] as usize..).unwrap_or_default();
                String::from_utf8_lossy(&rest[..rest.len().min(operands[2] as usize)]).into_owned()
            }
            _ if texts.clone().map(|(text, _)| text.len()).sum::<usize>() > MAX_TEXT_BYTES / 4 => {
                return Err(Fault::TooMuchText);
            }
            _ => texts.map(|(text, _)| text).collect(),
        };
        if let Some(known) = symbols.0.get_index_of(made.as_str()) {
            return Ok(known as u32);
        }
        drop(symbols);
        if self.bytes_made.fetch_add(made.len(), Ordering::Relaxed) + made.len() > MAX_TEXT_BYTES {
            return Err(Fault::TooMuchText);
        }
        Ok(self.symbols_mut().intern(&made))
    }
}

/// Takes the bindings of one step through its actions to its head.
pub struct StepEvaluator {
    step: Step,
    rule: usize,
    evaluator: Arc<Evaluator>,
    values: Vec<u32>,
    head: Vec<u32>,
}

impl StepEvaluator {
    pub fn new(step: &Step, rule: usize, evaluator: Arc<Evaluator>) -> Self {
        Self { step: step.clone(), rule, evaluator, values: vec![0; step.variables], head: vec![0; step.head.len()] }
    }

    /// Sets each of `variables` to the word at its position.
    #[inline(always)]
    pub fn bind(&mut self, variables: &[Variable], word: impl Fn(usize) -> u32) {
        variables.iter().enumerate().for_each(|(position, &variable)| self.values[variable] = word(position));
    }

    /// The row that the current binding derives, if it passes.
    #[inline(always)]
    pub fn finish(&mut self, copies: i64) -> Option<&[u32]> {
        for action in &self.step.actions {
            match action {
                Action::Bind(variable, term) => self.values[*variable] = self.term(term, copies)?,
                Action::Test(term) if self.term(term, copies)? == 0 => return None,
                Action::Test(_) => {}
            }
        }
        for (column, term) in self.step.head.iter().enumerate() {
            self.head[column] = self.term(term, copies)?;
        }
        Some(&self.head)
    }

    #[inline(always)]
    fn term(&self, term: &Term, copies: i64) -> Option<u32> {
        match term {
            Term::Variable(variable) => Some(self.values[*variable]),
            Term::Constant(word) => Some(*word),
            Term::Apply(function, operands) => self.application(*function, operands, copies),
        }
    }

    fn application(&self, function: Function, operands: &[Term], copies: i64) -> Option<u32> {
        let apply = |words: &[u32]| self.evaluator.apply(function, words, self.rule, copies);
        match operands {
            [only] => apply(&[self.term(only, copies)?]),
            [left, right] => apply(&[self.term(left, copies)?, self.term(right, copies)?]),
            _ => apply(&operands.iter().map(|operand| self.term(operand, copies)).collect::<Option<Vec<_>>>()?),
        }
    }
}

/// The aggregate of `values`, if it has one.
pub fn aggregate(aggregator: Aggregator, values: impl Iterator<Item = u32>) -> Option<u32> {
    let numbers = values.map(|word| word as i32);
    let result = match aggregator {
        Aggregator::Sum => Some(numbers.fold(0, i32::wrapping_add)),
        Aggregator::Min => numbers.min(),
        Aggregator::Max => numbers.max(),
    };
    result.map(|number| number as u32)
}

/// The decimal, `0x` or `0b` number at the start of `text`.
fn leading_number(text: &str) -> Option<i32> {
    let text = text.trim_start();
    let (sign, unsigned) =
        text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest));
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (unsigned, 10),
    };
    let digits = digits.split(|c: char| !c.is_digit(radix)).next()?;
    (sign * i64::from_str_radix(digits, radix).ok()?).try_into().ok()
}
