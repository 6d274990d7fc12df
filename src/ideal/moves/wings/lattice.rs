//! The places that a member could take instead, so that x can be summed out.
//!
//! They are evenly spaced through the member's x, about a mean that the move leaves alone. Each of
//! them has the same lattice, so a move that is exact on it is exact on the line.

use std::f32::consts::LOG2_E;

use fearless_simd::{dispatch, prelude::*};

use crate::math::draw;
use crate::math::rng::Rng;
use crate::math::simd::lanes::{Chunk, LANES, exp2, level, splat};
use crate::math::simd::pack::Pack;

pub const PLACES: usize = 2 * LANES;

/// Stands for the log of zero.
const NEVER: f32 = -1e30;

/// One bloc's part in the law of a residual.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub share: f64,
    pub mean: f64,
    pub sd: f64,
}

impl Part {
    /// Up to a constant.
    pub fn log_density(self, residual: f64) -> f64 {
        (self.share / self.sd).ln() - ((residual - self.mean) / self.sd).powi(2) / 2.0
    }
}

/// The residual at a place of a lattice through zero.
#[inline(always)]
pub fn regular(place: usize, step: f64) -> f64 {
    (place as f64 - LANES as f64) * step
}

pub struct Lattice {
    step: f64,
    /// What each residual has beyond the `regular` one.
    offset: f64,
    /// Where the member is.
    pub place: usize,
    /// The log likelihood at each place, less the greatest.
    logs: [Chunk; 2],
}

impl Lattice {
    /// One who is beyond its ends has no other place.
    pub fn through(residual: f64, step: f64, log_likelihood: impl Fn(f64) -> f64) -> Self {
        let nearest = (residual / step).round() + LANES as f64;
        let place = nearest.clamp(0.0, PLACES as f64 - 1.0) as usize;
        let (offset, mut logs) = (residual - regular(place, step), [NEVER; PLACES]);
        for at in if nearest == place as f64 {
            0..PLACES
        } else {
            place..place + 1
        } {
            logs[at] = log_likelihood(regular(at, step) + offset) as f32;
        }
        let top = logs.iter().copied().fold(NEVER, f32::max);
        Self {
            step,
            offset,
            place,
            logs: [0, LANES].map(|first| Chunk(std::array::from_fn(|k| logs[first + k] - top))),
        }
    }

    pub fn residual(&self, place: usize) -> f64 {
        regular(place, self.step) + self.offset
    }

    pub fn log_likelihood(&self, place: usize) -> f64 {
        Chunk::at(&self.logs, place).into()
    }

    #[inline(always)]
    pub fn likelihoods<S: Simd>(&self, simd: S) -> [Chunk; 2] {
        let mut values = self.logs;
        for chunk in &mut values {
            chunk.store(exp2(chunk.load(simd) * LOG2_E));
        }
        values
    }

    /// Each place's chance under a prior of these `parts`, and the log of the sum that they share.
    pub fn posterior(&self, parts: [Part; 2]) -> ([Chunk; 2], f64) {
        let mut chances = [Chunk::default(); 2];
        Chunk::fill(&mut chances, (0..PLACES).map(|place| self.residual(place)));
        let heights = parts.map(|part| ((part.share / part.sd).ln() as f32).max(NEVER));
        let log_sum = dispatch!(level(), simd => {
            let (residuals, logs) = (Pack::<_, 2>::load(simd, &chances, 1), Pack::<_, 2>::load(simd, &self.logs, 1));
            let mut terms = [logs; 2];
            for k in 0..2 {
                let standard = (residuals - parts[k].mean as f32) * parts[k].sd.recip() as f32;
                terms[k] = (standard * -0.5).mul_add(standard, logs + heights[k]);
            }
            let greater = terms[0].max(terms[1]).0;
            let (top, mut sums) = (greater[0].max(greater[1]).reduce_max(), [splat(simd, 0.0); 2]);
            for (term, n) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                sums[n] += exp2((terms[term].0[n] - top) * LOG2_E);
            }
            let total = (sums[0] + sums[1]).reduce_sum();
            (Pack(sums) * total.recip()).store(&mut chances, 1);
            f64::from(top) + f64::from(total).ln()
        });
        (chances, log_sum)
    }

    /// The place with the same quantile under the `new` prior as the member's has under the `old`.
    /// So most of those whose prior barely changes stay where they are. There is none if either place
    /// is too unlikely for its quantile to outlast rounding, which holds for the way back too.
    pub fn follow(&self, priors: [[Part; 2]; 2], rng: &mut Rng) -> Option<usize> {
        let [old, new] = priors.map(|parts| {
            let chances = self.posterior(parts).0;
            let exact: [f64; PLACES] = std::array::from_fn(|at| Chunk::at(&chances, at).into());
            let total: f64 = exact.iter().sum();
            exact.map(|chance| chance / total)
        });
        let mut left = old[..self.place].iter().sum::<f64>() + draw::uniform(rng) * old[self.place];
        let reached = new.iter().position(|chance| {
            left -= chance;
            left < 0.0
        });
        reached.filter(|&place| old[self.place].min(new[place]) > 1e-10)
    }
}
