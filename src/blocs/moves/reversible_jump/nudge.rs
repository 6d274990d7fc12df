//! Random-walk steps in one bloc.

use super::mixture::{Component, Evidence, Mixture};
use super::{Mover, Proposal, take_any};
use crate::blocs::state::in_slab;
use crate::math::draw;
use crate::math::rng::Rng;

impl<E: Evidence> Mover<'_, E> {
    /// In its coefficients, or else in its share's log odds and in log σ.
    pub fn nudge(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (mut proposed, scales) = (mixture.clone(), &self.blocs.scales);
        let mut chosen = take_any(&mut proposed, rng);
        let (boldness, members) = (
            draw::one_of(rng, &[1.5, 4.0]),
            self.blocs.design.members as f64,
        );
        let size = 1.0 + chosen.share * members;
        let mut ratio = 0.0;
        if draw::coin(rng) {
            let spread = if E::FOLLOWS {
                scales.unit * draw::one_of(rng, &[0.1, 0.4])
            } else {
                chosen.sigma
            };
            let gamma = self.walk(&chosen.fitted.gamma, boldness * spread / size.sqrt(), rng);
            ratio +=
                scales.log_coefficients(&gamma) - scales.log_coefficients(&chosen.fitted.gamma);
            chosen.fitted = Component::new(self.evidence, chosen.share, gamma, chosen.sigma).fitted;
        } else {
            // The step may not depend on the share, which moves too.
            let typical = if scales.prior.literal {
                members
            } else {
                members / draw::one_of(rng, &[2.0, 10.0, 40.0])
            };
            let sigma =
                chosen.sigma * (boldness * draw::normal(rng) / (2.0 * typical + 4.0).sqrt()).exp();
            ratio += scales.log_sigma(sigma) - scales.log_sigma(chosen.sigma);
            chosen.set_sigma(self.evidence, sigma);
            self.share_sigma(&mut proposed, sigma);
            if let Some(kappa) = self.concentration() {
                // In log odds the share has the density share^κ · (1 − share)^((G − 1)κ).
                let step =
                    draw::one_of(rng, &[0.3, 3.0]) * boldness * draw::normal(rng) / members.sqrt();
                let total = 1.0 + chosen.share * step.exp_m1();
                chosen.share *= step.exp();
                ratio += kappa * (step - mixture.len() as f64 * total.ln());
            }
        }
        proposed.push(chosen);
        Some((proposed, ratio))
    }

    /// A symmetric step in every non-zero coefficient, or in one, about some member's covariate.
    fn walk(&self, gamma: &[f64], step: f64, rng: &mut Rng) -> Vec<f64> {
        let moving = Vec::from_iter((0..gamma.len()).filter(|&k| gamma[k] != 0.0));
        let mut gamma = gamma.to_vec();
        if in_slab(&gamma) > 0 && draw::coin(rng) {
            let (k, change) = (draw::one_of(rng, &moving[1..]), step * draw::normal(rng));
            let pivot = self
                .blocs
                .design
                .row(draw::index(rng, self.blocs.design.members));
            gamma[k] += change;
            gamma[0] -= change * pivot[k];
        } else {
            moving
                .iter()
                .for_each(|&k| gamma[k] += step * draw::normal(rng) / (moving.len() as f64).sqrt());
        }
        gamma
    }
}
