//! Proposes how a parent's members are arranged: in one bloc or in two, and each level's η.
//!
//! The same steps draw a new arrangement and find the density of the present one.

use super::cohort::{Cohort, Logs, add};
use super::family::Family;
use super::lattice::Part;
use super::twins::{Arrangement, Parent, Parting, Teams};
use crate::math::rng::Rng;
use crate::math::{draw, normal};
use crate::mcmc::griddy::{Grid, Griddy, KNOTS};

/// The sd of a proposed imbalance.
const IMBALANCE: f64 = 0.9;

/// The powers of the likelihood in the laws of the fraction and of a gap, which are only rough.
const TRUST_IN_FRACTION: f64 = 0.3;
const TRUST_IN_GAP: f64 = 0.85;

pub struct Proposer<'a> {
    parent: &'a Parent,
    teams: &'a Teams<'a>,
    /// The blocs' unit.
    unit: f64,
    cohorts: Vec<Cohort>,
    /// The law of the logit of the fraction, or of one less that.
    fractions: Griddy,
}

/// Draws values, or with no `rng` leaves them, and sums their log densities.
struct Chooser<'a> {
    rng: Option<&'a mut Rng>,
    log_density: f64,
}

impl Chooser<'_> {
    fn from(&mut self, law: &Griddy, value: &mut f64) {
        self.rng.iter_mut().for_each(|rng| *value = law.draw(rng));
        self.log_density += law.density(*value).ln();
    }

    fn normal(&mut self, sd: f64, value: &mut f64) {
        self.rng
            .iter_mut()
            .for_each(|rng| *value = sd * draw::normal(rng));
        self.log_density += normal::log_pdf(*value / sd) - sd.ln();
    }
}

fn two_parts(fraction: f64, [first, gap]: [f64; 2], sds: [f64; 2]) -> [Part; 2] {
    [
        (1.0 - fraction, first, sds[0]),
        (fraction, first + gap, sds[1]),
    ]
    .map(|(share, mean, sd)| Part { share, mean, sd })
}

/// The law of the fraction that one level suggests. Wide and large ones are asked most often.
fn fraction_law(cohorts: &[Cohort], rng: &mut Rng) -> Griddy {
    let excess = |own: &Cohort| (own.variance / own.least_variance).ln().max(0.0);
    let weights = cohorts
        .iter()
        .map(|own| 1.0 + own.size() as f64 * excess(own));
    let (lead, grid) = (
        &cohorts[draw::categorical(rng, weights)],
        Grid::over([-3.5, 3.5].into_iter()),
    );
    let fractions = grid.at_knots(|logit| (1.0 + (-logit).exp()).recip());
    let mixings = fractions.map(|fraction| fraction * (1.0 - fraction));
    let logs = lead.scan(|k| {
        let gap = ((lead.variance - lead.least_variance).max(0.0) / mixings[k]).sqrt();
        two_parts(
            fractions[k],
            [-fractions[k] * gap, gap],
            [lead.least_variance.sqrt(); 2],
        )
    });
    Griddy::of_logs(
        grid,
        &std::array::from_fn(|k| TRUST_IN_FRACTION * logs[k] + mixings[k].ln()),
    )
}

impl<'a> Proposer<'a> {
    pub fn new(family: &'a Family<'a>, rng: &mut Rng) -> Self {
        let cohorts = family.cohorts();
        Self {
            parent: &family.parent,
            teams: &family.teams,
            unit: family.unit(),
            fractions: fraction_law(&cohorts, rng),
            cohorts,
        }
    }

    /// An arrangement in place of `old`, and the log ratio of the backward to the forward density.
    pub fn propose(
        &self,
        old: &mut Arrangement,
        is_parted: bool,
        rng: &mut Rng,
    ) -> (Arrangement, f64) {
        let mut new = Arrangement {
            parting: is_parted.then(|| Parting {
                fraction: 0.0,
                gaps: vec![0.0; self.teams.sizes.len() + self.teams.others.len()],
                imbalance: 0.0,
            }),
            extras: old.extras.clone(),
        };
        let log_ratio = self.visit(old, None) - self.visit(&mut new, Some(rng));
        (new, log_ratio)
    }

    /// The log density of proposing `arrangement`, which with an `rng` is first drawn anew.
    fn visit(&self, arrangement: &mut Arrangement, rng: Option<&mut Rng>) -> f64 {
        let mut chooser = Chooser {
            rng,
            log_density: 0.0,
        };
        let Some(parting) = &mut arrangement.parting else {
            (self.cohorts.iter())
                .for_each(|own| chooser.from(&own.alone, &mut arrangement.extras[own.group]));
            return chooser.log_density;
        };
        if let Some(rng) = &mut chooser.rng {
            parting.fraction = (1.0 + self.fractions.draw(rng).abs().exp()).recip();
        }
        let (fraction, sigma) = (parting.fraction, self.parent.sigma);
        let (logit, mixing) = ((fraction.recip() - 1.0).ln(), fraction * (1.0 - fraction));
        chooser.log_density +=
            ((self.fractions.density(logit) + self.fractions.density(-logit)) / mixing).ln();
        chooser.normal(IMBALANCE, &mut parting.imbalance);
        let (of_teams, of_others) = parting.gaps.split_at_mut(self.teams.sizes.len());
        for (team, gap) in of_teams.iter_mut().enumerate() {
            // Its knots are close where twins nearly agree.
            let (bend, mut place) = (3.0 * sigma, (*gap / (3.0 * sigma)).asinh());
            chooser.from(&self.gap_law(team, fraction, bend), &mut place);
            chooser.log_density -= (bend * place.cosh()).ln();
            if chooser.rng.is_some() {
                *gap = bend * place.sinh();
            }
        }
        let sd = 1.5 * sigma / (1.0 + mixing * self.teams.sizes.iter().sum::<f64>()).sqrt();
        of_others.iter_mut().for_each(|gap| chooser.normal(sd, gap));
        let sigmas = self.teams.part(self.parent, parting).map(|bloc| bloc.sigma);
        for own in &self.cohorts {
            let team = self.teams.of_group[own.group];
            let gap = parting.gaps[team];
            let parts = two_parts(
                fraction,
                [-self.teams.recoil(team, gap, fraction, sigma), gap],
                sigmas,
            );
            chooser.from(&own.parted(parts), &mut arrangement.extras[own.group]);
        }
        chooser.log_density
    }

    /// The law of asinh(gap/`bend`) in a team.
    fn gap_law(&self, team: usize, fraction: f64, bend: f64) -> Griddy {
        let cohorts = || {
            self.cohorts
                .iter()
                .filter(|own| self.teams.of_group[own.group] == team)
        };
        let (mixing, variance) = (
            fraction * (1.0 - fraction),
            cohorts().map(|own| own.variance).fold(0.0, f64::max),
        );
        let stray = 3.0 * self.unit * f64::from(fraction * self.teams.sizes[team] < 5.0);
        let end = ((1.4 * (variance / mixing).sqrt()).max(stray) / bend).asinh();
        let grid = Grid::over([-end, end].into_iter());
        let gaps = grid.at_knots(|place| bend * place.sinh());
        let firsts = gaps.map(|gap| -self.teams.recoil(team, gap, fraction, self.parent.sigma));
        // A Cauchy law stands in for the slab.
        let mut logs: Logs = gaps
            .map(|gap| ((bend * bend + gap * gap).sqrt() / (self.unit.powi(2) + gap * gap)).ln());
        for own in cohorts() {
            // The level is either tight in each bloc, or keeps what variance the gap leaves.
            let with = |variances: Logs| {
                own.scan(|k| two_parts(fraction, [firsts[k], gaps[k]], [variances[k].sqrt(); 2]))
            };
            let mut fit = with([own.least_variance; KNOTS]);
            if own.variance > 1.3 * own.least_variance {
                let left = |k: usize| own.variance + (1.0 - fraction) * firsts[k] * gaps[k];
                let wide = with(std::array::from_fn(|k| left(k).max(own.least_variance)));
                (0..KNOTS).for_each(|k| fit[k] = fit[k].max(wide[k]));
            }
            logs = add(logs, fit.map(|log| TRUST_IN_GAP * log));
        }
        Griddy::of_logs(grid, &logs)
    }
}
