//! Products of a matrix and a vector, on the widest instructions that the machine has.

use fearless_simd::{dispatch, f64x8, prelude::*};
use nalgebra::{DMatrix, DVector};

use crate::math::simd::lanes::level;

/// `matrix` · `vector`.
pub fn times(matrix: &DMatrix<f64>, vector: &DVector<f64>) -> DVector<f64> {
    let mut product = DVector::zeros(matrix.nrows());
    add_product(product.as_mut_slice(), matrix, vector);
    product
}

/// Adds `matrix` · `vector` to `sums`.
pub fn add_product(sums: &mut [f64], matrix: &DMatrix<f64>, vector: &DVector<f64>) {
    dispatch!(level(), _simd => {
        for (column, weight) in columns(matrix).zip(vector.as_slice()) {
            for (sum, entry) in sums.iter_mut().zip(column) {
                *sum += weight * entry;
            }
        }
    });
}

/// `matrix`' · `vector`.
pub fn transposed_times(matrix: &DMatrix<f64>, vector: &DVector<f64>) -> DVector<f64> {
    let mut product = DVector::zeros(matrix.ncols());
    dispatch!(level(), simd => {
        for (sum, column) in product.as_mut_slice().iter_mut().zip(columns(matrix)) {
            *sum = inner(simd, column, vector.as_slice());
        }
    });
    product
}

#[inline(always)]
pub fn inner<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let mut sums = f64x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sums = f64x8::load_array_ref(simd, a).mul_add(f64x8::load_array_ref(simd, b), sums);
    }
    sums.reduce_sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[inline(always)]
fn columns(matrix: &DMatrix<f64>) -> impl Iterator<Item = &[f64]> {
    matrix.as_slice().chunks_exact(matrix.nrows().max(1))
}
