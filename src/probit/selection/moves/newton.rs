//! The Newton step that guides the jumps between models.

use std::f64::consts::TAU;

use crate::math::draw;
use crate::math::rng::Rng;
use crate::probit::selection::Selection;

/// The scale of the logistic proposal, in the approximation's sds.
const SPREAD: f64 = 0.62;

/// The normal approximation to the posterior of a coefficient that is now zero, were it included.
#[derive(Clone, Copy)]
pub struct Newton {
    pub mean: f64,
    pub precision: f64,
}

impl Newton {
    /// From the slope and curvature at zero of all but the coefficient's own prior.
    #[inline(always)]
    pub fn new(model: &Selection, [slope, curvature]: [f64; 2]) -> Self {
        let precision = curvature + model.prior.max_slab_curvature();
        Self {
            mean: slope / precision,
            precision,
        }
    }

    /// The log of its integral, over its height at zero.
    #[inline(always)]
    pub fn log_mass(self) -> f64 {
        0.5 * (self.mean * self.mean * self.precision + (TAU / self.precision).ln())
    }

    pub fn draw(self, rng: &mut Rng) -> f64 {
        let logistic = (draw::exponential(rng) / draw::exponential(rng)).ln();
        self.mean + logistic * SPREAD / self.precision.sqrt()
    }

    pub fn log_density(self, value: f64) -> f64 {
        let rate = self.precision.sqrt() / SPREAD;
        let distance = (value - self.mean).abs() * rate;
        rate.ln() - distance - 2.0 * (-distance).exp().ln_1p()
    }
}
