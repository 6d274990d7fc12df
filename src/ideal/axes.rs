//! Chooses each item's Zig-Zag axes: the principal axes of its posterior, one sd long.

use fearless_simd::dispatch;
use nalgebra::{DMatrix, DVector};

use super::chain::Context;
use super::kernels::{Voters, specialise};
use super::params::Params;
use crate::chains::Rng;
use crate::error::Result;
use crate::math::draw;
use crate::math::lanes::level;
use crate::math::newton::Newton;

/// Calls `visit` with each item's place, and its log posterior's gradient and precision.
pub fn each_expansion(
    context: &Context<'_>,
    params: &mut Params,
    mut visit: impl FnMut(usize, &mut [f64], &mut Newton),
) -> Result<()> {
    let (model, dims, size) = (context.model, params.dims, params.dims + 1);
    let (mut lanes, mut newton) = (Vec::new(), Newton::default());
    for slab in &context.votes.slabs {
        context.watch.check()?;
        slab.gather(&params.x, dims, &mut lanes);
        for (index, item) in slab.items.clone().enumerate() {
            let theta = &mut params.items[item * size..][..size];
            newton.reset(size, dims);
            specialise!(model, L, K => {
                let at: [f64; K] = std::array::from_fn(|k| theta.get(k).copied().unwrap_or(0.0));
                let (gradient, information) = dispatch!(level(), simd => {
                    let voters = Voters { simd, dims, signs: slab.signs_of(index), x: &lanes };
                    (voters.gradient::<L, K>(&at), voters.information::<L, K>(&at))
                });
                for k in 0..size {
                    newton.gradient[k] = gradient[k] - model.precision(k) * at[k];
                    (0..k).for_each(|l| *newton.precision.at_mut(k, l) = information[k][l]);
                    // The excess keeps the matrix positive definite despite `f32`.
                    *newton.precision.at_mut(k, k) = information[k][k] * (1.0 + 1e-5) + model.precision(k);
                }
            });
            visit(item, theta, &mut newton);
        }
    }
    Ok(())
}

/// Sums over a window of warm-up sweeps, for each item.
#[derive(Debug, Clone)]
pub struct Window {
    size: usize,
    draws: f64,
    sums: Vec<f64>,
    products: Vec<f64>,
    expansions: f64,
    precisions: Vec<f64>,
}

impl Window {
    pub fn new(params: &Params) -> Self {
        let size = params.dims + 1;
        let squares = vec![0.0; params.items.len() * size];
        Self {
            size,
            draws: 0.0,
            sums: vec![0.0; params.items.len()],
            products: squares.clone(),
            expansions: 0.0,
            precisions: squares,
        }
    }

    pub fn observe(&mut self, context: &Context<'_>, params: &mut Params) -> Result<()> {
        let size = self.size;
        if self.draws % 4.0 == 0.0 {
            self.expansions += 1.0;
            each_expansion(context, params, |item, _, newton| {
                for (cell, sum) in self.precisions[item * size * size..][..size * size]
                    .iter_mut()
                    .enumerate()
                {
                    let (k, l) = (cell / size, cell % size);
                    *sum += newton.precision.at(k.max(l), k.min(l));
                }
            })?;
        }
        self.draws += 1.0;
        self.sums
            .iter_mut()
            .zip(&params.items)
            .for_each(|(sum, value)| *sum += value);
        for (theta, products) in params
            .each_item()
            .zip(self.products.chunks_exact_mut(size * size))
        {
            for (a, products) in theta.iter().zip(products.chunks_exact_mut(size)) {
                products
                    .iter_mut()
                    .zip(theta)
                    .for_each(|(sum, b)| *sum += a * b);
            }
        }
        Ok(())
    }

    /// Writes each item's axes, with random signs. The covariance is the window's own, shrunk
    /// towards the inverse of the mean precision, which alone is too narrow for a party-line vote.
    pub fn set_axes(&self, velocities: &mut [f64], rng: &mut Rng) {
        let (size, cells) = (self.size, self.size * self.size);
        let trust = self.draws / (self.draws + 30.0);
        for (item, axes) in velocities.chunks_exact_mut(cells).enumerate() {
            let matrix = |all: &[f64], count| {
                DMatrix::from_column_slice(size, size, &all[item * cells..][..cells]) / count
            };
            let Some(inverse) = matrix(&self.precisions, self.expansions).try_inverse() else {
                continue;
            };
            let mean = DVector::from_column_slice(&self.sums[item * size..][..size]) / self.draws;
            let scatter = matrix(&self.products, self.draws) - &mean * mean.transpose();
            let eigen = (scatter * trust + inverse * (1.0 - trust)).symmetric_eigen();
            for (k, axis) in axes.chunks_exact_mut(size).enumerate() {
                let length = draw::sign(rng) * eigen.eigenvalues[k].abs().sqrt();
                (0..size).for_each(|l| axis[l] = length * eigen.eigenvectors[(l, k)]);
            }
        }
    }
}
