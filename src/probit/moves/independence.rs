//! Independence Metropolis steps. Proposals ignore the state, so many are weighed in one pass.

use nalgebra::DMatrix;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::math::draw;
use crate::math::normal::LN_SQRT_2PI;
use crate::math::rng::Rng;
use crate::probit::chain::{Probit, State};
use crate::probit::target::Target;
use crate::run::Watch;
use crate::run::{Move, Report, Sweep};

const BATCH: usize = 64;
/// The share of proposals from Student's t with 4 degrees of freedom; the others are N(0, I).
/// A log-concave posterior has lighter tails than the t, so the weights are bounded.
const HEAVY_SHARE: f64 = 0.06;

#[derive(Serialize, Deserialize)]
pub struct Independence {
    proposals: DMatrix<f64>,
    /// The log density and log weight of each proposal not yet used. They are the first columns.
    unused: Vec<[f64; 2]>,
    /// The logs of each component's share times its density at 0.
    log_peaks: [f64; 2],
    /// The log density and log weight where the last step ended.
    last: [f64; 2],
}

impl Move<Probit> for Independence {
    fn name(&self) -> &'static str {
        "independence"
    }

    fn apply(
        &mut self,
        model: &Probit,
        state: &mut State,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let mut report = Report::SKIPPED;
        let log_density = state.log_density(&model.target);
        if log_density != self.last[0] {
            self.last = [
                log_density,
                self.weigh(log_density, state.theta().norm_squared()),
            ];
        }
        let is_evidence = !sweep.phase.is_warmup();
        for _ in 0..state.cycle.proposals {
            if self.unused.is_empty() {
                self.propose(&model.target, sweep.rng, sweep.watch)?;
            }
            let proposed @ [log_density, weight] = self.unused.pop().expect("a batch is not empty");
            if report.count(draw::accept(sweep.rng, weight - self.last[1])) {
                state.move_to(&self.proposals.column(self.unused.len()), log_density);
                self.last = proposed;
            }
            state
                .evidence
                .proposals
                .extend(is_evidence.then_some(weight));
        }
        state
            .evidence
            .draws
            .extend(is_evidence.then_some(self.last[1]));
        state.cycle.independence += report;
        Ok(report)
    }
}

impl Independence {
    pub fn new(target: &Target) -> Self {
        let p = target.dimension() as f64;
        let heavy = libm::lgamma(2.0 + p / 2.0) - p / 2.0 * 2f64.ln();
        let peaks = [(1.0 - HEAVY_SHARE).ln(), HEAVY_SHARE.ln() + heavy];
        Self {
            proposals: DMatrix::zeros(target.dimension(), BATCH),
            unused: Vec::new(),
            last: [f64::NAN; 2],
            log_peaks: peaks.map(|peak| peak - p * LN_SQRT_2PI),
        }
    }

    /// log(target/proposal) at a point, from its log density and |θ|².
    fn weigh(&self, log_density: f64, squares: f64) -> f64 {
        let power = 2.0 + self.proposals.nrows() as f64 / 2.0;
        let normal = self.log_peaks[0] - 0.5 * squares;
        let heavy = self.log_peaks[1] - power * (1.0 + squares / 4.0).ln();
        log_density - normal.max(heavy) - (1.0 + (-(normal - heavy).abs()).exp()).ln()
    }

    fn propose(&mut self, target: &Target, rng: &mut Rng, watch: &Watch) -> Result<()> {
        let p = target.dimension();
        for proposal in self.proposals.as_mut_slice().chunks_exact_mut(p) {
            let mut scale = 1.0;
            if rng.random_bool(HEAVY_SHARE) {
                // χ² with 4 degrees of freedom is twice the sum of two exponentials.
                scale = (2.0 / (draw::exponential(rng) + draw::exponential(rng))).sqrt();
            }
            proposal.fill_with(|| scale * draw::normal(rng));
        }
        let densities = target.log_densities(&self.proposals, watch)?.into_iter();
        let weighed = densities.zip(self.proposals.column_iter());
        self.unused = weighed
            .map(|(density, theta)| [density, self.weigh(density, theta.norm_squared())])
            .collect();
        Ok(())
    }
}
