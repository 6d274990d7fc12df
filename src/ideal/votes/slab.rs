//! A small dense table of votes, over one roster of rows.

use std::ops::Range;

use crate::math::simd::lanes::{Chunk, LANES};

/// A slab's sums over items are taken in `f32`, so it holds few of them.
pub const MAX_SLAB_ITEMS: usize = 64;

/// Gathering and scattering a roster costs about as much as this many items.
pub const ROSTER_COST: usize = 4;

#[derive(Debug)]
pub struct Slab {
    pub roster: Vec<u32>,
    /// Its items, as places in `Votes::order`.
    pub items: Range<usize>,
    /// For each item, `width` chunks of +1 (yea), −1 (nay) and 0 (no vote, or padding); or see
    /// `answers`.
    pub signs: Vec<Chunk>,
}

impl Slab {
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.roster.len().div_ceil(LANES)
    }

    /// The signs of the slab's `index`th item.
    #[inline(always)]
    pub fn signs_of(&self, index: usize) -> &[Chunk] {
        &self.signs[index * self.width()..][..self.width()]
    }

    /// Each item's number and signs.
    #[inline(always)]
    pub fn each_item(&self) -> impl Iterator<Item = (usize, &[Chunk])> {
        self.items
            .clone()
            .enumerate()
            .map(|(index, item)| (item, self.signs_of(index)))
    }

    /// Appends the roster's ideal points to `lanes`, laid out as (chunk, dimension).
    #[inline(always)]
    pub fn gather(&self, x: &[f64], dims: usize, lanes: &mut Vec<Chunk>) {
        let start = lanes.len();
        lanes.resize(start + self.width() * dims, Chunk::default());
        // A loop of known length is unrolled, so the full chunks go apart from the last.
        let (full, last) = self.roster.as_chunks::<LANES>();
        let (lanes, last_lanes) = lanes[start..].split_at_mut(full.len() * dims);
        for (rows, lanes) in full.iter().zip(lanes.chunks_exact_mut(dims)) {
            gather_chunk(rows, x, dims, lanes);
        }
        gather_chunk(last, x, dims, last_lanes);
    }
}

#[inline(always)]
fn gather_chunk(rows: &[u32], x: &[f64], dims: usize, lanes: &mut [Chunk]) {
    for (dim, chunk) in lanes.iter_mut().enumerate() {
        for (lane, &row) in chunk.0.iter_mut().zip(rows) {
            *lane = x[row as usize * dims + dim] as f32;
        }
    }
}

/// A slab that is still taking items.
pub struct Draft {
    pub roster: Vec<u32>,
    pub items: Vec<u32>,
}

impl Draft {
    /// Takes an item if that costs less than a slab of its own would.
    pub fn offer(&mut self, item: u32, voters: &[i32]) -> bool {
        let mut known = self.roster.iter().peekable();
        let newcomers = Vec::from_iter(voters.iter().map(|&row| row as u32).filter(|row| {
            while known.next_if(|&other| other < row).is_some() {}
            known.peek() != Some(&row)
        }));
        let (count, width) = (self.items.len(), self.roster.len().div_ceil(LANES));
        let wider = (self.roster.len() + newcomers.len()).div_ceil(LANES);
        let cost = |items: usize, width: usize| (items + ROSTER_COST) * width;
        let fits =
            cost(count + 1, wider) - cost(count, width) <= cost(1, voters.len().div_ceil(LANES));
        if fits {
            self.items.push(item);
            self.roster.extend(newcomers);
            self.roster.sort();
        }
        fits
    }
}
