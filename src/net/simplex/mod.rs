//! A sparse dual simplex for `min cost·x` with `Ax ≥ b`, `x ≥ 0` and `cost ≥ 0`.
//!
//! A basis stays dual feasible when `b` changes or a row is added, so each solution starts from the
//! last one and mostly takes a few pivots. It computes in floating point: what it says is a
//! proposal, which the caller must check before relying on it.

mod inverse;

use inverse::Inverse;

use super::{Budget, Spent};

/// A sparse row or column.
type Entries = Vec<(u32, f64)>;

/// Smaller numbers are rounding noise.
const NOISE: f64 = 1e-11;
/// How far a value may be off, and the least size of a pivot.
const TOLERANCE: f64 = 1e-7;
/// The pivots after which the inverse is built afresh, to keep it short and accurate.
const REFRESH_INTERVAL: usize = 80;

/// A linear program with its current basis.
///
/// Row `i` is stored as `-Aᵢx + sᵢ = -bᵢ`. Its slack `sᵢ` is a variable after those of `x`.
#[derive(Clone, Debug)]
pub struct Simplex {
    costs: Vec<f64>,
    columns: Vec<Entries>,
    rows: Vec<Entries>,
    entries: usize,
    /// The basic variable of each row.
    basis: Vec<u32>,
    /// The value of the basic variable of each row.
    values: Vec<f64>,
    /// The steepest-edge weight of the basic variable of each row.
    norms: Vec<f64>,
    is_basic: Vec<bool>,
    reduced_costs: Vec<f64>,
    inverse: Inverse,
    pivots_left: usize,
    /// The pivot row for each variable. It is all zero between pivots.
    pivot_row: Vec<f64>,
}

/// What [`Simplex::solve`] found.
#[derive(Clone, Debug, PartialEq)]
pub enum Solved {
    /// The least cost.
    Optimal(f64),
    /// Weights `y ≥ 0` on rows, with `yA ≤ 0` and `y·b > 0`. Rows of weight 0 are left out.
    Infeasible(Vec<(usize, f64)>),
    /// Rounding errors or cycling defeated the method.
    Failed,
}

impl Simplex {
    /// A program with no rows, and one variable for each cost.
    pub fn new(costs: Vec<f64>) -> Self {
        let count = costs.len();
        Self {
            columns: vec![Vec::new(); count],
            rows: Vec::new(),
            entries: 0,
            basis: Vec::new(),
            values: Vec::new(),
            norms: Vec::new(),
            is_basic: vec![false; count],
            reduced_costs: costs.clone(),
            inverse: Inverse::default(),
            pivots_left: 0,
            pivot_row: vec![0.0; count],
            costs,
        }
    }

    /// Adds a row of `A`, as distinct variables with their coefficients.
    pub fn add_row(&mut self, coefficients: impl IntoIterator<Item = (usize, f64)>) {
        let (row, slack) = (self.rows.len() as u32, self.columns.len() as u32);
        let mut entries: Entries = coefficients.into_iter().map(|(var, value)| (var as u32, -value)).collect();
        entries.push((slack, 1.0));
        self.columns.push(Vec::new());
        entries.iter().for_each(|&(var, value)| self.columns[var as usize].push((row, value)));
        self.entries += entries.len();
        self.rows.push(entries);
        self.basis.push(slack);
        self.norms.push(1.0);
        self.is_basic.push(true);
        self.reduced_costs.push(0.0);
        self.pivot_row.push(0.0);
        self.pivots_left = 0;
    }

    /// Solves the program for `demands`, which is `b`.
    ///
    /// # Errors
    /// If the budget runs out.
    pub fn solve(&mut self, demands: &[f64], budget: &mut Budget) -> Result<Solved, Spent> {
        self.values.clear();
        for _ in 0..1000 + 20 * self.rows.len() {
            if self.pivots_left == 0 {
                self.refresh(budget)?;
            }
            if self.values.is_empty() {
                self.values.extend(demands.iter().map(|demand| -demand));
                budget.spend(self.inverse.apply(&mut self.values) + 2 * self.rows.len())?;
            }
            let Some(row) = self.leaving_row() else {
                return Ok(Solved::Optimal(self.solution().map(|(var, value)| self.costs[var] * value).sum()));
            };
            let mut weights = vec![0.0; self.rows.len()];
            weights[row] = 1.0;
            budget.spend(self.inverse.apply_transposed(&mut weights) + 3 * self.rows.len())?;
            let (touched, work) = self.fill_pivot_row(&weights);
            let entering = self.entering_variable(&touched);
            let pivot_work = entering.map_or(0, |entering| self.pivot(row, entering, &touched, &mut weights));
            touched.iter().for_each(|&var| self.pivot_row[var as usize] = 0.0);
            budget.spend(work + 3 * touched.len() + pivot_work)?;
            if entering.is_none() {
                let used = weights.into_iter().enumerate().filter(|&(_, weight)| weight > TOLERANCE);
                return Ok(Solved::Infeasible(used.collect()));
            }
        }
        Ok(Solved::Failed)
    }

    /// The variables that are positive in the last optimal solution, with their values.
    pub fn solution(&self) -> impl Iterator<Item = (usize, f64)> + '_ {
        let basic = self.basis.iter().zip(&self.values).map(|(&var, &value)| (var as usize, value));
        basic.filter(|&(var, value)| var < self.costs.len() && value > TOLERANCE)
    }

    /// The least by which one unit of `var` raises the cost of the last optimal solution.
    pub fn reduced_cost(&self, var: usize) -> f64 {
        self.reduced_costs[var]
    }

    /// The number of coefficients, which is also the cost of a clone.
    pub fn size(&self) -> usize {
        self.entries
    }

    fn leaving_row(&self) -> Option<usize> {
        let violated = self.values.iter().enumerate().filter(|&(_, &value)| value < -TOLERANCE);
        let steepness = violated.map(|(row, value)| (row, value * value / self.norms[row]));
        steepness.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(row, _)| row)
    }

    /// Sums the rows under `weights`. Returns the nonbasic variables that occur, and the work done.
    fn fill_pivot_row(&mut self, weights: &[f64]) -> (Vec<u32>, usize) {
        let (mut touched, mut work) = (Vec::new(), 0);
        for (entries, &weight) in self.rows.iter().zip(weights).filter(|(_, weight)| weight.abs() > NOISE) {
            work += entries.len();
            for &(var, value) in entries.iter().filter(|&&(var, _)| !self.is_basic[var as usize]) {
                let sum = &mut self.pivot_row[var as usize];
                if *sum == 0.0 {
                    touched.push(var);
                }
                *sum += weight * value;
                // An exact zero would list the variable twice.
                if *sum == 0.0 {
                    *sum = f64::MIN_POSITIVE;
                }
            }
        }
        (touched, work)
    }

    /// Harris's ratio test: of the variables that nearly tie, the one with the largest pivot.
    fn entering_variable(&self, touched: &[u32]) -> Option<usize> {
        let sizes = touched.iter().map(|&var| (var as usize, -self.pivot_row[var as usize]));
        let candidates = sizes.filter(|&(_, size)| size > TOLERANCE);
        let loosened = candidates.clone().map(|(var, size)| (self.reduced_costs[var] + 1e-9) / size);
        let step = loosened.fold(f64::INFINITY, f64::min);
        let tied = candidates.filter(|&(var, size)| self.reduced_costs[var] <= step * size);
        tied.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(var, _)| var)
    }

    /// Makes `entering` basic in `row`, and returns the work done. `weights` is that row of the inverse.
    fn pivot(&mut self, row: usize, entering: usize, touched: &[u32], weights: &mut [f64]) -> usize {
        let mut column = vec![0.0; self.rows.len()];
        self.columns[entering].iter().for_each(|&(at, value)| column[at as usize] = value);
        let mut work = self.inverse.apply(&mut column) + 3 * column.len();
        let pivot = column[row];
        if (pivot - self.pivot_row[entering]).abs() > 1e-6 * pivot.abs() {
            // The pivot differs by row and by column, so the inverse has drifted.
            self.pivots_left = 0;
            return work;
        }
        let dual_step = self.reduced_costs[entering] / -pivot;
        for var in touched.iter().map(|&var| var as usize) {
            self.reduced_costs[var] = (self.reduced_costs[var] + dual_step * self.pivot_row[var]).max(0.0);
        }
        let leaving = std::mem::replace(&mut self.basis[row], entering as u32) as usize;
        (self.reduced_costs[leaving], self.reduced_costs[entering]) = (dual_step, 0.0);
        (self.is_basic[leaving], self.is_basic[entering]) = (false, true);

        // The weights follow Forrest and Goldfarb's update.
        let norm: f64 = weights.iter().map(|weight| weight * weight).sum();
        work += self.inverse.apply(weights);
        let step = self.values[row] / pivot;
        let entries = nonzero(&column);
        for &(at, value) in &entries {
            let (at, ratio) = (at as usize, value / pivot);
            self.values[at] -= step * value;
            self.norms[at] = (self.norms[at] + ratio * (ratio * norm - 2.0 * weights[at])).max(1e-4);
        }
        (self.values[row], self.norms[row]) = (step, norm / (pivot * pivot));
        self.inverse.push(row, &entries);
        self.pivots_left -= 1;
        work + 4 * entries.len()
    }

    /// Inverts the basis afresh, and recomputes the reduced costs. A singular basis starts over.
    fn refresh(&mut self, budget: &mut Budget) -> Result<(), Spent> {
        let columns: Vec<&Entries> = self.basis.iter().map(|&var| &self.columns[var as usize]).collect();
        if let Some((inverse, order)) = Inverse::of(&columns, budget)? {
            self.inverse = inverse;
            self.basis = order.iter().map(|&old| self.basis[old]).collect();
            self.norms = order.iter().map(|&old| self.norms[old]).collect();
        } else {
            self.inverse = Inverse::default();
            self.basis = (self.costs.len() as u32..self.columns.len() as u32).collect();
            self.norms.fill(1.0);
            self.is_basic.iter_mut().enumerate().for_each(|(var, basic)| *basic = var >= self.costs.len());
        }
        let cost = |var: usize| self.costs.get(var).copied().unwrap_or(0.0);
        let mut prices: Vec<f64> = self.basis.iter().map(|&var| cost(var as usize)).collect();
        let work = self.inverse.apply_transposed(&mut prices);
        for (var, column) in self.columns.iter().enumerate() {
            let price: f64 = column.iter().map(|&(row, value)| prices[row as usize] * value).sum();
            self.reduced_costs[var] = (cost(var) - price).max(0.0);
        }
        self.pivots_left = REFRESH_INTERVAL;
        self.values.clear();
        budget.spend(work + 2 * self.entries)
    }
}

fn nonzero(dense: &[f64]) -> Entries {
    (0..).zip(dense).filter(|(_, value)| value.abs() > NOISE).map(|(at, &value)| (at, value)).collect()
}

/// The smallest whole numbers in nearly the proportions of `weights`, which must be positive.
pub fn whole_proportions(weights: &[f64]) -> Option<Vec<u32>> {
    const LARGEST: f64 = (1 << 24) as f64;
    let mut scale = 1.0 / weights.iter().copied().fold(f64::INFINITY, f64::min);
    for weight in weights {
        // The denominators of a continued fraction are the best that are so small.
        let (mut rest, mut denominators) = (weight * scale, (0.0, 1.0));
        let is_whole = |value: f64| (value - value.round()).abs() < 1e-5;
        while !is_whole(weight * scale * denominators.1) {
            rest = 1.0 / rest.fract();
            denominators = (denominators.1, rest.floor() * denominators.1 + denominators.0);
            if !(1.0..LARGEST).contains(&denominators.1) {
                return None;
            }
        }
        scale *= denominators.1;
    }
    weights.iter().map(|weight| (weight * scale < LARGEST).then(|| (weight * scale).round() as u32)).collect()
}
