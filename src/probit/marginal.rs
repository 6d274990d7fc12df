//! The log marginal likelihood, by bridge sampling (Meng and Wong 1996) and by Chib (1995).

use serde::{Deserialize, Serialize};

use super::chain::{Probit, State};
use super::target::Target;
use crate::error::Result;
use crate::math::normal::LN_SQRT_2PI;
use crate::run::Watch;
use crate::run::{Chain, Chains, Model, Phase, each};

const MAX_STEPS: usize = 200;
/// The estimates rest on at least this many draws in all, however few are kept.
const MIN_DRAWS: usize = 2000;

/// What one chain records for the two estimates.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// log(target/proposal) at each draw.
    pub draws: Vec<f64>,
    /// The same at each proposal, of which every draw had equally many.
    pub proposals: Vec<f64>,
    /// What each Gibbs step returned.
    pub distances: Vec<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Marginal {
    pub bridge: f64,
    pub standard_error: f64,
    /// There if the chains made Gibbs steps.
    pub chib: Option<f64>,
}

impl Marginal {
    /// There is none unless the prior is proper. The chains are not disturbed.
    pub fn of(run: &Chains<Probit>, watch: &Watch) -> Result<Option<Self>> {
        let (model, least) = (&run.model, MIN_DRAWS.div_ceil(run.chains.len()));
        if !model.target.prior.root.is_square() {
            return Ok(None);
        }
        let evidence = each(&run.chains, watch, |chain| {
            gather(model, chain, least, watch)
        })?;
        Self::new(&model.target, evidence, watch).map(Some)
    }

    fn new(target: &Target, mut chains: Vec<Evidence>, watch: &Watch) -> Result<Self> {
        let (bridge, standard_error) = bridge(&mut chains, watch)?;
        Ok(Self {
            bridge: target.log_constant + bridge,
            standard_error,
            chib: chib(target, &chains).map(|chib| target.log_constant + chib),
        })
    }
}

/// A chain's evidence, made up to `least` draws by running a copy on. Plain Gibbs makes no
/// proposals to bridge with, so an accelerated chain takes over from it.
fn gather(model: &Probit, chain: &Chain<Probit>, least: usize, watch: &Watch) -> Result<Evidence> {
    let own = &chain.state.evidence;
    if own.draws.len() >= least {
        return Ok(own.clone());
    }
    let accelerated = &Probit {
        target: model.target.clone(),
        accelerate: true,
    };
    let mut copy = match model.accelerate {
        true => chain.duplicate(model)?,
        false => {
            let state = State::new(accelerated, chain.state.theta().clone());
            let mut copy = Chain::new(state, accelerated.moves(), chain.rng.clone());
            copy.warm_up(accelerated, super::SHORT_WARMUP, watch)?;
            copy.state.evidence.distances.clone_from(&own.distances);
            copy
        }
    };
    (own.draws.len()..least).try_for_each(|_| copy.sweep(accelerated, Phase::Sampling, watch))?;
    Ok(copy.state.evidence)
}

/// The density at the mode, over the mean of its conditional density given each z.
fn chib(target: &Target, chains: &[Evidence]) -> Option<f64> {
    let scales = target.conditional.as_ref()?.root.diagonal();
    let distances = chains.iter().flat_map(|chain| &chain.distances);
    let least = distances.clone().fold(f64::INFINITY, |a, &b| a.min(b));
    let sum: f64 = distances.clone().map(|d| (0.5 * (least - d)).exp()).sum();
    let log_peak: f64 = scales.iter().map(|scale| scale.ln() - LN_SQRT_2PI).sum();
    let ordinate = log_peak - 0.5 * least + (sum / distances.count() as f64).ln();
    Some(target.at(target.mode.clone()).log_density - ordinate)
}

/// Solves Σ w/(w + kZ) over proposals = Σ kZ/(w + kZ) over draws, where a chain has k proposals
/// for each draw, for log Z and its standard error.
///
/// Every term lies in [0, 1], so the error can be estimated even where importance weights are wild.
/// It comes from batch means of the two sides together, since draws are correlated both with each
/// other and with the proposals.
fn bridge(chains: &mut [Evidence], watch: &Watch) -> Result<(f64, f64)> {
    let count = chains.iter().map(|chain| chain.draws.len()).sum::<usize>() as f64;
    let centre = chains.iter().flat_map(|chain| &chain.draws).sum::<f64>() / count;
    for chain in chains.iter_mut() {
        watch.check()?;
        for weight in chain.draws.iter_mut().chain(&mut chain.proposals) {
            *weight = (*weight - centre).clamp(-300.0, 300.0).exp();
        }
    }
    let (mut z, mut steps) = (1.0, 0);
    loop {
        let mut batches = Vec::new();
        for chain in chains.iter() {
            let (k, size) = (
                chain.proposals.len() / chain.draws.len(),
                count.sqrt() as usize,
            );
            let level = k as f64 * z;
            for (proposals, draws) in chain
                .proposals
                .chunks(k * size)
                .zip(chain.draws.chunks(size))
            {
                watch.check()?;
                let left: f64 = proposals.iter().map(|w| w / (w + level)).sum();
                batches.push((left, draws.iter().map(|w| level / (w + level)).sum::<f64>()));
            }
        }
        let (left, right) = batches
            .iter()
            .fold((0.0, 0.0), |sum, b| (sum.0 + b.0, sum.1 + b.1));
        if (left / right).ln().abs() < 1e-5 || steps == MAX_STEPS {
            let squares: f64 = batches
                .iter()
                .map(|b| (b.0 / left - b.1 / right).powi(2))
                .sum();
            let variance = squares * batches.len() as f64 / (batches.len() - 1) as f64;
            return Ok((centre + z.ln(), variance.sqrt()));
        }
        // log(left/right) falls in log Z with a slope between 0 and 2, so this cannot diverge.
        z *= (left / right).powf(0.9);
        steps += 1;
    }
}
