//! The probabilities of the votes cast, over the draws of a fit.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use super::Vector;
use super::model::{VotesSpec, link_kind};
use super::run::run;
use crate::ideal::{PointwiseDraws, Predictor};

#[derive(FromPyObject)]
pub struct Parameters<'py> {
    x: PyReadonlyArray3<'py, f64>,
    alpha: PyReadonlyArray2<'py, f32>,
    beta: PyReadonlyArray3<'py, f32>,
    link: String,
    gaps: Option<PyReadonlyArray3<'py, f32>>,
}

impl Parameters<'_> {
    fn draws(&self) -> PyResult<PointwiseDraws<'_>> {
        let (draws, _, dims) = self.x.as_array().dim();
        Ok(PointwiseDraws {
            x: self.x.as_slice()?,
            alpha: self.alpha.as_slice()?,
            beta: self.beta.as_slice()?,
            gaps: self
                .gaps
                .as_ref()
                .map_or(Ok(&[][..]), |gaps| gaps.as_slice())?,
            link: link_kind(&self.link)?,
            draws,
            dims,
        })
    }
}

/// For each vote, the mean probability of the vote cast and the variance of its logarithm.
#[pyfunction]
pub fn pointwise<'py>(
    py: Python<'py>,
    votes: VotesSpec<'py>,
    parameters: Parameters<'py>,
    threads: usize,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let (cast, draws) = (votes.cast()?, parameters.draws()?);
    let moments = run(py, threads, None, |watch| {
        Predictor::new(cast, draws)?.moments(watch)
    })?;
    let (means, variances): (Vec<_>, Vec<_>) = moments.into_iter().unzip();
    Ok((means.into_pyarray(py), variances.into_pyarray(py)))
}

/// The errors and the log likelihood of each group of votes, flattened from (group, padded draw).
#[pyfunction]
pub fn tallies<'py>(
    py: Python<'py>,
    votes: VotesSpec<'py>,
    parameters: Parameters<'py>,
    group: PyReadonlyArray1<'py, usize>,
    groups: usize,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let (cast, draws, group) = (votes.cast()?, parameters.draws()?, group.as_slice()?);
    let [errors, logs] = run(py, 1, None, |watch| {
        Predictor::new(cast, draws)?.tallies(group, groups, watch)
    })?;
    Ok((errors.into_pyarray(py), logs.into_pyarray(py)))
}
