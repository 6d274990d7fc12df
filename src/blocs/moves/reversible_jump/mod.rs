//! Reversible jump (Green 1995): birth, death, split, merge and random-walk moves, all with the
//! labels summed out.
//!
//! A set of G blocs has the density G! · Dirichlet(shares) · Π prior(γ) · prior(σ) · likelihood.
//! In each pair of moves the G! cancels against the chances of picking the blocs. A move's sizes
//! are drawn without regard to the state, and are the same for its reverse.

mod mixture;
mod split;

use serde::{Deserialize, Serialize};

use super::gibbs;
use crate::blocs::design::{Block, padded};
use crate::blocs::state::in_slab;
use crate::blocs::{Blocs, HasBlocs};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep, Watch};
use crate::zigzag::ln_beta;
use mixture::{Component, Fitted, Mixture};

/// A proposed mixture, and its log acceptance ratio apart from the likelihood.
type Proposal = Option<(Mixture, f64)>;

#[derive(Serialize, Deserialize)]
pub struct ReversibleJump;

impl<M: HasBlocs> Move<M> for ReversibleJump {
    fn name(&self) -> &'static str {
        "reversible jump"
    }

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report> {
        let (blocs, x) = model.blocs(state);
        match model.schedule().reshapes {
            0 => Ok(Report::SKIPPED),
            count => run(blocs, x, count, sweep.rng, sweep.watch),
        }
    }
}

/// Makes `count` proposals, then draws the labels anew.
fn run(blocs: &mut Blocs, x: &[f64], count: usize, rng: &mut Rng, watch: &Watch) -> Result<Report> {
    let (shares, mut report) = (blocs.shares(rng), Report::default());
    let mover = Mover {
        blocs,
        x: &padded(x),
    };
    let component = |(&slot, share): (&usize, f64)| {
        let bloc = &blocs.slots[slot];
        Component {
            slot: Some(slot),
            ..mover.component(share, bloc.gamma.clone())
        }
    };
    let mut mixture = Mixture {
        components: blocs.alive.iter().zip(shares).map(component).collect(),
        sigma: blocs.sigma,
    };
    let mut fit = mixture.log_likelihood(x.len());
    for _ in 0..count {
        watch.check()?;
        let proposal = match draw::index(rng, 10) {
            0 => mover.birth(&mixture, rng),
            1 => mover.death(&mixture, rng),
            2..=4 => mover.split(&mixture, rng),
            5..=7 => mover.merge(&mixture, rng),
            _ => mover.nudge(&mixture, rng),
        };
        if let Some((mut proposed, log_ratio)) = proposal {
            mover.normalise_shares(&mut proposed);
            let proposed_fit = proposed.log_likelihood(x.len());
            if report.count(draw::accept(rng, log_ratio + proposed_fit - fit)) {
                (mixture, fit) = (proposed, proposed_fit);
            }
        }
    }
    adopt(blocs, &mixture);
    gibbs::redraw_labels(blocs, x, rng);
    Ok(report)
}

fn adopt(blocs: &mut Blocs, mixture: &Mixture) {
    blocs.sigma = mixture.sigma;
    blocs.alive = mixture.components.iter().filter_map(|c| c.slot).collect();
    for component in &mixture.components {
        let slot = component.slot.unwrap_or_else(|| {
            let slot = blocs.free_slot().expect("no move exceeds max_blocs");
            blocs.alive.push(slot);
            slot
        });
        blocs.set_share(slot, component.share);
        blocs.slots[slot]
            .gamma
            .copy_from_slice(&component.fitted.gamma);
    }
}

struct Mover<'a> {
    blocs: &'a Blocs,
    x: &'a [Block],
}

impl Mover<'_> {
    fn component(&self, share: f64, gamma: Vec<f64>) -> Component {
        Component {
            slot: None,
            share,
            fitted: Fitted::new(gamma, &self.blocs.design, self.x),
        }
    }

    /// κ, unless the shares are fixed and equal.
    fn concentration(&self) -> Option<f64> {
        (!self.blocs.prior.has_equal_shares()).then_some(self.blocs.prior.concentration)
    }

    fn normalise_shares(&self, mixture: &mut Mixture) {
        if self.concentration().is_none() {
            mixture.components.iter_mut().for_each(|c| c.share = 1.0);
        }
        let total: f64 = mixture.components.iter().map(|c| c.share).sum();
        mixture.components.iter_mut().for_each(|c| c.share /= total);
    }

    /// A newborn's share is Beta(κ, Gκ + this), where the prior has Beta(κ, Gκ).
    fn draw_extra_shape(&self, rng: &mut Rng) -> f64 {
        draw::one_of(rng, &[0.0, 0.1, 0.3]) * self.blocs.design.members as f64
    }

    /// For a birth beside `others` blocs. The coefficients come from the prior, so they cancel.
    fn log_birth_ratio(&self, share: f64, others: usize, extra_shape: f64) -> f64 {
        self.concentration().map_or(0.0, |kappa| {
            let rest = others as f64 * kappa;
            ln_beta(kappa, rest + extra_shape)
                - ln_beta(kappa, rest)
                - extra_shape * (-share).ln_1p()
        })
    }

    fn birth(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (others, extra_shape) = (mixture.components.len(), self.draw_extra_shape(rng));
        (others < self.blocs.prior.max_blocs).then(|| {
            let draw_share = |kappa| draw::beta(rng, kappa, others as f64 * kappa + extra_shape);
            let share = self.concentration().map_or(0.5, draw_share);
            let mut gamma = vec![0.0; self.blocs.design.columns];
            self.blocs
                .prior
                .coefficients
                .draw_coefficients(&mut gamma, rng);
            let mut proposed = mixture.clone();
            proposed
                .components
                .iter_mut()
                .for_each(|c| c.share *= 1.0 - share);
            proposed.components.push(self.component(share, gamma));
            (proposed, self.log_birth_ratio(share, others, extra_shape))
        })
    }

    fn death(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (others, extra_shape) = (mixture.components.len() - 1, self.draw_extra_shape(rng));
        (others > 0).then(|| {
            let mut proposed = mixture.clone();
            let dead = take_any(&mut proposed, rng);
            (
                proposed,
                -self.log_birth_ratio(dead.share, others, extra_shape),
            )
        })
    }

    /// A random walk in one bloc's coefficients, or else in its share's log odds and in log σ.
    fn nudge(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let mut proposed = mixture.clone();
        let mut chosen = take_any(&mut proposed, rng);
        let (boldness, members) = (
            draw::one_of(rng, &[1.5, 4.0]),
            self.blocs.design.members as f64,
        );
        let mut ratio = 0.0;
        if draw::coin(rng) {
            let old = &chosen.fitted.gamma;
            let information = (1.0 + chosen.share * members) * (1 + in_slab(old)) as f64;
            let step = boldness * mixture.sigma / information.sqrt();
            let walk = |&value: &f64| {
                if value == 0.0 {
                    0.0
                } else {
                    value + step * draw::normal(rng)
                }
            };
            let gamma = Vec::from_iter(old.iter().map(walk));
            ratio += self.blocs.log_prior(&gamma) - self.blocs.log_prior(old);
            chosen.fitted = Fitted::new(gamma, &self.blocs.design, self.x);
        } else {
            let step = boldness * draw::normal(rng) / (2.0 * members).sqrt();
            proposed.sigma *= step.exp();
            ratio += step + self.blocs.prior.log_sigma(proposed.sigma)
                - self.blocs.prior.log_sigma(mixture.sigma);
            if let Some(kappa) = self.concentration() {
                // In log odds the share has the density share^κ · (1 − share)^((G − 1)κ).
                let step = 3.0 * boldness * draw::normal(rng) / members.sqrt();
                let total = 1.0 + chosen.share * step.exp_m1();
                chosen.share *= step.exp();
                ratio += kappa * (step - mixture.components.len() as f64 * total.ln());
            }
        }
        proposed.components.push(chosen);
        Some((proposed, ratio))
    }
}

fn take_any(mixture: &mut Mixture, rng: &mut Rng) -> Component {
    mixture
        .components
        .swap_remove(draw::index(rng, mixture.components.len()))
}
