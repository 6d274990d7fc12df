//! Scalar random variates, and the slice sampler.

use rand::RngExt;
use rand_distr::{Exp1, Gamma, StandardNormal};

use crate::chains::Rng;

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

/// One step of Neal's slice sampler from 0, stepping out by `width`.
pub fn slice(rng: &mut Rng, width: f64, log_density: impl Fn(f64) -> f64) -> f64 {
    const STEPS: usize = 32;
    let level = log_density(0.0) - exponential(rng);
    let inside = |point| log_density(point) >= level;
    let mut low = -width * uniform(rng);
    let mut high = low + width;
    let leftward = index(rng, STEPS);
    for (end, step, steps) in [
        (&mut low, -width, leftward),
        (&mut high, width, STEPS - 1 - leftward),
    ] {
        for _ in 0..steps {
            if !inside(*end) {
                break;
            }
            *end += step;
        }
    }
    // The interval closes on 0, where the chain already is.
    while high - low > 1e-14 * width {
        let point = low + (high - low) * uniform(rng);
        if inside(point) {
            return point;
        }
        *(if point < 0.0 { &mut low } else { &mut high }) = point;
    }
    0.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chains::streams;

    #[test]
    fn a_slice_step_preserves_an_exponential_law() {
        let rng = &mut streams(1, 1)[0];
        let count = 100_000;
        let mut sum = 0.0;
        for _ in 0..count {
            let start = exponential(rng);
            let density = |step: f64| {
                if start + step > 0.0 {
                    -step
                } else {
                    f64::NEG_INFINITY
                }
            };
            sum += start + slice(rng, 0.1, density);
        }
        assert!((sum / f64::from(count) - 1.0).abs() < 4.0 / f64::from(count).sqrt());
    }
}
