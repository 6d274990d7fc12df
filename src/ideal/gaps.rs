//! The thresholds of an ordered item: P(answer ≥ k) = F(α + offset_k + β·x), for k from 1.
//!
//! α is the thresholds' mean, so the gaps between them fix the offsets. A binary item has no gap.

use serde::{Deserialize, Serialize};

use crate::math::interval::OPEN;

pub const MAX_CATEGORIES: usize = 11;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Gaps {
    categories: usize,
    /// For each answer: the offset of the threshold that it passed, or for the lowest of the one
    /// that it failed; and the gap to the next, which is `OPEN` at either end.
    intervals: [[f32; 2]; MAX_CATEGORIES],
}

impl Gaps {
    pub fn new(gaps: impl IntoIterator<Item = f64>) -> Self {
        let mut intervals = [[0.0, OPEN]; MAX_CATEGORIES];
        let (mut categories, mut depths) = (2, [0.0; MAX_CATEGORIES]);
        for gap in gaps {
            intervals[categories - 1][1] = gap as f32;
            depths[categories] = depths[categories - 1] + f64::from(gap as f32);
            categories += 1;
        }
        let mean = depths.iter().sum::<f64>() / (categories - 1) as f64;
        for (interval, depth) in intervals.iter_mut().zip(depths).take(categories) {
            interval[0] = (mean - depth) as f32;
        }
        Self {
            categories,
            intervals,
        }
    }

    #[inline(always)]
    pub fn categories(&self) -> usize {
        self.categories
    }

    /// Each answer's offset and gap, lowest first.
    #[inline(always)]
    pub fn intervals(&self) -> &[[f32; 2]] {
        &self.intervals[..self.categories]
    }

    /// Those of the middle answers.
    pub fn widths(&self) -> impl Iterator<Item = f64> + use<'_> {
        let middle = &self.intervals[1..self.categories - 1];
        middle.iter().map(|interval| interval[1].into())
    }

    /// Of threshold `k`, from 1.
    pub fn offset(&self, k: usize) -> f64 {
        self.intervals[k][0].into()
    }
}

/// The gaps of `item`, if it has any. `all` is empty in a model of binary items alone.
#[inline(always)]
pub fn gaps_of(all: &[Gaps], item: usize) -> Option<&Gaps> {
    all.get(item).filter(|gaps| gaps.categories > 2)
}
