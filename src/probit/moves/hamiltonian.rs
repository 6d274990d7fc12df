//! Hamiltonian Monte Carlo, for posteriors too far from normal for independence steps alone:
//! many coefficients for the rows, or outcomes that only the prior keeps from separating.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::probit::chain::{Probit, State};
use crate::probit::target::{Point, Target, standard_normal};
use crate::run::Watch;
use crate::run::{Move, Report, Sweep};

/// A standard normal forgets its start after a time of π/2.
const DURATION: f64 = 1.6;
const MAX_LEAPS: f64 = 256.0;
const TARGET_ACCEPTANCE: f64 = 0.8;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Hamiltonian {
    step_size: f64,
    adaptations: usize,
}

impl Move<Probit> for Hamiltonian {
    fn name(&self) -> &'static str {
        "Hamiltonian"
    }

    fn apply(
        &mut self,
        model: &Probit,
        state: &mut State,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        if !(state.cycle.is_skewed && state.starts_cycle()) {
            return Ok(Report::SKIPPED);
        }
        let (rate, end) = self.step(
            &model.target,
            model.target.at(state.theta().clone()),
            sweep.rng,
            sweep.watch,
        )?;
        if sweep.phase.is_warmup() {
            self.adapt(rate);
            state.cycle.leaps = self.leaps();
        }
        let report = Report::one(end.is_some());
        if let Some(end) = end {
            state.move_to(&end.theta, end.log_density);
        }
        Ok(report)
    }
}

impl Hamiltonian {
    pub fn new(target: &Target) -> Self {
        Self {
            step_size: 0.7 / (target.dimension() as f64).powf(0.25),
            adaptations: 0,
        }
    }

    /// Gradients per trajectory.
    fn leaps(self) -> usize {
        (DURATION / self.step_size).ceil().min(MAX_LEAPS) as usize
    }

    /// One trajectory. Returns the chance of accepting it, and its end if it was accepted.
    fn step(
        self,
        target: &Target,
        point: Point,
        rng: &mut Rng,
        watch: &Watch,
    ) -> Result<(f64, Option<Point>)> {
        // A varying step cannot resonate, and is sometimes short enough for the stiffest region.
        let size = self.step_size * rng.random_range(0.5..1.3);
        let mut momentum = standard_normal(target.dimension(), rng);
        let start = point.log_density - 0.5 * momentum.norm_squared();
        let mut end = point;
        for _ in 0..self.leaps() {
            watch.check()?;
            momentum.axpy(size / 2.0, &end.gradient, 1.0);
            end.theta.axpy(size, &momentum, 1.0);
            // No density is left this far out, and the `f32` kernels would overflow. The reversed
            // trajectory passes through the same points, so rejecting keeps the balance.
            if end.theta.norm_squared() > 1e16 {
                return Ok((0.0, None));
            }
            end = target.at(end.theta);
            // So it does where cutpoints have crossed.
            if end.log_density == f64::NEG_INFINITY {
                return Ok((0.0, None));
            }
            momentum.axpy(size / 2.0, &end.gradient, 1.0);
        }
        let log_ratio = end.log_density - 0.5 * momentum.norm_squared() - start;
        let chance = log_ratio.exp().clamp(0.0, 1.0).max(0.0);
        Ok((chance, draw::accept(rng, log_ratio).then_some(end)))
    }

    /// Robbins–Monro tuning.
    fn adapt(&mut self, acceptance: f64) {
        let gain = 2.0 / (self.adaptations as f64 + 4.0).powf(0.6);
        self.adaptations += 1;
        let size = self.step_size * (gain * (acceptance - TARGET_ACCEPTANCE)).exp();
        self.step_size = size.clamp(1e-9, 1.0);
    }
}
