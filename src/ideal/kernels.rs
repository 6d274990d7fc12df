//! One item's sums over its voters, in vector lanes.
//!
//! With s = ±1 the vote and u = (1, x), a vote has log probability log F(t), where t = s · θ'u and
//! θ = (α, β). A missing vote has s = 0, and adds nothing to any derivative.

use fearless_simd::prelude::*;

use crate::math::lanes::{Chunk, Lanes, splat, sum_pair};
use crate::math::link::Link;

/// Runs `$body` with `$L` the link's type and `$K` a constant of at least dims + 1. It equals
/// dims + 1 for one and two dimensions, so that their loops unroll.
macro_rules! specialise {
    ($model:expr, $L:ident, $K:ident => $body:expr) => {
        match $model.link {
            $crate::ideal::LinkKind::Probit => specialise!(@dims $model, Probit, $L, $K => $body),
            $crate::ideal::LinkKind::Logit => specialise!(@dims $model, Logit, $L, $K => $body),
        }
    };
    (@dims $model:expr, $link:ident, $L:ident, $K:ident => $body:expr) => {{
        type $L = $crate::math::link::$link;
        match $model.dims {
            1 => { const $K: usize = 2; $body }
            2 => { const $K: usize = 3; $body }
            _ => { const $K: usize = $crate::ideal::MAX_DIMS + 1; $body }
        }
    }};
}
pub(crate) use specialise;

/// dims + 1, as a constant where `specialise` made it one.
#[inline(always)]
pub fn size<const K: usize>(dims: usize) -> usize {
    if K <= 3 { K } else { dims + 1 }
}

/// One item's signs, beside its slab's gathered ideal points.
#[derive(Clone, Copy)]
pub struct Voters<'a, S: Simd> {
    pub simd: S,
    pub dims: usize,
    pub signs: &'a [Chunk],
    pub x: &'a [Chunk],
}

/// θ'u.
#[inline(always)]
fn linear<S: Simd, const K: usize>(theta: &[Lanes<S>; K], x: &[Chunk]) -> Lanes<S> {
    let mut sum = theta[0];
    for (beta, x) in theta[1..].iter().zip(x) {
        sum = beta.mul_add(x.load(sum.simd), sum);
    }
    sum
}

#[inline(always)]
fn curvature<S: Simd, L: Link>(sign: Lanes<S>, linear: Lanes<S>) -> Lanes<S> {
    L::curvature(linear, L::terms(sign * linear).slope * sign)
        .max(0.0)
        .min(1.0)
}

impl<S: Simd> Voters<'_, S> {
    #[inline(always)]
    fn chunks<const K: usize>(&self) -> impl Iterator<Item = (&Chunk, &[Chunk])> {
        self.signs
            .iter()
            .zip(self.x.chunks_exact(size::<K>(self.dims) - 1))
    }

    #[inline(always)]
    fn spread<const K: usize>(&self, values: &[f64; K]) -> [Lanes<S>; K] {
        let mut lanes = [splat(self.simd, 0.0); K];
        for k in 0..size::<K>(self.dims) {
            lanes[k] = splat(self.simd, values[k] as f32);
        }
        lanes
    }

    #[inline(always)]
    fn totals<const K: usize>(&self, sums: &[Lanes<S>; K]) -> [f64; K] {
        let mut totals = [0.0; K];
        [totals[0], totals[1]] = sum_pair(sums[0], sums[1]).map(f64::from);
        for k in 2..size::<K>(self.dims) {
            totals[k] = sums[k].reduce_sum().into();
        }
        totals
    }

    /// The log likelihood's gradient in θ: Σ m(t) · s · u.
    #[inline(always)]
    pub fn gradient<L: Link, const K: usize>(&self, theta: &[f64; K]) -> [f64; K] {
        let theta = self.spread(theta);
        let mut sums = [splat(self.simd, 0.0); K];
        for (sign, x) in self.chunks::<K>() {
            let sign = sign.load(self.simd);
            let pull = L::terms(sign * linear(&theta, x)).slope * sign;
            sums[0] += pull;
            for (sum, x) in sums[1..].iter_mut().zip(x) {
                *sum = pull.mul_add(x.load(self.simd), *sum);
            }
        }
        self.totals(&sums)
    }

    /// Minus the log likelihood's Hessian in θ, Σ w(t) · uu', in the lower triangle.
    #[inline(always)]
    pub fn information<L: Link, const K: usize>(&self, theta: &[f64; K]) -> [[f64; K]; K] {
        let theta = self.spread(theta);
        let mut sums = [[splat(self.simd, 0.0); K]; K];
        for (sign, x) in self.chunks::<K>() {
            let sign = sign.load(self.simd);
            let weight = curvature::<S, L>(sign, linear(&theta, x));
            sums[0][0] += weight;
            for k in 0..x.len() {
                let weighted = weight * x[k].load(self.simd);
                sums[k + 1][0] += weighted;
                for (sum, x) in sums[k + 1][1..].iter_mut().zip(&x[..k + 1]) {
                    *sum = weighted.mul_add(x.load(self.simd), *sum);
                }
            }
        }
        let mut totals = [[0.0; K]; K];
        for k in 0..size::<K>(self.dims) {
            totals[k] = self.totals(&sums[k]);
        }
        totals
    }

    /// Adds Σ w(t) · column to `sums`, for `columns` laid out as (chunk, column). One dimension only.
    #[inline(always)]
    pub fn add_weighted<L: Link>(&self, theta: &[f64; 2], columns: &[Chunk], sums: &mut [Chunk]) {
        let theta = self.spread(theta);
        for ((sign, x), columns) in self.chunks::<2>().zip(columns.chunks_exact(sums.len())) {
            let sign = sign.load(self.simd);
            let weight = curvature::<S, L>(sign, linear(&theta, x));
            for (sum, column) in sums.iter_mut().zip(columns) {
                sum.store(column.load(self.simd).mul_add(weight, sum.load(self.simd)));
            }
        }
    }

    /// Bounds how fast the likelihood's part of each flip rate rises over `horizon`, as θ moves
    /// with the sum of the `velocities`.
    ///
    /// With c_k = s · u'velocities[k] and d = Σ c_k, rate k has the time derivative Σ w(t) c_k d.
    /// Since 0 ≤ w ≤ w̄ along the way, that is at most Σ w̄ · (c_k d)₊.
    #[inline(always)]
    pub fn rate_slopes<L: Link, const K: usize>(
        &self,
        theta: &[f64; K],
        velocities: &[[f64; K]; K],
        horizon: f64,
    ) -> [f64; K] {
        let (size, zero) = (size::<K>(self.dims), splat(self.simd, 0.0));
        let (theta, horizon) = (self.spread(theta), splat(self.simd, horizon as f32));
        let mut spread = [[zero; K]; K];
        for k in 0..size {
            spread[k] = self.spread(&velocities[k]);
        }
        let (mut sums, mut parts) = ([zero; K], [zero; K]);
        for (sign, x) in self.chunks::<K>() {
            let sign = sign.load(self.simd);
            parts[0] = linear(&spread[0], x);
            let mut pace = parts[0];
            for k in 1..size {
                parts[k] = linear(&spread[k], x);
                pace += parts[k];
            }
            let (t, d) = (sign * linear(&theta, x), sign * pace);
            let weight = L::curvature_bound(t, d.mul_add(horizon, t));
            let unsigned = d * sign;
            for k in 0..size {
                sums[k] = (parts[k] * unsigned).max(0.0).mul_add(weight, sums[k]);
            }
        }
        self.totals(&sums)
    }
}
