//! Hamiltonian Monte Carlo, for posteriors too far from normal for independence steps alone:
//! many coefficients for the rows, or outcomes that only the prior keeps from separating.

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::mcmc::leapfrog::{Dynamics, Leapfrog};
use crate::probit::chain::{Probit, State};
use crate::probit::target::{Point, Target};
use crate::run::{Move, Report, Sweep};

/// A standard normal forgets its start after a time of π/2.
const DURATION: f64 = 1.6;
const MAX_LEAPS: f64 = 256.0;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Hamiltonian(Leapfrog);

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
        let mut end = (&model.target, model.target.at(state.theta().clone()));
        let (chance, accepted) = self.0.run(&mut end, self.leaps(), sweep.rng, sweep.watch)?;
        if sweep.phase.is_warmup() {
            self.0.adapt(chance);
            state.cycle.leaps = self.leaps();
        }
        if accepted {
            state.move_to(&end.1.theta, end.1.log_density);
        }
        Ok(Report::one(accepted))
    }
}

impl Hamiltonian {
    pub fn new(target: &Target) -> Self {
        Self(Leapfrog::new(0.7 / (target.dimension() as f64).powf(0.25)))
    }

    /// Gradients per trajectory.
    fn leaps(self) -> usize {
        (DURATION / self.0.step_size).ceil().min(MAX_LEAPS) as usize
    }
}

impl Dynamics for (&Target, Point) {
    fn log_density(&self) -> f64 {
        self.1.log_density
    }

    fn gradient(&self) -> &DVector<f64> {
        &self.1.gradient
    }

    fn advance(&mut self, size: f64, momentum: &DVector<f64>) -> Result<()> {
        let (target, point) = self;
        point.theta.axpy(size, momentum, 1.0);
        // No density is left this far out, and the `f32` kernels would overflow.
        if point.theta.norm_squared() > 1e16 {
            point.log_density = f64::NEG_INFINITY;
        } else {
            *point = target.at(point.theta.clone());
        }
        Ok(())
    }
}
