//! Affine spaces, as systems of linear equalities with integer coefficients (Karr, 1976).
//!
//! A space stands for its points. Top has no equality, and bottom is `None`. Join is the affine
//! hull, so it loses every link that is not linear. An equality whose coefficients would overflow
//! is dropped, which only adds points. A join never gains an equality, so chains are finite.

use smallvec::SmallVec;

use crate::sparse;

/// A dimension.
pub type Column = u16;

/// The column that always has the value 1. Every dimension is below it.
pub const ONE: Column = 511;

/// Says that its weighted columns sum to zero. Columns ascend, and no weight is zero.
pub type Equality = SmallVec<[(Column, i64); 3]>;

/// A space with at least one point.
///
/// The equalities are in reduced row echelon form, each with coprime weights of which the first is
/// positive, so equal spaces are equal values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    rows: Vec<Equality>,
}

impl Affine {
    /// The points that satisfy every equality.
    pub fn new(equalities: impl IntoIterator<Item = Equality>) -> Option<Self> {
        let rows = echelon(equalities);
        rows.last().is_none_or(|row| row[0].0 != ONE).then_some(Self { rows })
    }

    /// The equalities. Each begins with a column that no other one has.
    pub fn equalities(&self) -> &[Equality] {
        &self.rows
    }

    /// Forgets the `count` lowest dimensions, and moves the others down into their place.
    pub fn forget_lowest(mut self, count: Column) -> Self {
        self.rows.retain(|row| row[0].0 >= count);
        self.rows.iter_mut().flatten().filter(|(column, _)| *column != ONE).for_each(|(column, _)| *column -= count);
        self
    }

    /// The least space that holds the points of both systems. Each must have a point.
    ///
    /// Its equalities are those that both imply, which is what Zassenhaus's algorithm computes.
    pub fn hull(left: impl Iterator<Item = Equality>, right: impl Iterator<Item = Equality>) -> Self {
        let doubled = left.map(|row| {
            row.iter().copied().chain(row.iter().map(|&(column, weight)| (column + ONE + 1, weight))).collect()
        });
        let mut rows = echelon(right.chain(doubled));
        rows.retain(|row| row[0].0 > ONE);
        rows.iter_mut().flatten().for_each(|(column, _)| *column -= ONE + 1);
        Self { rows }
    }

    /// Whether every point satisfies `equality`.
    pub fn implies(&self, equality: Equality) -> bool {
        self.remainder(equality).is_some_and(|rest| rest.is_empty())
    }

    /// What `equality` adds to this space's own.
    pub fn remainder(&self, equality: Equality) -> Option<Equality> {
        reduce(equality, &self.rows)
    }

    /// Equalities over `columns` that span all those which every vector of `spanning` satisfies.
    pub fn satisfied_by(spanning: Vec<Equality>, columns: &[Column]) -> Vec<Equality> {
        let rows = echelon(spanning);
        let solving_for = |free: Column| {
            let needing = || rows.iter().filter_map(|row| Some((row[0], sparse::entry(row, free)?)));
            let scale = needing().try_fold(1i64, |scale, ((_, lead), _)| scale.checked_mul(lead))?;
            let terms = needing().map(|((column, lead), weight)| Some((column, weight.checked_mul(-scale / lead)?)));
            equality(terms.chain([Some((free, scale))]).collect::<Option<Vec<_>>>()?)
        };
        columns
            .iter()
            .copied()
            .filter(|&column| rows.iter().all(|row| row[0].0 != column))
            .filter_map(solving_for)
            .collect()
    }
}

/// Builds an equality from terms in any order. Returns `None` on overflow.
pub fn equality(terms: impl IntoIterator<Item = (Column, i64)>) -> Option<Equality> {
    let mut terms: Equality = terms.into_iter().collect();
    terms.sort_unstable();
    let mut row = Equality::new();
    for (column, weight) in terms {
        match row.last_mut() {
            Some((last, sum)) if *last == column => *sum = sum.checked_add(weight)?,
            _ => row.push((column, weight)),
        }
    }
    row.retain(|(_, weight)| *weight != 0);
    Some(row)
}

fn echelon(equalities: impl IntoIterator<Item = Equality>) -> Vec<Equality> {
    let mut rows: Vec<Equality> = Vec::new();
    for equality in equalities {
        let Some(row) = reduce(equality, &rows).filter(|row| !row.is_empty()).and_then(normalise) else { continue };
        let pivot = row[0].0;
        rows.retain_mut(|earlier| match sparse::entry(earlier, pivot) {
            None => true,
            Some(weight) => eliminate(earlier, weight, &row).map(|reduced| *earlier = reduced).is_some(),
        });
        rows.insert(rows.partition_point(|earlier| earlier[0].0 < pivot), row);
    }
    rows
}

/// Removes the leading column of each of `rows` from `row`.
fn reduce(mut row: Equality, rows: &[Equality]) -> Option<Equality> {
    let mut done = 0;
    while let Some(&(column, weight)) = row.get(done) {
        match rows.binary_search_by_key(&column, |row| row[0].0) {
            Ok(at) => row = eliminate(&row, weight, &rows[at])?,
            Err(_) => done += 1,
        }
    }
    Some(row)
}

/// Cancels the leading column of `pivot` in `row`, where it has `weight`.
fn eliminate(row: &Equality, weight: i64, pivot: &Equality) -> Option<Equality> {
    normalise(sparse::combine(row, pivot[0].1, pivot, weight.checked_neg()?)?)
}

fn normalise(mut row: Equality) -> Option<Equality> {
    let Some(&(_, first)) = row.first() else { return Some(row) };
    let divisor = sparse::common_divisor(row.iter().map(|&(_, weight)| weight))? * first.signum();
    if divisor != 1 {
        for (_, weight) in &mut row {
            *weight = weight.checked_div(divisor)?;
        }
    }
    Some(row)
}
