//! The truncated-normal Gibbs step (Albert and Chib 1993), with a scale move between its halves.

use nalgebra::DVector;
use rand::RngExt;
use rand_distr::ChiSquared;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::math::draw;
use crate::math::linalg::dense::{times, transposed_times};
use crate::math::rng::Rng;
use crate::math::simd::random::LaneRng;
use crate::probit::chain::{Probit, State};
use crate::probit::target::{Conditional, Target, standard_normal};
use crate::run::{Move, Report, Sweep};

#[derive(Default, Serialize, Deserialize)]
pub struct Gibbs {
    lanes: Option<LaneRng>,
}

impl Move<Probit> for Gibbs {
    fn name(&self) -> &'static str {
        "truncated-normal Gibbs"
    }

    fn apply(
        &mut self,
        model: &Probit,
        state: &mut State,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (Some(conditional), true) = (&model.target.conditional, state.starts_cycle()) else {
            return Ok(Report::SKIPPED);
        };
        let distance = self.step(
            &model.target,
            conditional,
            state.theta_mut(),
            model.accelerate,
            sweep.rng,
        );
        if !sweep.phase.is_warmup() {
            state.evidence.distances.push(distance);
        }
        Ok(Report::drawn(1))
    }
}

impl Gibbs {
    /// Draws z given θ, and θ given z. Returns the squared distance, in conditional sds, from the
    /// posterior mode to the mean of θ given z, which is all that Chib's estimate needs.
    fn step(
        &mut self,
        target: &Target,
        conditional: &Conditional,
        theta: &mut DVector<f64>,
        rescale: bool,
        rng: &mut Rng,
    ) -> f64 {
        let lanes = self.lanes.get_or_insert_with(|| LaneRng::new(rng));
        let mut gradient = DVector::zeros(theta.len());
        let squares = target.rows[0].draw_latent(theta, &mut gradient, lanes, rng);
        let mut image = times(&target.prior.root, theta);
        if rescale
            && let Some(origin) = &conditional.origin
            && let Some(scale) = Self::scale(target, &image, squares, rng)
        {
            theta.axpy(1.0 - scale, origin, scale);
            gradient *= scale;
            image = times(&target.prior.root, theta);
        }
        // Given z the log density is quadratic with gradient `gradient`, so its peak is a Newton step
        // away. This form never holds z itself, which may be huge.
        target.prior.add_gradient(&image, &mut gradient);
        let step = transposed_times(&conditional.spread, &gradient);
        let from_mode = times(&conditional.root, &(&*theta - &target.mode)) + &step;
        let step = step + standard_normal(theta.len(), rng);
        *theta += times(&conditional.spread, &step);
        from_mode.norm_squared()
    }

    /// A factor s for (z, β), if one is accepted. Its density (Liu and Sabatti 2000) is
    /// s^(n + p − 1) · exp(−s²(e'e + β'Pβ)/2 + s·β'Pβ0): all but the last term is proposed exactly.
    fn scale(target: &Target, image: &DVector<f64>, squares: f64, rng: &mut Rng) -> Option<f64> {
        let prior = &target.prior;
        let whitened = image + &prior.offset + &prior.mean;
        let freedom = (target.rows[0].count() + target.dimension()) as f64;
        let chi_squared = rng.sample(ChiSquared::new(freedom).ok()?);
        let scale = (chi_squared / (squares + whitened.norm_squared())).sqrt();
        draw::accept(rng, (scale - 1.0) * whitened.dot(&prior.mean)).then_some(scale)
    }
}
