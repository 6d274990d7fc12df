//! Each vote's predictive probability over the draws, for WAIC and the measures of fit.

use std::f32::consts::LOG2_E;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::LinkKind;
use super::votes::Cast;
use crate::chains::Watch;
use crate::error::{Result, require};
use crate::math::lanes::{Chunk, LANES, Lanes, exp2, level, ln, splat};
use crate::math::link::{Link, Logit, Probit};

/// Draws as (draw, row, dimension), (draw, item) and (draw, item, dimension).
pub struct PointwiseDraws<'a> {
    pub x: &'a [f64],
    pub alpha: &'a [f32],
    pub beta: &'a [f32],
    pub draws: usize,
    pub dims: usize,
}

/// Items transposed together, so that each cache line of their draws is fetched once.
const BLOCK: usize = 16;

/// For each vote, the mean probability of the vote cast and the variance of its logarithm.
/// Probabilities are floored at about 1e-18.
pub fn pointwise(
    cast: Cast<'_>,
    all: &PointwiseDraws<'_>,
    link: LinkKind,
    watch: &Watch,
) -> Result<Vec<(f64, f64)>> {
    let &PointwiseDraws { draws, dims, .. } = all;
    require(draws > 0 && dims > 0, "there are no draws")?;
    let (rows, items) = (all.x.len() / (draws * dims), all.alpha.len() / draws);
    require(
        all.beta.len() == draws * items * dims,
        "alpha and beta differ in shape",
    )?;
    let spans = cast.by_item(rows, items)?;
    let x = transpose(draws, rows * dims, |draw, cell| {
        all.x[draw * rows * dims + cell] as f32
    });
    let width = draws.div_ceil(LANES);
    let blocks = spans.par_chunks(BLOCK).enumerate().map(|(block, spans)| {
        let first = block * BLOCK;
        let alpha = transpose(draws, spans.len(), |draw, j| {
            all.alpha[draw * items + first + j]
        });
        let beta = transpose(draws, spans.len() * dims, |draw, cell| {
            all.beta[(draw * items + first) * dims + cell]
        });
        let mut results = Vec::new();
        for (j, vote) in spans
            .iter()
            .enumerate()
            .flat_map(|(j, span)| span.clone().map(move |v| (j, v)))
        {
            watch.check()?;
            let vote = Vote {
                sign: if cast.yea[vote] { 1.0 } else { -1.0 },
                alpha: &alpha[j * width..][..width],
                beta: &beta[j * dims * width..][..dims * width],
                x: &x[cast.row[vote] as usize * dims * width..][..dims * width],
            };
            results.push(match link {
                LinkKind::Probit => {
                    dispatch!(level(), simd => vote.moments::<_, Probit>(simd, draws))
                }
                LinkKind::Logit => {
                    dispatch!(level(), simd => vote.moments::<_, Logit>(simd, draws))
                }
            });
        }
        Ok(results)
    });
    Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
}

/// Each column's draws in lanes.
fn transpose(draws: usize, columns: usize, at: impl Fn(usize, usize) -> f32) -> Vec<Chunk> {
    let width = draws.div_ceil(LANES);
    let mut chunks = vec![Chunk::default(); columns * width];
    for draw in 0..draws {
        for column in 0..columns {
            chunks[column * width + draw / LANES].0[draw % LANES] = at(draw, column);
        }
    }
    chunks
}

struct Vote<'a> {
    sign: f32,
    alpha: &'a [Chunk],
    beta: &'a [Chunk],
    x: &'a [Chunk],
}

impl Vote<'_> {
    /// The probability and its logarithm, for one chunk of draws.
    #[inline(always)]
    fn chance<S: Simd, L: Link>(&self, simd: S, chunk: usize) -> (Lanes<S>, Lanes<S>) {
        let (mut t, mut cell) = (self.alpha[chunk].load(simd), chunk);
        while cell < self.x.len() {
            t = self.beta[cell]
                .load(simd)
                .mul_add(self.x[cell].load(simd), t);
            cell += self.alpha.len();
        }
        let terms = L::terms(t * self.sign);
        (
            terms.factor * exp2(terms.offset * LOG2_E),
            terms.offset + ln(terms.factor),
        )
    }

    #[inline(always)]
    fn moments<S: Simd, L: Link>(&self, simd: S, draws: usize) -> (f64, f64) {
        // Logarithms are measured from the first, so that the variance does not cancel.
        let origin = self.chance::<S, L>(simd, 0).1[0];
        let (zero, lanes) = (splat(simd, 0.0), Lanes::from_fn(simd, |lane| lane as f32));
        let (mut chances, mut logs, mut squares) = (zero, zero, zero);
        for chunk in 0..self.alpha.len() {
            let (chance, log) = self.chance::<S, L>(simd, chunk);
            let real = lanes.simd_lt((draws - chunk * LANES) as f32);
            let log = real.select(log - origin, zero);
            chances += real.select(chance, zero);
            logs += log;
            squares = log.mul_add(log, squares);
        }
        let (count, sum) = (draws as f64, f64::from(logs.reduce_sum()));
        let scatter = (f64::from(squares.reduce_sum()) - sum * sum / count).max(0.0);
        (
            (f64::from(chances.reduce_sum()) / count).min(1.0),
            scatter / (count - 1.0).max(1.0),
        )
    }
}
