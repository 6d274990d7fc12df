//! The posterior of θ = R(β − m), where N(m, (R'R)⁻¹) approximates that of β.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::approximation::Normal;
use super::model::{Data, Observations, predictors, squared_lengths};
use super::rows::Rows;
use crate::error::Result;
use crate::math::draw;
use crate::math::linalg::dense::{add_product, times, transposed_times};
use crate::math::linalg::triangle::Triangle;
use crate::math::normal::LN_SQRT_2PI;
use crate::math::rng::Rng;
use crate::run::Watch;

#[derive(Clone)]
pub struct Target {
    /// The rows of the two end categories, and then those of each middle one.
    pub rows: Arc<[Rows]>,
    pub prior: Prior,
    /// There if each row has one latent variable, with one bound.
    pub conditional: Option<Conditional>,
    /// How many of the parameters are cutpoints.
    pub cutpoints: usize,
    pub mode: DVector<f64>,
    /// Added to a log density, it gives the log of likelihood × prior. It also takes out the error
    /// of the `f32` likelihood at θ = 0, which is nearly all of it and grows with the rows.
    pub log_constant: f64,
    centre: DVector<f64>,
    inverse_root: DMatrix<f64>,
}

/// The posterior of θ given the latent variables.
#[derive(Clone)]
pub struct Conditional {
    /// M, with MM' the covariance.
    pub spread: DMatrix<f64>,
    /// M⁻¹.
    pub root: DMatrix<f64>,
    /// The θ at which β = 0, unless there is an offset, which cannot be rescaled.
    pub origin: Option<DVector<f64>>,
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
        let (p, data, prior) = (model.dimension(), &model.rows, &model.prior);
        let root = normal.root.quotient(&prior.root, watch)?;
        let offset = &prior.root * (&normal.mean - &prior.mean);
        let inverse_root = normal.root.inverse(watch)?;
        let has_latent = data.counts.is_none() && data.cutpoints == 0;
        let mut precision = has_latent.then(|| Triangle::of(&root, watch)).transpose()?;
        let (mut rows, n) = (empty_rows(data, &normal.mean, &inverse_root), data.y.len());
        let mut log_likelihood = 0.0;
        model.for_blocks(watch, |range, block| {
            if range.start >= n {
                return;
            }
            let offsets = predictors(block, &normal.mean);
            let block = &mut block[..p];
            normal.root.divide(block);
            let variances = squared_lengths(block);
            for (slot, row) in (range.start..range.end.min(n)).enumerate() {
                let weights = block.iter().map(|column| column[slot]);
                let rows = &mut rows[usize::from(data.y[row]) % data.top()];
                log_likelihood +=
                    rows.push(data.count(row), offsets[slot], variances[slot], weights);
            }
            if let Some(precision) = &mut precision {
                precision.absorb(block);
            }
        })?;
        let rounded = climb(&rows, &DVector::zeros(p), &mut DVector::zeros(p));
        // Exchangeable cutpoints come in order once in `cutpoints`! times.
        let log_prior = prior.log_determinant + libm::lgamma(1.0 + data.cutpoints as f64)
            - normal.root.log_determinant()
            - 0.5 * offset.norm_squared()
            - p as f64 * LN_SQRT_2PI;
        let conditional = |precision: Triangle| {
            Ok(Conditional {
                spread: precision.inverse(watch)?,
                root: precision.0,
                origin: data
                    .offset
                    .is_none()
                    .then(|| -(&normal.root.0 * &normal.mean)),
            })
        };
        Ok(Self {
            rows: rows.into(),
            prior: Prior {
                tilt: root.tr_mul(&offset),
                mean: &prior.root * &prior.mean,
                root,
                offset,
            },
            conditional: precision.map(conditional).transpose()?,
            cutpoints: data.cutpoints,
            mode: &normal.root.0 * (mode - &normal.mean),
            log_constant: log_likelihood - rounded + log_prior,
            centre: normal.mean.clone(),
            inverse_root,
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
            log_density: climb(&self.rows, &theta, &mut gradient) + log_prior,
            theta,
            gradient,
        }
    }

    /// The log density at each column of `thetas`, of which there are a multiple of 16.
    pub fn log_densities(&self, thetas: &DMatrix<f64>, watch: &Watch) -> Result<Vec<f64>> {
        let mut values = vec![0.0; thetas.ncols()];
        for rows in self.rows.iter() {
            rows.add_log_likelihoods(thetas, &mut values, watch)?;
        }
        let images = &self.prior.root * thetas;
        for (index, value) in values.iter_mut().enumerate() {
            *value -= 0.5 * images.column(index).norm_squared();
            *value -= self.prior.tilt.dot(&thetas.column(index));
        }
        Ok(values)
    }

    /// Writes the β of `theta`, and then any cutpoints.
    pub fn restore(&self, theta: &DVector<f64>, beta: &mut [f64]) {
        beta.copy_from_slice(self.centre.as_slice());
        add_product(beta, &self.inverse_root, theta);
    }
}

/// The groups of `Target::rows`, each with its gap.
fn empty_rows(data: &Observations, mean: &DVector<f64>, inverse_root: &DMatrix<f64>) -> Vec<Rows> {
    let mut sizes = vec![0; data.top()];
    for &y in data.y {
        sizes[usize::from(y) % data.top()] += 1;
    }
    let group = |(category, size)| {
        let mut rows = Rows::with_capacity(size, data.y.len(), mean.len());
        if category > 0 {
            let (above, below) = (data.columns + category, data.columns + category - 1);
            let weights = inverse_root.row(above) - inverse_root.row(below);
            rows.set_gap(mean[above] - mean[below], weights.transpose());
        }
        rows
    };
    sizes.into_iter().enumerate().map(group).collect()
}

fn climb(rows: &[Rows], theta: &DVector<f64>, gradient: &mut DVector<f64>) -> f64 {
    rows.iter().map(|rows| rows.climb(theta, gradient)).sum()
}

/// A draw from N(0, I).
pub fn standard_normal(size: usize, rng: &mut Rng) -> DVector<f64> {
    DVector::from_fn(size, |_, _| draw::normal(rng))
}
