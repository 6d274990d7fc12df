//! Birth, death, split, merge and random-walk moves, all with the labels summed out.
//!
//! A set of G blocs has the density G! · Dirichlet(shares) · Π prior(γ) · prior(σ) · likelihood.
//! In each pair of moves the G! cancels against the chances of picking the blocs. A move's sizes
//! are drawn without regard to the state, and are the same for its reverse.

use super::mixture::{Component, Fitted, Mixture};
use super::prior::ln_beta;
use super::state::{Design, dot, in_slab};
use super::{Blocs, gibbs};
use crate::chains::{Rng, Watch};
use crate::error::Result;
use crate::math::{draw, normal};

/// A proposed mixture, and its log acceptance ratio apart from the likelihood.
type Proposal = Option<(Mixture, f64)>;

/// Makes `count` proposals, then draws the labels anew.
pub fn run(blocs: &mut Blocs, x: &[f64], count: usize, rng: &mut Rng, watch: &Watch) -> Result<()> {
    let mover = Mover { blocs, x };
    let component = |&slot: &usize| {
        let bloc = &blocs.slots[slot];
        Component {
            slot: Some(slot),
            ..mover.component(bloc.share, bloc.gamma.clone())
        }
    };
    let mut mixture = Mixture {
        components: blocs.alive.iter().map(component).collect(),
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
            if draw::accept(rng, log_ratio + proposed_fit - fit) {
                (mixture, fit) = (proposed, proposed_fit);
            }
        }
    }
    adopt(blocs, &mixture);
    gibbs::redraw_labels(blocs, x, rng);
    Ok(())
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
        blocs.slots[slot].share = component.share;
        blocs.slots[slot]
            .gamma
            .copy_from_slice(&component.fitted.gamma);
    }
}

fn log_beta_density(value: f64, a: f64, b: f64) -> f64 {
    (a - 1.0) * value.ln() + (b - 1.0) * (-value).ln_1p() - ln_beta(a, b)
}

/// The free choices of a split or merge.
struct SplitSize<'a> {
    /// The typical distance between the children, in units of σ.
    reach: f64,
    /// Whether σ shrinks by the variance that the split explains.
    shrinks: bool,
    /// The first child's fraction of the share is Beta with both shapes κ + this.
    evenness: f64,
    /// Covariates at which the children nearly agree: a bloc may split in one party alone.
    pivot: Option<&'a [f64]>,
}

impl<'a> SplitSize<'a> {
    fn draw(design: &'a Design, rng: &mut Rng) -> Self {
        let pivots = design.columns > 1 && draw::coin(rng);
        Self {
            reach: draw::one_of(rng, &[0.5, 1.0, 2.0, 4.0]),
            shrinks: draw::coin(rng),
            evenness: draw::one_of(rng, &[0.1, 1.5]),
            pivot: pivots.then(|| design.row(draw::index(rng, design.members))),
        }
    }

    /// The mean and sd of the difference between the children's intercepts, given the rest.
    fn intercept_gap(&self, [first, second]: [&[f64]; 2], spread: f64) -> (f64, f64) {
        self.pivot.map_or((0.0, spread), |z| {
            (
                dot(&z[1..], &second[1..]) - dot(&z[1..], &first[1..]),
                0.2 * spread,
            )
        })
    }

    /// The sd of the difference between the children in each coefficient.
    fn spread(&self, parent: &[f64], sigma: f64) -> f64 {
        self.reach * sigma / (1.0 + in_slab(parent) as f64).sqrt()
    }

    fn explained(&self, share: f64, fraction: f64, [first, second]: [&[f64]; 2]) -> f64 {
        let distance: f64 = first.iter().zip(second).map(|(a, b)| (a - b).powi(2)).sum();
        f64::from(self.shrinks) * share * fraction * (1.0 - fraction) * distance
    }
}

/// The chance that a given child alone inherits a coefficient. It is likely only for a small one.
fn chance_of_sole_heir(value: f64, spread: f64) -> f64 {
    0.35 / (1.0 + (value / spread).powi(2))
}

struct Mover<'a> {
    blocs: &'a Blocs,
    x: &'a [f64],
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
    fn draw_modesty(&self, rng: &mut Rng) -> f64 {
        draw::one_of(rng, &[0.0, 0.1, 0.3]) * self.x.len() as f64
    }

    /// For a birth beside `others` blocs. The coefficients come from the prior, so they cancel.
    fn log_birth_ratio(&self, share: f64, others: usize, modesty: f64) -> f64 {
        self.concentration().map_or(0.0, |kappa| {
            let rest = others as f64 * kappa;
            ln_beta(kappa, rest + modesty) - ln_beta(kappa, rest) - modesty * (-share).ln_1p()
        })
    }

    fn birth(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (others, modesty) = (mixture.components.len(), self.draw_modesty(rng));
        (others < self.blocs.prior.max_blocs).then(|| {
            let draw_share = |kappa| draw::beta(rng, kappa, others as f64 * kappa + modesty);
            let share = self.concentration().map_or(0.5, draw_share);
            let mut gamma = vec![0.0; self.blocs.design.columns];
            self.blocs.prior.draw_coefficients(&mut gamma, rng);
            let mut proposed = mixture.clone();
            proposed
                .components
                .iter_mut()
                .for_each(|c| c.share *= 1.0 - share);
            proposed.components.push(self.component(share, gamma));
            (proposed, self.log_birth_ratio(share, others, modesty))
        })
    }

    fn death(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (others, modesty) = (mixture.components.len() - 1, self.draw_modesty(rng));
        (others > 0).then(|| {
            let mut proposed = mixture.clone();
            let dead = take_any(&mut proposed, rng);
            (proposed, -self.log_birth_ratio(dead.share, others, modesty))
        })
    }

    /// For splitting `parent`, one of `count` blocs, so that the first child gets `fraction` of its
    /// share and σ goes from `sigmas[0]` to `sigmas[1]`.
    fn log_split_ratio(
        &self,
        (parent, count): (&Component, usize),
        ([first, second], fraction): ([&[f64]; 2], f64),
        sigmas: [f64; 2],
        size: &SplitSize<'_>,
    ) -> f64 {
        let (blocs, gamma) = (self.blocs, &parent.fitted.gamma);
        let mut ratio = blocs.log_prior(first) + blocs.log_prior(second) - blocs.log_prior(gamma);
        // σ² is shifted, so its density is the one that counts.
        let [before, after] = sigmas.map(|sigma| blocs.prior.log_sigma(sigma) - sigma.ln());
        ratio += after - before;
        if let Some(kappa) = self.concentration() {
            ratio += kappa * parent.share.ln() + (kappa - 1.0) * (fraction * (1.0 - fraction)).ln()
                - ln_beta(kappa, count as f64 * kappa)
                - log_beta_density(fraction, kappa + size.evenness, kappa + size.evenness);
        }
        let spread = size.spread(gamma, sigmas[0]);
        let (centre, sd) = size.intercept_gap([first, second], spread);
        ratio -= normal::log_pdf((first[0] - second[0] - centre) / sd) - sd.ln();
        for (k, &value) in gamma
            .iter()
            .enumerate()
            .skip(1)
            .filter(|(_, value)| **value != 0.0)
        {
            let sole = chance_of_sole_heir(value, spread);
            // The chance of the choice, over the Jacobian: 1/fraction for a sole heir, otherwise 1.
            ratio -= if second[k] == 0.0 {
                (sole * fraction).ln()
            } else if first[k] == 0.0 {
                (sole * (1.0 - fraction)).ln()
            } else {
                ((1.0 - 2.0 * sole) / spread).ln()
                    + normal::log_pdf((first[k] - second[k]) / spread)
            };
        }
        ratio
    }

    /// The children's share-weighted mean is the parent, in every coefficient.
    fn split(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (count, size) = (
            mixture.components.len(),
            SplitSize::draw(&self.blocs.design, rng),
        );
        if count == self.blocs.prior.max_blocs {
            return None;
        }
        let mut proposed = mixture.clone();
        let parent = take_any(&mut proposed, rng);
        let draw_fraction = |kappa| draw::beta(rng, kappa + size.evenness, kappa + size.evenness);
        let fraction = self.concentration().map_or(0.5, draw_fraction);
        let spread = size.spread(&parent.fitted.gamma, mixture.sigma);
        let part = |value: f64, gap: f64| (value + (1.0 - fraction) * gap, value - fraction * gap);
        let inherit = |(k, &value): (usize, &f64)| {
            if k == 0 || value == 0.0 {
                return (0.0, 0.0);
            }
            match draw::uniform(rng) / chance_of_sole_heir(value, spread) {
                ..1.0 => (value / fraction, 0.0),
                1.0..2.0 => (0.0, value / (1.0 - fraction)),
                _ => part(value, spread * draw::normal(rng)),
            }
        };
        let (mut first, mut second): (Vec<_>, Vec<_>) =
            parent.fitted.gamma.iter().enumerate().map(inherit).unzip();
        let (centre, sd) = size.intercept_gap([&first, &second], spread);
        (first[0], second[0]) = part(parent.fitted.gamma[0], centre + sd * draw::normal(rng));
        let children = [&first[..], &second[..]];
        let variance = mixture.sigma.powi(2) - size.explained(parent.share, fraction, children);
        if variance < self.blocs.prior.sigma_min.powi(2) {
            return None;
        }
        proposed.sigma = variance.sqrt();
        let sigmas = [mixture.sigma, proposed.sigma];
        let ratio = self.log_split_ratio((&parent, count), (children, fraction), sigmas, &size);
        proposed.components.extend([
            Component {
                slot: parent.slot,
                ..self.component(parent.share * fraction, first)
            },
            self.component(parent.share * (1.0 - fraction), second),
        ]);
        Some((proposed, ratio))
    }

    fn merge(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (count, size) = (
            mixture.components.len() - 1,
            SplitSize::draw(&self.blocs.design, rng),
        );
        if count == 0 {
            return None;
        }
        let mut proposed = mixture.clone();
        let (first, second) = (take_any(&mut proposed, rng), take_any(&mut proposed, rng));
        let children = [&first.fitted.gamma[..], &second.fitted.gamma[..]];
        let fraction = first.share / (first.share + second.share);
        let share = self
            .concentration()
            .map_or(1.0 / count as f64, |_| first.share + second.share);
        let blend = |(a, b): (&f64, &f64)| fraction * a + (1.0 - fraction) * b;
        let gamma = children[0].iter().zip(children[1]).map(blend).collect();
        let parent = Component {
            slot: first.slot,
            ..self.component(share, gamma)
        };
        proposed.sigma = (mixture.sigma.powi(2) + size.explained(share, fraction, children)).sqrt();
        let sigmas = [proposed.sigma, mixture.sigma];
        let ratio = self.log_split_ratio((&parent, count), (children, fraction), sigmas, &size);
        proposed.components.push(parent);
        Some((proposed, -ratio))
    }

    /// A random walk in one bloc's coefficients, or else in its share's log odds and in log σ.
    fn nudge(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let mut proposed = mixture.clone();
        let mut chosen = take_any(&mut proposed, rng);
        let (boldness, members) = (draw::one_of(rng, &[1.5, 4.0]), self.x.len() as f64);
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
