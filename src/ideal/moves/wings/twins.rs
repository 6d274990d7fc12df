//! Two blocs as one bloc, and the gap between them in each level of a factor.
//!
//! Levels with no coefficient of their own move with the intercept, so they form one team with one
//! gap. Each other level is a team by itself.

use crate::blocs::{Design, Level};

/// One bloc, or the one that two would make.
#[derive(Clone)]
pub struct Parent {
    pub share: f64,
    pub gamma: Vec<f64>,
    pub sigma: f64,
}

pub struct Arrangement {
    /// None for one bloc.
    pub parting: Option<Parting>,
    /// Every group's log η.
    pub extras: Vec<f64>,
}

/// How two blocs differ.
pub struct Parting {
    /// The second's part of the share, which is under a half.
    pub fraction: f64,
    /// From the first bloc to the second: in each team's place, and then in each of the other columns.
    pub gaps: Vec<f64>,
    /// And in the log of the distance of σ from its floor.
    pub imbalance: f64,
}

pub struct Teams<'a> {
    /// The dummy of each team but the first.
    dummies: Vec<&'a Level>,
    /// The other columns with a coefficient.
    pub others: Vec<usize>,
    /// Each group's team.
    pub of_group: Vec<usize>,
    /// How many of the members concerned each has.
    pub sizes: Vec<f64>,
    sigma_min: f64,
}

impl<'a> Teams<'a> {
    /// For `members`, by their levels of `factor`, in blocs whose zeros are those of `gamma`.
    pub fn new(
        design: &'a Design,
        factor: usize,
        (members, gamma): (&[usize], &[f64]),
        sigma_min: f64,
    ) -> Self {
        let (mut dummies, mut of_group) = (Vec::new(), vec![0; design.groups.members.len()]);
        for level in design
            .levels
            .iter()
            .filter(|level| gamma[level.column] != 0.0)
        {
            let group = design.groups.of(level.members[0])[factor];
            if of_group[group] == 0 && design.groups.members[group] == level.members {
                dummies.push(level);
                of_group[group] = dummies.len();
            }
        }
        let mut sizes = vec![0.0; dummies.len() + 1];
        (members.iter())
            .for_each(|&member| sizes[of_group[design.groups.of(member)[factor]]] += 1.0);
        let is_other =
            |&k: &usize| gamma[k] != 0.0 && dummies.iter().all(|level| level.column != k);
        Self {
            others: (1..gamma.len()).filter(is_other).collect(),
            dummies,
            of_group,
            sizes,
            sigma_min,
        }
    }

    /// How far back from the parent the first bloc stands in a team, given that team's gap.
    ///
    /// That keeps the team's mean. But a small team may have nobody in a second bloc that is far
    /// off, and then stays where it is.
    pub fn recoil(&self, team: usize, gap: f64, fraction: f64, sigma: f64) -> f64 {
        let reach = sigma * (3.0 + (fraction * self.sizes[team]).powi(3) / 4.0);
        fraction * gap / (1.0 + (gap / reach).powi(4))
    }

    /// The change in the coefficients that makes the first bloc of the parent.
    fn setback(&self, parting: &Parting, sigma: f64, columns: usize) -> Vec<f64> {
        let back = |(at, &gap): (usize, &f64)| match at < self.sizes.len() {
            true => -self.recoil(at, gap, parting.fraction, sigma),
            false => -parting.fraction * gap,
        };
        self.change(
            &Vec::from_iter(parting.gaps.iter().enumerate().map(back)),
            columns,
        )
    }

    /// The change in the coefficients that makes these `gaps`.
    fn change(&self, gaps: &[f64], columns: usize) -> Vec<f64> {
        let mut change = vec![0.0; columns];
        change[0] = gaps[0];
        for (level, gap) in self.dummies.iter().zip(&gaps[1..]) {
            change[level.column] = (gap - gaps[0]) / (level.high - level.low);
            change[0] -= change[level.column] * level.low;
        }
        (self.others.iter().zip(&gaps[self.sizes.len()..])).for_each(|(&k, &gap)| change[k] = gap);
        change
    }

    /// Each bloc's coefficients and σ.
    pub fn part(&self, parent: &Parent, parting: &Parting) -> [Parent; 2] {
        let (columns, fraction) = (parent.gamma.len(), parting.fraction);
        let plus = |gamma: &[f64], change: Vec<f64>| {
            Vec::from_iter(gamma.iter().zip(change).map(|(a, b)| a + b))
        };
        let first = plus(&parent.gamma, self.setback(parting, parent.sigma, columns));
        let second = plus(&first, self.change(&parting.gaps, columns));
        [
            (first, 1.0 - fraction, -fraction),
            (second, fraction, 1.0 - fraction),
        ]
        .map(|(gamma, part, side)| Parent {
            share: part * parent.share,
            gamma,
            sigma: self.sigma_min
                + (parent.sigma - self.sigma_min) * (side * parting.imbalance).exp(),
        })
    }

    /// Undoes that.
    pub fn join(&self, [first, second]: &[Parent; 2]) -> (Parent, Parting) {
        let (share, gap) = (first.share + second.share, |k: usize| {
            second.gamma[k] - first.gamma[k]
        });
        let base = gap(0)
            + self
                .dummies
                .iter()
                .map(|level| gap(level.column) * level.low)
                .sum::<f64>();
        let teams =
            (self.dummies.iter()).map(|level| base + gap(level.column) * (level.high - level.low));
        let parting = Parting {
            fraction: second.share / share,
            gaps: [base]
                .into_iter()
                .chain(teams)
                .chain(self.others.iter().map(|&k| gap(k)))
                .collect(),
            imbalance: ((second.sigma - self.sigma_min) / (first.sigma - self.sigma_min)).ln(),
        };
        let sigma = self.sigma_min
            + (first.sigma - self.sigma_min) * (parting.fraction * parting.imbalance).exp();
        let setback = self.setback(&parting, sigma, first.gamma.len());
        let gamma = first
            .gamma
            .iter()
            .zip(setback)
            .map(|(a, b)| a - b)
            .collect();
        (
            Parent {
                share,
                gamma,
                sigma,
            },
            parting,
        )
    }

    /// The log Jacobian of `part` in the coefficients.
    pub fn log_jacobian(&self) -> f64 {
        -self
            .dummies
            .iter()
            .map(|level| (level.high - level.low).ln())
            .sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use proptest::prelude::*;

    use super::*;
    use crate::blocs::Groups;
    use crate::math::testing::seeded;

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn joining_undoes_parting_which_has_the_stated_jacobian(
            values in prop::collection::vec(0.1..1.5f64, 8), fraction in 0.01..0.5f64, imbalance in -2.0..2.0f64,
        ) {
            // Three parties, with dummies of unequal scales, and a covariate that is no dummy.
            let row = |i: usize| [0.5 * f64::from(i % 3 == 1) - 0.2, 3.0 * f64::from(i % 3 == 2) - 1.0, i as f64];
            let groups = Groups::new((0..12).map(|i| i % 3).collect(), 1);
            let design = Design::new(&Vec::from_iter((0..12).flat_map(row)), groups, 12);
            let teams = Teams::new(&design, 0, (&Vec::from_iter(0..12), &values[..4]), 0.1);
            let part = |at: &DVector<f64>| {
                let (gamma, gaps) = at.as_slice().split_at(4);
                let parent = Parent { share: 0.7, gamma: gamma.into(), sigma: 0.3 };
                teams.part(&parent, &Parting { fraction, gaps: gaps.into(), imbalance })
            };
            let start = DVector::from_vec(values.clone());
            let (parent, parting) = teams.join(&part(&start));
            let back = [parent.gamma, parting.gaps, vec![parent.sigma, parting.fraction, parting.imbalance]].concat();
            for (found, wanted) in back.iter().zip(values.iter().chain(&[0.3, fraction, imbalance])) {
                prop_assert!((found - wanted).abs() < 1e-10);
            }
            let gammas = |k: usize, step: f64| {
                let mut at = start.clone();
                at[k] += step;
                DVector::from_vec(part(&at).map(|bloc| bloc.gamma).concat())
            };
            let columns = Vec::from_iter((0..8).map(|k| (gammas(k, 1e-6) - gammas(k, -1e-6)) / 2e-6));
            let determinant = DMatrix::from_columns(&columns).determinant();
            prop_assert!((determinant.abs().ln() - teams.log_jacobian()).abs() < 1e-6);
        }
    }
}
