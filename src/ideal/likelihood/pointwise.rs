//! Each vote's predictive probability over the draws, for WAIC and the measures of fit.

use std::f32::consts::{LN_2, LOG2_E};
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::ordered::vectorised;
use crate::error::{Result, require};
use crate::ideal::gaps::Gaps;
use crate::ideal::{Cast, LinkKind, MAX_CATEGORIES};
use crate::math::interval::{Interval, OPEN};
use crate::math::link::{Link, Logit, Probit};
use crate::math::simd::lanes::{Chunk, LANES, Lanes, exp2, level, splat};
use crate::math::simd::pack::Pack;
use crate::run::Watch;

/// Draws as (draw, row, dimension), (draw, item), (draw, item, dimension) and (draw, item, gap).
pub struct PointwiseDraws<'a> {
    pub x: &'a [f64],
    pub alpha: &'a [f32],
    pub beta: &'a [f32],
    pub gaps: &'a [f32],
    pub draws: usize,
    pub dims: usize,
    pub link: LinkKind,
}

/// Items transposed together, so that each cache line of their draws is fetched once.
const BLOCK: usize = 16;

/// The votes cast and their parameters, with the draws in lanes.
pub struct Predictor<'a> {
    cast: Cast<'a>,
    all: PointwiseDraws<'a>,
    spans: Vec<Range<usize>>,
    x: Vec<Chunk>,
}

impl<'a> Predictor<'a> {
    pub fn new(cast: Cast<'a>, all: PointwiseDraws<'a>) -> Result<Self> {
        let PointwiseDraws { draws, dims, .. } = all;
        require(draws > 0 && dims > 0, "there are no draws")?;
        let (cells, items) = (all.x.len() / draws, all.alpha.len() / draws);
        require(
            all.beta.len() == draws * items * dims,
            "alpha and beta differ in shape",
        )?;
        let each = all.gaps.len() / (draws * items).max(1);
        require(
            all.gaps.len() == draws * items * each && each <= MAX_CATEGORIES - 2,
            "the gaps have the wrong shape",
        )?;
        let predictor = Self {
            spans: cast.by_item(cells / dims, items)?,
            x: transpose(draws, cells, |draw, cell| all.x[draw * cells + cell] as f32),
            cast,
            all,
        };
        for (item, span) in predictor.spans.iter().enumerate() {
            let categories = predictor.gaps(0, item).categories();
            let is_known = |&answer: &u8| usize::from(answer) < categories;
            require(
                cast.answer[span.clone()].iter().all(is_known),
                "an item has no such answer",
            )?;
        }
        Ok(predictor)
    }

    fn gaps(&self, draw: usize, item: usize) -> Gaps {
        let each = self.all.gaps.len() / self.all.alpha.len();
        let own = &self.all.gaps[(draw * self.spans.len() + item) * each..][..each];
        Gaps::new(own.iter().filter(|&&gap| gap > 0.0).map(|&gap| gap.into()))
    }

    /// An ordered item's offsets and gaps, as (answer, chunk of draws). A binary one has none.
    fn intervals(&self, item: usize) -> Vec<[Chunk; 2]> {
        let (categories, width) = (
            self.gaps(0, item).categories(),
            self.all.draws.div_ceil(LANES),
        );
        if categories == 2 {
            return Vec::new();
        }
        let mut all = vec![[Chunk::default(), Chunk([OPEN; LANES])]; categories * width];
        for draw in 0..self.all.draws {
            for (own, &interval) in all.chunks_mut(width).zip(self.gaps(draw, item).intervals()) {
                let [offsets, gaps] = &mut own[draw / LANES];
                [offsets.0[draw % LANES], gaps.0[draw % LANES]] = interval;
            }
        }
        all
    }

    fn blocks(&self) -> Range<usize> {
        0..self.spans.len().div_ceil(BLOCK)
    }

    /// Visits each vote of one block of items, with its index.
    fn each_vote(
        &self,
        block: usize,
        watch: &Watch,
        mut visit: impl FnMut(usize, Vote<'_>),
    ) -> Result<()> {
        let PointwiseDraws {
            draws,
            dims,
            alpha,
            beta,
            ..
        } = self.all;
        let (items, first, width) = (self.spans.len(), block * BLOCK, draws.div_ceil(LANES));
        let spans = &self.spans[first..items.min(first + BLOCK)];
        let alpha = transpose(draws, spans.len(), |draw, j| {
            alpha[draw * items + first + j]
        });
        let beta = transpose(draws, spans.len() * dims, |draw, cell| {
            beta[(draw * items + first) * dims + cell]
        });
        for (j, span) in spans.iter().enumerate() {
            let intervals = self.intervals(first + j);
            for index in span.clone() {
                watch.check()?;
                let vote = Vote {
                    link: self.all.link,
                    answer: self.cast.answer[index].into(),
                    intervals: &intervals,
                    alpha: &alpha[j * width..][..width],
                    beta: &beta[j * dims * width..][..dims * width],
                    x: &self.x[self.cast.row[index] as usize * dims * width..][..dims * width],
                };
                visit(index, vote);
            }
        }
        Ok(())
    }

    /// For each vote, the mean probability of the vote cast and the variance of its logarithm.
    /// Probabilities are floored at about 1e-18.
    pub fn moments(&self, watch: &Watch) -> Result<Vec<(f64, f64)>> {
        let blocks = self.blocks().into_par_iter().map(|block| {
            let mut results = Vec::new();
            self.each_vote(block, watch, |_, vote| {
                results.push(dispatch!(level(), simd => vote.moments(simd, self.all.draws)));
            })?;
            Ok(results)
        });
        Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
    }

    /// For each group of votes and each draw, how many votes were not the likeliest answer, and
    /// the sum of all the log probabilities. Each group's draws are padded to whole chunks.
    pub fn tallies(&self, group: &[usize], groups: usize, watch: &Watch) -> Result<[Vec<f64>; 2]> {
        let fits = group.len() == self.cast.answer.len() && group.iter().all(|&g| g < groups);
        require(fits, "each vote needs a group")?;
        let width = self.all.draws.div_ceil(LANES);
        let [mut errors, mut logs] = [(); 2].map(|()| vec![[0.0; LANES]; groups * width]);
        for block in self.blocks() {
            self.each_vote(block, watch, |index, vote| {
                dispatch!(level(), simd => for chunk in 0..width {
                    let (log, at) = (vote.chance(simd, chunk).1.to_array(), group[index] * width + chunk);
                    let rivals = vote.rival(simd, chunk).to_array();
                    for (((errors, logs), log), rival) in errors[at].iter_mut().zip(&mut logs[at]).zip(log).zip(rivals) {
                        *errors += f64::from(log < rival);
                        *logs += f64::from(log);
                    }
                })
            })?;
        }
        Ok([errors, logs].map(Vec::into_flattened))
    }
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

#[inline(always)]
fn sign(answer: usize) -> f32 {
    if answer == 0 { -1.0 } else { 1.0 }
}

struct Vote<'a> {
    link: LinkKind,
    answer: usize,
    intervals: &'a [[Chunk; 2]],
    alpha: &'a [Chunk],
    beta: &'a [Chunk],
    x: &'a [Chunk],
}

impl Vote<'_> {
    #[inline(always)]
    fn linear<S: Simd>(&self, simd: S, chunk: usize) -> Lanes<S> {
        let (mut t, mut cell) = (self.alpha[chunk].load(simd), chunk);
        while cell < self.x.len() {
            t = self.beta[cell]
                .load(simd)
                .mul_add(self.x[cell].load(simd), t);
            cell += self.alpha.len();
        }
        t
    }

    /// The probability and its logarithm, for one chunk of draws.
    #[inline(always)]
    fn chance<S: Simd>(&self, simd: S, chunk: usize) -> (Lanes<S>, Lanes<S>) {
        let t = Pack([self.linear(simd, chunk) * sign(self.answer)]);
        let Pack([loss]) = match self.link {
            _ if !self.intervals.is_empty() => self.ordered_loss(simd, chunk, self.answer),
            LinkKind::Probit => Probit::loss(t).0,
            LinkKind::Logit => Logit::loss(t).0,
        };
        (exp2(loss * -LOG2_E), -loss)
    }

    #[inline(never)]
    fn ordered_loss<S: Simd>(&self, simd: S, chunk: usize, answer: usize) -> Pack<S, 1> {
        let [offset, gap] = &self.intervals[answer * self.alpha.len() + chunk];
        vectorised!(simd, {
            let upper = Pack([(self.linear(simd, chunk) + offset.load(simd)) * sign(answer)]);
            match self.link {
                LinkKind::Probit => Probit::interval(upper, Pack([gap.load(simd)])).loss,
                LinkKind::Logit => Logit::interval(upper, Pack([gap.load(simd)])).loss,
            }
        })
    }

    /// The log probability that the vote must reach to be the likeliest answer.
    #[inline(always)]
    fn rival<S: Simd>(&self, simd: S, chunk: usize) -> Lanes<S> {
        let mut best = splat(
            simd,
            if self.intervals.is_empty() {
                -LN_2
            } else {
                f32::MIN
            },
        );
        for other in (0..self.intervals.len() / self.alpha.len()).filter(|&k| k != self.answer) {
            best = best.max(-self.ordered_loss(simd, chunk, other).0[0]);
        }
        best
    }

    #[inline(always)]
    fn moments<S: Simd>(&self, simd: S, draws: usize) -> (f64, f64) {
        // Logarithms are measured from the first, so that the variance does not cancel.
        let origin = self.chance(simd, 0).1[0];
        let (zero, lanes) = (splat(simd, 0.0), Lanes::from_fn(simd, |lane| lane as f32));
        let (mut chances, mut logs, mut squares) = (zero, zero, zero);
        for chunk in 0..self.alpha.len() {
            let (chance, log) = self.chance(simd, chunk);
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
