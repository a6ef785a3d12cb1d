//! The inverse of a basis, as a product of elementary matrices.

use super::{Entries, NOISE, TOLERANCE, nonzero};
use crate::ids::{Groups, Id, id_type};
use crate::net::{Budget, Spent};

id_type! {
    /// A position in a basis, as a row or as a column.
    Line
}

/// A product of matrices that each differ from the identity in one column.
#[derive(Clone, Debug, Default)]
pub(super) struct Inverse {
    factors: Vec<Factor>,
    /// The columns of all factors, without their pivots.
    entries: Entries,
}

#[derive(Clone, Copy, Debug)]
struct Factor {
    row: u32,
    reciprocal: f64,
    start: u32,
    end: u32,
}

impl Inverse {
    /// Inverts the square matrix with these columns, unless it is singular.
    ///
    /// It also returns the column that each row pivots on. The bases of nets are nearly triangular,
    /// and only the few columns that spoil this fill in.
    pub(super) fn of(columns: &[&Entries], budget: &mut Budget) -> Result<Option<(Self, Vec<usize>)>, Spent> {
        let size = columns.len();
        budget.spend(12 * columns.iter().map(|column| column.len()).sum::<usize>())?;
        let mut rest = Remainder::new(columns);
        let last = rest.take_column_singletons();
        let (first, spikes) = rest.take_row_singletons(budget)?;
        let (mut inverse, mut order) = (Self::default(), vec![0; size]);
        for &(row, column) in &first {
            inverse.push(row, columns[column]);
            order[row] = column;
        }
        for column in spikes {
            let mut dense = vec![0.0; size];
            columns[column].iter().for_each(|&(row, value)| dense[row as usize] = value);
            budget.spend(inverse.apply(&mut dense) + 2 * size)?;
            let entries = nonzero(&dense);
            let open = entries.iter().filter(|&&(row, value)| rest.row_open[row as usize] && value.abs() > TOLERANCE);
            let Some(&(row, _)) = open.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) else { return Ok(None) };
            inverse.push(row as usize, &entries);
            (order[row as usize], rest.row_open[row as usize]) = (column, false);
        }
        if rest.row_open.contains(&true) {
            return Ok(None);
        }
        for &(row, column) in last.iter().rev() {
            inverse.push(row, columns[column]);
            order[row] = column;
        }
        Ok(Some((inverse, order)))
    }

    /// Pivots on `row` of `column`, to which the inverse so far has been applied.
    pub(super) fn push(&mut self, row: usize, column: &[(u32, f64)]) {
        let (row, start) = (row as u32, self.entries.len() as u32);
        let pivot = column.iter().find(|entry| entry.0 == row).map_or(1.0, |entry| entry.1);
        if column.len() > 1 || pivot != 1.0 {
            self.entries.extend(column.iter().filter(|entry| entry.0 != row));
            self.factors.push(Factor { row, reciprocal: 1.0 / pivot, start, end: self.entries.len() as u32 });
        }
    }

    /// Multiplies a column by the inverse, and returns the work done.
    pub(super) fn apply(&self, column: &mut [f64]) -> usize {
        let mut work = self.factors.len();
        for factor in &self.factors {
            let value = column[factor.row as usize];
            if value.abs() > NOISE {
                let (value, entries) = (value * factor.reciprocal, self.entries_of(factor));
                column[factor.row as usize] = value;
                entries.iter().for_each(|&(row, entry)| column[row as usize] -= value * entry);
                work += 4 + entries.len();
            }
        }
        work
    }

    /// Multiplies a row by the inverse, and returns the work done.
    pub(super) fn apply_transposed(&self, row: &mut [f64]) -> usize {
        for factor in self.factors.iter().rev() {
            let others: f64 = self.entries_of(factor).iter().map(|&(at, entry)| row[at as usize] * entry).sum();
            row[factor.row as usize] = (row[factor.row as usize] - others) * factor.reciprocal;
        }
        3 * self.factors.len() + self.entries.len()
    }

    fn entries_of(&self, factor: &Factor) -> &[(u32, f64)] {
        &self.entries[factor.start as usize..factor.end as usize]
    }
}

/// Pivots, each a row and a column.
type Pivots = Vec<(usize, usize)>;

/// The rows and columns that have no pivot yet.
struct Remainder<'a> {
    columns: &'a [&'a Entries],
    rows: Groups<Line, Line>,
    row_open: Vec<bool>,
    column_open: Vec<bool>,
}

impl<'a> Remainder<'a> {
    fn new(columns: &'a [&'a Entries]) -> Self {
        let size = columns.len();
        let cells = (0..).zip(columns).flat_map(|(at, column)| column.iter().map(move |cell| (Line(cell.0), Line(at))));
        let rows = Groups::from_pairs(size, cells);
        Self { columns, rows, row_open: vec![true; size], column_open: vec![true; size] }
    }

    fn open_columns(&self, row: usize) -> impl Iterator<Item = usize> {
        self.rows[Line::at(row)].iter().map(|column| column.index()).filter(|&column| self.column_open[column])
    }

    fn open_rows(&self, column: usize) -> impl Iterator<Item = usize> {
        self.columns[column].iter().map(|cell| cell.0 as usize).filter(|&row| self.row_open[row])
    }

    fn take_column_singletons(&mut self) -> Pivots {
        let mut counts: Vec<usize> = self.columns.iter().map(|column| column.len()).collect();
        let mut ready: Vec<usize> = (0..counts.len()).filter(|&column| counts[column] == 1).collect();
        let mut pivots = Vec::new();
        while let Some(column) = ready.pop() {
            let Some(row) = self.open_rows(column).next() else { continue };
            (self.row_open[row], self.column_open[column]) = (false, false);
            pivots.push((row, column));
            for other in self.open_columns(row) {
                counts[other] -= 1;
                ready.extend((counts[other] == 1).then_some(other));
            }
        }
        pivots
    }

    /// Closes every column. Returns the pivots, and the columns that were put aside to make singletons.
    fn take_row_singletons(&mut self, budget: &mut Budget) -> Result<(Pivots, Vec<usize>), Spent> {
        let mut open: Vec<usize> = (0..self.columns.len()).filter(|&row| self.row_open[row]).collect();
        let mut counts = vec![0; self.columns.len()];
        open.iter().for_each(|&row| counts[row] = self.open_columns(row).count());
        let mut ready: Vec<usize> = open.iter().copied().filter(|&row| counts[row] == 1).collect();
        let (mut pivots, mut spikes) = (Vec::new(), Vec::new());
        loop {
            let column = if let Some(row) = ready.pop() {
                let Some(column) = self.open_columns(row).next() else { continue };
                self.row_open[row] = false;
                pivots.push((row, column));
                column
            } else {
                budget.spend(2 * open.len())?;
                open.retain(|&row| self.row_open[row] && counts[row] > 0);
                let shortest = open.iter().min_by_key(|&&row| counts[row]);
                let longest = |&row| self.open_columns(row).max_by_key(|&column| self.open_rows(column).count());
                let Some(column) = shortest.and_then(longest) else { return Ok((pivots, spikes)) };
                spikes.push(column);
                column
            };
            self.column_open[column] = false;
            for row in self.open_rows(column) {
                counts[row] -= 1;
                ready.extend((counts[row] == 1).then_some(row));
            }
        }
    }
}
