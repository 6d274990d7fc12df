//! The log posterior along a trajectory, in coordinates that are nearly independent with unit sd.
//!
//! Those are the rows, the real items and the coefficients, in that order. When its bloc's mean
//! moves, a member goes along by the bloc's share of the member's precision, which frees the two of
//! each other. Labels, sds and rejected items stay, so the coordinates may depend on them.

use nalgebra::{DMatrix, DVector};

use super::Curvature;
use crate::blocs::moments::Moments;
use crate::error::Result;
use crate::ideal::context::Context;
use crate::ideal::priors::carried::Regression;
use crate::ideal::state::Position;
use crate::mcmc::leapfrog::Dynamics;

/// Added to each row's information, for the factor that holds the mean and sd of x.
const LEAST_INFORMATION: f64 = 2.0;

/// No mass is left under this log density, and further out the `f32` kernels would overflow.
const LOST: f64 = -1e14;

pub struct Trajectory<'a> {
    context: &'a Context<'a>,
    position: &'a mut Position,
    blocs: Regression<'a>,
    /// For each row, its sd, and the share of a move in its mean that it follows.
    rows: Vec<[f64; 2]>,
    /// For each item, the upper triangle that takes its coordinates to (α, β).
    items: Vec<[f64; 3]>,
    /// Takes the coefficients' coordinates to them.
    axes: DMatrix<f64>,
    log_density: f64,
    gradient: DVector<f64>,
}

impl<'a> Trajectory<'a> {
    /// There is none if rounding leaves the coefficients without a mass.
    pub(super) fn new(
        context: &'a Context<'a>,
        curvature: &Curvature,
        blocs: Regression<'a>,
        position: &'a mut Position,
    ) -> Result<Option<Self>> {
        let (scales, unit) = (blocs.scales, blocs.scales.unit);
        let mut held = DVector::<f64>::zeros(blocs.precisions.len());
        let rows = Vec::from_iter(
            curvature
                .rows
                .iter()
                .zip(blocs.cells)
                .map(|(votes, &cell)| {
                    let (prior, votes) = (
                        blocs.precisions[cell],
                        (votes + LEAST_INFORMATION) / unit.powi(2),
                    );
                    held[cell] += prior * votes / (prior + votes);
                    [(prior + votes).sqrt().recip(), prior / (prior + votes)]
                }),
        );
        let mut weighted = blocs.loadings.clone();
        (weighted.column_iter_mut()).for_each(|mut column| column.component_mul_assign(&held));
        let mut mass = blocs.loadings.tr_mul(&weighted);
        for (at, &k) in blocs.columns.iter().enumerate() {
            mass[(at, at)] += (scales.of(k) * scales.prior.coefficients.slab_scale).powi(-2);
        }
        let Some(whiten) = mass.cholesky().and_then(|mass| mass.l().try_inverse()) else {
            return Ok(None);
        };
        let items = Vec::from_iter(curvature.items.as_chunks().0.iter().map(|&[aa, ab, bb]| {
            let of_slope = (bb - ab * ab / aa).sqrt().recip();
            [aa.sqrt().recip(), -ab / aa * of_slope, of_slope / unit]
        }));
        let mut start = Self {
            gradient: DVector::zeros(rows.len() + 2 * items.len() + blocs.columns.len()),
            log_density: 0.0,
            axes: whiten.transpose(),
            context,
            position,
            blocs,
            rows,
            items,
        };
        start.evaluate()?;
        Ok(Some(start))
    }

    pub fn into_coefficients(self) -> DVector<f64> {
        self.blocs.gamma
    }

    fn evaluate(&mut self) -> Result<()> {
        let (params, likelihood) = self.position.evaluated_with_items(self.context)?;
        let (blocs, moments) = (&self.blocs, Moments::of(self.blocs.scales, &params.x));
        let (of_rows, rest) = self.gradient.as_mut_slice().split_at_mut(self.rows.len());
        let (of_items, of_blocs) = rest.split_at_mut(2 * self.items.len());
        let (mut value, tilt) = (likelihood.total() + moments.log_factor(), moments.tilt());
        let mut of_means = DVector::<f64>::zeros(blocs.means.len());
        for (row, (&x, &cell)) in params.x.iter().zip(blocs.cells).enumerate() {
            let ([sd, share], residual) = (self.rows[row], x - blocs.means[cell]);
            let pull = residual * blocs.precisions[cell];
            let slope = likelihood.row(row).gradient[0] + tilt.slope(x) - pull;
            value -= pull * residual / 2.0;
            of_rows[row] = sd * slope;
            of_means[cell] += pull + share * slope;
        }
        let items = (params.each_item().zip(likelihood.item_gradients())).zip(&self.items);
        for (item, ((theta, score), [a, b, c])) in items.enumerate() {
            let prior = self.context.model.prior.of(item);
            value += prior[0].log_density(theta[0]) + prior[1].log_density(theta[1]);
            let [alpha, beta] = [0, 1].map(|k| prior[k].score(theta[k]) + f64::from(score[k]));
            (of_items[2 * item], of_items[2 * item + 1]) = (a * alpha, b * alpha + c * beta);
        }
        let mut of_gamma = blocs.loadings.tr_mul(&of_means);
        for ((slope, &gamma), &k) in of_gamma.iter_mut().zip(&blocs.gamma).zip(&blocs.columns) {
            value += blocs.scales.log_slab(k, gamma);
            *slope -= blocs.scales.slab_gradient(k, gamma);
        }
        of_blocs.copy_from_slice(self.axes.tr_mul(&of_gamma).as_slice());
        self.log_density = if value > LOST {
            value
        } else {
            f64::NEG_INFINITY
        };
        Ok(())
    }
}

impl Dynamics for Trajectory<'_> {
    fn log_density(&self) -> f64 {
        self.log_density
    }

    fn gradient(&self) -> &DVector<f64> {
        &self.gradient
    }

    fn advance(&mut self, size: f64, momentum: &DVector<f64>) -> Result<()> {
        let (of_rows, of_items) = momentum.as_slice().split_at(self.rows.len());
        let count = self.axes.ncols();
        let change = &self.axes * momentum.rows(momentum.len() - count, count) * size;
        let (moves, params) = (&self.blocs.loadings * &change, self.position.params_mut());
        self.blocs.gamma += change;
        self.blocs.means += &moves;
        for (row, (x, &cell)) in params.x.iter_mut().zip(self.blocs.cells).enumerate() {
            *x += size * self.rows[row][0] * of_rows[row] + self.rows[row][1] * moves[cell];
        }
        let items = params.each_item_mut().zip(of_items.chunks_exact(2));
        for ((theta, own), [a, b, c]) in items.zip(&self.items) {
            theta[0] += size * (a * own[0] + b * own[1]);
            theta[1] += size * c * own[1];
        }
        self.evaluate()
    }
}
