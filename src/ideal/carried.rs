//! Moves in which x and the bloc parameters, log σ and the coefficients, go together.

use std::ops::Range;

use super::context::Context;
use super::likelihood::Expansions;
use super::params::Params;
use super::warp::{Companion, Field};
use crate::blocs::Blocs;
use crate::chains::Rng;
use crate::error::Result;
use crate::math::draw;
use crate::math::newton::{Newton, Relaxation};

/// With more non-zero coefficients than this, only the intercepts move. The move changes neither
/// the labels nor which coefficients are zero, so it may depend on them.
const MAX_CARRIED: usize = 30;

pub struct Carried<'a> {
    blocs: &'a mut Blocs,
    /// The (slot, column) of each coefficient that moves. A shift holds log σ and then these.
    coefficients: Vec<(usize, usize)>,
    /// Each slot's stretch of `coefficients`.
    runs: Vec<Range<usize>>,
}

impl<'a> Carried<'a> {
    pub fn new(blocs: &'a mut Blocs) -> Self {
        let mut coefficients = Vec::new();
        for (slot, bloc) in blocs
            .slots
            .iter()
            .enumerate()
            .filter(|(_, bloc)| bloc.size > 0)
        {
            coefficients.extend(
                (0..bloc.gamma.len())
                    .filter(|&k| bloc.gamma[k] != 0.0)
                    .map(|k| (slot, k)),
            );
        }
        if coefficients.len() > MAX_CARRIED {
            coefficients.retain(|&(_, k)| k == 0);
        }
        let start = |slot| coefficients.partition_point(|&(other, _)| other < slot);
        let runs = (0..blocs.slots.len())
            .map(|slot| start(slot)..start(slot + 1))
            .collect();
        Self {
            blocs,
            coefficients,
            runs,
        }
    }

    /// The places in a shift that move a member's mean, each with its covariate.
    #[inline(always)]
    fn levers(&self, member: usize) -> impl Iterator<Item = (usize, f64)> {
        let z = self.blocs.design.row(member);
        self.runs[self.blocs.label(member)]
            .clone()
            .map(move |index| (1 + index, z[self.coefficients[index].1]))
    }

    /// A member's mean after `shift`.
    #[inline(always)]
    fn mean(&self, member: usize, shift: &[f64]) -> f64 {
        self.blocs.own_mean(member)
            + self
                .levers(member)
                .map(|(at, z)| z * shift[at])
                .sum::<f64>()
    }

    /// Adds the expansion of the log prior of the shifted parameters, from place `first` on.
    fn expand_prior(&self, shift: &[f64], first: usize, newton: &mut Newton) -> f64 {
        let prior = &self.blocs.prior;
        let sigma = self.blocs.sigma * shift[0].exp();
        let mut value = prior.log_sigma(sigma) + shift[0];
        newton.gradient[first] += 1.0 - 2.0 / (1.0 + (prior.sigma_scale / sigma).powi(2));
        *newton.precision.at_mut(first, first) += 1.0;
        for ((&(slot, k), shift), at) in self.coefficients.iter().zip(&shift[1..]).zip(first + 1..)
        {
            let gamma = self.blocs.slots[slot].gamma[k] + shift;
            value += prior.log_slab_shape(gamma);
            newton.gradient[at] -= prior.slab_gradient(gamma);
            *newton.precision.at_mut(at, at) += prior.slab_gradient(gamma) / gamma;
        }
        value
    }

    /// The log posterior after `shift`, and its expansion, with the residuals (x − mean)/σ fixed.
    fn expand_uncentred(&self, x: &[f64], likelihood: &Expansions, shift: &[f64]) -> (f64, Newton) {
        let (mut newton, mut derivatives) = (Newton::default(), Vec::new());
        newton.reset(shift.len(), shift.len() - 1);
        for (member, x) in x.iter().enumerate() {
            let votes = likelihood.row(member);
            let root = votes.information[0].sqrt() + 1e-9;
            let levers = [(0, x - self.mean(member, shift))]
                .into_iter()
                .chain(self.levers(member));
            derivatives.clear();
            derivatives.extend(levers.map(|(at, lever)| (at, root * lever)));
            newton.add_residual(-votes.gradient[0] / root, &derivatives);
        }
        (
            likelihood.total() + self.expand_prior(shift, 0, &mut newton),
            newton,
        )
    }
}

impl Companion for Carried<'_> {
    fn size(&self) -> usize {
        1 + self.coefficients.len()
    }

    fn expand(&self, field: &Field, x: &[f64], shift: &[f64], newton: &mut Newton) -> f64 {
        let (first, members) = (field.knots.len(), x.len() as f64);
        let mut value = self.expand_prior(shift, first, newton) - members * shift[0];
        newton.gradient[first] -= members;
        let (root, mut derivatives) = ((-shift[0]).exp() / self.blocs.sigma, Vec::new());
        for (member, &x) in x.iter().enumerate() {
            let residual = (x - self.mean(member, shift)) * root;
            derivatives.clear();
            derivatives.extend(field.hats(member, x, root));
            derivatives.push((first, -residual));
            derivatives.extend(self.levers(member).map(|(at, z)| (first + at, -root * z)));
            value += newton.add_residual(residual, &derivatives);
        }
        value
    }

    fn accept(&mut self, shift: &[f64]) {
        self.blocs.sigma *= shift[0].exp();
        for (&(slot, k), shift) in self.coefficients.iter().zip(&shift[1..]) {
            self.blocs.slots[slot].gamma[k] += shift;
        }
    }
}

/// A Metropolis step for σ and the coefficients that takes each bloc's members along. Where the
/// votes place members less sharply than their bloc does, x and the blocs otherwise pin each other.
#[derive(Debug, Clone, Default)]
pub struct Uncentred {
    /// A running mean, over warm-up, of the share of members for whom that is so.
    need: f64,
    relaxation: Relaxation,
    proposed: Expansions,
}

impl Uncentred {
    /// `current` is kept true to `params`.
    pub fn update(
        &mut self,
        context: &Context<'_>,
        params: &mut Params,
        current: &mut Expansions,
        mut carried: Carried<'_>,
        rng: &mut Rng,
    ) -> Result<()> {
        let members = 0..params.x.len();
        if context.phase.is_warmup() {
            let precision = carried.blocs.sigma.powi(-2);
            let vague = members
                .clone()
                .filter(|&i| current.row(i).information[0] < precision)
                .count();
            self.need += 0.05 * (vague as f64 / members.len() as f64 - self.need);
        }
        if self.need < 0.1 {
            return Ok(());
        }
        let mut shift = vec![0.0; carried.size()];
        let (value, mut newton) = carried.expand_uncentred(&params.x, current, &shift);
        let a = self.relaxation.draw(rng);
        let there = newton.propose(a, &mut shift, rng);
        let growth = shift[0].exp();
        let x =
            Vec::from_iter(members.map(|i| {
                carried.mean(i, &shift) + growth * (params.x[i] - carried.blocs.own_mean(i))
            }));
        self.proposed.evaluate(context, &x, &params.items, false)?;
        let (moved_value, mut newton) = carried.expand_uncentred(&x, &self.proposed, &shift);
        let log_ratio = moved_value - value + newton.log_density_back(a, &shift) - there;
        if context.phase.is_warmup() {
            self.relaxation.adapt(a, log_ratio);
        }
        if draw::accept(rng, log_ratio) {
            params.x = x;
            std::mem::swap(current, &mut self.proposed);
            carried.accept(&shift);
        }
        Ok(())
    }
}
