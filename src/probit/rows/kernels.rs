//! The inner loops over tiles of 16 rows, each a chunk of o and then one for each column of w.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;

use crate::math::link::{PEAK, scaled_tail};
use crate::math::rng::Rng;
use crate::math::simd::lanes::{Chunk, LANES, Lanes, LogProduct, exp2, horner, ln, splat};
use crate::math::simd::random::LaneRng;
use crate::math::{normal, truncated};

/// Tiles whose sums are held in `f32` before they are added to an `f64`.
pub const SPAN: usize = 16;

/// log Φ(t) = `offset` + ln `factor`, split so that a sum of them needs only one logarithm.
struct Terms<S: Simd> {
    offset: Lanes<S>,
    factor: Lanes<S>,
    slope: Lanes<S>,
}

/// Unlike a vote's loss, this keeps its relative accuracy for likely outcomes: past t = 2,
/// ln(1 − q) is a series. Rounding 1 − q would cost 3e-8 a row, however small q is, and with rare
/// events nearly every row is out there.
#[inline(always)]
fn terms<S: Simd>(t: Lanes<S>) -> Terms<S> {
    // On the wrong side, Φ = tail · e^(−t²/2) and the exponential cancels from φ/Φ.
    let (wrong, right, far) = (t.min(0.0), t.max(0.0), t.simd_gt(2.0));
    let (tail, bell) = (scaled_tail(t.abs()), exp2(right * (-0.5 * LOG2_E) * right));
    let (q, factor) = (
        tail * bell,
        t.simd_lt(0.0).select(tail, (-tail).mul_add(bell, 1.0)),
    );
    Terms {
        offset: far.select(
            q * horner(q, [-0.25, -1.0 / 3.0, -0.5, -1.0]),
            wrong * -0.5 * wrong,
        ),
        factor: far.select(splat(t.simd, 1.0), factor),
        slope: bell * PEAK / factor,
    }
}

/// Maps a row's t to its (weight, term).
pub trait Visitor {
    fn scalar(&mut self, t: f64) -> (f64, f64);
    /// Replaces each t in `values` by its term.
    fn lanes<S: Simd>(&mut self, values: &mut [Lanes<S>], weights: &mut [Lanes<S>]);
}

pub struct Slopes;

impl Visitor for Slopes {
    fn scalar(&mut self, t: f64) -> (f64, f64) {
        // Both are under 1e-21 past 10, where nearly all rows of separated outcomes lie.
        if t > 10.0 {
            (0.0, 0.0)
        } else {
            (normal::slope_and_curvature(t).0, normal::log_cdf(t))
        }
    }

    #[inline(always)]
    fn lanes<S: Simd>(&mut self, values: &mut [Lanes<S>], weights: &mut [Lanes<S>]) {
        for (value, weight) in values.iter_mut().zip(weights) {
            let terms = terms(*value);
            (*weight, *value) = (terms.slope, terms.offset + ln(terms.factor));
        }
    }
}

pub struct Noise<'a> {
    pub lanes: &'a mut LaneRng,
    pub rng: &'a mut Rng,
}

impl Visitor for Noise<'_> {
    fn scalar(&mut self, t: f64) -> (f64, f64) {
        let e = truncated::noise(t, self.rng);
        (e, e * e)
    }

    #[inline(always)]
    fn lanes<S: Simd>(&mut self, values: &mut [Lanes<S>], weights: &mut [Lanes<S>]) {
        truncated::noise_lanes(values, weights, self.lanes, self.rng);
        for (value, &mut e) in values.iter_mut().zip(weights) {
            *value = e * e;
        }
    }
}

/// `rows` counts the real rows from the start of `span` to the end of the data.
#[inline(always)]
pub fn sweep_span<S: Simd, V: Visitor>(
    simd: S,
    span: &[Chunk],
    rows: usize,
    point: &[f32],
    weighted: &mut [f64],
    visitor: &mut V,
) -> f64 {
    let tiles = span.chunks_exact(point.len() + 1);
    let mut values = [splat(simd, 0.0); SPAN];
    let values = &mut values[..tiles.len()];
    // Several short loops, not one long one, so that the processor overlaps many tiles.
    for (t, tile) in values.iter_mut().zip(tiles.clone()) {
        let mut shift = splat(simd, 0.0);
        for (chunk, &x) in tile[1..].iter().zip(point) {
            shift = chunk.load(simd).mul_add(x, shift);
        }
        *t = tile[0].load(simd) + shift;
    }
    let mut weights = [splat(simd, 0.0); SPAN];
    let weights = &mut weights[..values.len()];
    visitor.lanes(values, weights);
    let mut total = splat(simd, 0.0);
    let mut row = Lanes::from_fn(simd, |lane| lane as f32);
    for &term in values.iter() {
        total += row.simd_lt(rows as f32).select(term, splat(simd, 0.0));
        row += LANES as f32;
    }
    for (j, weighted) in weighted.iter_mut().enumerate() {
        let mut sum = splat(simd, 0.0);
        for (weight, tile) in weights.iter().zip(tiles.clone()) {
            sum = tile[j + 1].load(simd).mul_add(*weight, sum);
        }
        *weighted += f64::from(sum.reduce_sum());
    }
    total.reduce_sum().into()
}

#[inline(always)]
pub fn add_log_likelihoods<S: Simd>(simd: S, span: &[Chunk], points: &[Chunk], sums: &mut [f64]) {
    const GROUP: usize = 4;
    let mut product = LogProduct::new(simd);
    let mut offset = splat(simd, 0.0);
    for tile in span.chunks_exact(points.len() + 1) {
        let mut tile_offset = splat(simd, 0.0);
        for first in (0..LANES).step_by(GROUP) {
            let mut shifts = [splat(simd, 0.0); GROUP];
            for (chunk, point) in tile[1..].iter().zip(points) {
                for (shift, &w) in shifts.iter_mut().zip(&chunk.0[first..first + GROUP]) {
                    *shift = point.load(simd).mul_add(w, *shift);
                }
            }
            // Each factor is at least 0.39/(1 + |t|), so the product of a group is in range.
            let mut factor = splat(simd, 1.0);
            for (&shift, &o) in shifts.iter().zip(&tile[0].0[first..first + GROUP]) {
                let terms = terms(shift + o);
                tile_offset += terms.offset;
                factor *= terms.factor;
            }
            product.push(factor);
        }
        offset += tile_offset;
    }
    for ((sum, logs), offset) in sums.iter_mut().zip(product.total()).zip(offset.to_array()) {
        *sum += logs + f64::from(offset);
    }
}
