//! The bloc parameters that move together with x, in the warp and the noncentred move: each log σ
//! and the coefficients.

use std::ops::Range;

use crate::blocs::Blocs;
use crate::blocs::moments::Moments;
use crate::ideal::likelihood::Expansions;
use crate::ideal::moves::{Companion, Field};
use crate::mcmc::newton::Newton;

/// With more non-zero coefficients than this, only the intercepts move. The move changes neither
/// the labels nor which coefficients are zero, so it may depend on them.
const MAX_CARRIED: usize = 30;

pub struct Carried<'a> {
    blocs: &'a mut Blocs,
    /// The index of each σ that moves.
    sigmas: Vec<usize>,
    /// For each slot, the place of its σ among those.
    sigma_places: Vec<usize>,
    /// The (slot, column) of each coefficient that moves. A shift holds each log σ and then these.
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
        let occupied = (0..blocs.slots.len()).filter(|&slot| blocs.slots[slot].size > 0);
        let mut sigmas = Vec::from_iter(occupied.map(|slot| blocs.sigma_index(slot)));
        sigmas.dedup();
        let place = |slot| sigmas.partition_point(|&index| index < blocs.sigma_index(slot));
        Self {
            sigma_places: (0..blocs.slots.len()).map(place).collect(),
            sigmas,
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
            .map(move |index| (self.sigmas.len() + index, z[self.coefficients[index].1]))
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

    #[inline(always)]
    fn sigma_place(&self, member: usize) -> usize {
        self.sigma_places[self.blocs.label(member)]
    }

    /// Each σ after `shift`.
    fn shifted_sigmas(&self, shift: &[f64]) -> Vec<f64> {
        self.sigmas
            .iter()
            .zip(shift)
            .map(|(&index, log)| self.blocs.slots[index].sigma * log.exp())
            .collect()
    }

    /// Adds the expansion of the log prior of the shifted parameters, from place `first` on.
    fn expand_prior(&self, shift: &[f64], first: usize, newton: &mut Newton) -> f64 {
        let (scales, mut value, skip) = (&self.blocs.scales, 0.0, self.sigmas.len());
        for (sigma, at) in self.shifted_sigmas(shift).into_iter().zip(first..) {
            let (gradient, curvature) = scales.sigma_gradient(sigma * sigma);
            value += scales.log_sigma(sigma);
            newton.gradient[at] -= gradient;
            *newton.precision.at_mut(at, at) += curvature.max(1.0);
        }
        for ((&(slot, k), shift), at) in self
            .coefficients
            .iter()
            .zip(&shift[skip..])
            .zip(first + skip..)
        {
            let gamma = self.blocs.slots[slot].gamma[k] + shift;
            value += scales.log_slab(k, gamma);
            newton.gradient[at] -= scales.slab_gradient(k, gamma);
            *newton.precision.at_mut(at, at) +=
                scales.slab_gradient(k, gamma) / (scales.standard(k, gamma) * scales.of(k));
        }
        value
    }

    /// Applies `shift` to x, with the residuals (x − mean)/σ fixed.
    pub fn carry(&self, x: &mut [f64], shift: &[f64]) {
        let growths = Vec::from_iter(shift[..self.sigmas.len()].iter().map(|log| log.exp()));
        for (member, x) in x.iter_mut().enumerate() {
            *x = self.mean(member, shift)
                + growths[self.sigma_place(member)] * (*x - self.blocs.own_mean(member));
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
        let (moments, mut sums) = (
            Moments::of(&self.blocs.scales, x),
            vec![[0.0; 2]; shift.len()],
        );
        let tilt = moments.tilt();
        for (member, &x) in x.iter().enumerate() {
            let votes = likelihood.row(member);
            let root = votes.information[0].sqrt() + 1e-9;
            derivatives.clear();
            for (at, loading) in [(self.sigma_place(member), x - self.mean(member, shift))]
                .into_iter()
                .chain(self.loadings(member))
            {
                derivatives.push((at, root * loading));
                sums[at] = [sums[at][0] + loading, sums[at][1] + loading * x];
            }
            newton.add_residual(-(votes.gradient[0] + tilt.slope(x)) / root, &derivatives);
        }
        moments.curvature(&sums, |direction| _ = newton.add_residual(0.0, direction));
        (
            likelihood.total() + moments.log_factor() + self.expand_prior(shift, 0, &mut newton),
            newton,
        )
    }
}

impl Companion for Carried<'_> {
    fn size(&self) -> usize {
        self.sigmas.len() + self.coefficients.len()
    }

    #[inline(always)]
    fn scale_of(&self, row: usize) -> Option<usize> {
        Some(self.sigma_place(row))
    }

    fn expand(&self, field: &Field, x: &[f64], shift: &[f64], newton: &mut Newton) -> f64 {
        let (first, moments) = (field.knots.len(), Moments::of(&self.blocs.scales, x));
        let mut value = self.expand_prior(shift, first, newton) + moments.log_factor();
        let (sigmas, tilt) = (self.shifted_sigmas(shift), moments.tilt());
        let (mut derivatives, mut sums) = (Vec::new(), vec![[0.0; 2]; first]);
        for (member, &x) in x.iter().enumerate() {
            let place = self.sigma_place(member);
            let root = sigmas[place].recip();
            let residual = (x - self.mean(member, shift)) * root;
            derivatives.clear();
            for (k, hat) in field.hats(member, x, 1.0) {
                derivatives.push((k, hat * root));
                newton.gradient[k] += hat * tilt.slope(x);
                sums[k] = [sums[k][0] + hat, sums[k][1] + hat * x];
            }
            derivatives.push((first + place, -residual));
            derivatives.extend(self.loadings(member).map(|(at, z)| (first + at, -root * z)));
            newton.gradient[first + place] -= 1.0;
            value += newton.add_residual(residual, &derivatives) - shift[place];
        }
        moments.curvature(&sums, |direction| _ = newton.add_residual(0.0, direction));
        value
    }

    fn accept(&mut self, shift: &[f64]) {
        for (sigma, &index) in self.shifted_sigmas(shift).into_iter().zip(&self.sigmas) {
            self.blocs.set_sigma(index, sigma);
        }
        for (&(slot, k), shift) in self.coefficients.iter().zip(&shift[self.sigmas.len()..]) {
            self.blocs.slots[slot].gamma[k] += shift;
        }
    }
}
