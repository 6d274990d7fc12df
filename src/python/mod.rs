//! The bindings: arrays in, arrays out, and errors mapped once.

mod chances;
mod diagnostics;
#[cfg(feature = "hooks")]
mod hooks;
mod model;
mod prediction;
mod probit;
mod run;
mod sampler;
mod schema;

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::error::Error;
use crate::math::simd::lanes;

type Vector<'py> = Bound<'py, numpy::PyArray1<f64>>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let text = error.to_string();
        match error {
            Error::Input(_) => PyValueError::new_err(text),
            Error::BoundViolated { .. } | Error::Numerical(_) => PyRuntimeError::new_err(text),
            Error::Cancelled => PyKeyboardInterrupt::new_err(text),
        }
    }
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("SIMD", lanes::level_name()?)?;
    module.add_function(wrap_pyfunction!(diagnostics::diagnose, module)?)?;
    module.add("SCHEMA", schema::declarations(module.py())?)?;
    module.add_class::<schema::Parameter>()?;
    module.add_class::<sampler::Sampler>()?;
    #[cfg(feature = "hooks")]
    module.add_class::<hooks::Pieces>()?;
    module.add_function(wrap_pyfunction!(prediction::pointwise, module)?)?;
    module.add_function(wrap_pyfunction!(chances::log_chances, module)?)?;
    module.add_function(wrap_pyfunction!(prediction::tallies, module)?)?;
    module.add_function(wrap_pyfunction!(sampler::singular_vectors, module)?)?;
    #[cfg(feature = "hooks")]
    module.add_function(wrap_pyfunction!(hooks::profile, module)?)?;
    Ok(())
}
