//! The prior on coefficients, σ, labels and the number of blocs.

use libm::lgamma;

use crate::zigzag::SpikeSlab;

#[derive(Debug, Clone, Copy, Default)]
pub struct Prior {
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

    /// σ's log density, up to a constant.
    pub fn log_sigma(&self, sigma: f64) -> f64 {
        if sigma >= self.sigma_min {
            -(sigma / self.sigma_scale).powi(2).ln_1p()
        } else {
            f64::NEG_INFINITY
        }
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
