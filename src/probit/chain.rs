//! The probit's state, and how often each move runs: chosen in warm-up from counts, and never from
//! the clock.

use nalgebra::{DVector, Dyn, Storage, Vector};
use serde::{Deserialize, Serialize};

use super::marginal::Evidence;
use super::moves::{Gibbs, Hamiltonian, Independence};
use super::target::{Target, standard_normal};
use crate::error::{Result, require};
use crate::math::rng::Rng;
use crate::run::schema::{Dtype, Parameter, Schema, Trace, Transform};
use crate::run::{Chain, Model, Moves, Phase, Report, Sweep, Watch};

pub const BETA: Parameter = Parameter {
    name: "beta",
    axes: &["coefficient"],
    dtype: Dtype::Float64,
    transform: Transform::None,
    watched: true,
};
pub const CUTPOINTS: Parameter = Parameter {
    name: "cutpoints",
    axes: &["cutpoint"],
    ..BETA
};

/// An acceptance rate from which independence steps need no Hamiltonian help.
const NEARLY_NORMAL: f64 = 0.8;
const MAX_CYCLE: usize = 32;
const MAX_PROPOSALS: usize = 16;

pub struct Probit {
    pub target: Target,
    /// False for the plain Gibbs sampler.
    pub accelerate: bool,
}

/// Every sweep makes `proposals` independence steps. One in `length` begins with a Gibbs step and,
/// if the posterior `is_skewed`, a Hamiltonian trajectory.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cycle {
    length: usize,
    /// How far the cycle has come.
    place: usize,
    pub proposals: usize,
    pub is_skewed: bool,
    /// The gradients in a trajectory.
    pub leaps: usize,
    /// What the independence steps have done since warm-up began.
    pub independence: Report,
}

impl Cycle {
    /// A Gibbs step costs about five proposals. With few rows neither costs much, and Chib's
    /// estimate gains from every Gibbs step.
    pub fn untuned(target: &Target, accelerate: bool) -> Self {
        let longest = if accelerate { MAX_CYCLE } else { 1 };
        let length = (target.rows[0].count() / 32).clamp(1, longest);
        Self {
            length,
            place: length - 1,
            proposals: 1,
            ..Self::default()
        }
    }

    fn acceptance(&self) -> f64 {
        self.independence.accepted as f64 / self.independence.tries.max(1) as f64
    }

    /// The first half of warm-up measures the acceptance rate. If it is low, the second half tunes
    /// the trajectories, and then independence steps get about the work of one. Even where few are
    /// accepted, they serve the marginal likelihood.
    fn tune(&mut self, target: &Target, phase: Phase) {
        if phase.starts_warmup() {
            *self = Self::untuned(target, true);
        } else if phase.starts_second_half() && self.acceptance() < NEARLY_NORMAL {
            (self.is_skewed, self.length) = (true, 1);
        } else if phase.ends_warmup() && self.is_skewed {
            let (work, acceptance) = (2 * self.leaps, self.acceptance());
            self.proposals = ((2.0 / acceptance).ceil() as usize).min(work.clamp(4, MAX_PROPOSALS));
            self.length = (work / self.proposals).clamp(1, 1 + (acceptance * 8.0) as usize);
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct State {
    theta: DVector<f64>,
    /// At θ, if it is known.
    log_density: Option<f64>,
    pub cycle: Cycle,
    pub evidence: Evidence,
}

impl State {
    pub fn new(model: &Probit, theta: DVector<f64>) -> Self {
        let cycle = Cycle::untuned(&model.target, model.accelerate);
        Self {
            theta,
            log_density: None,
            cycle,
            evidence: Evidence::default(),
        }
    }

    pub fn starts_cycle(&self) -> bool {
        self.cycle.place == 0
    }

    pub fn theta(&self) -> &DVector<f64> {
        &self.theta
    }

    pub fn theta_mut(&mut self) -> &mut DVector<f64> {
        self.log_density = None;
        &mut self.theta
    }

    pub fn move_to(&mut self, theta: &Vector<f64, Dyn, impl Storage<f64, Dyn>>, log_density: f64) {
        self.theta.copy_from(theta);
        self.log_density = Some(log_density);
    }

    pub fn log_density(&mut self, target: &Target) -> f64 {
        *self
            .log_density
            .get_or_insert_with(|| target.at(self.theta.clone()).log_density)
    }
}

impl Probit {
    /// It starts twice as spread out as the posterior, so that R-hat means something.
    pub fn chain(&self, mut rng: Rng) -> Chain<Self> {
        let mut theta = standard_normal(self.target.dimension(), &mut rng) * 2.0;
        // Cutpoints are in order at θ = 0.
        while self.target.cutpoints > 1
            && theta.amax() > 0.0
            && self.target.at(theta.clone()).log_density == f64::NEG_INFINITY
        {
            theta *= 0.5;
        }
        Chain::new(State::new(self, theta), self.moves(), rng)
    }
}

impl Model for Probit {
    type State = State;

    /// A prime that is longer than any cycle, so that each move is timed as often as it runs.
    const STRIDE: usize = 37;

    fn schema(&self) -> Schema {
        let cutpoints = self.target.cutpoints;
        let mut schema = vec![(&BETA, vec![self.target.dimension() - cutpoints])];
        schema.extend((cutpoints > 0).then(|| (&CUTPOINTS, vec![cutpoints])));
        schema
    }

    fn moves(&self) -> Moves<Self> {
        let mut moves: Moves<Self> = Vec::new();
        if self.target.conditional.is_some() {
            moves.push(Box::new(Gibbs::default()));
        }
        if self.accelerate {
            moves.push(Box::new(Hamiltonian::new(&self.target)));
            moves.push(Box::new(Independence::new(&self.target)));
        }
        moves
    }

    fn begin_sweep(&self, state: &mut State, sweep: &Sweep<'_>) -> Result<()> {
        if sweep.phase.starts_warmup() {
            state.evidence = Evidence::default();
        }
        if self.accelerate {
            state.cycle.tune(&self.target, sweep.phase);
        }
        let next = state.cycle.place + 1;
        state.cycle.place = if next < state.cycle.length { next } else { 0 };
        Ok(())
    }

    fn record(&self, state: &mut State, trace: &mut Trace<'_>, _: &Watch) -> Result<()> {
        let beta = trace.float64(&BETA);
        if self.target.cutpoints == 0 {
            self.target.restore(&state.theta, beta);
        } else {
            let mut both = vec![0.0; self.target.dimension()];
            self.target.restore(&state.theta, &mut both);
            beta.copy_from_slice(&both[..beta.len()]);
            trace
                .float64(&CUTPOINTS)
                .copy_from_slice(&both[beta.len()..]);
        }
        require(
            beta.iter().all(|b| b.is_finite()),
            super::model::OUT_OF_RANGE,
        )
    }
}
