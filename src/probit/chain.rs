//! One chain: how often each move runs, chosen in warm-up from counts and never from the clock.

use nalgebra::{DMatrix, DVector};

use super::Settings;
use super::gibbs::Gibbs;
use super::hamiltonian::Hamiltonian;
use super::independence::Independence;
use super::marginal::Evidence;
use super::target::{Target, standard_normal};
use crate::chains::{Rng, Watch};
use crate::error::Result;

/// The marginal likelihood rests on at least this many draws in all, however few are kept.
const MIN_EVIDENCE: usize = 2000;
/// The warm-up of a pilot run, and of the marginal likelihood's own run after plain Gibbs.
const SHORT_WARMUP: usize = 128;
const PILOT_DRAWS: usize = 1000;
/// An acceptance rate from which independence steps need no Hamiltonian help.
const NEARLY_NORMAL: f64 = 0.8;
const MAX_CYCLE: usize = 32;
const MAX_PROPOSALS: usize = 16;

/// A cycle is one Gibbs step, perhaps one trajectory, and then `draws` draws, each of which is
/// `proposals` independence steps on from the last.
#[derive(Debug, Clone, Copy)]
struct Cycle {
    hamiltonian: Option<Hamiltonian>,
    draws: usize,
    proposals: usize,
}

impl Cycle {
    /// A Gibbs step costs about five proposals. With few rows neither costs much, and Chib's
    /// estimate gains from every Gibbs step.
    fn nearly_normal(target: &Target) -> Self {
        Self {
            hamiltonian: None,
            draws: (target.rows.count() / 32).clamp(1, MAX_CYCLE),
            proposals: 1,
        }
    }

    /// Independence steps get about the work of a trajectory. Even where few are accepted, they
    /// serve the marginal likelihood.
    fn skewed(hamiltonian: Hamiltonian, acceptance: f64) -> Self {
        let work = 2 * hamiltonian.leaps();
        let proposals = ((2.0 / acceptance).ceil() as usize).min(work.clamp(4, MAX_PROPOSALS));
        Self {
            hamiltonian: Some(hamiltonian),
            draws: (work / proposals).clamp(1, 1 + (acceptance * 8.0) as usize),
            proposals,
        }
    }
}

struct Chain<'a> {
    target: &'a Target,
    theta: DVector<f64>,
    gibbs: Gibbs<'a>,
    independence: Independence<'a>,
    evidence: Evidence,
    /// Whether kept draws count as progress.
    reports: bool,
    rng: Rng,
    watch: &'a Watch,
}

/// Fills `kept` with draws of β.
pub fn run(
    target: &Target,
    settings: Settings,
    rng: Rng,
    kept: &mut [f64],
    watch: &Watch,
) -> Result<Evidence> {
    let mut chain = Chain::new(target, rng, watch);
    let mut tuned = None;
    if settings.accelerate {
        let cycle = *tuned.insert(chain.warm_up(settings.warmup)?);
        chain.advance(cycle, settings.draws, kept)?;
    } else {
        chain.plain_gibbs(settings.warmup, kept)?;
    }
    target.restore(kept, watch)?;
    let lacking = MIN_EVIDENCE
        .div_ceil(settings.chains)
        .saturating_sub(chain.evidence.draws.len());
    if target.prior.root.is_square() && lacking > 0 {
        let cycle = tuned.map_or_else(|| chain.warm_up(SHORT_WARMUP), Ok)?;
        chain.advance(cycle, lacking, &mut [])?;
    }
    Ok(chain.evidence)
}

/// Draws of θ, one to a column, unless a short warm-up finds the posterior nearly normal.
pub fn pilot(target: &Target, rng: Rng, watch: &Watch) -> Result<Option<DMatrix<f64>>> {
    let mut chain = Chain::new(target, rng, watch);
    let cycle = chain.warm_up(SHORT_WARMUP)?;
    if cycle.hamiltonian.is_none() {
        return Ok(None);
    }
    let mut thetas = DMatrix::zeros(target.dimension(), PILOT_DRAWS);
    chain.reports = false;
    chain.advance(cycle, PILOT_DRAWS, thetas.as_mut_slice())?;
    Ok(Some(thetas))
}

impl<'a> Chain<'a> {
    fn new(target: &'a Target, mut rng: Rng, watch: &'a Watch) -> Self {
        Self {
            target,
            // Twice as spread out as the posterior, so that R-hat means something.
            theta: standard_normal(target.dimension(), &mut rng) * 2.0,
            gibbs: Gibbs::new(target, &mut rng),
            independence: Independence::new(target),
            evidence: Evidence::default(),
            reports: true,
            rng,
            watch,
        }
    }

    fn plain_gibbs(&mut self, warmup: usize, kept: &mut [f64]) -> Result<()> {
        for _ in 0..warmup {
            self.watch.check()?;
            self.gibbs.step(&mut self.theta, false, &mut self.rng);
        }
        for draw in kept.chunks_exact_mut(self.theta.len()) {
            let distance = self.gibbs.step(&mut self.theta, false, &mut self.rng);
            self.evidence.distances.push(distance);
            draw.copy_from_slice(self.theta.as_slice());
            self.watch.tick(1)?;
        }
        Ok(())
    }

    /// `length` draws measure the acceptance rate. If it is low, as many tune the step size.
    fn warm_up(&mut self, length: usize) -> Result<Cycle> {
        let evidence = std::mem::take(&mut self.evidence);
        let mut cycle = Cycle::nearly_normal(self.target);
        let acceptance = self.advance(cycle, length, &mut [])? as f64 / length.max(1) as f64;
        if acceptance < NEARLY_NORMAL {
            let mut hamiltonian = Hamiltonian::new(self.target);
            for turn in 0..length {
                self.gibbs.step(&mut self.theta, true, &mut self.rng);
                let mut point = self.target.at(self.theta.clone());
                let rate = hamiltonian.step(self.target, &mut point, &mut self.rng, self.watch)?;
                hamiltonian.adapt(rate, turn);
                self.theta = point.theta;
            }
            cycle = Cycle::skewed(hamiltonian, acceptance);
        }
        self.evidence = evidence;
        Ok(cycle)
    }

    /// Makes `length` draws of θ, keeps those that fit in `kept`, and counts accepted proposals.
    fn advance(&mut self, cycle: Cycle, length: usize, kept: &mut [f64]) -> Result<usize> {
        let (target, watch, rng) = (self.target, self.watch, &mut self.rng);
        let mut slots = kept.chunks_exact_mut(target.dimension());
        let mut accepted = 0;
        for first in (0..length).step_by(cycle.draws) {
            self.evidence
                .distances
                .push(self.gibbs.step(&mut self.theta, true, rng));
            let mut point = target.at(self.theta.clone());
            if let Some(hamiltonian) = cycle.hamiltonian {
                hamiltonian.step(target, &mut point, rng, watch)?;
            }
            self.theta = point.theta;
            let mut weight = self
                .independence
                .weigh(point.log_density, self.theta.norm_squared());
            let unfilled = slots.len();
            for _ in first..length.min(first + cycle.draws) {
                for _ in 0..cycle.proposals {
                    let (proposed, moved) =
                        self.independence
                            .step(&mut self.theta, &mut weight, rng, watch)?;
                    self.evidence.proposals.push(proposed);
                    accepted += usize::from(moved);
                }
                self.evidence.draws.push(weight);
                if let Some(slot) = slots.next() {
                    slot.copy_from_slice(self.theta.as_slice());
                }
            }
            watch.tick(if self.reports {
                (unfilled - slots.len()) as u64
            } else {
                0
            })?;
        }
        Ok(accepted)
    }
}
