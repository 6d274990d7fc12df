//! Corrects the normal approximation from a pilot run, where the posterior is far from it.
//!
//! Expectation propagation is too narrow along a direction that many like rows bound on one side,
//! such as a category with no events. The pilot's draws are discarded, so exactness is untouched.

use nalgebra::{DMatrix, DVector};

use super::approximation::Normal;
use super::{Probit, SHORT_WARMUP};
use crate::error::Result;
use crate::math::linalg::triangle::Triangle;
use crate::math::rng::Rng;
use crate::run::Phase;
use crate::run::Watch;

/// Past this many coefficients a short run says too little about their covariance.
pub const MAX_COLUMNS: usize = 200;

const DRAWS: usize = 1000;

/// Draws of θ, one to a column, unless the first half of a short warm-up finds the posterior nearly
/// normal.
pub fn run(model: &Probit, rng: Rng, watch: &Watch) -> Result<Option<DMatrix<f64>>> {
    let mut chain = model.chain(rng);
    for phase in Phase::warmup(SHORT_WARMUP) {
        chain.sweep(model, phase, watch)?;
        if phase.starts_second_half() && !chain.state.cycle.is_skewed {
            return Ok(None);
        }
    }
    let mut thetas = DMatrix::zeros(model.target.dimension(), DRAWS);
    for mut theta in thetas.column_iter_mut() {
        chain.sweep(model, Phase::Sampling, watch)?;
        theta.copy_from(chain.state.theta());
    }
    Ok(Some(thetas))
}

/// `normal` with the mean and variance of `thetas`, one draw to a column, along each direction in
/// which the variance is larger than chance explains. `None` if there is no such direction.
pub fn widen(normal: &Normal, mut thetas: DMatrix<f64>, watch: &Watch) -> Result<Option<Normal>> {
    let (p, count) = (thetas.nrows(), thetas.ncols() as f64);
    let mean = thetas.column_mean();
    thetas
        .column_iter_mut()
        .for_each(|mut theta| theta -= &mean);
    let covariance = &thetas * thetas.transpose() / count;
    let Some(eigen) = covariance.try_symmetric_eigen(1e-10, 100 * p) else {
        return Ok(None);
    };
    // Marchenko and Pastur's largest eigenvalue of pure noise, were one draw in four effective.
    let chance = (1.0 + (4.0 * p as f64 / count).sqrt()).powi(2);
    if eigen.eigenvalues.max() <= chance {
        return Ok(None);
    }
    let (mut shift, mut root) = (DVector::zeros(p), DMatrix::identity(p, p));
    for (&variance, axis) in eigen
        .eigenvalues
        .iter()
        .zip(eigen.eigenvectors.column_iter())
    {
        if variance > chance {
            shift.axpy(axis.dot(&mean), &axis, 1.0);
            root.ger(variance.sqrt().recip() - 1.0, &axis, &axis, 1.0);
        }
    }
    Ok(Some(Normal {
        mean: &normal.mean + normal.root.0.solve_upper_triangular_unchecked(&shift),
        root: Triangle::of(&(root * &normal.root.0), watch)?,
    }))
}
