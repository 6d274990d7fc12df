//! Ideal points under the bloc prior: the joint (label, x) step, and the shift and scale moves.

use super::chain::Context;
use super::likelihood::{Expansion, Expansions};
use super::params::Params;
use crate::blocs::Blocs;
use crate::chains::Rng;
use crate::error::Result;
use crate::math::draw;
use crate::math::newton::{Newton, Relaxation};

#[derive(Debug, Clone)]
pub struct Clustered {
    pub blocs: Blocs,
    relaxations: Vec<Relaxation>,
    proposed: Expansions,
}

/// The prior of (label, x) given the blocs and their shares. Blocs are counted as in `alive`.
struct PointPrior {
    members: usize,
    means: Vec<f64>,
    log_shares: Vec<f64>,
    variance: f64,
}

impl PointPrior {
    /// Each bloc's probability, if the member's likelihood were the quadratic that matches it at x.
    fn label_chances(&self, member: usize, x: f64, votes: Expansion<'_>, chances: &mut [f64]) {
        let (gradient, information) = (votes.gradient[0], votes.information[0]);
        let damping = (1.0 + information * self.variance).recip();
        for (bloc, chance) in chances.iter_mut().enumerate() {
            let gap = self.means[bloc * self.members + member] - x;
            *chance = self.log_shares[bloc] + gap * (gradient - information * gap / 2.0) * damping;
        }
        draw::normalise(chances);
    }

    fn log_density(&self, member: usize, bloc: usize, x: f64) -> f64 {
        let residual = x - self.means[bloc * self.members + member];
        self.log_shares[bloc] - residual * residual / (2.0 * self.variance)
    }

    /// The expansion at x of the member's log posterior within `bloc`.
    #[inline(always)]
    fn expand(
        &self,
        member: usize,
        bloc: usize,
        x: f64,
        votes: Expansion<'_>,
        newton: &mut Newton,
    ) {
        newton.reset(1, 0);
        let residual = x - self.means[bloc * self.members + member];
        newton.gradient[0] = votes.gradient[0] - residual / self.variance;
        *newton.precision.at_mut(0, 0) = votes.information[0] + self.variance.recip();
    }
}

impl Clustered {
    pub fn new(blocs: Blocs) -> Self {
        Self {
            relaxations: vec![Relaxation::default(); blocs.design.members],
            proposed: Expansions::default(),
            blocs,
        }
    }

    /// One Metropolis step for each member: a bloc is proposed, and then x within it. A member with
    /// few votes is thus proposed from the prior mixture. `current` is kept true to `params`.
    pub fn update_points(
        &mut self,
        context: &Context<'_>,
        params: &mut Params,
        current: &mut Expansions,
        rng: &mut Rng,
    ) -> Result<()> {
        let blocs = &mut self.blocs;
        let prior = PointPrior {
            members: params.x.len(),
            means: blocs.means(),
            log_shares: blocs.blocs().map(|bloc| bloc.share.ln()).collect(),
            variance: blocs.sigma.powi(2),
        };
        let mut place = vec![0; blocs.slots.len()];
        blocs
            .alive
            .iter()
            .enumerate()
            .for_each(|(bloc, &slot)| place[slot] = bloc);
        let (mut newton, mut chances, mut x) = (
            Newton::default(),
            prior.log_shares.clone(),
            params.x.clone(),
        );
        let forward = Vec::from_iter(x.iter_mut().enumerate().map(|(member, x)| {
            let (from, mut step) = (place[blocs.label(member)], [0.0]);
            prior.label_chances(member, *x, current.row(member), &mut chances);
            let to = draw::categorical(rng, &chances);
            let a = if to == from {
                self.relaxations[member].draw(rng)
            } else {
                0.0
            };
            prior.expand(member, to, *x, current.row(member), &mut newton);
            let there = newton.propose(a, &mut step, rng);
            *x += step[0];
            ([from, to], a, chances[to], there)
        }));
        self.proposed.evaluate(context, &x, &params.items, false)?;
        for (member, ([from, to], a, chance, there)) in forward.into_iter().enumerate() {
            let (old, new, votes) = (params.x[member], x[member], self.proposed.row(member));
            let gain = votes.value + prior.log_density(member, to, new)
                - (current.row(member).value + prior.log_density(member, from, old));
            prior.label_chances(member, new, votes, &mut chances);
            prior.expand(member, from, new, votes, &mut newton);
            let log_ratio =
                gain + (chances[from] / chance).ln() + newton.log_density_back(a, &[new - old])
                    - there;
            if context.settle(&mut self.relaxations[member], a, gain, log_ratio)
                || draw::accept(rng, log_ratio)
            {
                params.x[member] = new;
                current.copy_row(member, &self.proposed);
                blocs.assign(member, blocs.alive[to]);
            }
        }
        Ok(())
    }

    /// x + c, every intercept + c, and α − cβ.
    pub fn shift(&mut self, context: &Context<'_>, params: &mut Params, rng: &mut Rng) {
        let (blocs, prior) = (&mut self.blocs, context.model.alpha_precision);
        let linear = prior
            * params
                .each_item()
                .map(|theta| theta[0] * theta[1])
                .sum::<f64>();
        let precision = prior
            * params
                .each_item()
                .map(|theta| theta[1].powi(2))
                .sum::<f64>();
        let width = 3.0 / (precision + blocs.prior.slab_scale.powi(-2)).sqrt();
        let c = draw::slice(rng, width, |c| {
            let intercepts = blocs
                .blocs()
                .map(|bloc| blocs.prior.log_slab_shape(bloc.gamma[0] + c));
            c * (linear - precision * c / 2.0) + intercepts.sum::<f64>()
        });
        params.x.iter_mut().for_each(|x| *x += c);
        params
            .each_item_mut()
            .for_each(|theta| theta[0] -= c * theta[1]);
        blocs
            .alive
            .iter()
            .for_each(|&slot| blocs.slots[slot].gamma[0] += c);
    }

    /// (x, γ, σ) · s and β / s.
    pub fn scale(&mut self, context: &Context<'_>, params: &mut Params, rng: &mut Rng) {
        let slopes = context.model.beta_precision
            * params
                .each_item()
                .map(|theta| theta[1].powi(2))
                .sum::<f64>();
        let items = context.votes.items();
        let log_density = |log| log_scale_density(&self.blocs, items, slopes, log);
        let s = draw::slice(rng, 2.0 / (items as f64).sqrt(), log_density).exp();
        params.x.iter_mut().for_each(|x| *x *= s);
        params.each_item_mut().for_each(|theta| theta[1] /= s);
        self.blocs.sigma *= s;
        for &slot in &self.blocs.alive {
            self.blocs.slots[slot]
                .gamma
                .iter_mut()
                .for_each(|value| *value *= s);
        }
    }
}

/// The log density of `log` = log s, where `slopes` is Σβ²/σ_β². The Jacobian has a power of s for
/// each x, non-zero coefficient and σ, less one for each β; those of x cancel against σ⁻ᴺ.
pub fn log_scale_density(blocs: &Blocs, items: usize, slopes: f64, log: f64) -> f64 {
    let s = log.exp();
    let moving = blocs
        .blocs()
        .flat_map(|bloc| &bloc.gamma)
        .filter(|&&value| value != 0.0);
    moving
        .map(|value| log + blocs.prior.log_slab_shape(s * value))
        .sum::<f64>()
        + (1.0 - items as f64) * log
        - slopes / (2.0 * s * s)
        + blocs.prior.log_sigma(s * blocs.sigma)
}
