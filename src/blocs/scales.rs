//! The location and scales to which a bloc's prior is relative, and that prior's densities.

use serde::{Deserialize, Serialize};

use super::Prior;
use super::state::in_slab;
use crate::math::rng::Rng;

/// Intercepts are `centre` + `unit` · slab, a term's coefficients `unit` · its scale · slab, and σ
/// is `unit` times a draw from its prior. In the literal model all of these are fixed, at 0 or 1.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scales {
    #[serde(skip)]
    pub prior: Prior,
    pub centre: f64,
    pub unit: f64,
    pub terms: Vec<f64>,
    /// Each covariate's term.
    pub term_of: Vec<usize>,
    /// For each number of non-zero coefficients, the terms of the log prior that depend on it alone.
    log_pattern_weights: Vec<f64>,
}

impl Scales {
    pub fn new(prior: Prior, term_of: &[usize]) -> Self {
        let mut scales = Self {
            prior,
            centre: 0.0,
            unit: 1.0,
            terms: vec![1.0; term_of.iter().max().map_or(0, |last| last + 1)],
            term_of: term_of.into(),
            log_pattern_weights: prior.coefficients.log_pattern_weights(term_of.len()),
        };
        if !prior.literal {
            scales.terms = (0..scales.terms.len())
                .map(|term| scales.usual_log_scale(term).exp())
                .collect();
        }
        scales
    }

    /// The prior mean of a term's log scale. Its columns then add up to about the variance of one.
    pub fn usual_log_scale(&self, term: usize) -> f64 {
        -0.5 * (self
            .term_of
            .iter()
            .filter(|&&own| own == term)
            .count()
            .max(1) as f64)
            .ln()
    }

    /// The scale of column `k` of the design.
    #[inline(always)]
    pub fn of(&self, k: usize) -> f64 {
        if k == 0 {
            self.unit
        } else {
            self.unit * self.terms[self.term_of[k - 1]]
        }
    }

    /// A coefficient of column `k`, on the slab's own scale.
    #[inline(always)]
    pub fn standard(&self, k: usize, value: f64) -> f64 {
        (value - if k == 0 { self.centre } else { 0.0 }) / self.of(k)
    }

    /// Its log density in the slab, up to a constant.
    pub fn log_slab(&self, k: usize, value: f64) -> f64 {
        self.prior
            .coefficients
            .log_slab_shape(self.standard(k, value))
            - self.of(k).ln()
    }

    /// The derivative of minus that.
    #[inline(always)]
    pub fn slab_gradient(&self, k: usize, value: f64) -> f64 {
        self.prior
            .coefficients
            .slab_gradient(self.standard(k, value))
            / self.of(k)
    }

    /// The log prior of one bloc's intercept and coefficients.
    pub fn log_coefficients(&self, gamma: &[f64]) -> f64 {
        let moving = gamma
            .iter()
            .enumerate()
            .filter(|&(k, &value)| k == 0 || value != 0.0);
        self.log_pattern_weights[in_slab(gamma)]
            + moving
                .map(|(k, &value)| self.log_slab(k, value))
                .sum::<f64>()
    }

    pub fn draw_coefficients(&self, gamma: &mut [f64], rng: &mut Rng) {
        self.prior.coefficients.draw_coefficients(gamma, rng);
        gamma
            .iter_mut()
            .enumerate()
            .for_each(|(k, value)| *value *= self.of(k));
        gamma[0] += self.centre;
    }

    /// The log density of log σ.
    pub fn log_sigma(&self, sigma: f64) -> f64 {
        // The factor keeps a σ that was put on its floor from being rounded under it.
        self.prior.log_sigma(sigma / self.unit * (1.0 + 1e-12))
    }

    /// `Prior::sigma_gradient`, on this scale.
    pub fn sigma_gradient(&self, variance: f64) -> (f64, f64) {
        self.prior.sigma_gradient(variance / self.unit.powi(2))
    }

    pub fn sigma_min(&self) -> f64 {
        self.unit * self.prior.sigma_min
    }

    /// The σ of a new bloc: the one that all share, or else a draw from the prior.
    pub fn draw_sigma(&self, shared: f64, rng: &mut Rng) -> f64 {
        if self.prior.literal {
            shared
        } else {
            self.unit * self.prior.draw_sigma(rng)
        }
    }
}
