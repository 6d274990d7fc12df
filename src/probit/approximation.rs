//! The posterior mode, and a normal approximation by expectation propagation (Minka 2001).
//!
//! The approximation only shapes proposals: a poor one costs speed, never exactness.

use nalgebra::DVector;

use super::model::{Data, OUT_OF_RANGE, predictors, squared_lengths};
use super::sites::{Expansion, Site};
use crate::error::{Result, require};
use crate::math::linalg::triangle::{ROWS, Triangle};
use crate::run::Watch;

const MAX_NEWTON_STEPS: usize = 200;
const MAX_DOUBTFUL_STEPS: usize = 40;
const MAX_PROPAGATIONS: usize = 40;
/// The length of a Newton step, in posterior sds, at which the mode counts as found.
const CONVERGED: f64 = 1e-5;

/// N(`mean`, (R'R)⁻¹), with R the `root`.
#[derive(Clone)]
pub struct Normal {
    pub mean: DVector<f64>,
    pub root: Triangle,
}

impl Normal {
    /// The prior times the sites: a weighted least-squares problem. If that is singular, the mean
    /// is not finite.
    fn from_sites(model: &Data, sites: &[Site], watch: &Watch) -> Result<Self> {
        let p = model.dimension();
        let mut prior = model.prior.root.clone().insert_column(p, 0.0);
        prior.set_column(p, &(&model.prior.root * &model.prior.mean));
        let mut triangle = Triangle::of(&prior, watch)?;
        model.for_blocks(watch, |range, block| {
            let mut weights = [0.0; ROWS];
            for (slot, form) in range.enumerate() {
                let (site, count) = (sites[form], model.count(form));
                let weight = (count * site.precision).sqrt();
                weights[slot] = weight;
                block[p][slot] = if weight > 0.0 {
                    count * site.shift / weight - weight * block[p][slot]
                } else {
                    0.0
                };
            }
            for column in &mut block[..p] {
                column.iter_mut().zip(&weights).for_each(|(x, w)| *x *= w);
            }
            triangle.absorb(block);
        })?;
        let root = triangle.0.view((0, 0), (p, p)).into_owned();
        let mean = root.solve_upper_triangular_unchecked(&triangle.0.column(p).rows(0, p));
        Ok(Self {
            mean,
            root: Triangle(root),
        })
    }

    /// Calls `visit` with each form's index and the mean and variance of its t.
    fn for_marginals(
        &self,
        model: &Data,
        watch: &Watch,
        mut visit: impl FnMut(usize, f64, f64),
    ) -> Result<()> {
        model.for_blocks(watch, |range, block| {
            let means = predictors(block, &self.mean);
            let block = &mut block[..model.dimension()];
            self.root.divide(block);
            let variances = squared_lengths(block);
            for (slot, i) in range.enumerate() {
                visit(i, means[slot], variances[slot]);
            }
        })
    }

    /// The root of the summed variance inflation factors, by which rounding errors are magnified.
    fn collinearity(&self, watch: &Watch) -> Result<f64> {
        let inverse = self.root.inverse(watch)?;
        let pairs = self.root.0.column_iter().zip(inverse.row_iter());
        let inflation = pairs.map(|(column, row)| column.norm_squared() * row.norm_squared());
        Ok(inflation.sum::<f64>().sqrt())
    }

    /// How far `other` is from this, in sds of the mean and in logs of the scales.
    fn distance(&self, other: &Self) -> f64 {
        let ratios = self
            .root
            .0
            .diagonal()
            .component_div(&other.root.0.diagonal());
        let shift = &self.root.0 * (&other.mean - &self.mean);
        shift.norm().hypot(ratios.map(f64::ln).norm())
    }
}

/// Where Newton's method stopped, which is the mode if there is one.
pub struct Mode {
    pub beta: DVector<f64>,
    expansion: Expansion,
    laplace: Normal,
    /// The length of the next step, in posterior sds.
    decrement: f64,
    settled: bool,
}

impl Mode {
    /// Where outcomes are separated the steps shrink long before they end, while the sds keep
    /// growing. If the mode is known to exist, they are followed until the sds settle too.
    pub fn find(model: &Data, exists: bool, watch: &Watch) -> Result<Self> {
        let mut beta = start(model);
        let mut expansion = Expansion::about(model, &beta, watch)?;
        let (mut steps, mut last_volume) = (0, f64::INFINITY);
        let limit = if exists {
            MAX_NEWTON_STEPS
        } else {
            MAX_DOUBTFUL_STEPS
        };
        loop {
            let (laplace, height) = (
                Normal::from_sites(model, &expansion.sites, watch)?,
                expansion.height,
            );
            let mut step = &laplace.mean - &beta;
            let decrement = (&laplace.root.0 * &step).norm();
            let volume = laplace.root.log_determinant();
            let settled = !exists || (volume - last_volume).abs() < 0.05;
            last_volume = volume;
            // With every row fitted perfectly, only a prior can hold β back.
            let runs_away = !exists && model.prior.root.nrows() == 0 && height > -0.5;
            if (decrement < CONVERGED && settled)
                || runs_away
                || !decrement.is_finite()
                || steps >= limit
            {
                return Ok(Self {
                    beta,
                    expansion,
                    laplace,
                    decrement,
                    settled,
                });
            }
            // The slack lets the last steps through, whose gain is below the sum's rounding.
            let floor = height - 1e-11 * height.abs();
            loop {
                expansion = Expansion::about(model, &(&beta + &step), watch)?;
                steps += 1;
                if expansion.height >= floor || steps >= limit {
                    break;
                }
                step /= 2.0;
            }
            beta += step;
        }
    }

    /// True only if the posterior exists.
    ///
    /// Otherwise some direction that the prior leaves flat has a_i = row_i · d ≥ 0 for all i.
    /// Scale it to Σ w_i a_i² = 1, so that a_i ≤ sd(t_i). Wherever w is not 0 in `f64`, w ≤ 40 m,
    /// so the decrement is at least Σ m_i a_i ≥ 1/(40 max sd(t_i)). A gap moves by the sum of a row's
    /// two ends, so sharing its curvature between them adds at most twice the other end's slope to 40.
    pub fn proves_existence(&self, model: &Data, watch: &Watch) -> Result<bool> {
        let mut proved = self.decrement < CONVERGED && self.laplace.collinearity(watch)? < 1e8;
        if proved {
            self.laplace.for_marginals(model, watch, |_, _, variance| {
                proved &=
                    (40.0 + 2.0 * self.expansion.steepest) * variance.sqrt() * CONVERGED < 0.1;
            })?;
        }
        Ok(proved)
    }

    /// Moves from Laplace's approximation to one that matches the posterior's mean and covariance,
    /// which differ greatly from it where the posterior is skewed.
    pub fn refine(&self, model: &Data, watch: &Watch) -> Result<Normal> {
        // Rounding can keep the steps above `CONVERGED`, but not this far.
        require(self.settled && self.decrement < 0.5, OUT_OF_RANGE)?;
        let (mut normal, mut sites) = (self.laplace.clone(), self.expansion.sites.clone());
        // All sites move at once, so similar rows overshoot together unless they are damped.
        let (mut damping, mut last_change) = (0.8, f64::INFINITY);
        // A middle row's sites are not each a Φ, so ordered outcomes keep Laplace's.
        for _ in (0..MAX_PROPAGATIONS).filter(|_| model.middle.is_empty()) {
            normal.for_marginals(model, watch, |i, mean, variance| {
                let site = &mut sites[i];
                let others = 1.0 - site.precision * variance;
                if others > 1e-9 {
                    let new =
                        Site::matching((mean - variance * site.shift) / others, variance / others);
                    site.precision += damping * (new.precision - site.precision);
                    site.shift += damping * (new.shift - site.shift);
                }
            })?;
            let next = Normal::from_sites(model, &sites, watch)?;
            let change = normal.distance(&next) / damping;
            if !change.is_finite() {
                break;
            }
            normal = next;
            if change < 0.05 {
                break;
            }
            if change > last_change {
                damping = (damping * 0.6).max(0.1);
            }
            last_change = change;
        }
        // Past these, the rounding of X or of β would show in the draws.
        let sds_from_zero = (normal.root.0.abs() * normal.mean.abs()).norm();
        let resolved = normal.collinearity(watch)? < 1e13 && sds_from_zero < 1e13;
        require(resolved, OUT_OF_RANGE)?;
        Ok(normal)
    }
}

/// No effects, and cutpoints near the quantiles of the categories' shares.
fn start(model: &Data) -> DVector<f64> {
    let rows = &model.rows;
    let mut sizes = vec![0.5; rows.top() + 1];
    for (row, &y) in rows.y.iter().enumerate() {
        sizes[usize::from(y)] += rows.count(row);
    }
    DVector::from_fn(model.dimension(), |j, _| {
        j.checked_sub(rows.columns).map_or(0.0, |cutpoint| {
            let (below, above) = sizes.split_at(cutpoint + 1);
            0.6 * (below.iter().sum::<f64>() / above.iter().sum::<f64>()).ln()
        })
    })
}
