//! One chain: how often each move runs, chosen in warm-up from counts and never from the clock.

use nalgebra::DVector;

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
/// Warm-up draws for the marginal likelihood's own run, when the kept draws are plain Gibbs.
const EVIDENCE_WARMUP: usize = 100;
/// An acceptance rate from which independence steps need no Hamiltonian help.
const NEARLY_NORMAL: f64 = 0.8;
const MAX_CYCLE: usize = 32;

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

    /// Independence steps get about the work of a trajectory, unless they do not pay: then one is
    /// left, for the marginal likelihood.
    fn skewed(hamiltonian: Hamiltonian, acceptance: f64) -> Self {
        let (work, needed) = (2 * hamiltonian.leaps(), (1.5 / acceptance).ceil() as usize);
        let pays = needed <= work.clamp(4, 64);
        Self {
            hamiltonian: Some(hamiltonian),
            draws: if pays {
                (work / needed).clamp(1, MAX_CYCLE)
            } else {
                1
            },
            proposals: if pays { needed } else { 1 },
        }
    }
}

struct Chain<'a> {
    target: &'a Target,
    theta: DVector<f64>,
    gibbs: Gibbs<'a>,
    independence: Independence<'a>,
    evidence: Evidence,
    rng: Rng,
    watch: &'a Watch,
}

/// Fills `kept` with draws of β.
pub fn run(
    target: &Target,
    settings: Settings,
    mut rng: Rng,
    kept: &mut [f64],
    watch: &Watch,
) -> Result<Evidence> {
    let p = target.dimension();
    let mut chain = Chain {
        target,
        // Twice as spread out as the posterior, so that R-hat means something.
        theta: standard_normal(p, &mut rng) * 2.0,
        gibbs: Gibbs::new(target, settings.accelerate, &mut rng),
        independence: Independence::new(target),
        evidence: Evidence::default(),
        rng,
        watch,
    };
    let mut tuned = None;
    if settings.accelerate {
        let cycle = *tuned.insert(chain.warm_up(settings.warmup)?);
        chain.advance(cycle, settings.draws, kept)?;
    } else {
        chain.plain_gibbs(settings.warmup, kept)?;
    }
    target.restore(kept, watch)?;
    let wanted = MIN_EVIDENCE.div_ceil(settings.chains);
    if target.prior.root.is_square() && chain.evidence.weights.len() < wanted {
        let cycle = tuned.map_or_else(|| chain.warm_up(EVIDENCE_WARMUP), Ok)?;
        chain.advance(cycle, wanted - chain.evidence.weights.len(), &mut [])?;
    }
    Ok(chain.evidence)
}

impl Chain<'_> {
    fn plain_gibbs(&mut self, warmup: usize, kept: &mut [f64]) -> Result<()> {
        for _ in 0..warmup {
            self.watch.check()?;
            self.gibbs.step(&mut self.theta, &mut self.rng);
        }
        for draw in kept.chunks_exact_mut(self.theta.len()) {
            let distance = self.gibbs.step(&mut self.theta, &mut self.rng);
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
                self.gibbs.step(&mut self.theta, &mut self.rng);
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
                .push(self.gibbs.step(&mut self.theta, rng));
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
                let mut proposed = f64::NAN;
                for _ in 0..cycle.proposals {
                    let outcome =
                        self.independence
                            .step(&mut self.theta, &mut weight, rng, watch)?;
                    proposed = outcome.0;
                    accepted += usize::from(outcome.1);
                }
                self.evidence.weights.push([proposed, weight]);
                if let Some(slot) = slots.next() {
                    slot.copy_from_slice(self.theta.as_slice());
                }
            }
            watch.tick((unfilled - slots.len()) as u64)?;
        }
        Ok(accepted)
    }
}
