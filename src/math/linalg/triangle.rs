//! The triangular factor R of a tall matrix, built a block of rows at a time.
//!
//! R'R = X'X, but X'X is never formed: that would square the condition number, and a calendar year
//! beside its square would lose every digit.

use fearless_simd::{Simd, dispatch};
use nalgebra::DMatrix;

use super::dense::inner;
use crate::error::Result;
use crate::math::simd::lanes::level;
use crate::run::Watch;

/// Rows in a block.
pub const ROWS: usize = 64;

/// One column of a block. Rows that are not in use hold zeros.
pub type Column = [f64; ROWS];

/// An upper triangular matrix with no negative number on its diagonal.
#[derive(Debug, Clone)]
pub struct Triangle(pub DMatrix<f64>);

impl Triangle {
    pub fn zeros(size: usize) -> Self {
        Self(DMatrix::zeros(size, size))
    }

    /// The factor of `matrix`.
    pub fn of(matrix: &DMatrix<f64>, watch: &Watch) -> Result<Self> {
        let mut triangle = Self::zeros(matrix.ncols());
        for first in (0..matrix.nrows()).step_by(ROWS) {
            watch.check()?;
            triangle.absorb(&mut block_of(matrix, first));
        }
        Ok(triangle)
    }

    /// Adds the rows of `block` to the factored matrix by Householder reflections, and spoils it.
    pub fn absorb(&mut self, block: &mut [Column]) {
        dispatch!(level(), simd => reflect(simd, &mut self.0, block));
    }

    /// Replaces `block` by `block` · R⁻¹.
    pub fn divide(&self, block: &mut [Column]) {
        dispatch!(level(), _simd => substitute(&self.0, block));
    }

    /// `matrix` · R⁻¹.
    pub fn quotient(&self, matrix: &DMatrix<f64>, watch: &Watch) -> Result<DMatrix<f64>> {
        let mut quotient = matrix.clone();
        for first in (0..matrix.nrows()).step_by(ROWS) {
            watch.check()?;
            let mut block = block_of(matrix, first);
            self.divide(&mut block);
            let count = ROWS.min(matrix.nrows() - first);
            for (j, column) in block.iter().enumerate() {
                let mut target = quotient.view_mut((first, j), (count, 1));
                target.copy_from_slice(&column[..count]);
            }
        }
        Ok(quotient)
    }

    pub fn inverse(&self, watch: &Watch) -> Result<DMatrix<f64>> {
        self.quotient(&DMatrix::identity(self.0.nrows(), self.0.nrows()), watch)
    }

    pub fn log_determinant(&self) -> f64 {
        self.0.diagonal().iter().map(|d| d.ln()).sum()
    }
}

fn block_of(matrix: &DMatrix<f64>, first: usize) -> Vec<Column> {
    let entry = |i: usize, j: usize| matrix.get((first + i, j)).map_or(0.0, |x: &f64| *x);
    Vec::from_iter((0..matrix.ncols()).map(|j| std::array::from_fn(|i| entry(i, j))))
}

#[inline(always)]
fn reflect<S: Simd>(simd: S, r: &mut DMatrix<f64>, block: &mut [Column]) {
    for j in 0..block.len() {
        let mut v = block[j];
        let (pivot, squares) = (r[(j, j)], inner(simd, &v, &v));
        if squares < f64::MIN_POSITIVE {
            continue;
        }
        // The reflection I − τ(1, v)(1, v)' sends (pivot, column) to (−norm, 0). Row j is then
        // negated, which keeps the diagonal positive.
        let norm = (pivot * pivot + squares).sqrt();
        let (tau, scale) = (1.0 + pivot / norm, 1.0 / (pivot + norm));
        for value in &mut v {
            *value *= scale;
        }
        r[(j, j)] = norm;
        for (k, column) in block.iter_mut().enumerate().skip(j + 1) {
            let along = tau * (r[(j, k)] + inner(simd, &v, column));
            r[(j, k)] = along - r[(j, k)];
            subtract(column, along, &v);
        }
    }
}

#[inline(always)]
fn substitute(r: &DMatrix<f64>, block: &mut [Column]) {
    for j in 0..block.len() {
        let mut column = block[j];
        for (solved, &weight) in block[..j].iter().zip(&r.as_slice()[j * r.nrows()..]) {
            subtract(&mut column, weight, solved);
        }
        let scale = 1.0 / r[(j, j)];
        for (target, value) in block[j].iter_mut().zip(column) {
            *target = value * scale;
        }
    }
}

#[inline(always)]
fn subtract(target: &mut Column, weight: f64, source: &Column) {
    for i in 0..ROWS {
        target[i] -= weight * source[i];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dividing_by_the_factor_makes_wild_columns_orthonormal() {
        let years = DMatrix::from_fn(150, 4, |i, j| (1990.0 + (i % 31) as f64).powi(j as i32));
        let watch = &Watch::default();
        let triangle = Triangle::of(&years, watch).unwrap();
        let q = triangle.quotient(&years, watch).unwrap();
        assert!((q.tr_mul(&q) - DMatrix::identity(4, 4)).amax() < 1e-6);
        assert!((triangle.0[(0, 0)] - 150f64.sqrt()).abs() < 1e-12);
    }
}
