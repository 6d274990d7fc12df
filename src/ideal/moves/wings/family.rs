//! The members of the one or two blocs that are reshaped, and their posterior with x summed out.

use super::cohort::Cohort;
use super::lattice::{Lattice, Part};
use super::twins::{Arrangement, Parent, Teams};
use crate::blocs::widths::Widths;
use crate::blocs::{Blocs, dot};
use crate::math::draw;
use crate::math::rng::Rng;

/// A lattice's step, in units of the parent's σ.
const STEP: f64 = 1.3;

/// Everything about them that the move leaves alone.
pub struct Family<'a> {
    blocs: &'a Blocs,
    factor: usize,
    pub parent: Parent,
    pub teams: Teams<'a>,
    /// The number of blocs if these members are in one.
    count: usize,
    members: Vec<Member>,
    /// Everyone else, with the residual in units of the bloc's σ.
    outsiders: Vec<(usize, f64)>,
}

struct Member {
    row: usize,
    /// Under the parent. The lattice is of the residual from it.
    mean: f64,
    lattice: Lattice,
}

/// An arrangement, worked out.
pub struct Outcome {
    /// One or two.
    pub blocs: Vec<Parent>,
    pub widths: Widths,
}

impl<'a> Family<'a> {
    /// That of the `picked` slots and their shares, and its present arrangement. `surrogate` gives a
    /// row's log likelihood at any x.
    pub fn of(
        (blocs, x): (&'a Blocs, &[f64]),
        (picked, factor): (&[(usize, f64)], usize),
        surrogate: impl Fn(usize, f64) -> f64,
    ) -> (Self, Arrangement) {
        let is_picked = |row: &usize| picked.iter().any(|own| own.0 == blocs.label(*row));
        let (inside, outside): (Vec<_>, Vec<_>) = (0..x.len()).partition(is_picked);
        let present = Vec::from_iter(picked.iter().map(|&(slot, share)| Parent {
            share,
            gamma: blocs.slots[slot].gamma.clone(),
            sigma: blocs.slots[slot].sigma,
        }));
        let teams = Teams::new(
            &blocs.design,
            factor,
            (&inside, &present[0].gamma),
            blocs.scales.sigma_min(),
        );
        let (parent, parting) = match present.first_chunk().map(|pair| teams.join(pair)) {
            Some((parent, parting)) => (parent, Some(parting)),
            None => (present[0].clone(), None),
        };
        let member = |row: usize| {
            let mean = dot(blocs.design.row(row), &parent.gamma);
            let lattice = Lattice::through(x[row] - mean, STEP * parent.sigma, |residual| {
                surrogate(row, mean + residual)
            });
            Member { row, mean, lattice }
        };
        let outsider = |row: usize| {
            (
                row,
                (x[row] - blocs.own_mean(row)) / blocs.slots[blocs.label(row)].sigma,
            )
        };
        let family = Self {
            members: inside.into_iter().map(member).collect(),
            outsiders: outside.into_iter().map(outsider).collect(),
            count: blocs.alive.len() + 1 - picked.len(),
            blocs,
            factor,
            parent,
            teams,
        };
        (
            family,
            Arrangement {
                parting,
                extras: blocs.widths.logs().to_vec(),
            },
        )
    }

    pub fn unit(&self) -> f64 {
        self.blocs.scales.unit
    }

    /// One for each level of the factor that has a member here.
    pub fn cohorts(&self) -> Vec<Cohort> {
        let (groups, sigma) = (&self.blocs.design.groups, self.parent.sigma);
        let mut levels = vec![(Vec::new(), Vec::new()); groups.members.len()];
        for member in &self.members {
            levels[groups.of(member.row)[self.factor]]
                .0
                .push(&member.lattice);
        }
        for &(row, residual) in &self.outsiders {
            levels[groups.of(row)[self.factor]]
                .1
                .push(residual * residual);
        }
        let levels = levels
            .iter()
            .enumerate()
            .filter(|(_, (inside, _))| !inside.is_empty());
        levels
            .map(|(group, (inside, outside))| {
                Cohort::new(self.blocs, group, (inside, STEP * sigma), outside, sigma)
            })
            .collect()
    }

    pub fn outcome(&self, arrangement: Arrangement) -> Outcome {
        let design = &self.blocs.design;
        Outcome {
            blocs: match &arrangement.parting {
                Some(parting) => self.teams.part(&self.parent, parting).into(),
                None => vec![self.parent.clone()],
            },
            widths: Widths::new(&design.groups, arrangement.extras, design.members),
        }
    }

    /// The prior on a member's residual. With one bloc the second part has no share.
    fn parts(&self, outcome: &Outcome, member: &Member) -> [Part; 2] {
        let last = outcome.blocs.len() - 1;
        [0, 1].map(|k| {
            let bloc = &outcome.blocs[k.min(last)];
            Part {
                share: f64::from(k <= last) * bloc.share / self.parent.share,
                mean: dot(self.blocs.design.row(member.row), &bloc.gamma) - member.mean,
                sd: bloc.sigma * outcome.widths.of(member.row),
            }
        })
    }

    /// The log posterior under the surrogate, as a density of the parent and an arrangement.
    pub fn log_density(&self, outcome: &Outcome) -> f64 {
        let (scales, widths) = (&self.blocs.scales, &outcome.widths);
        let mut value = scales.prior.log_count(self.count + outcome.blocs.len() - 1);
        for bloc in &outcome.blocs {
            value += scales.log_coefficients(&bloc.gamma)
                + scales.log_sigma(bloc.sigma)
                + (1.0 - scales.sigma_min() / bloc.sigma).ln();
        }
        if let [_, second] = &outcome.blocs[..] {
            let (share, fraction) = (self.parent.share, second.share / self.parent.share);
            // Either of two blocs may be picked first.
            value += self.teams.log_jacobian()
                + std::f64::consts::LN_2
                + scales.prior.log_parted_share(share, fraction, self.count);
        }
        for &log in widths.logs() {
            value -= widths.standard(log).powi(2) / 2.0;
        }
        for &(row, residual) in &self.outsiders {
            value += Part {
                share: 1.0,
                mean: 0.0,
                sd: widths.of(row),
            }
            .log_density(residual);
        }
        let sum = |member: &Member| member.lattice.posterior(self.parts(outcome, member)).1;
        value + self.members.iter().map(sum).sum::<f64>()
    }

    /// Takes the members' `x` from the old outcome to the new. Returns how much the surrogate fell,
    /// and each row with its bloc of that outcome.
    pub fn resettle(
        &self,
        outcomes: [&Outcome; 2],
        x: &mut [f64],
        rng: &mut Rng,
    ) -> Option<(f64, Vec<(usize, usize)>)> {
        let mut fall = 0.0;
        let labels = Option::from_iter(self.members.iter().map(|member| {
            let (lattice, parts) = (
                &member.lattice,
                outcomes.map(|outcome| self.parts(outcome, member)),
            );
            let place = lattice.follow(parts, rng)?;
            fall += lattice.log_likelihood(lattice.place) - lattice.log_likelihood(place);
            x[member.row] = member.mean + lattice.residual(place);
            let [first, second] = parts[1].map(|part| part.log_density(lattice.residual(place)));
            Some((
                member.row,
                usize::from(draw::uniform(rng) * (1.0 + (first - second).exp()) < 1.0),
            ))
        }));
        labels.map(|labels| (fall, labels))
    }
}
