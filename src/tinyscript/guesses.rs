//! Inputs that are worth a concrete run before any solver is started.

use dashu_int::IBig;
use fastrand::Rng;
use itertools::Itertools;

use super::monitor::Inputs;
use super::program::{Comparison, Program, Term};

/// An endless sequence, the same on every call: the plainest inputs first, then a mixture of small numbers, large
/// ones, and those next to a number in a guard.
pub fn guesses(program: &Program) -> impl Iterator<Item = Inputs> {
    let guards = program.statements.values().iter().filter_map(|statement| statement.guard());
    let leaves =
        guards.flat_map(|guard| guard.formula.comparisons()).flat_map(Comparison::sides).flat_map(Term::leaves);
    let numbers = leaves.filter_map(|leaf| if let Term::Number(number) = leaf { Some(number) } else { None });
    let numbers: Vec<&IBig> = numbers.unique().collect();
    let count = program.names.len();
    let uniform = [0, 1, -1, 1000, -1000].into_iter().map(move |value| Inputs::filled(count, value.into()));
    let mut rng = Rng::with_seed(0);
    uniform.chain(std::iter::repeat_with(move || {
        let mut pick = || match (rng.u8(..3), rng.choice(&numbers)) {
            (0, Some(&number)) => number + rng.i8(-1..=1),
            (1, _) => rng.i32(-1000..=1000).into(),
            _ => rng.i32(-3..=3).into(),
        };
        (0..count).map(|_| pick()).collect()
    }))
}
