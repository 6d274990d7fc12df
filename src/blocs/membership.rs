//! Every member's chance of being in each bloc, in vector lanes.

use std::f64::consts::LOG2_E;

use fearless_simd::{dispatch, prelude::*};

use super::Blocs;
use super::design::padded;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::math::simd::lanes::{Chunk, LANES, exp2, level, splat};

/// Blocs are counted as in `alive`.
pub struct Membership {
    blocs: usize,
    /// (chunk of members, bloc).
    table: Vec<Chunk>,
}

impl Membership {
    /// The chances are in proportion to share · exp(slope · d − curvature · d²/2), where d is the
    /// member's mean in the bloc less x. `shape` gives each member's slope and curvature.
    pub fn new(
        blocs: &Blocs,
        shares: &[f64],
        x: &[f64],
        shape: impl Fn(usize) -> [f64; 2],
    ) -> Self {
        let log_shares = Vec::from_iter(shares.iter().map(|share| share.ln()));
        let mut table = vec![Chunk::default(); x.len().div_ceil(LANES) * log_shares.len()];
        let (x, mut shapes) = (padded(x), (0..x.len()).map(shape));
        dispatch!(level(), simd => {
            for (chunk, weights) in table.chunks_exact_mut(log_shares.len()).enumerate() {
                let (mut slopes, mut curvatures) = ([0.0; LANES], [0.0; LANES]);
                for (lane, shape) in (0..LANES).zip(&mut shapes) {
                    [slopes[lane], curvatures[lane]] = shape;
                }
                let (mut top, mut total) = (splat(simd, f32::MIN), splat(simd, 0.0));
                for ((weight, bloc), log_share) in weights.iter_mut().zip(blocs.blocs()).zip(&log_shares) {
                    let means = blocs.design.means(chunk, &bloc.gamma);
                    for lane in 0..LANES {
                        let gap = means[lane] - x[chunk][lane];
                        weight.0[lane] = (LOG2_E * (log_share + gap * (slopes[lane] - curvatures[lane] * gap / 2.0))) as f32;
                    }
                    top = top.max(weight.load(simd));
                }
                for weight in &mut *weights {
                    weight.store(exp2(weight.load(simd) - top));
                    total += weight.load(simd);
                }
                for weight in weights {
                    weight.store(weight.load(simd) / total);
                }
            }
        });
        Self {
            blocs: log_shares.len(),
            table,
        }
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
