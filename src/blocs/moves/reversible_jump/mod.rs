//! Reversible jump (Green 1995): birth, death, split, merge and random-walk moves, all with the
//! labels summed out.
//!
//! A set of G blocs has the density G! · Dirichlet(shares) · prior(G, γ, σ) · likelihood.
//! In each pair of moves the G! cancels against the chances of picking the blocs. A move's sizes
//! are drawn without regard to the state, and are the same for its reverse.

mod levels;
mod mixture;
mod nudge;
mod split;

use serde::{Deserialize, Serialize};

pub use mixture::{Evidence, Row};

use crate::blocs::design::padded;
use crate::blocs::{Blocs, HasBlocs};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep};
use crate::zigzag::ln_beta;
use mixture::{Component, Mixture, Response, log_likelihood, membership};

/// A proposed mixture, and its log acceptance ratio apart from the likelihood.
type Proposal = Option<(Mixture, f64)>;

#[derive(Serialize, Deserialize)]
pub struct ReversibleJump;

impl<M: HasBlocs> Move<M> for ReversibleJump {
    fn name(&self) -> &'static str {
        "reversible jump"
    }

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report> {
        let ((blocs, x), model) = (model.blocs(state), model.bloc_model());
        let response = Response {
            design: &model.design,
            x: padded(x),
            weights: padded(&Vec::from_iter(
                (0..x.len()).map(|member| blocs.widths.weight(member)),
            )),
        };
        match model.schedule.reshapes {
            0 => Ok(Report::SKIPPED),
            count => reshape(blocs, &response, count, sweep),
        }
    }
}

/// Makes `count` proposals, then draws the labels anew. Each is chosen at random, so the whole is
/// reversible.
pub fn reshape<E: Evidence>(
    blocs: &mut Blocs,
    evidence: &E,
    count: usize,
    sweep: &mut Sweep<'_>,
) -> Result<Report> {
    let (rng, members) = (&mut *sweep.rng, blocs.design.members);
    let (shares, mut report) = (blocs.shares(rng), Report::default());
    let mover = Mover { blocs, evidence };
    let component = |(&slot, share): (&usize, f64)| {
        let bloc = &blocs.slots[slot];
        Component {
            slot: Some(slot),
            ..Component::new(evidence, share, bloc.gamma.clone(), bloc.sigma)
        }
    };
    let mut mixture: Mixture = blocs.alive.iter().zip(shares).map(component).collect();
    let mut fit = log_likelihood::<E>(&mixture, members);
    // The levels move at the middle of the run, which keeps it reversible.
    for index in 0..count.next_multiple_of(2) {
        sweep.watch.check()?;
        if index == count.div_ceil(2) && !blocs.design.levels.is_empty() {
            mover.move_levels(&mut mixture, count / 2, rng);
            fit = log_likelihood::<E>(&mixture, members);
        }
        let proposal = match draw::index(rng, if E::FOLLOWS { 16 } else { 10 }) {
            0 => mover.birth(&mixture, rng),
            1 => mover.death(&mixture, rng),
            2..=4 => mover.split(&mixture, rng),
            5..=7 => mover.merge(&mixture, rng),
            _ => mover.nudge(&mixture, rng),
        };
        if let Some((mut proposed, log_ratio)) = proposal {
            mover.normalise_shares(&mut proposed);
            let counts =
                blocs.prior().log_count(proposed.len()) - blocs.prior().log_count(mixture.len());
            let proposed_fit = log_likelihood::<E>(&proposed, members);
            if report.count(draw::accept(rng, log_ratio + counts + proposed_fit - fit)) {
                (mixture, fit) = (proposed, proposed_fit);
            }
        }
    }
    let (slots, chances) = (adopt(blocs, &mixture), membership::<E>(&mixture));
    (0..members).for_each(|member| blocs.assign(member, slots[chances.draw(member, rng)]));
    Ok(report)
}

/// Returns each component's slot.
fn adopt(blocs: &mut Blocs, mixture: &Mixture) -> Vec<usize> {
    blocs.alive = mixture.iter().filter_map(|c| c.slot).collect();
    let place = |component: &Component| {
        let slot = component.slot.unwrap_or_else(|| {
            let slot = blocs.free_slot().expect("no move exceeds max_blocs");
            blocs.alive.push(slot);
            slot
        });
        blocs.set_share(slot, component.share);
        blocs.set_sigma(slot, component.sigma);
        blocs.slots[slot]
            .gamma
            .copy_from_slice(&component.fitted.gamma);
        slot
    };
    mixture.iter().map(place).collect()
}

struct Mover<'a, E> {
    blocs: &'a Blocs,
    evidence: &'a E,
}

impl<E: Evidence> Mover<'_, E> {
    /// κ, unless the shares are fixed and equal.
    fn concentration(&self) -> Option<f64> {
        (!self.blocs.prior().has_equal_shares()).then_some(self.blocs.prior().concentration)
    }

    fn normalise_shares(&self, mixture: &mut Mixture) {
        if self.concentration().is_none() {
            mixture.iter_mut().for_each(|c| c.share = 1.0);
        }
        let total: f64 = mixture.iter().map(|c| c.share).sum();
        mixture.iter_mut().for_each(|c| c.share /= total);
    }

    /// Where the blocs share one σ, gives `others` the new one.
    fn share_sigma(&self, others: &mut Mixture, sigma: f64) {
        if self.blocs.prior().literal {
            others
                .iter_mut()
                .for_each(|c| c.set_sigma(self.evidence, sigma));
        }
    }

    /// A newborn's share is Beta(κ, Gκ + this), where the prior has Beta(κ, Gκ).
    fn draw_extra_shape(&self, rng: &mut Rng) -> f64 {
        draw::one_of(rng, &[0.0, 0.1, 0.3]) * self.blocs.design.members as f64
    }

    /// For a birth beside `others` blocs. Its parameters come from the prior, so they cancel.
    fn log_birth_ratio(&self, share: f64, others: usize, extra_shape: f64) -> f64 {
        self.concentration().map_or(0.0, |kappa| {
            let rest = others as f64 * kappa;
            ln_beta(kappa, rest + extra_shape)
                - ln_beta(kappa, rest)
                - extra_shape * (-share).ln_1p()
        })
    }

    fn birth(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (others, extra_shape) = (mixture.len(), self.draw_extra_shape(rng));
        (others < self.blocs.prior().max_blocs).then(|| {
            let draw_share = |kappa| draw::beta(rng, kappa, others as f64 * kappa + extra_shape);
            let share = self.concentration().map_or(0.5, draw_share);
            let (scales, mut gamma) = (&self.blocs.scales, vec![0.0; self.blocs.design.columns]);
            scales.draw_coefficients(&mut gamma, rng);
            let mut proposed = mixture.clone();
            proposed.iter_mut().for_each(|c| c.share *= 1.0 - share);
            proposed.push(Component::new(
                self.evidence,
                share,
                gamma,
                scales.draw_sigma(mixture[0].sigma, rng),
            ));
            (proposed, self.log_birth_ratio(share, others, extra_shape))
        })
    }

    fn death(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (others, extra_shape) = (mixture.len() - 1, self.draw_extra_shape(rng));
        (others > 0).then(|| {
            let mut proposed = mixture.clone();
            let dead = take_any(&mut proposed, rng);
            (
                proposed,
                -self.log_birth_ratio(dead.share, others, extra_shape),
            )
        })
    }
}

fn take_any(mixture: &mut Mixture, rng: &mut Rng) -> Component {
    mixture.swap_remove(draw::index(rng, mixture.len()))
}
