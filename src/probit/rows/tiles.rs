//! Rows in `f32`, 16 to a tile: a chunk of o, and then one for each column of w.

use fearless_simd::dispatch;

use super::kernels::{SPAN, Visitor, sweep_span};
use crate::math::simd::lanes::{Chunk, LANES, level};

/// Φ of this is 1, so that the rows that pad the last tile add nothing to the likelihood.
const PADDING: f32 = 100.0;

pub struct Tiles {
    chunks: Vec<Chunk>,
    /// How often each row counts.
    pub counts: Vec<Chunk>,
    pub len: usize,
    width: usize,
}

impl Tiles {
    pub fn with_capacity(rows: usize, columns: usize) -> Self {
        Self {
            chunks: Vec::with_capacity(rows.div_ceil(LANES) * (columns + 1)),
            counts: Vec::new(),
            len: 0,
            width: columns + 1,
        }
    }

    pub fn push(&mut self, count: f64, offset: f64, weights: impl Iterator<Item = f64>) {
        let (tile, lane) = (self.len / LANES, self.len % LANES);
        let first = tile * self.width;
        if lane == 0 {
            self.chunks.resize(first + self.width, Chunk::default());
            self.chunks[first] = Chunk([PADDING; LANES]);
            self.counts.push(Chunk::default());
        }
        let values = std::iter::once(offset).chain(weights);
        for (chunk, value) in self.chunks[first..].iter_mut().zip(values) {
            chunk.0[lane] = value as f32;
        }
        self.counts[tile].0[lane] = count as f32;
        self.len += 1;
    }

    /// A few tiles at a time, with their counts.
    pub fn spans(&self) -> impl Iterator<Item = (&[Chunk], &[Chunk])> {
        self.chunks
            .chunks(SPAN * self.width)
            .zip(self.counts.chunks(SPAN))
    }

    /// Adds Σ weight_i · w_i to `weighted`, and returns Σ term_i.
    pub fn sweep<V: Visitor>(&self, theta: &[f64], weighted: &mut [f64], visitor: &mut V) -> f64 {
        let point = Vec::from_iter(theta.iter().map(|&x| x as f32));
        let mut total = 0.0;
        dispatch!(level(), simd => {
            for (index, (span, _)) in self.spans().enumerate() {
                let rows = self.len - index * SPAN * LANES;
                total += sweep_span(simd, span, rows, &point, weighted, visitor);
            }
        });
        total
    }
}
