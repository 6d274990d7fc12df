//! Every member's chance of being in each bloc, in vector lanes.

use std::f32::consts::LOG2_E;

use fearless_simd::{dispatch, prelude::*};

use super::Blocs;
use super::design::padded;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::math::simd::lanes::{Chunk, LANES, exp2, level, ln, splat};

/// Blocs are counted as in `alive`.
pub struct Membership {
    blocs: usize,
    /// (chunk of members, bloc).
    table: Vec<Chunk>,
}

impl Membership {
    /// The chances if x is summed out under a likelihood that is normal about x + offset, with a
    /// variance. `blur` gives each member's offset and variance.
    pub fn new(blocs: &Blocs, shares: &[f64], x: &[f64], blur: impl Fn(usize) -> [f64; 2]) -> Self {
        let log_shares = Vec::from_iter(shares.iter().map(|share| share.log2() as f32));
        let mut table = vec![Chunk::default(); x.len().div_ceil(LANES) * shares.len()];
        let (mut x, mut blurs) = (padded(x), (0..x.len()).map(blur));
        dispatch!(level(), simd => for (chunk, logs) in table.chunks_exact_mut(shares.len()).enumerate() {
            let (mut variances, mut widths) = (Chunk::default(), Chunk([1.0; LANES]));
            for (lane, [offset, variance]) in (0..LANES).zip(&mut blurs) {
                x[chunk][lane] += offset;
                variances.0[lane] = variance as f32;
                widths.0[lane] = blocs.widths.of(chunk * LANES + lane).powi(2) as f32;
            }
            for ((log, bloc), &log_share) in logs.iter_mut().zip(blocs.blocs()).zip(&log_shares) {
                let means = blocs.design.means(chunk, &bloc.gamma);
                (0..LANES).for_each(|lane| log.0[lane] = (means[lane] - x[chunk][lane]) as f32);
                let (gap, variance) = (log.load(simd), variances.load(simd) + widths.load(simd) * bloc.sigma.powi(2) as f32);
                log.store((gap * gap / variance + ln(variance)).mul_add(-0.5 * LOG2_E, log_share));
            }
        });
        Self::of_logs(table, shares.len())
    }

    /// From the log₂ of weights, laid out as the chances are.
    pub fn of_logs(mut table: Vec<Chunk>, blocs: usize) -> Self {
        dispatch!(level(), simd => for weights in table.chunks_exact_mut(blocs) {
            let (mut top, mut total) = (splat(simd, f32::MIN), splat(simd, 0.0));
            for weight in &*weights {
                top = top.max(weight.load(simd));
            }
            for weight in &mut *weights {
                weight.store(exp2(weight.load(simd) - top));
                total += weight.load(simd);
            }
            for weight in weights {
                weight.store(weight.load(simd) / total);
            }
        });
        Self { blocs, table }
    }

    #[inline(always)]
    pub fn of(&self, member: usize, bloc: usize) -> f64 {
        self.table[member / LANES * self.blocs + bloc].0[member % LANES].into()
    }

    #[inline(always)]
    pub fn draw(&self, member: usize, rng: &mut Rng) -> usize {
        draw::categorical(rng, (0..self.blocs).map(|bloc| self.of(member, bloc)))
    }
}
