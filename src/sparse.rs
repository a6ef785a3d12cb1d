//! Sparse integer vectors, as lists of columns and weights in column order. Overflow gives `None`.

use itertools::{EitherOrBoth, Itertools};
use num_integer::Integer;

/// The weight of `column`, unless it is zero.
pub fn entry<C: Ord + Copy>(row: &[(C, i64)], column: C) -> Option<i64> {
    row.binary_search_by_key(&column, |&(column, _)| column).ok().map(|at| row[at].1)
}

/// `left` times `left_factor`, plus `right` times `right_factor`.
pub fn combine<C: Ord + Copy, Row: Default + Extend<(C, i64)>>(
    left: &[(C, i64)],
    left_factor: i64,
    right: &[(C, i64)],
    right_factor: i64,
) -> Option<Row> {
    let mut sum = Row::default();
    for terms in left.iter().merge_join_by(right, |left, right| left.0.cmp(&right.0)) {
        let (column, left, right) = match terms {
            EitherOrBoth::Left(&(column, left)) => (column, left, 0),
            EitherOrBoth::Right(&(column, right)) => (column, 0, right),
            EitherOrBoth::Both(&(column, left), &(_, right)) => (column, left, right),
        };
        let weight = left.checked_mul(left_factor)?.checked_add(right.checked_mul(right_factor)?)?;
        sum.extend((weight != 0).then_some((column, weight)));
    }
    Some(sum)
}

/// The greatest common divisor. It is 0 if every weight is.
pub fn common_divisor(weights: impl IntoIterator<Item = i64>) -> Option<i64> {
    let mut divisor = 0u64;
    for weight in weights {
        divisor = divisor.gcd(&weight.unsigned_abs());
        if divisor == 1 {
            break;
        }
    }
    divisor.try_into().ok()
}
