//! Independence Metropolis steps. Proposals ignore the state, so many are weighed in one pass.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use super::target::Target;
use crate::chains::{Rng, Watch};
use crate::error::Result;
use crate::math::draw;
use crate::math::normal::LN_SQRT_2PI;

const BATCH: usize = 64;
/// The share of proposals from Student's t with 4 degrees of freedom; the others are N(0, I).
/// A log-concave posterior has lighter tails than the t, so the weights are bounded.
const HEAVY_SHARE: f64 = 0.06;

pub struct Independence<'a> {
    target: &'a Target,
    proposals: DMatrix<f64>,
    /// The log weights of the proposals not yet used, which are the first columns.
    weights: Vec<f64>,
    /// The logs of each component's share times its density at 0.
    log_peaks: [f64; 2],
}

impl<'a> Independence<'a> {
    pub fn new(target: &'a Target) -> Self {
        let p = target.dimension() as f64;
        let heavy = libm::lgamma(2.0 + p / 2.0) - p / 2.0 * 2f64.ln();
        let peaks = [(1.0 - HEAVY_SHARE).ln(), HEAVY_SHARE.ln() + heavy];
        Self {
            target,
            proposals: DMatrix::zeros(target.dimension(), BATCH),
            weights: Vec::new(),
            log_peaks: peaks.map(|peak| peak - p * LN_SQRT_2PI),
        }
    }

    /// log(target/proposal) at a point, from its log density and |θ|².
    pub fn weigh(&self, log_density: f64, squares: f64) -> f64 {
        let power = 2.0 + self.target.dimension() as f64 / 2.0;
        let normal = self.log_peaks[0] - 0.5 * squares;
        let heavy = self.log_peaks[1] - power * (1.0 + squares / 4.0).ln();
        log_density - normal.max(heavy) - (1.0 + (-(normal - heavy).abs()).exp()).ln()
    }

    /// One step from `theta`, whose log weight is `weight`. Returns the proposal's log weight, and
    /// whether it was accepted.
    pub fn step(
        &mut self,
        theta: &mut DVector<f64>,
        weight: &mut f64,
        rng: &mut Rng,
        watch: &Watch,
    ) -> Result<(f64, bool)> {
        loop {
            let Some(proposed) = self.weights.pop() else {
                self.propose(rng, watch)?;
                continue;
            };
            let accepted = draw::accept(rng, proposed - *weight);
            if accepted {
                theta.copy_from(&self.proposals.column(self.weights.len()));
                *weight = proposed;
            }
            return Ok((proposed, accepted));
        }
    }

    fn propose(&mut self, rng: &mut Rng, watch: &Watch) -> Result<()> {
        let p = self.target.dimension();
        for proposal in self.proposals.as_mut_slice().chunks_exact_mut(p) {
            let mut scale = 1.0;
            if rng.random_bool(HEAVY_SHARE) {
                // χ² with 4 degrees of freedom is twice the sum of two exponentials.
                scale = (2.0 / (draw::exponential(rng) + draw::exponential(rng))).sqrt();
            }
            proposal.fill_with(|| scale * draw::normal(rng));
        }
        let mut weights = self.target.log_densities(&self.proposals, watch)?;
        for (weight, proposal) in weights.iter_mut().zip(self.proposals.column_iter()) {
            *weight = self.weigh(*weight, proposal.norm_squared());
        }
        self.weights = weights;
        Ok(())
    }
}
