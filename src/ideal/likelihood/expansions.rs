//! Each vote's part in its row's log likelihood, gradient and information, in vector lanes.

use fearless_simd::prelude::*;

use super::kernels::{expansion_size, linear};
use crate::math::link::Link;
use crate::math::simd::lanes::{Chunk, Lanes};
use crate::math::simd::pack::Pack;

/// Adds each vote's loss, and the gradient and information in x of its log probability, to `sums`,
/// which is laid out as (vector, `expansion_size`). Returns s · m(t). All but the loss are rough;
/// see `Link::loss`.
#[inline(always)]
pub fn expand_votes<S: Simd, L: Link, const N: usize, const K: usize>(
    dims: usize,
    sign: Pack<S, N>,
    (theta, x): (&[Lanes<S>; K], &[Pack<S, N>; K]),
    sums: &mut [Chunk],
) -> Pack<S, N> {
    let linear = linear(dims, theta, x);
    let (loss, slope) = L::loss(sign * linear);
    let score = slope * sign;
    add_expansion(
        dims,
        [loss, score, L::curvature(linear, score)],
        &theta[1..],
        sums,
    );
    score
}

/// Adds a loss, and the gradient and information that come of a score and a curvature in a quantity
/// with these `slopes`, to `sums`.
#[inline(always)]
pub fn add_expansion<S: Simd, const N: usize>(
    dims: usize,
    [loss, score, weight]: [Pack<S, N>; 3],
    slopes: &[Lanes<S>],
    sums: &mut [Chunk],
) {
    let (simd, stride) = (slopes[0].simd, expansion_size(dims));
    (loss + Pack::<S, N>::load(simd, sums, stride)).store(sums, stride);
    for k in 0..dims {
        score.add_products_into(slopes[k], &mut sums[1 + k..], stride);
        for l in 0..k + 1 {
            weight.add_products_into(
                slopes[k] * slopes[l],
                &mut sums[1 + dims + k * (k + 1) / 2 + l..],
                stride,
            );
        }
    }
}

/// Turns one vector of those sums from losses into log likelihoods, and makes sure that no
/// information is negative.
#[inline(always)]
pub fn finish_expansions<S: Simd>(simd: S, dims: usize, sums: &mut [Chunk]) {
    sums[0].store(-sums[0].load(simd));
    for k in 0..dims {
        let diagonal = &mut sums[1 + dims + k * (k + 3) / 2];
        diagonal.store(diagonal.load(simd).max(0.0));
    }
}
