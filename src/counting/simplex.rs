//! The primal simplex method in exact integers, for programs that the origin satisfies.
//!
//! Rows are kept whole by multiplying instead of dividing. Bland's rule keeps it from cycling.

use super::Budget;
use crate::sparse;

/// A variable. None may be negative.
pub type Variable = u32;

/// The column of the right-hand sides.
pub const CONSTANT: Variable = Variable::MAX;
const OBJECTIVE: Variable = CONSTANT - 1;

/// Says that its weighted variables sum to the weight of [`CONSTANT`].
pub type Row = Vec<(Variable, i64)>;

/// Equalities, each solved for a variable that no other one has. That variable's weight is
/// positive, and no constant is negative.
#[derive(Debug, Default)]
pub struct Tableau {
    rows: Vec<(Variable, Row)>,
}

/// How far a variable can grow.
#[derive(Debug)]
pub enum Maximum {
    /// As far as was asked.
    Enough,
    /// Without end, and these variables with it.
    Unbounded(Vec<Variable>),
    /// A sum of variables that the equalities fix, with weights of at least 0, the objective among them.
    Bounded(Vec<(Variable, u64)>),
}

impl Tableau {
    /// Adds an equality that is solved for `basic`.
    pub fn push(&mut self, basic: Variable, row: Row) {
        self.rows.push((basic, row));
    }

    /// Raises `target` from the current solution, as far as `enough` if that is given.
    ///
    /// Gives `None` on overflow or when the budget ends, and must not be used after that.
    pub fn maximise(&mut self, target: Variable, enough: Option<i64>, budget: &mut Budget) -> Option<Maximum> {
        let mut objective = vec![(target, -1), (OBJECTIVE, 1)];
        if let Some((_, row)) = self.rows.iter().find(|(basic, _)| *basic == target) {
            objective = eliminate(&objective, row, target)?;
        }
        loop {
            budget.spend(self.rows.len() + objective.len())?;
            let scale = weight(&objective, OBJECTIVE);
            if enough.is_some_and(|enough| weight(&objective, CONSTANT) / scale >= enough) {
                return Some(Maximum::Enough);
            }
            let Some(&(entering, _)) = objective.iter().find(|&&(at, weight)| at < OBJECTIVE && weight < 0) else {
                objective.retain(|&(at, _)| at < OBJECTIVE);
                let sum: Row = sparse::combine(&objective, 1, &[(target, scale)], 1)?;
                return Some(Maximum::Bounded(sum.into_iter().map(|(at, weight)| (at, weight as u64)).collect()));
            };
            let Some(leaving) = self.tightest_row(entering) else {
                let growing = self.rows.iter().filter(|(_, row)| weight(row, entering) < 0);
                return Some(Maximum::Unbounded(growing.map(|&(basic, _)| basic).chain([entering]).collect()));
            };
            let pivot = std::mem::take(&mut self.rows[leaving].1);
            for row in self.rows.iter_mut().map(|(_, row)| row).chain([&mut objective]) {
                if weight(row, entering) != 0 {
                    budget.spend(row.len() + pivot.len())?;
                    *row = eliminate(row, &pivot, entering)?;
                }
            }
            self.rows[leaving] = (entering, pivot);
        }
    }

    /// The variables that are not zero in the current solution, with their values rounded down.
    pub fn solution(&self) -> impl Iterator<Item = (Variable, u64)> {
        self.rows.iter().map(|(basic, row)| (*basic, (weight(row, CONSTANT) / weight(row, *basic)) as u64))
    }

    fn tightest_row(&self, entering: Variable) -> Option<usize> {
        let limits = self.rows.iter().enumerate().filter_map(|(at, (basic, row))| {
            let rate = weight(row, entering);
            (rate > 0).then(|| (i128::from(weight(row, CONSTANT)), i128::from(rate), *basic, at))
        });
        limits.min_by(|left, right| (left.0 * right.1, left.2).cmp(&(right.0 * left.1, right.2))).map(|limit| limit.3)
    }
}

fn weight(row: &Row, variable: Variable) -> i64 {
    sparse::entry(row, variable).unwrap_or(0)
}

/// Removes `variable` from `row`. Its weight in `pivot` is positive, so signs are kept.
fn eliminate(row: &Row, pivot: &Row, variable: Variable) -> Option<Row> {
    let mut row: Row = sparse::combine(row, weight(pivot, variable), pivot, weight(row, variable).checked_neg()?)?;
    let divisor = sparse::common_divisor(row.iter().map(|&(_, weight)| weight))?;
    if divisor > 1 {
        row.iter_mut().for_each(|(_, weight)| *weight /= divisor);
    }
    Some(row)
}
