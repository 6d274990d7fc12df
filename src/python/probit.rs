//! Reads a probit regression out of NumPy arrays.

use nalgebra::{DMatrix, DVector};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::probit::Data;

pub fn data<'a>(
    y: &'a PyReadonlyArray1<'_, bool>,
    x: &'a PyReadonlyArray2<'_, f64>,
    prior_mean: Vec<f64>,
    prior_root: &PyReadonlyArray2<'_, f64>,
    prior_log_determinant: f64,
) -> PyResult<Data<'a>> {
    let root = prior_root.as_array();
    Ok(Data {
        y: y.as_slice()?,
        x: x.as_slice()?,
        row_major: x.is_c_contiguous(),
        columns: x.shape()[1],
        prior_mean: DVector::from_vec(prior_mean),
        prior_root: DMatrix::from_fn(root.nrows(), root.ncols(), |i, j| root[(i, j)]),
        prior_log_determinant,
    })
}
