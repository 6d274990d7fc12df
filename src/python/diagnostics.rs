//! R-hat and ESS.

use numpy::{IntoPyArray, PyReadonlyArray3};
use pyo3::prelude::*;

use super::Vector;
use super::run::run;
use crate::mcmc::diagnostics;

/// R-hat and bulk ESS for each column of a C-ordered (chain, draw, column) array.
#[pyfunction]
pub fn diagnose<'py>(
    py: Python<'py>,
    draws: PyReadonlyArray3<'py, f64>,
    threads: usize,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let (values, shape) = (draws.as_slice()?, draws.as_array().dim().into());
    let work = |watch: &_| diagnostics::diagnose(values, shape, watch);
    let (rhat, ess): (Vec<_>, Vec<_>) = run(py, threads, None, work)?.into_iter().unzip();
    Ok((rhat.into_pyarray(py), ess.into_pyarray(py)))
}
