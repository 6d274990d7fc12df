//! Reads a probit regression out of NumPy arrays.

use nalgebra::{DMatrix, DVector};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::Result;
use crate::probit::selection::Selection;
use crate::probit::{NormalPrior, Observations};
use crate::run::Watch;
use crate::zigzag::SpikeSlab;

#[derive(FromPyObject)]
pub struct RegressionSpec<'py> {
    y: PyReadonlyArray1<'py, u8>,
    x: PyReadonlyArray2<'py, f64>,
    counts: Option<PyReadonlyArray1<'py, f64>>,
    offset: Option<PyReadonlyArray1<'py, f64>>,
    cutpoints: usize,
}

impl RegressionSpec<'_> {
    pub fn observations(&self) -> PyResult<Observations<'_>> {
        let [counts, offset] = [&self.counts, &self.offset]
            .map(|values| values.as_ref().map(|values| values.as_slice()).transpose());
        Ok(Observations {
            y: self.y.as_slice()?,
            x: self.x.as_slice()?,
            row_major: self.x.is_c_contiguous(),
            columns: self.x.shape()[1],
            counts: counts?,
            offset: offset?,
            cutpoints: self.cutpoints,
        })
    }
}

#[derive(FromPyObject)]
pub struct NormalSpec<'py> {
    mean: Vec<f64>,
    root: PyReadonlyArray2<'py, f64>,
    log_determinant: f64,
}

impl NormalSpec<'_> {
    pub fn build(self) -> NormalPrior {
        let root = self.root.as_array();
        NormalPrior {
            mean: DVector::from_vec(self.mean),
            root: DMatrix::from_fn(root.nrows(), root.ncols(), |i, j| root[(i, j)]),
            log_determinant: self.log_determinant,
        }
    }
}

#[derive(FromPyObject)]
pub struct SpikeSlabSpec {
    slab_df: f64,
    slab_scale: f64,
    spike_a: f64,
    spike_b: f64,
}

impl SpikeSlabSpec {
    pub fn build(
        &self,
        rows: &Observations,
        spiked: Vec<bool>,
        watch: &Watch,
    ) -> Result<Selection> {
        let prior = SpikeSlab {
            slab_df: self.slab_df,
            slab_scale: self.slab_scale,
            spike_a: self.spike_a,
            spike_b: self.spike_b,
        };
        Selection::new(rows, prior, spiked, watch)
    }
}
