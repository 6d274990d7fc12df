//! Symmetric positive definite band matrices and their Cholesky factors.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

/// The lower band of a symmetric matrix Q or, after `factor`, of L with LL' = Q.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Banded {
    size: usize,
    /// How many diagonals lie below the main one.
    band: usize,
    values: Vec<f64>,
}

impl Banded {
    /// Makes this a zero matrix of the given shape.
    #[inline(always)]
    pub fn reset(&mut self, size: usize, band: usize) {
        (self.size, self.band) = (size, band);
        self.values.clear();
        self.values.resize(size * (band + 1), 0.0);
    }

    /// The entry at `column` ≤ `row`.
    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row * (self.band + 1) + row - column]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.values[row * (self.band + 1) + row - column]
    }

    /// The columns left of the diagonal that `row` holds.
    #[inline(always)]
    pub fn left_of(&self, row: usize) -> std::ops::Range<usize> {
        row.saturating_sub(self.band)..row
    }

    /// The rows below the diagonal that `column` holds.
    #[inline(always)]
    pub fn below(&self, column: usize) -> std::ops::Range<usize> {
        column + 1..self.size.min(column + self.band + 1)
    }

    /// Q in full.
    pub fn dense(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.size, self.size, |a, b| {
            match a.abs_diff(b) <= self.band {
                true => self.at(a.max(b), a.min(b)),
                false => 0.0,
            }
        })
    }

    /// Replaces Q by L. A matrix that is not positive definite leaves NaN behind.
    #[inline(always)]
    pub fn factor(&mut self) {
        for row in 0..self.size {
            let first = self.left_of(row).start;
            for column in first..row + 1 {
                let inner: f64 = (first..column)
                    .map(|k| self.at(row, k) * self.at(column, k))
                    .sum();
                let rest = self.at(row, column) - inner;
                *self.at_mut(row, column) = match column == row {
                    true => rest.sqrt(),
                    false => rest / self.at(column, column),
                };
            }
        }
    }

    /// v ← L⁻¹v.
    #[inline(always)]
    pub fn solve(&self, v: &mut [f64]) {
        for row in 0..self.size {
            let known: f64 = self.left_of(row).map(|k| self.at(row, k) * v[k]).sum();
            v[row] = (v[row] - known) / self.at(row, row);
        }
    }

    /// v ← L'⁻¹v.
    #[inline(always)]
    pub fn solve_transposed(&self, v: &mut [f64]) {
        for row in (0..self.size).rev() {
            let known: f64 = self.below(row).map(|k| self.at(k, row) * v[k]).sum();
            v[row] = (v[row] - known) / self.at(row, row);
        }
    }

    /// Entry `row` of L'v.
    #[inline(always)]
    pub fn transposed_times(&self, v: &[f64], row: usize) -> f64 {
        self.at(row, row) * v[row] + self.below(row).map(|k| self.at(k, row) * v[k]).sum::<f64>()
    }

    /// ln det L.
    #[inline(always)]
    pub fn log_determinant(&self) -> f64 {
        (0..self.size).map(|row| self.at(row, row).ln()).sum()
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use proptest::prelude::*;

    use super::*;
    use crate::math::rng::streams;
    use crate::math::{draw, testing::seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn matches_dense_algebra(size in 1..12usize, band in 0..5usize, seed: u64) {
            let rng = &mut streams(seed, 1)[0];
            let mut banded = Banded::default();
            banded.reset(size, band);
            let mut dense = DMatrix::zeros(size, size);
            for row in 0..size {
                for column in banded.left_of(row).chain([row]) {
                    let value = draw::uniform(rng) + if row == column { 9.0 } else { -0.5 };
                    (dense[(row, column)], dense[(column, row)]) = (value, value);
                    *banded.at_mut(row, column) = value;
                }
            }
            let (v, dense) = (DVector::from_fn(size, |_, _| draw::normal(rng)), dense.cholesky().unwrap());
            banded.factor();
            let mut solved = v.clone();
            banded.solve(solved.as_mut_slice());
            banded.solve_transposed(solved.as_mut_slice());
            let product = DVector::from_fn(size, |row, _| banded.transposed_times(v.as_slice(), row));
            prop_assert!((solved - dense.solve(&v)).amax() < 1e-12);
            prop_assert!((product - dense.l().tr_mul(&v)).amax() < 1e-12);
            prop_assert!((2.0 * banded.log_determinant() - dense.ln_determinant()).abs() < 1e-12);
        }
    }
}
