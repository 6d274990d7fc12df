//! Hamiltonian Monte Carlo, for posteriors too far from normal for independence steps alone:
//! many coefficients for the rows, or outcomes that only the prior keeps from separating.

use rand::RngExt;

use super::target::{Point, Target, standard_normal};
use crate::chains::{Rng, Watch};
use crate::error::Result;
use crate::math::draw;

/// A standard normal forgets its start after a time of π/2.
const DURATION: f64 = 1.6;
const MAX_LEAPS: f64 = 256.0;
const TARGET_ACCEPTANCE: f64 = 0.8;

#[derive(Debug, Clone, Copy)]
pub struct Hamiltonian {
    step_size: f64,
}

impl Hamiltonian {
    pub fn new(target: &Target) -> Self {
        Self {
            step_size: 0.7 / (target.dimension() as f64).powf(0.25),
        }
    }

    /// Gradients per trajectory.
    pub fn leaps(self) -> usize {
        (DURATION / self.step_size).ceil().min(MAX_LEAPS) as usize
    }

    /// One trajectory. Returns the probability with which it was accepted.
    pub fn step(
        self,
        target: &Target,
        point: &mut Point,
        rng: &mut Rng,
        watch: &Watch,
    ) -> Result<f64> {
        // A varying step cannot resonate, and is sometimes short enough for the stiffest region.
        let size = self.step_size * rng.random_range(0.5..1.3);
        let mut momentum = standard_normal(target.dimension(), rng);
        let start = point.log_density - 0.5 * momentum.norm_squared();
        let mut end = point.clone();
        for _ in 0..self.leaps() {
            watch.check()?;
            momentum.axpy(size / 2.0, &end.gradient, 1.0);
            end.theta.axpy(size, &momentum, 1.0);
            // No density is left this far out, and the `f32` kernels would overflow. The reversed
            // trajectory passes through the same points, so rejecting keeps the balance.
            if end.theta.norm_squared() > 1e16 {
                return Ok(0.0);
            }
            end = target.at(end.theta);
            momentum.axpy(size / 2.0, &end.gradient, 1.0);
        }
        let log_ratio = end.log_density - 0.5 * momentum.norm_squared() - start;
        if draw::accept(rng, log_ratio) {
            *point = end;
        }
        Ok(log_ratio.exp().clamp(0.0, 1.0).max(0.0))
    }

    /// Robbins–Monro tuning, after warm-up trajectory number `turn`.
    pub fn adapt(&mut self, acceptance: f64, turn: usize) {
        let gain = 2.0 / (turn as f64 + 4.0).powf(0.6);
        let size = self.step_size * (gain * (acceptance - TARGET_ACCEPTANCE)).exp();
        self.step_size = size.clamp(1e-9, 1.0);
    }
}
