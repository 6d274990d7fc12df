//! The data and the prior, in the user's coordinates.

use nalgebra::{DMatrix, DVector};

use crate::error::{Result, require};
use crate::math::linalg::triangle::{Column, ROWS};
use crate::run::Watch;

pub const OUT_OF_RANGE: &str = "the posterior is beyond double precision: the prior is far too wide \
    for columns that are collinear or that separate the outcomes, or its mean is far from the data; \
    rescale the columns or change the prior";

/// The rows of a regression. Row i has the linear predictor η = `offset` + x'β.
#[derive(Clone, Copy, Default)]
pub struct Observations<'a> {
    /// Each row's category, from 0.
    pub y: &'a [u8],
    /// The design matrix, borrowed in whichever order the caller has it.
    pub x: &'a [f64],
    pub row_major: bool,
    pub columns: usize,
    /// How many times each row was seen, unless that is once.
    pub counts: Option<&'a [f64]>,
    pub offset: Option<&'a [f64]>,
    /// P(y ≤ k) = Φ(c_k − η). With none, there are two categories, which meet at 0.
    pub cutpoints: usize,
}

impl Observations<'_> {
    pub fn validate(&self) -> Result<()> {
        let n = self.y.len();
        let per_row = [self.counts, self.offset].into_iter().flatten();
        require(
            n > 0
                && self.x.len() == n * self.columns
                && per_row.into_iter().all(|values| values.len() == n)
                && self.y.iter().all(|&y| usize::from(y) <= self.top()),
            "the shapes of y, X, the counts and the offset disagree",
        )
    }

    /// The highest category.
    pub fn top(&self) -> usize {
        self.cutpoints.max(1)
    }

    pub fn at(&self, row: usize, column: usize) -> f64 {
        match self.row_major {
            true => self.x[row * self.columns + column],
            false => self.x[column * self.y.len() + row],
        }
    }

    pub fn count(&self, row: usize) -> f64 {
        self.counts.map_or(1.0, |counts| counts[row])
    }

    pub fn shift(&self, row: usize) -> f64 {
        self.offset.map_or(0.0, |offset| offset[row])
    }
}

/// The parameters are β and then any cutpoints. The likelihood sees them through linear forms t,
/// which it would have large:
///
/// - for each row, c_y − η, or in the top category η − c_(y−1);
/// - for each row of a middle category, its other end, η − c_(y−1);
/// - for each middle category, its gap, c_y − c_(y−1).
pub struct Data<'a> {
    pub rows: Observations<'a>,
    /// The rows of middle categories.
    pub middle: Vec<usize>,
    pub prior: NormalPrior,
}

/// With cutpoints, it is kept to those in order. They must then be exchangeable.
pub struct NormalPrior {
    pub mean: DVector<f64>,
    /// C, with independent rows and C'C the precision. A flat prior has no rows.
    pub root: DMatrix<f64>,
    /// ln |det C|, if C is square.
    pub log_determinant: f64,
}

impl<'a> Data<'a> {
    pub fn new(rows: Observations<'a>, prior: NormalPrior) -> Result<Self> {
        rows.validate()?;
        let size = rows.columns + rows.cutpoints;
        require(
            size > 0
                && prior.mean.len() == size
                && prior.root.ncols() == size
                && prior.root.nrows() <= size,
            "the shapes of X and the prior disagree",
        )?;
        let is_middle = |&row: &usize| (1..rows.top()).contains(&rows.y[row].into());
        Ok(Self {
            middle: (0..rows.y.len()).filter(is_middle).collect(),
            rows,
            prior,
        })
    }

    pub fn dimension(&self) -> usize {
        self.prior.mean.len()
    }

    pub fn is_proper(&self) -> bool {
        self.prior.root.is_square()
    }

    pub fn forms(&self) -> usize {
        self.gap_form(self.rows.top())
    }

    /// Where a middle category's gap comes among the forms.
    pub fn gap_form(&self, category: usize) -> usize {
        self.rows.y.len() + self.middle.len() + category - 1
    }

    /// The row of a form that is not a gap, the sign of η in it, and its cutpoint.
    fn end(&self, form: usize) -> Option<(usize, f64, usize)> {
        let first = self.rows.y.get(form).map(|_| form);
        let row = first.or_else(|| self.middle.get(form - self.rows.y.len()).copied())?;
        let y = usize::from(self.rows.y[row]);
        Some(match first.is_some() && y < self.rows.top() {
            true => (row, -1.0, y),
            false => (row, 1.0, y - 1),
        })
    }

    /// How many times a form's site counts.
    pub fn count(&self, form: usize) -> f64 {
        match self.rows.counts {
            Some(counts) => self.end(form).map_or(1.0, |end| counts[end.0]),
            None => 1.0,
        }
    }

    /// Calls `visit` with the range of each block of forms, and their coefficients followed by one
    /// column of their constants.
    pub fn for_blocks(
        &self,
        watch: &Watch,
        mut visit: impl FnMut(std::ops::Range<usize>, &mut [Column]),
    ) -> Result<()> {
        let (rows, p, size) = (&self.rows, self.rows.columns, self.dimension());
        let mut block = vec![[0.0; ROWS]; size + 1];
        for first in (0..self.forms()).step_by(ROWS) {
            watch.check()?;
            let range = first..self.forms().min(first + ROWS);
            let stale = if range.end > self.gap_form(1) || range.len() < ROWS {
                0
            } else {
                p
            };
            block[stale..].fill([0.0; ROWS]);
            for (slot, form) in range.clone().enumerate() {
                let Some((row, sign, cutpoint)) = self.end(form) else {
                    let below = p + form - self.gap_form(1);
                    (block[below][slot], block[below + 1][slot]) = (-1.0, 1.0);
                    continue;
                };
                for (j, column) in block[..p].iter_mut().enumerate() {
                    column[slot] = sign * rows.at(row, j);
                }
                if rows.cutpoints > 0 {
                    block[p + cutpoint][slot] = -sign;
                }
                block[size][slot] = sign * rows.shift(row);
            }
            visit(range, &mut block);
        }
        Ok(())
    }

    /// Every form at `parameters`.
    pub fn values(&self, parameters: &DVector<f64>, watch: &Watch) -> Result<Vec<f64>> {
        let mut values = Vec::with_capacity(self.forms());
        self.for_blocks(watch, |range, block| {
            values.extend(&predictors(block, parameters)[..range.len()]);
        })?;
        Ok(values)
    }
}

/// The value of each form of a block.
pub fn predictors(block: &[Column], parameters: &DVector<f64>) -> Column {
    let mut t = block[parameters.len()];
    for (column, coefficient) in block.iter().zip(parameters) {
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
