//! The parameters' declarations, and NumPy arrays for their draws.

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::run::schema::{self, Dtype, Room};
use crate::{blocs, ideal, probit};

#[pyclass(module = "bayesideal_rs._core", frozen, get_all)]
pub struct Parameter {
    name: &'static str,
    axes: Vec<&'static str>,
    dtype: String,
    transform: String,
    watched: bool,
}

impl From<&schema::Parameter> for Parameter {
    fn from(declared: &schema::Parameter) -> Self {
        Self {
            name: declared.name,
            axes: declared.axes.into(),
            dtype: format!("{:?}", declared.dtype).to_lowercase(),
            transform: format!("{:?}", declared.transform).to_lowercase(),
            watched: declared.watched,
        }
    }
}

/// Each model's parameters.
pub fn declarations(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let models = PyDict::new(py);
    for (name, parameters) in [
        ("ideal", ideal::PARAMETERS),
        ("paths", ideal::hyper::PARAMETERS),
        ("blocs", blocs::PARAMETERS),
        ("probit", &[&probit::BETA]),
        ("ordered", &[&probit::CUTPOINTS]),
        ("selection", &[&probit::selection::SIZE]),
    ] {
        models.set_item(
            name,
            Vec::from_iter(parameters.iter().map(|&p| Parameter::from(p))),
        )?;
    }
    Ok(models)
}

/// An array that a sampler is filling.
pub enum Array<'py> {
    Float64(PyReadwriteArrayDyn<'py, f64>),
    Float32(PyReadwriteArrayDyn<'py, f32>),
    Uint8(PyReadwriteArrayDyn<'py, u8>),
}

impl<'py> Array<'py> {
    /// Enters a zeroed array in `named`. NumPy makes it, so that a lack of memory is an exception.
    pub fn zeros(
        named: &Bound<'py, PyDict>,
        parameter: &schema::Parameter,
        shape: &[usize],
    ) -> PyResult<Self> {
        fn borrow<'py, T: Element>(
            array: Bound<'py, PyAny>,
        ) -> PyResult<PyReadwriteArrayDyn<'py, T>> {
            Ok(array.cast_into::<PyArrayDyn<T>>()?.readwrite())
        }
        let dtype = Parameter::from(parameter).dtype;
        let array = named
            .py()
            .import("numpy")?
            .call_method1("zeros", (shape, dtype))?;
        named.set_item(parameter.name, &array)?;
        Ok(match parameter.dtype {
            Dtype::Float64 => Self::Float64(borrow(array)?),
            Dtype::Float32 => Self::Float32(borrow(array)?),
            Dtype::Uint8 => Self::Uint8(borrow(array)?),
        })
    }

    pub fn room(&mut self) -> PyResult<Room<'_>> {
        Ok(match self {
            Self::Float64(array) => Room::Float64(array.as_slice_mut()?),
            Self::Float32(array) => Room::Float32(array.as_slice_mut()?),
            Self::Uint8(array) => Room::Uint8(array.as_slice_mut()?),
        })
    }
}
