//! The rows in whitened coordinates, t_i = o_i + w_i'θ, and the three passes over them.
//!
//! Ordinary rows are held in `f32`. Since o_i carries the bulk of t_i and θ is of order 1, rounding
//! moves each log Φ(t_i) by about 1e-7, in no common direction. Extreme rows, for which it would
//! move more, stay in `f64`.

use fearless_simd::{dispatch, prelude::*};
use nalgebra::{DMatrix, DVector};

use crate::chains::{Rng, Watch};
use crate::error::Result;
use crate::math::lanes::{Chunk, LANES, Lanes, LogProduct, level, ln, splat};
use crate::math::link::{Link, Probit};
use crate::math::random::LaneRng;
use crate::math::{normal, truncated};

/// Tiles whose sums are held in `f32` before they are added to an `f64`.
const SPAN: usize = 16;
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
        let values = std::iter::once(offset).chain(weights);
        if !(-8.0..1e6).contains(&offset) || variance > 1e6 {
            return self.extreme.extend(values);
        }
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
            sums.push(self.extremes(theta).map(|(t, _)| normal::log_cdf(t)).sum());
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

/// Maps a row's t to its (weight, term).
trait Visitor {
    fn scalar(&mut self, t: f64) -> (f64, f64);
    /// Replaces each t in `values` by its term.
    fn lanes<S: Simd>(&mut self, values: &mut [Lanes<S>], weights: &mut [Lanes<S>]);
}

struct Slopes;

impl Visitor for Slopes {
    fn scalar(&mut self, t: f64) -> (f64, f64) {
        (normal::slope_and_curvature(t).0, normal::log_cdf(t))
    }

    #[inline(always)]
    fn lanes<S: Simd>(&mut self, values: &mut [Lanes<S>], weights: &mut [Lanes<S>]) {
        for (value, weight) in values.iter_mut().zip(weights) {
            let terms = Probit::terms(*value);
            (*weight, *value) = (terms.slope, terms.offset + ln(terms.factor));
        }
    }
}

struct Noise<'a> {
    lanes: &'a mut LaneRng,
    rng: &'a mut Rng,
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
fn sweep_span<S: Simd, V: Visitor>(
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
fn add_log_likelihoods<S: Simd>(simd: S, span: &[Chunk], points: &[Chunk], sums: &mut [f64]) {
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
                let terms = Probit::terms(shift + o);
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
