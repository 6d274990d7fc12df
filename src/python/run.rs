//! Runs work with the GIL released, while the calling thread serves Ctrl-C and the progress bar.

use pyo3::prelude::*;

use crate::error::Result;
use crate::run::{Watch, supervise};

/// `progress`, if given, is called with the number of steps done since its last call.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce(&Watch) -> Result<T> + Send,
) -> PyResult<T> {
    let mut raised = None;
    let mut reported = 0;
    let outcome = py.detach(|| {
        supervise(threads, work, |done| {
            let fresh = done - std::mem::replace(&mut reported, done);
            raised = Python::attach(|py| {
                py.check_signals()?;
                progress.as_ref().map(|f| f.call1(py, (fresh,))).transpose()
            })
            .err();
            raised.is_none()
        })
    });
    match raised {
        Some(error) => Err(error),
        None => Ok(outcome?),
    }
}
