//! R-hat and ESS.

use numpy::{IntoPyArray, PyReadonlyArray3};
use pyo3::prelude::*;

use super::Vector;
use super::run::run;
use crate::mcmc::diagnostics;

/// R-hat, bulk ESS and tail ESS for each column of a C-ordered (chain, draw, column) array.
#[pyfunction]
pub fn diagnose<'py>(
    py: Python<'py>,
    draws: PyReadonlyArray3<'py, f64>,
    threads: usize,
) -> PyResult<[Vector<'py>; 3]> {
    let (values, shape) = (draws.as_slice()?, draws.as_array().dim().into());
    let work = |watch: &_| diagnostics::diagnose(values, shape, watch);
    let columns = run(py, threads, None, work)?;
    Ok([0, 1, 2].map(|k| Vec::from_iter(columns.iter().map(|column| column[k])).into_pyarray(py)))
}
