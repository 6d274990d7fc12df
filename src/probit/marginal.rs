//! The log marginal likelihood, by bridge sampling (Meng and Wong 1996) and by Chib (1995).

use super::target::Target;
use crate::chains::Watch;
use crate::error::Result;
use crate::math::normal::LN_SQRT_2PI;

/// What one chain records for the two estimates.
#[derive(Debug, Default)]
pub struct Evidence {
    /// For each draw, log(target/proposal) at a proposal and at the draw.
    pub weights: Vec<[f64; 2]>,
    /// What each Gibbs step returned.
    pub distances: Vec<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Marginal {
    pub bridge: f64,
    pub standard_error: f64,
    pub chib: f64,
}

impl Marginal {
    pub(super) fn new(target: &Target, chains: &[Evidence], watch: &Watch) -> Result<Self> {
        let weights = chains.iter().flat_map(|chain| &chain.weights);
        let (bridge, standard_error) = bridge(weights.copied().collect(), watch)?;
        Ok(Self {
            bridge: target.log_constant + bridge,
            standard_error,
            chib: target.log_constant + chib(target, chains),
        })
    }
}

/// The density at the mode, over the mean of its conditional density given each z.
fn chib(target: &Target, chains: &[Evidence]) -> f64 {
    let distances = chains.iter().flat_map(|chain| &chain.distances);
    let least = distances.clone().fold(f64::INFINITY, |a, &b| a.min(b));
    let sum: f64 = distances.clone().map(|d| (0.5 * (least - d)).exp()).sum();
    let scales = target.conditional_root.diagonal();
    let log_peak: f64 = scales.iter().map(|scale| scale.ln() - LN_SQRT_2PI).sum();
    let ordinate = log_peak - 0.5 * least + (sum / distances.count() as f64).ln();
    target.at(target.mode.clone()).log_density - ordinate
}

/// Solves Σ w/(w + Z) over proposals = Σ Z/(w + Z) over draws, for log Z and its standard error.
///
/// Every term lies in [0, 1], so the error is finite and can be estimated even where importance
/// weights are wild. It comes from batch means of the two terms together, since draws are
/// correlated both with each other and with the proposals.
fn bridge(mut weights: Vec<[f64; 2]>, watch: &Watch) -> Result<(f64, f64)> {
    let count = weights.len() as f64;
    let centre = weights.iter().map(|pair| pair[1]).sum::<f64>() / count;
    for weight in weights.as_flattened_mut() {
        *weight = (*weight - centre).clamp(-300.0, 300.0).exp();
    }
    let sums = |weights: &[[f64; 2]], z: f64| {
        weights.iter().fold([0.0; 2], |[a, b], [proposed, drawn]| {
            [a + proposed / (proposed + z), b + z / (drawn + z)]
        })
    };
    // log(a/b) falls in log Z with a slope between 0 and 2, so these steps never diverge.
    let mut z = 1.0;
    for _ in 0..200 {
        watch.check()?;
        let [a, b] = sums(&weights, z);
        z *= (a / b).powf(0.8);
        if (a / b).ln().abs() < 1e-5 {
            break;
        }
    }
    let [a, b] = sums(&weights, z);
    let batches = weights.chunks(count.sqrt() as usize);
    let correction = batches.len() as f64 / (batches.len() - 1) as f64;
    let influences = batches
        .map(|batch| sums(batch, z))
        .map(|s| s[0] / a - s[1] / b);
    let variance = correction * influences.map(|x| x * x).sum::<f64>();
    Ok((centre + z.ln(), variance.sqrt()))
}
