//! A partially noncentred Metropolis step for the size of a walk's steps.
//!
//! The votes fix a path's slow bends, while its quick wiggles are as large as the step lets them be.
//! So when the step is multiplied by c, a path becomes (D + P/√c)⁻¹(D + P√c) x, where D is its rows'
//! usual information and P its steps' precision midway between the two sizes. That multiplies the
//! wiggles by c and leaves the bends, and 1/c undoes it. Any drift is taken out first.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ideal::priors::hyper::{Hyper, LOG_RATIO, LOG_STEP};
use crate::ideal::state::{Position, State};
use crate::ideal::{Ideal, Normal, Paths};
use crate::math::draw;
use crate::mcmc::newton::Newton;
use crate::mcmc::random_walk::Stride;
use crate::run::{Move, Report, Sweep};

/// Keeps D positive for a member whom the votes do not place.
const LEAST_INFORMATION: f64 = 0.01;

#[derive(Default, Serialize, Deserialize)]
pub struct Stretch {
    /// Whether it moves each member's own step, or else the shared one.
    by_member: bool,
    strides: Vec<Stride>,
    #[serde(skip)]
    proposed: Position,
}

impl Stretch {
    pub fn new(by_member: bool) -> Self {
        Self {
            by_member,
            ..Self::default()
        }
    }
}

/// Moves one path of `x` as its log step gains `change`. Returns the gain in its log prior, with
/// the log Jacobian.
fn stretch(
    (paths, path): (&Paths, usize),
    [log_step, change]: [f64; 2],
    information: &[f64],
    x: &mut [f64],
    newton: &mut Newton,
) -> f64 {
    let rows = paths.rows[path].clone();
    if rows.len() == 1 {
        return 0.0;
    }
    let log_prior = |x: &[f64], log: f64| {
        paths.steps[rows.start].log_density(x[rows.start])
            - paths.squared_steps(path, x) * (-2.0 * log).exp() / 2.0
            - (rows.len() - 1) as f64 * log
    };
    let [grown, shrunk] = [0.5, -0.5].map(|power| ((power - 1.0) * change - 2.0 * log_step).exp());
    let mut gain = -log_prior(x, log_step);
    for (weight, sign) in [(grown, 2.0), (shrunk, -2.0)] {
        newton.reset(rows.len(), 1);
        for (at, row) in rows.clone().enumerate() {
            *newton.precision.at_mut(at, at) += information[row] + LEAST_INFORMATION;
            if at > 0 {
                let Normal { mean, precision } = paths.steps[row];
                *newton.precision.at_mut(at, at) += weight * precision;
                *newton.precision.at_mut(at - 1, at - 1) += weight * precision;
                *newton.precision.at_mut(at, at - 1) -= weight * precision;
                let force = (grown - shrunk) * precision * (x[row] - x[row - 1] - mean);
                newton.gradient[at] += force;
                newton.gradient[at - 1] -= force;
            }
        }
        newton.step();
        gain += sign * newton.precision.log_determinant();
    }
    let moves = x[rows.clone()].iter_mut().zip(&newton.gradient);
    moves.for_each(|(x, step)| *x += step);
    gain + log_prior(x, log_step + change)
}

impl Move<Ideal<Paths>> for Stretch {
    fn name(&self) -> &'static str {
        match self.by_member {
            true => "members' steps",
            false => "step",
        }
    }

    fn apply(
        &mut self,
        model: &Ideal<Paths>,
        state: &mut State<Hyper>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let paths = model.points.drifting(&state.prior);
        let (paths, information, hyper) = (&*paths, &state.usual_information, &mut state.prior);
        if information.is_empty() {
            return Ok(Report::SKIPPED);
        }
        let context = &model.context(information, sweep);
        let count = if self.by_member { paths.rows.len() } else { 1 };
        self.strides.resize(count, Stride::of(0.3));
        let changes = Vec::from_iter(self.strides.iter().map(|own| own.draw(sweep.rng)));
        let (params, current) = state.position.evaluated(context)?;
        let (x, newton) = (&mut self.proposed.set(params).x, &mut Newton::default());
        let mut gains = Vec::from_iter((0..paths.rows.len()).map(|path| {
            let logs = [hyper.log_step_of(path), changes[path % count]];
            stretch((paths, path), logs, information, x, newton)
        }));
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        for (gain, rows) in gains.iter_mut().zip(&paths.rows) {
            let change = |row| likelihood.row(row).value - current.row(row).value;
            *gain += rows.clone().map(change).sum::<f64>();
        }
        let mut report = Report::default();
        if self.by_member {
            let x = &mut state.position.params_mut().x;
            for (path, log) in hyper.log_ratios.iter_mut().enumerate() {
                let log_ratio = gains[path] + LOG_RATIO.gain(*log, changes[path]);
                self.strides[path].adapt(log_ratio, sweep.phase);
                if report.count(draw::accept(sweep.rng, log_ratio)) {
                    let rows = paths.rows[path].clone();
                    x[rows.clone()].copy_from_slice(&moved.x[rows]);
                    *log += changes[path];
                }
            }
        } else {
            let log_ratio = gains.iter().sum::<f64>() + LOG_STEP.gain(hyper.log_step, changes[0]);
            self.strides[0].adapt(log_ratio, sweep.phase);
            if report.count(draw::accept(sweep.rng, log_ratio)) {
                state.position.accept(&mut self.proposed);
                hyper.log_step += changes[0];
            }
        }
        Ok(report)
    }
}
