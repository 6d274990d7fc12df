//! The bloc parameters that move together with x, in the warp and the noncentred move: log σ and
//! the coefficients.

use std::ops::Range;

use crate::blocs::Blocs;
use crate::ideal::likelihood::Expansions;
use crate::ideal::moves::{Companion, Field};
use crate::mcmc::newton::Newton;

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
    fn loadings(&self, member: usize) -> impl Iterator<Item = (usize, f64)> {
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
                .loadings(member)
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
            value += prior.coefficients.log_slab_shape(gamma);
            newton.gradient[at] -= prior.coefficients.slab_gradient(gamma);
            *newton.precision.at_mut(at, at) += prior.coefficients.slab_gradient(gamma) / gamma;
        }
        value
    }

    /// Applies `shift` to x, with the residuals (x − mean)/σ fixed.
    pub fn carry(&self, x: &mut [f64], shift: &[f64]) {
        let growth = shift[0].exp();
        for (member, x) in x.iter_mut().enumerate() {
            *x = self.mean(member, shift) + growth * (*x - self.blocs.own_mean(member));
        }
    }

    /// The log posterior after `shift`, and its expansion, with the residuals (x − mean)/σ fixed.
    pub fn expand_noncentred(
        &self,
        x: &[f64],
        likelihood: &Expansions,
        shift: &[f64],
    ) -> (f64, Newton) {
        let (mut newton, mut derivatives) = (Newton::default(), Vec::new());
        newton.reset(shift.len(), shift.len() - 1);
        for (member, x) in x.iter().enumerate() {
            let votes = likelihood.row(member);
            let root = votes.information[0].sqrt() + 1e-9;
            let loadings = [(0, x - self.mean(member, shift))]
                .into_iter()
                .chain(self.loadings(member));
            derivatives.clear();
            derivatives.extend(loadings.map(|(at, loading)| (at, root * loading)));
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
            derivatives.extend(self.loadings(member).map(|(at, z)| (first + at, -root * z)));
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
