//! The posterior of θ = R(β − m), where N(m, (R'R)⁻¹) approximates that of β.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::approximation::Normal;
use super::model::{Data, predictors, squared_lengths};
use super::rows::Rows;
use crate::error::Result;
use crate::math::draw;
use crate::math::linalg::dense::{add_product, times, transposed_times};
use crate::math::linalg::triangle::Triangle;
use crate::math::normal::{LN_SQRT_2PI, log_cdf};
use crate::math::rng::Rng;
use crate::run::Watch;

#[derive(Clone)]
pub struct Target {
    pub rows: Arc<Rows>,
    pub prior: Prior,
    /// M, with MM' the covariance of θ given the latent variables.
    pub conditional: DMatrix<f64>,
    /// M⁻¹.
    pub conditional_root: DMatrix<f64>,
    /// The θ at which β = 0.
    pub origin: DVector<f64>,
    pub mode: DVector<f64>,
    /// Added to a log density, it gives the log of likelihood × prior. It also takes out the error
    /// of the `f32` likelihood at θ = 0, which is nearly all of it and grows with the rows.
    pub log_constant: f64,
    centre: DVector<f64>,
    inverse_root: DMatrix<f64>,
}

/// C(β − β0) = Bθ + `offset` is standard normal.
#[derive(Clone)]
pub struct Prior {
    /// B.
    pub root: DMatrix<f64>,
    pub offset: DVector<f64>,
    /// Cβ0.
    pub mean: DVector<f64>,
    /// B'`offset`. Densities are expanded about θ = 0, so that a huge offset costs no precision.
    tilt: DVector<f64>,
}

impl Prior {
    /// Adds the log prior's gradient, −B'(Bθ + `offset`), given Bθ.
    pub fn add_gradient(&self, image: &DVector<f64>, gradient: &mut DVector<f64>) {
        *gradient -= transposed_times(&self.root, image);
        *gradient -= &self.tilt;
    }
}

/// A point with its log density and the gradient of that.
#[derive(Clone)]
pub struct Point {
    pub theta: DVector<f64>,
    pub log_density: f64,
    pub gradient: DVector<f64>,
}

impl Target {
    pub fn new(model: &Data, normal: &Normal, mode: &DVector<f64>, watch: &Watch) -> Result<Self> {
        let p = model.columns;
        let root = normal.root.quotient(&model.prior_root, watch)?;
        let offset = &model.prior_root * (&normal.mean - &model.prior_mean);
        let mut precision = Triangle::of(&root, watch)?;
        let mut rows = Rows::with_capacity(model.y.len(), p);
        let mut log_likelihood = 0.0;
        model.for_blocks(watch, |range, block| {
            let block = &mut block[..p];
            let offsets = predictors(block, &normal.mean);
            normal.root.divide(block);
            let variances = squared_lengths(block);
            for slot in 0..range.len() {
                let weights = block.iter().map(|column| column[slot]);
                rows.push(offsets[slot], variances[slot], weights);
                log_likelihood += log_cdf(offsets[slot]);
            }
            precision.absorb(block);
        })?;
        let rounded = rows.climb(&DVector::zeros(p), &mut DVector::zeros(p));
        let log_prior = model.prior_log_determinant
            - normal.root.log_determinant()
            - 0.5 * offset.norm_squared()
            - p as f64 * LN_SQRT_2PI;
        Ok(Self {
            rows: Arc::new(rows),
            prior: Prior {
                tilt: root.tr_mul(&offset),
                mean: &model.prior_root * &model.prior_mean,
                root,
                offset,
            },
            conditional: precision.inverse(watch)?,
            conditional_root: precision.0,
            origin: -(&normal.root.0 * &normal.mean),
            mode: &normal.root.0 * (mode - &normal.mean),
            log_constant: log_likelihood - rounded + log_prior,
            centre: normal.mean.clone(),
            inverse_root: normal.root.inverse(watch)?,
        })
    }

    pub fn dimension(&self) -> usize {
        self.centre.len()
    }

    pub fn at(&self, theta: DVector<f64>) -> Point {
        let image = times(&self.prior.root, &theta);
        let mut gradient = DVector::zeros(theta.len());
        self.prior.add_gradient(&image, &mut gradient);
        let log_prior = -0.5 * image.norm_squared() - self.prior.tilt.dot(&theta);
        Point {
            log_density: self.rows.climb(&theta, &mut gradient) + log_prior,
            theta,
            gradient,
        }
    }

    /// The log density at each column of `thetas`, of which there are a multiple of 16.
    pub fn log_densities(&self, thetas: &DMatrix<f64>, watch: &Watch) -> Result<Vec<f64>> {
        let mut values = self.rows.log_likelihoods(thetas, watch)?;
        let images = &self.prior.root * thetas;
        for (index, value) in values.iter_mut().enumerate() {
            *value -= 0.5 * images.column(index).norm_squared();
            *value -= self.prior.tilt.dot(&thetas.column(index));
        }
        Ok(values)
    }

    /// Writes the β of `theta`.
    pub fn restore(&self, theta: &DVector<f64>, beta: &mut [f64]) {
        beta.copy_from_slice(self.centre.as_slice());
        add_product(beta, &self.inverse_root, theta);
    }
}

/// A draw from N(0, I).
pub fn standard_normal(size: usize, rng: &mut Rng) -> DVector<f64> {
    DVector::from_fn(size, |_, _| draw::normal(rng))
}
