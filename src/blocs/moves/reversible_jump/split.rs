//! Splitting a bloc in two, and its reverse (Richardson and Green 1997).

use super::mixture::{Component, Evidence, Mixture};
use super::{Mover, Proposal, take_any};
use crate::blocs::Design;
use crate::blocs::state::{dot, in_slab};
use crate::math::rng::Rng;
use crate::math::{draw, normal};
use crate::zigzag::ln_beta;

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
    /// The sd of the log of the ratio of the children's σ, where they have their own.
    imbalance: f64,
}

impl<'a> SplitSize<'a> {
    fn draw<E: Evidence>(design: &'a Design, rng: &mut Rng) -> Self {
        let pivots = design.columns > 1 && draw::coin(rng);
        Self {
            reach: draw::one_of(rng, &[0.5, 1.0, 2.0, 4.0])
                * if E::FOLLOWS {
                    draw::one_of(rng, &[1.0, 3.0])
                } else {
                    1.0
                },
            imbalance: draw::one_of(rng, &[0.3, 1.2]),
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

impl<E: Evidence> Mover<'_, E> {
    /// The part of the members with the parent's σ who are in the parent, which has `share`.
    fn weight(&self, share: f64) -> f64 {
        if self.blocs.prior().literal {
            share
        } else {
            1.0
        }
    }

    /// For splitting `parent`, one of `count` blocs, so that the first child gets `fraction` of its
    /// share, and the children's σ are `sigmas`.
    fn log_split_ratio(
        &self,
        (parent, count): (&Component, usize),
        ([first, second], fraction): ([&[f64]; 2], f64),
        sigmas: [f64; 2],
        size: &SplitSize<'_>,
    ) -> f64 {
        let (scales, gamma) = (&self.blocs.scales, &parent.fitted.gamma);
        let mut ratio = scales.log_coefficients(first) + scales.log_coefficients(second)
            - scales.log_coefficients(gamma);
        // The children's geometric mean σ has the parent's σ², shifted.
        let log_gap = (sigmas[0] / sigmas[1]).ln();
        ratio += scales.log_sigma(sigmas[0]) - scales.log_sigma(parent.sigma)
            + 2.0 * ((parent.sigma / sigmas[1]).ln() - fraction * log_gap);
        if !scales.prior.literal {
            ratio += scales.log_sigma(sigmas[1]) - normal::log_pdf(log_gap / size.imbalance)
                + size.imbalance.ln();
        }
        if let Some(kappa) = self.concentration() {
            ratio += scales.prior.log_parted_share(parent.share, fraction, count)
                - log_beta_density(fraction, kappa + size.evenness, kappa + size.evenness);
        }
        let spread = size.spread(gamma, parent.sigma);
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
    pub fn split(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (count, size) = (mixture.len(), SplitSize::draw::<E>(&self.blocs.design, rng));
        if count == self.blocs.prior().max_blocs {
            return None;
        }
        let mut proposed = mixture.clone();
        let parent = take_any(&mut proposed, rng);
        let draw_fraction = |kappa| draw::beta(rng, kappa + size.evenness, kappa + size.evenness);
        let fraction = self.concentration().map_or(0.5, draw_fraction);
        let spread = size.spread(&parent.fitted.gamma, parent.sigma);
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
        let variance =
            parent.sigma.powi(2) - size.explained(self.weight(parent.share), fraction, children);
        let log_gap = f64::from(!self.blocs.prior().literal) * size.imbalance * draw::normal(rng);
        let sigmas =
            [1.0 - fraction, -fraction].map(|side| variance.sqrt() * (side * log_gap).exp());
        if !sigmas
            .iter()
            .all(|&sigma| sigma >= self.blocs.scales.sigma_min())
        {
            return None;
        }
        let ratio = self.log_split_ratio((&parent, count), (children, fraction), sigmas, &size);
        self.share_sigma(&mut proposed, sigmas[0]);
        proposed.extend([
            Component {
                slot: parent.slot,
                ..Component::new(self.evidence, parent.share * fraction, first, sigmas[0])
            },
            Component::new(
                self.evidence,
                parent.share * (1.0 - fraction),
                second,
                sigmas[1],
            ),
        ]);
        Some((proposed, ratio))
    }

    pub fn merge(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
        let (count, size) = (
            mixture.len() - 1,
            SplitSize::draw::<E>(&self.blocs.design, rng),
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
        let mean = second.sigma * (first.sigma / second.sigma).powf(fraction);
        let sigma = (mean * mean + size.explained(self.weight(share), fraction, children)).sqrt();
        let parent = Component {
            slot: first.slot,
            ..Component::new(self.evidence, share, gamma, sigma)
        };
        let ratio = self.log_split_ratio(
            (&parent, count),
            (children, fraction),
            [first.sigma, second.sigma],
            &size,
        );
        self.share_sigma(&mut proposed, sigma);
        proposed.push(parent);
        Some((proposed, -ratio))
    }
}
