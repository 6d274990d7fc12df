//! Draws one item's votes, in vector lanes.

use fearless_simd::prelude::*;

use super::kernels::{Voters, linear, size};
use crate::math::interval::Interval;
use crate::math::simd::lanes::Chunk;
use crate::math::simd::pack::Pack;
use crate::math::simd::random::LaneRng;

impl<S: Simd> Voters<'_, S> {
    /// Draws the votes of these voters on an item with `theta`, and appends their signs to `drawn`.
    /// It stops early, and returns nothing, once each side has `least`. Otherwise it says whether
    /// the yeas won.
    #[inline(always)]
    pub fn draw_unless_contested<L: Interval, const K: usize>(
        &self,
        theta: &[f32; K],
        least: u32,
        rng: &mut LaneRng,
        drawn: &mut Vec<Chunk>,
    ) -> Option<bool> {
        if let Some(ordered) = self.ordered() {
            return ordered.draw_unless_contested::<L>(&{ *theta }, least, rng, drawn);
        }
        let (dims, theta) = (size::<K>(self.dims) - 1, self.spread(theta));
        let (start, mut yeas, mut nays) = (drawn.len(), 0, 0);
        for chunk in 0..self.signs.len() {
            let (sign, x) = self.load::<1, K>(chunk);
            let (t, cast) = (linear(dims, &theta, &x), sign.0[0].abs());
            // A vote goes against the sign of t if an exponential variate is under the loss.
            let (size, mut vote) = (
                Pack([t.0[0].abs()]),
                t.0[0].simd_lt(0.0).select(-cast, cast),
            );
            if size.any_under(L::CERTAIN) {
                let dissents = rng.exponential(self.simd).simd_lt(L::loss(size).0.0[0]);
                vote = dissents.select(-vote, vote);
            }
            yeas += vote.simd_gt(0.0).to_bitmask().count_ones();
            nays += vote.simd_lt(0.0).to_bitmask().count_ones();
            if yeas.min(nays) >= least {
                drawn.truncate(start);
                return None;
            }
            drawn.push(Chunk(vote.to_array()));
        }
        Some(yeas > nays)
    }
}
