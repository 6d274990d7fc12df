//! The design by column in `f32`, negated where y = 0 so that each row contributes Φ(t), and the
//! passes over it.

use fearless_simd::{dispatch, prelude::*};
use nalgebra::DMatrix;

use crate::error::Result;
use crate::math::link::{Link, Probit};
use crate::math::normal::log_cdf;
use crate::math::simd::lanes::{Chunk, LANES, Lanes, level, splat, sum_pair};
use crate::math::simd::pack::Pack;
use crate::probit::Observations;
use crate::run::Watch;

/// Rounding errors add up as the root of the sum of the squared counts. Up to this sum, a log
/// likelihood in `f32` is good to a few thousandths.
const MAX_SQUARED_COUNTS: f64 = 1e8;

/// Chunks whose sums are held in `f32` before they are added to an `f64`.
const SPAN: usize = 64;

pub struct Columns {
    x: Vec<Chunk>,
    offset: Vec<Chunk>,
    /// Zero in the rows that pad the last chunk.
    counts: Vec<Chunk>,
    pub total: f64,
    /// Whether the counts would magnify rounding too much for a log likelihood in `f32`.
    is_heavy: bool,
}

/// The likelihood about one β, row by row.
#[derive(Clone)]
pub struct Local {
    pub t: Vec<Chunk>,
    /// Each row's count times its slope, and times its curvature.
    pub slopes: Vec<Chunk>,
    pub curvatures: Vec<Chunk>,
    pub log_likelihood: f64,
}

impl Local {
    /// The log likelihood's slope and curvature as t moves by `column`, well enough to shape proposals.
    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, column: &[Chunk]) -> [f64; 2] {
        let (mut slope, mut curvature) = (splat(simd, 0.0), splat(simd, 0.0));
        for ((x, m), w) in column.iter().zip(&self.slopes).zip(&self.curvatures) {
            let x = x.load(simd);
            slope = x.mul_add(m.load(simd), slope);
            curvature = (x * x).mul_add(w.load(simd), curvature);
        }
        let [slope, curvature] = sum_pair(slope, curvature);
        [slope.into(), curvature.into()]
    }

    pub fn score_of(&self, column: &[Chunk]) -> [f64; 2] {
        dispatch!(level(), simd => self.score(simd, column))
    }
}

impl Columns {
    pub fn new(rows: &Observations) -> Self {
        let n = rows.y.len();
        let filled = |value: &dyn Fn(usize) -> f64| {
            let mut chunks = Chunk::zeros(n);
            Chunk::fill(&mut chunks, (0..n).map(value));
            chunks
        };
        let sign = |row: usize| 2.0 * f64::from(rows.y[row]) - 1.0;
        let column = |k: usize| filled(&|row| sign(row) * rows.at(row, k));
        let squares: f64 = (0..n).map(|row| rows.count(row).powi(2)).sum();
        Self {
            x: (0..rows.columns).flat_map(column).collect(),
            offset: filled(&|row| sign(row) * rows.shift(row)),
            counts: filled(&|row| rows.count(row)),
            total: (0..n).map(|row| rows.count(row)).sum(),
            is_heavy: squares > MAX_SQUARED_COUNTS.max(64.0 * n as f64),
        }
    }

    pub fn zeros(&self) -> Vec<Chunk> {
        vec![Chunk::default(); self.counts.len()]
    }

    pub fn column(&self, k: usize) -> &[Chunk] {
        &self.x[k * self.counts.len()..][..self.counts.len()]
    }

    /// Each row's t at `beta`.
    pub fn predictor(&self, beta: &[f64]) -> Vec<Chunk> {
        let mut t = self.offset.clone();
        for (k, &value) in beta.iter().enumerate().filter(|pair| *pair.1 != 0.0) {
            add_scaled(&mut t, value, self.column(k));
        }
        t
    }

    pub fn local(&self, beta: &[f64]) -> Local {
        let mut local = Local {
            t: self.predictor(beta),
            slopes: self.zeros(),
            curvatures: self.zeros(),
            log_likelihood: 0.0,
        };
        self.expand(&mut local, beta.iter().copied());
        local
    }

    /// Makes `to` the likelihood about `beta`, whose t is that of `from` plus `step` · `direction`.
    pub fn shift(
        &self,
        from: &Local,
        (step, direction): (f64, &[Chunk]),
        beta: impl Iterator<Item = f64>,
        to: &mut Local,
    ) {
        to.t.copy_from_slice(&from.t);
        add_scaled(&mut to.t, step, direction);
        self.expand(to, beta);
    }

    /// The part of t that β makes.
    pub fn without_offset(&self, t: &[Chunk]) -> Vec<Chunk> {
        let mut effects = t.to_vec();
        add_scaled(&mut effects, -1.0, &self.offset);
        effects
    }

    fn expand(&self, local: &mut Local, beta: impl Iterator<Item = f64>) {
        local.log_likelihood = dispatch!(level(), simd => expand(simd, &self.counts, local));
        if self.is_heavy {
            let mut t = Vec::from_iter(values(&self.offset));
            for (k, value) in beta.enumerate().filter(|pair| pair.1 != 0.0) {
                let column = values(self.column(k));
                t.iter_mut().zip(column).for_each(|(t, x)| *t += value * x);
            }
            let logs = values(&self.counts).zip(t);
            local.log_likelihood = logs.map(|(count, t)| count * log_cdf(t)).sum();
        }
    }

    /// About minus the log likelihood's Hessian: that of rows whose curvature is a half.
    pub fn information(&self, watch: &Watch) -> Result<DMatrix<f64>> {
        let size = self.x.len() / self.counts.len();
        let (mut matrix, mut weighted) = (DMatrix::zeros(size, size), self.local(&[]));
        for j in 0..size {
            watch.check()?;
            for ((product, x), count) in weighted
                .slopes
                .iter_mut()
                .zip(self.column(j))
                .zip(&self.counts)
            {
                product.0 = std::array::from_fn(|lane| 0.5 * x.0[lane] * count.0[lane]);
            }
            for k in 0..=j {
                matrix[(j, k)] = weighted.score_of(self.column(k))[0];
            }
        }
        matrix.fill_upper_triangle_with_lower_triangle();
        Ok(matrix)
    }

    /// Moves `local.t` on by `time` at `velocity`, and finds the exact slopes there. In place of
    /// each curvature it puts a bound on the slope's rate of fall, for the next `horizon`. Returns
    /// the most that rounding adds to the derivative in a standardised column.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &self,
        simd: S,
        local: &mut Local,
        velocity: &[Chunk],
        [time, horizon]: [f64; 2],
    ) -> f64 {
        let mut squares = splat(simd, 0.0);
        for (row, (v, count)) in velocity.iter().zip(&self.counts).enumerate() {
            let (v, count) = (v.load(simd), count.load(simd));
            let t = v.mul_add(time as f32, local.t[row].load(simd));
            let Pack([slope]) = Probit::slope(Pack([t]));
            let Pack([bound]) =
                Probit::curvature_bound(Pack([t]), Pack([v.mul_add(horizon as f32, t)]));
            local.t[row].store(t);
            local.slopes[row].store(count * slope);
            local.curvatures[row].store(count * bound * v);
            squares = (count * slope).mul_add(slope, squares);
        }
        1e-5 * (self.total * (self.total + f64::from(squares.reduce_sum()))).sqrt()
    }

    /// After `advance`: the derivative of minus the log likelihood in coefficient `k`, and a bound
    /// on how fast `direction` times that can rise.
    #[inline(always)]
    pub fn rates<S: Simd>(&self, simd: S, local: &Local, k: usize, direction: f64) -> [f64; 2] {
        let (mut totals, direction) = ([0.0; 2], direction as f32);
        let spans = self.column(k).chunks(SPAN).zip(local.slopes.chunks(SPAN));
        for ((x, slopes), bounds) in spans.zip(local.curvatures.chunks(SPAN)) {
            let (mut slope, mut rise): (Lanes<S>, Lanes<S>) = (splat(simd, 0.0), splat(simd, 0.0));
            for ((x, m), w) in x.iter().zip(slopes).zip(bounds) {
                let x = x.load(simd);
                slope = x.mul_add(m.load(simd), slope);
                rise += (x * direction * w.load(simd)).max(0.0);
            }
            let [slope, rise] = sum_pair(slope, rise);
            totals = [totals[0] - f64::from(slope), totals[1] + f64::from(rise)];
        }
        totals
    }
}

fn values(chunks: &[Chunk]) -> impl Iterator<Item = f64> {
    chunks.iter().flat_map(|chunk| chunk.0).map(f64::from)
}

pub fn add_scaled(sums: &mut [Chunk], factor: f64, terms: &[Chunk]) {
    dispatch!(level(), simd => for (sum, term) in sums.iter_mut().zip(terms) {
        sum.store(term.load(simd).mul_add(factor as f32, sum.load(simd)));
    });
}

#[inline(always)]
fn expand<S: Simd>(simd: S, counts: &[Chunk], local: &mut Local) -> f64 {
    let mut totals = [0.0; LANES];
    for (row, count) in counts.iter().enumerate() {
        let (t, count) = (Pack([local.t[row].load(simd)]), count.load(simd));
        let (loss, slope) = Probit::loss(t);
        let curvature = Probit::curvature(t, slope).max(0.0).min(1.0);
        local.slopes[row].store(count * slope.0[0]);
        local.curvatures[row].store(count * curvature.0[0]);
        for (total, loss) in totals.iter_mut().zip((count * loss.0[0]).to_array()) {
            *total -= f64::from(loss);
        }
    }
    totals.iter().sum()
}
