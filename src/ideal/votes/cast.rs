//! The votes as the caller gives them.

use std::ops::Range;

use crate::error::{Result, require};
use crate::ideal::gaps::MAX_CATEGORIES;

/// The votes cast, sorted by item and then by row.
#[derive(Debug, Clone, Copy)]
pub struct Cast<'a> {
    pub row: &'a [i32],
    pub item: &'a [i32],
    /// Its rank among its item's answers, from 0. A nay is 0 and a yea 1.
    pub answer: &'a [u8],
}

impl Cast<'_> {
    /// Checks the votes, and gives each item's stretch of them.
    pub fn by_item(&self, rows: usize, items: usize) -> Result<Vec<Range<usize>>> {
        let count = self.answer.len();
        require(
            self.row.len() == count && self.item.len() == count,
            "the vote arrays differ in length",
        )?;
        let within = |values: &[i32], len: usize| values.iter().all(|&v| (v as usize) < len);
        require(
            within(self.row, rows) && within(self.item, items),
            "a vote's index is out of range",
        )?;
        require(
            self.answer.iter().all(|&k| usize::from(k) < MAX_CATEGORIES),
            "an item has too many answers",
        )?;
        let sorted = self.item.iter().zip(self.row).is_sorted_by(|a, b| a < b);
        require(
            sorted,
            "votes must be sorted by item and row, without repeats",
        )?;
        let start = |item: usize| self.item.partition_point(|&j| (j as usize) < item);
        Ok((0..items)
            .map(|item| start(item)..start(item + 1))
            .collect())
    }
}
