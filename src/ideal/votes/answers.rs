//! How a slab's cell holds an answer: 0 is none, −1 the lowest (a nay), and k the kth above that.
//! So the cell of a binary vote is its sign.

use crate::ideal::gaps::{Gaps, MAX_CATEGORIES};
use crate::math::simd::lanes::Chunk;

pub fn cell_of(answer: u8) -> f32 {
    if answer == 0 { -1.0 } else { answer.into() }
}

/// The inverse of `cell_of`.
#[inline(always)]
pub fn answer_in(cell: f32) -> usize {
    cell as usize
}

pub fn answer_counts(cells: &[Chunk]) -> [usize; MAX_CATEGORIES] {
    let mut counts = [0; MAX_CATEGORIES];
    for cell in cells.iter().flat_map(|chunk| chunk.0) {
        counts[answer_in(cell)] += usize::from(cell != 0.0);
    }
    counts
}

/// The threshold, from 1, that divides the answers most evenly.
pub fn pivot(counts: &[usize]) -> usize {
    let below = |k: usize| counts[..k].iter().sum::<usize>();
    (1..counts.len())
        .min_by_key(|&k| (2 * below(k)).abs_diff(below(counts.len())))
        .expect("there is a threshold")
}

/// Gaps to start from: those that give the answers about their shares, if β is small.
pub fn rough_gaps(counts: &[usize]) -> Gaps {
    let log_odds = |k: usize| {
        let side = |counts: &[usize]| counts.iter().map(|&n| n as f64 + 0.5).sum::<f64>();
        (side(&counts[..k]) / side(&counts[k..])).ln()
    };
    Gaps::new((2..counts.len()).map(|k| log_odds(k) - log_odds(k - 1)))
}
