//! One trajectory of Hamiltonian Monte Carlo (Neal 2011), and the tuning of its step.

use nalgebra::DVector;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::Watch;

const TARGET_ACCEPTANCE: f64 = 0.8;

/// A point of a log density, in coordinates that each have unit mass.
pub trait Dynamics {
    /// −∞ ends the trajectory. Its reverse passes through the same points, so rejecting there keeps
    /// the balance.
    fn log_density(&self) -> f64;

    fn gradient(&self) -> &DVector<f64>;

    /// Moves by `size` times `momentum`.
    fn advance(&mut self, size: f64, momentum: &DVector<f64>) -> Result<()>;
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Leapfrog {
    pub step_size: f64,
    adaptations: usize,
}

impl Leapfrog {
    pub fn new(step_size: f64) -> Self {
        Self {
            step_size,
            adaptations: 0,
        }
    }

    /// Takes `point` to the end of a trajectory. Returns the chance of accepting it, and whether it
    /// was accepted.
    pub fn run(
        self,
        point: &mut impl Dynamics,
        leaps: usize,
        rng: &mut Rng,
        watch: &Watch,
    ) -> Result<(f64, bool)> {
        // A varying step cannot resonate, and is sometimes short enough for the stiffest region.
        let size = self.step_size * rng.random_range(0.5..1.3);
        let mut momentum = DVector::from_fn(point.gradient().len(), |_, _| draw::normal(rng));
        let start = point.log_density() - 0.5 * momentum.norm_squared();
        for _ in 0..leaps {
            watch.check()?;
            momentum.axpy(size / 2.0, point.gradient(), 1.0);
            point.advance(size, &momentum)?;
            if point.log_density() == f64::NEG_INFINITY {
                return Ok((0.0, false));
            }
            momentum.axpy(size / 2.0, point.gradient(), 1.0);
        }
        let log_ratio = point.log_density() - 0.5 * momentum.norm_squared() - start;
        Ok((draw::chance(log_ratio), draw::accept(rng, log_ratio)))
    }

    /// Robbins–Monro tuning.
    pub fn adapt(&mut self, acceptance: f64) {
        let gain = 2.0 / (self.adaptations as f64 + 4.0).powf(0.6);
        self.adaptations += 1;
        let size = self.step_size * (gain * (acceptance - TARGET_ACCEPTANCE)).exp();
        self.step_size = size.clamp(1e-9, 1.0);
    }
}
