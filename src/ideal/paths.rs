//! The normal prior on ideal points: independent, or a random walk for each member.

use std::ops::Range;

use super::likelihood::Expansion;
use super::warp::{Companion, Field};
use crate::error::{Result, require};
use crate::math::newton::Newton;

/// Each member's path is a run of rows. Its first row is normal about `mean`, and each later one
/// about the row before. The standard normal prior is the case of one period.
#[derive(Debug)]
pub struct Paths {
    pub rows: Vec<Range<usize>>,
    /// For each path.
    pub mean: Vec<f64>,
    /// For each row.
    pub precision: Vec<f64>,
    pub row_period: Vec<usize>,
    /// In the caller's order of the items.
    pub item_period: Vec<usize>,
    pub periods: usize,
    /// The most periods that one step of a path spans.
    pub longest_step: usize,
}

impl Paths {
    /// `member` gives each row's path. Rows come by path, and within a path by period.
    pub fn new(
        member: &[usize],
        mean: Vec<f64>,
        precision: Vec<f64>,
        row_period: Vec<usize>,
        item_period: Vec<usize>,
    ) -> Result<Self> {
        let count = member.len();
        require(
            precision.len() == count && row_period.len() == count,
            "the paths' arrays differ in length",
        )?;
        require(
            member.iter().zip(&row_period).is_sorted_by(|a, b| a < b),
            "rows must be sorted by member and period",
        )?;
        let mut rows: Vec<Range<usize>> = Vec::new();
        for run in member.chunk_by(|a, b| a == b) {
            let start = rows.last().map_or(0, |last| last.end);
            rows.push(start..start + run.len());
        }
        require(mean.len() == rows.len(), "each path needs one mean")?;
        let steps = rows
            .iter()
            .flat_map(|path| row_period[path.clone()].windows(2));
        Ok(Self {
            longest_step: steps.map(|pair| pair[1] - pair[0]).max().unwrap_or(0),
            periods: 1 + row_period.iter().chain(&item_period).max().unwrap_or(&0),
            rows,
            mean,
            precision,
            row_period,
            item_period,
        })
    }

    /// Fills `newton` with the expansion of a path's log posterior at its own `x`, and returns its value.
    #[inline(always)]
    pub fn expand<'a>(
        &self,
        path: usize,
        x: &[f64],
        likelihood: impl Fn(usize) -> Expansion<'a>,
        newton: &mut Newton,
    ) -> f64 {
        let rows = self.rows[path].clone();
        let dims = x.len() / rows.len();
        newton.reset(
            rows.len() * dims,
            if rows.len() > 1 { dims } else { dims - 1 },
        );
        let mut value = 0.0;
        for (step, row) in rows.enumerate() {
            let (votes, precision) = (likelihood(row), self.precision[row]);
            value += votes.value;
            for k in 0..dims {
                let (at, triangle) = (step * dims + k, &votes.information[k * (k + 1) / 2..]);
                let centre = if step == 0 {
                    self.mean[path]
                } else {
                    x[at - dims]
                };
                let pull = precision * (x[at] - centre);
                value -= pull * (x[at] - centre) / 2.0;
                newton.gradient[at] += votes.gradient[k] - pull;
                (0..k).for_each(|l| *newton.precision.at_mut(at, at - k + l) += triangle[l]);
                *newton.precision.at_mut(at, at) += triangle[k] + precision;
                if step > 0 {
                    newton.gradient[at - dims] += pull;
                    *newton.precision.at_mut(at - dims, at - dims) += precision;
                    *newton.precision.at_mut(at, at - dims) -= precision;
                }
            }
        }
        value
    }
}

/// For one period, where each path is one row.
impl Companion for &Paths {
    fn expand(&self, field: &Field, x: &[f64], _: &[f64], newton: &mut Newton) -> f64 {
        let term = |(row, &x): (usize, &f64)| {
            let root = self.precision[row].sqrt();
            newton.add_residual(root * (x - self.mean[row]), &field.hats(row, x, root))
        };
        x.iter().enumerate().map(term).sum()
    }
}
