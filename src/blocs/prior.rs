//! The prior on coefficients, σ, labels and the number of blocs.

use libm::lgamma;

use crate::math::rng::Rng;
use crate::math::{normal, truncated};
use crate::zigzag::{SpikeSlab, ln_beta};

#[derive(Debug, Clone, Copy, Default)]
pub struct Prior {
    /// The source's model: one σ with a half-Cauchy prior, one slab, and G uniform. Otherwise each
    /// bloc has a half-normal σ, each term a slab scale, and G has chances in proportion to 1/G!.
    pub literal: bool,
    pub max_blocs: usize,
    /// κ; infinite for equal shares.
    pub concentration: f64,
    pub coefficients: SpikeSlab,
    pub sigma_scale: f64,
    pub sigma_min: f64,
}

impl Prior {
    pub fn has_equal_shares(&self) -> bool {
        self.concentration.is_infinite()
    }

    /// The log density of log σ. It is normalised unless there is only ever one σ.
    pub fn log_sigma(&self, sigma: f64) -> f64 {
        let ratio = sigma / self.sigma_scale;
        if sigma < self.sigma_min {
            f64::NEG_INFINITY
        } else if self.literal {
            ratio.ln() - (ratio * ratio).ln_1p()
        } else {
            ratio.ln() + normal::log_pdf(ratio)
                - normal::log_cdf(-self.sigma_min / self.sigma_scale)
        }
    }

    /// The derivative of minus that, given σ², and the most that it rises per unit of log σ up to there.
    pub fn sigma_gradient(&self, variance: f64) -> (f64, f64) {
        let square = variance / self.sigma_scale.powi(2);
        match self.literal {
            true => (2.0 * square / (1.0 + square) - 1.0, 1.0),
            false => (square - 1.0, 2.0 * square),
        }
    }

    /// A σ for a bloc that has one of its own.
    pub fn draw_sigma(&self, rng: &mut Rng) -> f64 {
        (self.sigma_scale * truncated::noise(-self.sigma_min / self.sigma_scale, rng))
            .max(self.sigma_min)
    }

    /// The log prior of the number of blocs, up to a constant.
    pub fn log_count(&self, count: usize) -> f64 {
        if self.literal {
            0.0
        } else {
            -lgamma(count as f64 + 1.0)
        }
    }

    /// The log ratio of the shares' densities, with the Jacobian, when one of `count` blocs gives
    /// a `fraction` of its `share` to a new one.
    pub fn log_parted_share(&self, share: f64, fraction: f64, count: usize) -> f64 {
        let kappa = self.concentration;
        kappa * share.ln() + (kappa - 1.0) * (fraction * (1.0 - fraction)).ln()
            - ln_beta(kappa, count as f64 * kappa)
    }

    /// The log probability of any one partition of `members` into `occupied` blocs when there are
    /// `count` blocs, up to a term that is free of `count`.
    pub fn log_partition(&self, count: usize, occupied: usize, members: usize) -> f64 {
        let (g, n) = (count as f64, members as f64);
        let labellings = lgamma(g + 1.0) - lgamma(g - occupied as f64 + 1.0);
        if self.has_equal_shares() {
            labellings - n * g.ln()
        } else {
            labellings + lgamma(g * self.concentration) - lgamma(g * self.concentration + n)
        }
    }
}
