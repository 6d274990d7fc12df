//! Rank-normalised split R-hat, and bulk and tail effective sample size (Vehtari, Gelman,
//! Simpson, Carpenter and Bürkner 2021), computed as arviz-stats computes them.

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use crate::error::Result;
use crate::math::linalg::dense::inner;
use crate::math::normal;
use crate::math::simd::lanes::level;
use crate::run::Watch;

/// Columns read together, so that each cache line of the draws is fetched once.
const BLOCK: usize = 16;

/// The tail ESS is the lesser of those of these two quantiles.
const TAILS: [f64; 2] = [0.05, 0.95];

/// [R-hat, bulk ESS, tail ESS] of each column of `draws`, laid out as (chain, draw, column).
///
/// All are NaN with fewer than four draws per chain or with a draw that is not finite. A column
/// that is one constant has R-hat 1; chains at different constants have an infinite one.
pub fn diagnose(
    draws: &[f64],
    [chains, length, columns]: [usize; 3],
    watch: &Watch,
) -> Result<Vec<[f64; 3]>> {
    let half = length / 2;
    if half < 2 || chains == 0 {
        return Ok(vec![[f64::NAN; 3]; columns]);
    }
    // Each chain is cut in two, and an odd one loses its middle draw.
    let rows = Vec::from_iter((0..chains).flat_map(|chain| {
        let kept = (0..half).chain(length - half..length);
        kept.map(move |draw| (chain * length + draw) * columns)
    }));
    let middles = Vec::from_iter((0..chains * (length % 2)).map(|c| (c * length + half) * columns));
    let scores = normal_scores(rows.len());
    let blocks = (0..columns).into_par_iter().step_by(BLOCK).map(|first| {
        let mut block = vec![Vec::with_capacity(rows.len()); BLOCK.min(columns - first)];
        for (index, row) in rows.iter().enumerate() {
            for (column, &value) in block.iter_mut().zip(&draws[row + first..]) {
                column.push((value, index as u32));
            }
        }
        let one = |(values, column): (_, usize)| {
            let middles = Vec::from_iter(middles.iter().map(|row| draws[row + column]));
            watch.check()?;
            Ok(diagnose_one(values, &middles, half, &scores))
        };
        block.into_iter().zip(first..).map(one).collect()
    });
    Ok(blocks.collect::<Result<Vec<Vec<_>>>>()?.concat())
}

/// Blom's normal scores for the ranks 1, 1.5, 2, … of `count` values; ties get half ranks.
fn normal_scores(count: usize) -> Vec<f64> {
    let mut scores = vec![0.0; 2 * count - 1];
    let (mut z, mut stride) = (0.0, 0.0);
    // Newton's method on log Φ, walking out from the median, so that one step is nearly always enough.
    for index in (0..count - 1).rev() {
        let target = ((index as f64 / 2.0 + 0.625) / (count as f64 + 0.25)).ln();
        let (before, mut step) = (z, f64::INFINITY);
        z += stride;
        while step.abs() > 1e-6 {
            let log_cdf = normal::log_cdf(z);
            step = (log_cdf - target) * (log_cdf - normal::log_pdf(z)).exp();
            z -= step;
        }
        stride = z - before;
        (scores[index], scores[2 * count - 2 - index]) = (z, -z);
    }
    scores
}

/// `values` pairs each draw with its place in the split chains, which are `length` long.
/// `middles` are the draws that the split left out, which still count towards the quantiles.
fn diagnose_one(
    mut values: Vec<(f64, u32)>,
    middles: &[f64],
    length: usize,
    scores: &[f64],
) -> [f64; 3] {
    if values.iter().any(|(value, _)| !value.is_finite()) {
        return [f64::NAN; 3];
    }
    let count = values.len();
    sort(&mut values);
    if values[0].0 == values[count - 1].0 {
        return [1.0, count as f64, count as f64];
    }
    let bulk = Split::of_ranks(&values, length, scores);
    let folded = Split::of_ranks(&fold(&values), length, scores);
    let ess = dispatch!(level(), simd => bulk.ess(simd));
    let [low, high] = TAILS.map(|probability| quantile_ess(&values, middles, probability, length));
    // `max` skips the NaN of a folded column that is constant.
    [bulk.rhat().max(folded.rhat()), ess, low.min(high)]
}

/// The ESS of the indicator that a draw is at most a quantile.
fn quantile_ess(sorted: &[(f64, u32)], middles: &[f64], probability: f64, length: usize) -> f64 {
    let rank = (probability * (sorted.len() + middles.len() - 1) as f64) as usize;
    let below = sorted.partition_point(|&(value, _)| {
        let lesser_middles = middles.iter().filter(|&&middle| middle < value).count();
        sorted.partition_point(|other| other.0 < value) + lesser_middles <= rank
    });
    // The indicator and its complement have one ESS, so the rarer is marked.
    let (lower, upper) = sorted.split_at(below);
    let rarer = if lower.len() < upper.len() {
        lower
    } else {
        upper
    };
    if rarer.is_empty() {
        return sorted.len() as f64;
    }
    let mut marks = vec![0.0; sorted.len()];
    for &(_, index) in rarer {
        marks[index as usize] = 1.0;
    }
    let split = Split::new(marks, length);
    dispatch!(level(), simd => split.ess(simd))
}

/// Sorts on a 32-bit key first, which is several times faster, then settles what that ties.
fn sort(values: &mut Vec<(f64, u32)>) {
    let origin = values[0].0;
    let mut keys = Vec::from_iter(values.iter().map(|&(value, index)| {
        let bits = ((value - origin) as f32).to_bits();
        let ordered = bits ^ (((bits as i32 >> 31) as u32) | 1 << 31);
        u64::from(ordered) << 32 | u64::from(index)
    }));
    keys.sort_unstable();
    *values = keys
        .iter()
        .map(|&key| values[key as u32 as usize])
        .collect();
    if !values.is_sorted_by_key(|pair| pair.0) {
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
}

/// Distances from the median, in order: a merge of the two halves of `sorted`.
fn fold(sorted: &[(f64, u32)]) -> Vec<(f64, u32)> {
    let count = sorted.len();
    let median = (sorted[count / 2 - 1].0 + sorted[count / 2].0) / 2.0;
    let (mut low, mut high) = (0, count - 1);
    let mut folded = vec![(0.0, 0); count];
    for slot in folded.iter_mut().rev() {
        let take_low = usize::from(median - sorted[low].0 > sorted[high].0 - median);
        let (value, index) = sorted[[high, low][take_low]];
        *slot = ((value - median).abs(), index);
        low += take_low;
        high = high.saturating_sub(1 - take_low);
    }
    folded
}

/// Split chains, each centred on its own mean.
struct Split {
    centred: Vec<f64>,
    length: usize,
    within: f64,
    /// The estimate of the posterior variance that counts the spread between chains.
    pooled: f64,
}

impl Split {
    /// With each draw replaced by the normal score of its rank.
    fn of_ranks(sorted: &[(f64, u32)], length: usize, scores: &[f64]) -> Self {
        let mut scored = vec![0.0; sorted.len()];
        let mut rank = 0;
        for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
            for &(_, index) in ties {
                scored[index as usize] = scores[2 * rank + ties.len() - 1];
            }
            rank += ties.len();
        }
        Self::new(scored, length)
    }

    fn new(mut centred: Vec<f64>, length: usize) -> Self {
        let ones = vec![1.0; length];
        let means = Vec::from_iter(centred.chunks_mut(length).map(|chain| {
            // Measured from the first draw, so that a constant chain centres to exactly zero.
            let origin = chain[0];
            chain.iter_mut().for_each(|z| *z -= origin);
            let mean = dispatch!(level(), simd => inner(simd, chain, &ones)) / length as f64;
            chain.iter_mut().for_each(|z| *z -= mean);
            origin + mean
        }));
        let (chains, n) = (means.len() as f64, length as f64);
        let grand = means.iter().sum::<f64>() / chains;
        let between = means.iter().map(|m| (m - grand).powi(2)).sum::<f64>() / (chains - 1.0);
        let within =
            dispatch!(level(), simd => inner(simd, &centred, &centred)) / (chains * (n - 1.0));
        Self {
            centred,
            length,
            within,
            pooled: within * (n - 1.0) / n + between,
        }
    }

    fn rhat(&self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    #[inline(always)]
    fn autocorrelation<S: Simd>(&self, simd: S, lag: usize) -> f64 {
        let mut sum = 0.0;
        for chain in self.centred.chunks(self.length) {
            sum += inner(simd, &chain[..self.length - lag], &chain[lag..]);
        }
        1.0 - (self.within - sum / self.centred.len() as f64) / self.pooled
    }

    /// Geyer's initial monotone sequence. Lags are summed directly: few are needed.
    #[inline(always)]
    fn ess<S: Simd>(&self, simd: S) -> f64 {
        let (mut even, mut odd) = (1.0, self.autocorrelation(simd, 1));
        let (mut lag, mut ceiling, mut sum) = (2, f64::INFINITY, 0.0);
        while lag + 2 < self.length && even + odd > 0.0 {
            ceiling = ceiling.min(even + odd);
            sum += ceiling;
            (even, odd) = (
                self.autocorrelation(simd, lag),
                self.autocorrelation(simd, lag + 1),
            );
            lag += 2;
        }
        let last = if even + odd >= 0.0 {
            even
        } else {
            even.max(0.0)
        };
        let count = self.centred.len() as f64;
        count / (2.0 * sum - 1.0 + last).max(1.0 / count.log10())
    }
}
