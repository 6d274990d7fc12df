//! The truncated-normal Gibbs step (Albert and Chib 1993), with a scale move between its halves.

use nalgebra::DVector;
use rand::RngExt;
use rand_distr::ChiSquared;

use super::target::{Target, standard_normal};
use crate::chains::Rng;
use crate::math::dense::{times, transposed_times};
use crate::math::draw;
use crate::math::random::LaneRng;

pub struct Gibbs<'a> {
    target: &'a Target,
    lanes: LaneRng,
}

impl<'a> Gibbs<'a> {
    pub fn new(target: &'a Target, rng: &mut Rng) -> Self {
        Self {
            target,
            lanes: LaneRng::new(rng),
        }
    }

    /// Draws z given θ, and θ given z. Returns the squared distance, in conditional sds, from the
    /// posterior mode to the mean of θ given z, which is all that Chib's estimate needs.
    pub fn step(&mut self, theta: &mut DVector<f64>, rescale: bool, rng: &mut Rng) -> f64 {
        let target = self.target;
        let mut pull = DVector::zeros(theta.len());
        let squares = target
            .rows
            .draw_latent(theta, &mut pull, &mut self.lanes, rng);
        let mut image = times(&target.prior.root, theta);
        if rescale && let Some(scale) = self.scale(&image, squares, rng) {
            theta.axpy(1.0 - scale, &target.origin, scale);
            pull *= scale;
            image = times(&target.prior.root, theta);
        }
        // Given z the log density is quadratic with gradient `pull`, so its peak is a Newton step
        // away. This form never holds z itself, which may be huge.
        target.prior.add_gradient(&image, &mut pull);
        let step = transposed_times(&target.conditional, &pull);
        let from_mode = times(&target.conditional_root, &(&*theta - &target.mode)) + &step;
        let step = step + standard_normal(theta.len(), rng);
        *theta += times(&target.conditional, &step);
        from_mode.norm_squared()
    }

    /// A factor s for (z, β), if one is accepted. Its density (Liu and Sabatti 2000) is
    /// s^(n + p − 1) · exp(−s²(e'e + β'Pβ)/2 + s·β'Pβ0): all but the last term is proposed exactly.
    fn scale(&self, image: &DVector<f64>, squares: f64, rng: &mut Rng) -> Option<f64> {
        let (target, prior) = (self.target, &self.target.prior);
        let whitened = image + &prior.offset + &prior.mean;
        let freedom = (target.rows.count() + target.dimension()) as f64;
        let chi_squared = rng.sample(ChiSquared::new(freedom).ok()?);
        let scale = (chi_squared / (squares + whitened.norm_squared())).sqrt();
        draw::accept(rng, (scale - 1.0) * whitened.dot(&prior.mean)).then_some(scale)
    }
}
