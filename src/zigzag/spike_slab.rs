//! The spike and slab prior: each coefficient is zero with chance ω, and otherwise Student's t.
//! The coefficients of one regression share ω ~ Beta(a, b), which is integrated out.

use libm::lgamma;

use crate::math::draw;
use crate::math::rng::Rng;

#[derive(Debug, Clone, Copy, Default)]
pub struct SpikeSlab {
    pub slab_df: f64,
    pub slab_scale: f64,
    pub spike_a: f64,
    pub spike_b: f64,
}

pub fn ln_beta(a: f64, b: f64) -> f64 {
    lgamma(a) + lgamma(b) - lgamma(a + b)
}

impl SpikeSlab {
    /// ν · scale².
    fn slab_width(&self) -> f64 {
        self.slab_df * self.slab_scale * self.slab_scale
    }

    pub fn log_slab_at_zero(&self) -> f64 {
        -ln_beta(self.slab_df / 2.0, 0.5) - self.slab_width().ln() / 2.0
    }

    /// The slab's log density, less its value at zero.
    pub fn log_slab_shape(&self, value: f64) -> f64 {
        -(self.slab_df + 1.0) / 2.0 * (value * value / self.slab_width()).ln_1p()
    }

    /// The derivative of minus the slab's log density.
    #[inline(always)]
    pub fn slab_gradient(&self, value: f64) -> f64 {
        (self.slab_df + 1.0) * value / (self.slab_width() + value * value)
    }

    /// The most that `slab_gradient` rises per unit, which it does at zero.
    pub fn max_slab_curvature(&self) -> f64 {
        (self.slab_df + 1.0) / self.slab_width()
    }

    /// The slab is a scale mixture of normals. This draws the normal's precision, given the value
    /// that came from it, if one has.
    pub fn draw_slab_precision(&self, value: Option<f64>, rng: &mut Rng) -> f64 {
        let (seen, square) = value.map_or((0.0, 0.0), |value| (1.0, value * value));
        2.0 * draw::gamma(rng, (self.slab_df + seen) / 2.0) / (self.slab_width() + square)
    }

    /// The prior odds that a coefficient is not zero, given how many of the other
    /// coefficients are in the slab and in the spike.
    pub fn odds_of_slab(&self, in_slab: usize, in_spike: usize) -> f64 {
        (self.spike_b + in_slab as f64) / (self.spike_a + in_spike as f64)
    }

    /// Draws an intercept, which is never spiked, and the coefficients.
    pub fn draw_coefficients(&self, gamma: &mut [f64], rng: &mut Rng) {
        let mut in_slab = 0;
        for (k, value) in gamma.iter_mut().enumerate() {
            *value = 0.0;
            if k > 0 {
                if draw::uniform(rng) * (1.0 + self.odds_of_slab(in_slab, k - 1 - in_slab)) < 1.0 {
                    continue;
                }
                in_slab += 1;
            }
            *value = draw::normal(rng) / self.draw_slab_precision(None, rng).sqrt();
        }
    }

    /// For each number of non-zero coefficients among `covariates`, the terms of their log prior
    /// that depend on that number alone.
    pub fn log_pattern_weights(&self, covariates: usize) -> Vec<f64> {
        let (a, b) = (self.spike_a, self.spike_b);
        let weight = |in_slab: usize| {
            ln_beta(a + (covariates - in_slab) as f64, b + in_slab as f64) - ln_beta(a, b)
                + (in_slab + 1) as f64 * self.log_slab_at_zero()
        };
        (0..=covariates).map(weight).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::testing::seeded;

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn the_slab_gradient_is_the_derivative_and_rises_no_faster_than_its_bound(
            slab_df in 1.0..50.0, slab_scale in 0.01..30.0f64, at in -9.0..9.0f64, power in -3.0..9.0f64,
        ) {
            let prior = SpikeSlab { slab_df, slab_scale, spike_a: 1.0, spike_b: 1.0 };
            let (at, step, small) = (at.sinh() * slab_scale, 10f64.powf(power), 1e-5 * slab_scale);
            let fall = prior.log_slab_shape(at - small) - prior.log_slab_shape(at + small);
            prop_assert!((fall / (2.0 * small) - prior.slab_gradient(at)).abs() < 1e-6 / slab_scale);
            let rise = prior.slab_gradient(at + step) - prior.slab_gradient(at);
            prop_assert!(rise <= step * prior.max_slab_curvature() * (1.0 + 1e-9));
        }
    }
}
