//! Scalar random variates.

use rand::RngExt;
use rand_distr::{Exp1, Gamma, StandardNormal};

use crate::math::rng::Rng;

#[inline(always)]
pub fn uniform(rng: &mut Rng) -> f64 {
    rng.random()
}

#[inline(always)]
pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

#[inline(always)]
pub fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(Exp1)
}

#[inline(always)]
pub fn index(rng: &mut Rng, len: usize) -> usize {
    rng.random_range(0..len)
}

pub fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[index(rng, choices.len())]
}

pub fn coin(rng: &mut Rng) -> bool {
    rng.random()
}

pub fn sign(rng: &mut Rng) -> f64 {
    if coin(rng) { 1.0 } else { -1.0 }
}

/// A Gamma(`shape`, 1) variate, never rounded to zero.
pub fn gamma(rng: &mut Rng, shape: f64) -> f64 {
    let law = Gamma::new(shape, 1.0).expect("shapes are positive");
    rng.sample::<f64, _>(law).max(1e-300)
}

pub fn beta(rng: &mut Rng, a: f64, b: f64) -> f64 {
    let first = gamma(rng, a);
    first / (first + gamma(rng, b))
}

/// Metropolis's rule. A ratio that is NaN rejects.
#[inline(always)]
pub fn accept(rng: &mut Rng, log_ratio: f64) -> bool {
    log_ratio + exponential(rng) > 0.0
}

/// The chance that `accept` does.
pub fn chance(log_ratio: f64) -> f64 {
    if log_ratio.is_nan() {
        0.0
    } else {
        log_ratio.min(0.0).exp()
    }
}

/// An outcome with chances in proportion to `weights`.
#[inline(always)]
pub fn categorical(rng: &mut Rng, weights: impl Iterator<Item = f64> + Clone) -> usize {
    let (point, mut sum) = (uniform(rng) * weights.clone().sum::<f64>(), 0.0);
    let passed = |weight: &f64| {
        sum += weight;
        sum < point
    };
    weights.filter(passed).count()
}
