//! Probit regression.

use nalgebra::{DMatrix, DVector};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::run::run;
use crate::probit::{Model, Outcome, Settings, sample};

type Sampled<'py> = (bool, Bound<'py, PyArray1<f64>>, Option<(f64, f64, f64)>);

/// True, flattened (chain, draw, coefficient) draws and, under a proper prior, the log marginal
/// likelihood, its standard error and Chib's estimate. If the posterior may not exist: False, and
/// where the search for its mode ended.
#[pyfunction]
#[pyo3(signature = (
    y, x, *, prior_mean, prior_root, prior_log_determinant, chains, draws, warmup, seed,
    accelerate, exists, threads, progress
))]
#[expect(clippy::too_many_arguments, reason = "Python passes them by keyword")]
pub fn probit<'py>(
    py: Python<'py>,
    y: PyReadonlyArray1<'py, bool>,
    x: PyReadonlyArray2<'py, f64>,
    prior_mean: Vec<f64>,
    prior_root: PyReadonlyArray2<'py, f64>,
    prior_log_determinant: f64,
    chains: usize,
    draws: usize,
    warmup: usize,
    seed: u64,
    accelerate: bool,
    exists: bool,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Sampled<'py>> {
    let root = prior_root.as_array();
    let model = Model {
        y: y.as_slice()?,
        x: x.as_slice()?,
        row_major: x.is_c_contiguous(),
        columns: x.shape()[1],
        prior_mean: DVector::from_vec(prior_mean),
        prior_root: DMatrix::from_fn(root.nrows(), root.ncols(), |i, j| root[(i, j)]),
        prior_log_determinant,
    };
    let settings = Settings {
        chains,
        draws,
        warmup,
        seed,
        accelerate,
        exists,
    };
    let outcome = run(py, threads.min(chains), progress, |watch| {
        sample(&model, settings, watch)
    })?;
    Ok(match outcome {
        Outcome::Sampled { beta, marginal } => {
            let marginal = marginal.map(|m| (m.bridge, m.standard_error, m.chib));
            (true, beta.into_pyarray(py), marginal)
        }
        Outcome::InDoubt(last) => (false, last.into_pyarray(py), None),
    })
}
