//! The bloc parameters that move along with a deformation of x: log σ and the coefficients.

use super::warp::Companion;
use super::warp_field::Field;
use crate::blocs::Blocs;
use crate::math::newton::Newton;

/// With more non-zero coefficients than this, only the intercepts move. The move changes neither
/// the labels nor which coefficients are zero, so it may depend on them.
const MAX_CARRIED: usize = 30;

pub struct Carried<'a> {
    blocs: &'a mut Blocs,
    /// The (slot, column) of each coefficient that moves, by slot.
    coefficients: Vec<(usize, usize)>,
}

impl<'a> Carried<'a> {
    pub fn new(blocs: &'a mut Blocs) -> Self {
        let mut coefficients = Vec::new();
        for (slot, bloc) in blocs.slots.iter().enumerate().filter(|(_, bloc)| bloc.size > 0) {
            coefficients.extend((0..bloc.gamma.len()).filter(|&k| bloc.gamma[k] != 0.0).map(|k| (slot, k)));
        }
        if coefficients.len() > MAX_CARRIED {
            coefficients.retain(|&(_, k)| k == 0);
        }
        Self { blocs, coefficients }
    }
}

impl Companion for Carried<'_> {
    fn size(&self) -> usize {
        1 + self.coefficients.len()
    }

    fn expand(&self, field: &Field, x: &[f64], shift: &[f64], newton: &mut Newton) -> f64 {
        let (blocs, prior, first) = (&*self.blocs, &self.blocs.prior, field.knots.len());
        let sigma = blocs.sigma * shift[0].exp();
        // The density of log σ, with the normal densities' σ⁻ᴺ.
        let power = 1.0 - x.len() as f64;
        let mut value = prior.log_sigma(sigma) + power * shift[0];
        newton.gradient[first] += power - 2.0 / (1.0 + (prior.sigma_scale / sigma).powi(2));
        let mut runs = vec![0..0; blocs.slots.len()];
        for (index, &(slot, k)) in self.coefficients.iter().enumerate() {
            let (at, gamma) = (first + 1 + index, blocs.slots[slot].gamma[k] + shift[1 + index]);
            value += prior.log_slab_shape(gamma);
            newton.gradient[at] -= prior.slab_gradient(gamma);
            *newton.precision.at_mut(at, at) += prior.slab_gradient(gamma) / gamma;
            runs[slot] = if runs[slot].is_empty() { index } else { runs[slot].start }..index + 1;
        }
        let (root, mut derivatives) = (sigma.recip(), Vec::new());
        for (member, &x) in x.iter().enumerate() {
            let mut residual = (x - blocs.own_mean(member)) * root;
            derivatives.clear();
            derivatives.extend(field.hats(member, x, root));
            for index in runs[blocs.label(member)].clone() {
                let derivative = -root * blocs.design.row(member)[self.coefficients[index].1];
                residual += derivative * shift[1 + index];
                derivatives.push((first + 1 + index, derivative));
            }
            derivatives.push((first, -residual));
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
