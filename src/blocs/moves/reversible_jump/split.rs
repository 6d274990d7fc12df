//! Splitting a bloc in two, and its reverse (Richardson and Green 1997).

use super::mixture::{Component, Mixture};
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

impl Mover<'_> {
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
    pub fn split(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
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

    pub fn merge(&self, mixture: &Mixture, rng: &mut Rng) -> Proposal {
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
}
