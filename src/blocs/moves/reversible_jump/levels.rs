//! Moves one level of a factor, such as a party, within and between blocs.
//!
//! With party as a covariate each bloc has a place for each party, and a party's wings can be dealt
//! to the blocs in many ways. No member can change that alone. Here a level's place in one bloc
//! moves, or its places in two blocs are exchanged, while everyone else's mean stays. So only that
//! level's members are looked at, and many proposals cost as much as one for the whole mixture.

use super::Mover;
use super::mixture::{Component, Evidence, Mixture, Row, line, sum_of_logs};
use crate::blocs::design::Level;
use crate::blocs::state::dot;
use crate::math::rng::Rng;
use crate::math::simd::lanes::LANES;
use crate::math::{draw, normal};

/// The proposals for a level, for each bloc.
const TRIES: usize = 4;

/// The law of a proposed coefficient: zero, or else normal.
#[derive(Clone, Copy)]
struct Aim {
    centre: f64,
    sd: f64,
}

impl Aim {
    fn chance_of_zero(self) -> f64 {
        0.02 + 0.4 / (1.0 + (self.centre / self.sd).powi(2) / 4.0)
    }

    fn draw(self, rng: &mut Rng) -> f64 {
        if draw::uniform(rng) < self.chance_of_zero() {
            0.0
        } else {
            self.centre + self.sd * draw::normal(rng)
        }
    }

    fn log_density(self, value: f64) -> f64 {
        match value == 0.0 {
            true => self.chance_of_zero().ln(),
            false => {
                ((1.0 - self.chance_of_zero()) / self.sd).ln()
                    + normal::log_pdf((value - self.centre) / self.sd)
            }
        }
    }
}

/// A bloc as one level sees it.
#[derive(Clone)]
struct View {
    gamma: Vec<f64>,
    log_prior: f64,
    /// Of the level's members.
    deviances: Vec<Row>,
}

impl<E: Evidence> Mover<'_, E> {
    fn view(&self, level: &Level, gamma: Vec<f64>, sigma: f64) -> View {
        let mut deviances = vec![[0.0; LANES]; level.members.len().div_ceil(LANES)];
        let means = level
            .members
            .iter()
            .map(|&member| dot(self.blocs.design.row(member), &gamma));
        self.evidence
            .some_deviances(&level.members, means, sigma, deviances.as_flattened_mut());
        View {
            log_prior: self.blocs.scales.log_coefficients(&gamma),
            gamma,
            deviances,
        }
    }

    /// Visits up to `count` levels in a random order. Such a scan is as likely backwards, so it is
    /// reversible.
    pub fn move_levels(&self, mixture: &mut Mixture, count: usize, rng: &mut Rng) {
        let levels = &self.blocs.design.levels;
        let lines = Vec::from_iter(mixture.iter().map(line::<E>));
        let mut gammas = Vec::from_iter(mixture.iter().map(|c| c.fitted.gamma.clone()));
        for _ in 0..count.min(levels.len()) {
            let level = &levels[draw::index(rng, levels.len())];
            let views = gammas
                .into_iter()
                .zip(&*mixture)
                .map(|(gamma, c)| self.view(level, gamma, c.sigma));
            let mut views = Vec::from_iter(views);
            let log_posterior = |views: &[View]| {
                let terms = Vec::from_iter(
                    lines
                        .iter()
                        .zip(views)
                        .map(|(&line, view)| (line, &view.deviances[..])),
                );
                sum_of_logs(&terms) + views.iter().map(|view| view.log_prior).sum::<f64>()
            };
            let mut value = log_posterior(&views);
            for _ in 0..TRIES * mixture.len() {
                let (mut changed, log_ratio) = self.propose(level, &views, mixture, rng);
                let mut swap = |views: &mut [View]| {
                    changed
                        .iter_mut()
                        .for_each(|(g, view)| std::mem::swap(&mut views[*g], view))
                };
                swap(&mut views);
                let proposed = log_posterior(&views);
                match draw::accept(rng, proposed - value + log_ratio) {
                    true => value = proposed,
                    false => swap(&mut views),
                }
            }
            gammas = views.into_iter().map(|view| view.gamma).collect();
        }
        for (component, gamma) in mixture
            .iter_mut()
            .zip(gammas)
            .filter(|(c, gamma)| c.fitted.gamma != *gamma)
        {
            component.fitted =
                Component::new(self.evidence, component.share, gamma, component.sigma).fitted;
        }
    }

    /// The blocs that change, and the log ratio of the backward to the forward density.
    fn propose(
        &self,
        level: &Level,
        views: &[View],
        mixture: &Mixture,
        rng: &mut Rng,
    ) -> (Vec<(usize, View)>, f64) {
        let (k, rise) = (level.column, level.high - level.low);
        let z = self.blocs.design.row(draw::one_of(rng, &level.members));
        let sd = self.blocs.scales.unit * (-5.0 * draw::uniform(rng)).exp() / rise;
        // The coefficient that would put that member of `own` where the member is in `other`.
        let aim = |own: &[f64], other: &[f64]| Aim {
            centre: own[k] + (dot(z, other) - dot(z, own)) / rise,
            sd,
        };
        let (g, h) = (draw::index(rng, views.len()), draw::index(rng, views.len()));
        let moving = &[(g, h), (h, g)][..if g != h && draw::uniform(rng) < 0.6 {
            2
        } else {
            1
        }];
        let (mut changed, mut log_ratio) = (Vec::new(), 0.0);
        for &(own, other) in moving {
            let (forward, mut gamma) = (
                aim(&views[own].gamma, &views[other].gamma),
                views[own].gamma.clone(),
            );
            let new = forward.draw(rng);
            log_ratio -= forward.log_density(new);
            gamma[0] -= (new - gamma[k]) * level.low;
            gamma[k] = new;
            changed.push((own, self.view(level, gamma, mixture[own].sigma)));
        }
        let after = |bloc: usize| {
            &changed
                .iter()
                .find(|(g, _)| *g == bloc)
                .map_or(&views[bloc], |(_, view)| view)
                .gamma
        };
        for &(own, other) in moving {
            log_ratio += aim(after(own), after(other)).log_density(views[own].gamma[k]);
        }
        (changed, log_ratio)
    }
}
