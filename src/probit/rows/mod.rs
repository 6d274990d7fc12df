//! The rows in whitened coordinates, t_i = o_i + w_i'θ, and the three passes over them.
//!
//! Ordinary rows are held in `f32`. Since o_i carries the bulk of t_i and θ is of order 1, rounding
//! moves each log Φ(t_i) by about 1e-7, in no common direction. Extreme rows, for which it would
//! move more, stay in `f64`.

mod kernels;
#[cfg(test)]
mod tests;

use fearless_simd::dispatch;
use nalgebra::{DMatrix, DVector};

use crate::error::Result;
use crate::math::rng::Rng;
use crate::math::simd::lanes::{Chunk, LANES, level};
use crate::math::simd::random::LaneRng;
use crate::run::Watch;
use kernels::{Noise, SPAN, Slopes, Visitor, add_log_likelihoods, sweep_span};

/// Φ of this is 1, so that the rows that pad the last tile add nothing to the likelihood.
const PADDING: f32 = 100.0;

pub struct Rows {
    /// Each tile holds 16 rows: a chunk of o, then one for each column of w.
    tiles: Vec<Chunk>,
    ordinary: usize,
    /// o and then w, row after row.
    extreme: Vec<f64>,
    width: usize,
}

impl Rows {
    pub fn with_capacity(rows: usize, columns: usize) -> Self {
        Self {
            tiles: Vec::with_capacity(rows.div_ceil(LANES) * (columns + 1)),
            ordinary: 0,
            extreme: Vec::new(),
            width: columns + 1,
        }
    }

    /// Adds a row, given o, |w|² and w.
    pub fn push(&mut self, offset: f64, variance: f64, weights: impl Iterator<Item = f64>) {
        if !(-8.0..1e6).contains(&offset) || variance > 1e6 {
            return self.extreme.extend(std::iter::once(offset).chain(weights));
        }
        let values = std::iter::once(offset + dither(self.ordinary)).chain(weights);
        let (first, lane) = (self.ordinary / LANES * self.width, self.ordinary % LANES);
        if lane == 0 {
            self.tiles.resize(first + self.width, Chunk::default());
            self.tiles[first] = Chunk([PADDING; LANES]);
        }
        for (chunk, value) in self.tiles[first..].iter_mut().zip(values) {
            chunk.0[lane] = value as f32;
        }
        self.ordinary += 1;
    }

    pub fn count(&self) -> usize {
        self.ordinary + self.extreme.len() / self.width
    }

    /// t and w for each extreme row.
    fn extremes<'a>(&'a self, theta: &'a [f64]) -> impl Iterator<Item = (f64, &'a [f64])> {
        self.extreme.chunks_exact(self.width).map(move |row| {
            let shift: f64 = row[1..].iter().zip(theta).map(|(w, x)| w * x).sum();
            (row[0] + shift, &row[1..])
        })
    }

    /// The log likelihood at each column of `thetas`, of which there are a multiple of 16, from
    /// one pass over the rows. The lanes run across the columns.
    pub fn log_likelihoods(&self, thetas: &DMatrix<f64>, watch: &Watch) -> Result<Vec<f64>> {
        let p = self.width - 1;
        let mut points = Chunk::zeros(thetas.len());
        let mut sums = Vec::with_capacity(thetas.ncols());
        for (index, theta) in thetas.as_slice().chunks_exact(p).enumerate() {
            for (chunk, &value) in points[index / LANES * p..].iter_mut().zip(theta) {
                chunk.0[index % LANES] = value as f32;
            }
            watch.check()?;
            sums.push(self.extremes(theta).map(|(t, _)| Slopes.scalar(t).1).sum());
        }
        for span in self.tiles.chunks(SPAN * self.width) {
            watch.check()?;
            for (points, sums) in points.chunks_exact(p).zip(sums.chunks_exact_mut(LANES)) {
                dispatch!(level(), simd => add_log_likelihoods(simd, span, points, sums));
            }
        }
        Ok(sums)
    }

    /// The log likelihood. Its gradient is added to `gradient`.
    pub fn climb(&self, theta: &DVector<f64>, gradient: &mut DVector<f64>) -> f64 {
        self.sweep(theta.as_slice(), gradient.as_mut_slice(), &mut Slopes)
    }

    /// Draws the latent z_i = t_i + e_i > 0, adds W'e to `pull`, and returns e'e.
    pub fn draw_latent(
        &self,
        theta: &DVector<f64>,
        pull: &mut DVector<f64>,
        lanes: &mut LaneRng,
        rng: &mut Rng,
    ) -> f64 {
        self.sweep(
            theta.as_slice(),
            pull.as_mut_slice(),
            &mut Noise { lanes, rng },
        )
    }

    /// Adds Σ weight_i · w_i to `weighted`, and returns Σ term_i.
    fn sweep<V: Visitor>(&self, theta: &[f64], weighted: &mut [f64], visitor: &mut V) -> f64 {
        let point = Vec::from_iter(theta.iter().map(|&x| x as f32));
        let mut total = 0.0;
        dispatch!(level(), simd => {
            for (index, span) in self.tiles.chunks(SPAN * self.width).enumerate() {
                let rows = self.ordinary - index * SPAN * LANES;
                total += sweep_span(simd, span, rows, &point, weighted, visitor);
            }
        });
        for (t, row) in self.extremes(theta) {
            let (weight, term) = visitor.scalar(t);
            weighted
                .iter_mut()
                .zip(row)
                .for_each(|(sum, w)| *sum += weight * w);
            total += term;
        }
        total
    }
}

/// Identical rows would round identically, and a million errors of 1e-7 would add up. So past the
/// first rows each o is moved by under 2e-5, evenly in both directions, which makes the errors
/// cancel and moves the posterior by about 1e-5 sd.
fn dither(row: usize) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    if row < 10_000 {
        0.0
    } else {
        4e-5 * ((row as f64 * GOLDEN).fract() - 0.5)
    }
}
