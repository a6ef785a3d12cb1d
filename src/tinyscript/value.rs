//! Integers: exact up to a size limit, and past it known only by their sign and rough size.
//!
//! The rough size still settles most guards, so a run that squares a number in a loop can be followed exactly.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg};

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

/// The most bits that an exact integer may take. Squaring in a loop would otherwise fill any memory.
pub const MAX_BITS: usize = 1 << 16;

/// An integer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// This one.
    Number(IBig),
    /// One that took more than [`MAX_BITS`] to work out, with what is still known of it.
    TooLarge(Option<Box<Magnitude>>),
}

/// An integer of this sign whose absolute value lies from `2^low` to `2^high`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Magnitude {
    negative: bool,
    low: IBig,
    high: IBig,
}

impl Value {
    /// How this integer compares with `other`, if enough is known of both.
    pub fn compare(self, other: Value) -> Option<Ordering> {
        if let (Value::Number(left), Value::Number(right)) = (&self, &other) {
            return Some(left.cmp(right));
        }
        let gap = (self + -other).magnitude()?;
        Some(if gap.negative { Ordering::Less } else { Ordering::Greater })
    }

    fn exact(number: IBig) -> Self {
        if fits(&number) { Value::Number(number) } else { Self::rough(Value::Number(number).magnitude()) }
    }

    fn rough(magnitude: Option<Magnitude>) -> Self {
        Value::TooLarge(magnitude.filter(|magnitude| fits(&magnitude.high)).map(Box::new))
    }

    fn is_zero(&self) -> bool {
        matches!(self, Value::Number(number) if number.is_zero())
    }

    /// Zero has none.
    fn magnitude(self) -> Option<Magnitude> {
        match self {
            Value::Number(number) => {
                let (negative, bits) = (number < IBig::ZERO, number.unsigned_abs().bit_len());
                Some(Magnitude { negative, low: bits.checked_sub(1)?.into(), high: bits.into() })
            }
            Value::TooLarge(magnitude) => magnitude.map(|magnitude| *magnitude),
        }
    }
}

impl Neg for Value {
    type Output = Value;

    fn neg(self) -> Value {
        match self {
            Value::Number(number) => Value::Number(-number),
            large => Self::rough(large.magnitude().map(|of| Magnitude { negative: !of.negative, ..of })),
        }
    }
}

impl Add for Value {
    type Output = Value;

    fn add(self, other: Value) -> Value {
        match (self, other) {
            (Value::Number(left), Value::Number(right)) => Self::exact(left + right),
            (zero, other) | (other, zero) if zero.is_zero() => other,
            (left, right) => Self::rough(left.magnitude().zip(right.magnitude()).and_then(|(a, b)| a.plus(b))),
        }
    }
}

impl Mul for Value {
    type Output = Value;

    fn mul(self, other: Value) -> Value {
        match (self, other) {
            (Value::Number(left), Value::Number(right)) => Self::exact(left * right),
            (zero, _) | (_, zero) if zero.is_zero() => zero,
            (left, right) => Self::rough(left.magnitude().zip(right.magnitude()).map(|(a, b)| a.times(b))),
        }
    }
}

impl Magnitude {
    /// With opposite signs, the sum is known only if one side is at least twice the other.
    fn plus(self, other: Self) -> Option<Self> {
        let (larger, smaller) = if self.low >= other.low { (self, other) } else { (other, self) };
        if larger.negative == smaller.negative {
            return Some(Self { high: larger.high.max(smaller.high) + 1, ..larger });
        }
        (larger.low > smaller.high).then(|| Self { low: larger.low - 1, ..larger })
    }

    fn times(self, other: Self) -> Self {
        Self { negative: self.negative != other.negative, low: self.low + other.low, high: self.high + other.high }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Number(number) => number.fmt(f),
            Value::TooLarge(_) => f.write_str("too large"),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rough_arithmetic_never_contradicts_exact_arithmetic() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut decided = 0;
        for _ in 0..20_000 {
            let [a, b, c, d] = [(); 4].map(|()| IBig::from(rng.i32(-4096..=4096) >> rng.u32(..13)));
            let rough = |number: &IBig| Value::rough(Value::Number(number.clone()).magnitude());
            let found = (rough(&a) * rough(&b) + rough(&c) + Value::Number(a.clone())).compare(-rough(&d));
            assert!(found.is_none_or(|order| order == (&a * &b + &c + &a).cmp(&-&d)), "{a} {b} {c} {d}");
            decided += usize::from(found.is_some());
        }
        assert!(decided > 5000);
    }
}
