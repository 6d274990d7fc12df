//! One level's members among those whose blocs are reshaped, and what their votes suggest.
//!
//! All this only shapes proposals. It takes the lattices to coincide, and the members to have one sd.

use std::f32::consts::LOG2_E;

use fearless_simd::{dispatch, prelude::*};

use super::lattice::{Lattice, PLACES, Part, regular};
use crate::blocs::Blocs;
use crate::blocs::widths::Widths;
use crate::math::simd::lanes::{Chunk, LANES, LogProduct, exp2, level, splat};
use crate::math::simd::pack::Pack;
use crate::mcmc::griddy::{CHUNKS, Grid, Griddy, KNOTS, Values};

/// A log density at the knots of a grid.
pub type Logs = [f64; KNOTS];

/// The greatest log η that a grid covers.
const WIDEST: f64 = 3.0;

pub struct Cohort {
    pub group: usize,
    /// For each member, the likelihood at each place.
    likelihoods: Vec<[Chunk; 2]>,
    step: f64,
    /// The grid of log η, with τ² and the log density of everything but these members at its knots.
    grid: Grid,
    squares: Logs,
    background: Logs,
    /// The law of log η if they are in one bloc, and their variance at its mode.
    pub alone: Griddy,
    pub variance: f64,
    /// Their variance with the usual η.
    pub least_variance: f64,
}

impl Cohort {
    /// `outside` has the squared residuals, in units of their blocs' σ, of the level's other members.
    pub fn new(
        blocs: &Blocs,
        group: usize,
        (lattices, step): (&[&Lattice], f64),
        outside: &[f64],
        sigma: f64,
    ) -> Self {
        let (members, logs) = (&blocs.design.groups.members[group], blocs.widths.logs());
        let others = (members.iter()).flat_map(|&member| blocs.design.groups.of(member));
        let extras = others
            .filter(|&&other| other != group)
            .map(|&other| (2.0 * logs[other]).exp());
        let (rest, usual) = (
            1.0 + extras.sum::<f64>() / members.len() as f64,
            Widths::usual_log(logs.len()),
        );
        let grid = Grid::over([usual - 2.5, WIDEST].into_iter());
        let squares = grid.at_knots(|log| rest + (2.0 * log).exp());
        let (count, sum) = (outside.len() as f64, outside.iter().sum::<f64>());
        let mut background = grid.at_knots(|log| -blocs.widths.standard(log).powi(2) / 2.0);
        if count > 0.0 {
            (0..KNOTS)
                .for_each(|k| background[k] -= (count * squares[k].ln() + sum / squares[k]) / 2.0);
        }
        let mut likelihoods = Vec::with_capacity(lattices.len());
        dispatch!(level(), simd => for lattice in lattices {
            likelihoods.push(lattice.likelihoods(simd));
        });
        let whole = |k: usize| {
            [1.0, 0.0].map(|share| Part {
                share,
                mean: 0.0,
                sd: sigma * squares[k].sqrt(),
            })
        };
        let logs = add(scan(&likelihoods, step, whole), background);
        let best = (0..KNOTS)
            .max_by(|&a, &b| logs[a].total_cmp(&logs[b]))
            .unwrap_or(0);
        Self {
            group,
            likelihoods,
            step,
            grid,
            squares,
            background,
            alone: Griddy::of_logs(grid, &logs),
            variance: sigma * sigma * squares[best],
            least_variance: sigma * sigma * (rest + (2.0 * usual).exp()),
        }
    }

    pub fn size(&self) -> usize {
        self.likelihoods.len()
    }

    /// The log likelihood of each of the candidate priors.
    pub fn scan(&self, candidate: impl Fn(usize) -> [Part; 2]) -> Logs {
        scan(&self.likelihoods, self.step, candidate)
    }

    /// The law of log η if they are in two blocs, whose `parts` have σ for their sd.
    pub fn parted(&self, parts: [Part; 2]) -> Griddy {
        let widened = |k: usize| {
            parts.map(|part| Part {
                sd: part.sd * self.squares[k].sqrt(),
                ..part
            })
        };
        Griddy::of_logs(self.grid, &add(self.scan(widened), self.background))
    }
}

pub fn add(first: Logs, second: Logs) -> Logs {
    std::array::from_fn(|k| first[k] + second[k])
}

fn scan(likelihoods: &[[Chunk; 2]], step: f64, candidate: impl Fn(usize) -> [Part; 2]) -> Logs {
    // For each part, its height, mean and 1/sd under every candidate.
    let mut parts = [[Values::default(); 3]; 2];
    for k in 0..KNOTS {
        for (columns, part) in parts.iter_mut().zip(candidate(k)) {
            for (column, value) in
                columns
                    .iter_mut()
                    .zip([part.share * step / part.sd, part.mean, part.sd.recip()])
            {
                column[k / LANES].0[k % LANES] = value as f32;
            }
        }
    }
    let (mut priors, mut logs) = ([Values::default(); PLACES], [0.0; KNOTS]);
    dispatch!(level(), simd => {
        for (place, prior) in priors.iter_mut().enumerate() {
            for (n, chunk) in prior.iter_mut().enumerate() {
                // The floor keeps one stray member from deciding.
                let mut sum = splat(simd, 1e-20);
                for [height, mean, root] in &parts {
                    let standard = (mean[n].load(simd) - regular(place, step) as f32) * root[n].load(simd);
                    sum += height[n].load(simd) * exp2((standard * standard).min(120.0) * (-0.5 * LOG2_E));
                }
                chunk.store(sum);
            }
        }
        let mut products = [LogProduct::new(simd); CHUNKS];
        for row in likelihoods {
            let mut sums = Pack([splat(simd, 0.0); CHUNKS]);
            for (place, prior) in priors.iter().enumerate() {
                let likelihood = Chunk::at(row, place);
                if likelihood > 1e-9 {
                    sums = Pack::load(simd, prior, 1).mul_add(likelihood, sums);
                }
            }
            for (product, sum) in products.iter_mut().zip(sums.0) {
                product.push(sum);
            }
        }
        for n in 0..CHUNKS {
            logs[n * LANES..][..LANES].copy_from_slice(&products[n].total());
        }
    });
    logs
}
