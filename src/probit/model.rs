//! The data and the prior, in the user's coordinates.

use nalgebra::{DMatrix, DVector};

use crate::error::{Result, require};
use crate::math::linalg::triangle::{Column, ROWS};
use crate::run::Watch;

pub const OUT_OF_RANGE: &str = "the posterior is beyond double precision: the prior is far too wide \
    for columns that are collinear or that separate the outcomes, or its mean is far from the data; \
    rescale the columns or change the prior";

pub struct Data<'a> {
    pub y: &'a [bool],
    /// The design matrix, borrowed in whichever order the caller has it.
    pub x: &'a [f64],
    pub row_major: bool,
    pub columns: usize,
    pub prior_mean: DVector<f64>,
    /// C, with independent rows and C'C the prior precision. A flat prior has no rows.
    pub prior_root: DMatrix<f64>,
    /// ln |det C|, if C is square.
    pub prior_log_determinant: f64,
}

impl Data<'_> {
    pub fn validate(&self) -> Result<()> {
        let p = self.columns;
        let agree = self.x.len() == self.y.len() * p
            && self.prior_mean.len() == p
            && self.prior_root.ncols() == p
            && self.prior_root.nrows() <= p;
        require(
            agree && !self.x.is_empty(),
            "the shapes of y, X and the prior disagree",
        )
    }

    pub fn is_proper(&self) -> bool {
        self.prior_root.is_square()
    }

    /// Calls `visit` with the range of each block of rows and those rows, negated where y = 0 so
    /// that every likelihood term is Φ(row · β). One spare column follows the rows' own.
    pub fn for_blocks(
        &self,
        watch: &Watch,
        mut visit: impl FnMut(std::ops::Range<usize>, &mut [Column]),
    ) -> Result<()> {
        let (n, p) = (self.y.len(), self.columns);
        let mut block = vec![[0.0; ROWS]; p + 1];
        for first in (0..n).step_by(ROWS) {
            watch.check()?;
            let range = first..n.min(first + ROWS);
            if range.len() < ROWS {
                block.fill([0.0; ROWS]);
            }
            let (row_step, column_step) = if self.row_major { (p, 1) } else { (1, n) };
            for (slot, i) in range.clone().enumerate() {
                let sign = if self.y[i] { 1.0 } else { -1.0 };
                for (j, column) in block[..p].iter_mut().enumerate() {
                    column[slot] = sign * self.x[i * row_step + j * column_step];
                }
            }
            visit(range, &mut block);
        }
        Ok(())
    }
}

/// row · β for each row of a block.
pub fn predictors(block: &[Column], beta: &DVector<f64>) -> Column {
    let mut t = [0.0; ROWS];
    for (column, coefficient) in block.iter().zip(beta) {
        for (t, x) in t.iter_mut().zip(column) {
            *t += x * coefficient;
        }
    }
    t
}

/// The squared length of each row of a block.
pub fn squared_lengths(block: &[Column]) -> Column {
    let mut sums = [0.0; ROWS];
    for column in block {
        for (sum, x) in sums.iter_mut().zip(column) {
            *sum += x * x;
        }
    }
    sums
}
