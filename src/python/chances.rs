//! The log probabilities of observations, for the checks of a fit.

use numpy::{PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::model::link_kind;
use crate::error::require;
use crate::ideal::LinkKind;
use crate::math::interval::log_probabilities;
use crate::math::link::{Logit, Probit};

/// Replaces each entry a of `values` by log(F(a) − F(a − gap)), or with no gaps by log F(a).
#[pyfunction]
pub fn log_chances(
    mut values: PyReadwriteArray2<'_, f32>,
    gaps: Option<PyReadonlyArray2<'_, f32>>,
    link: &str,
) -> PyResult<()> {
    let agree = |gaps: &PyReadonlyArray2<'_, f32>| {
        gaps.shape() == values.shape() && gaps.is_c_contiguous() && values.is_c_contiguous()
    };
    require(gaps.as_ref().is_none_or(agree), "each value needs a gap")?;
    let gaps = gaps.as_ref().map(|gaps| gaps.as_slice()).transpose()?;
    match link_kind(link)? {
        LinkKind::Probit => log_probabilities::<Probit>(values.as_slice_mut()?, gaps),
        LinkKind::Logit => log_probabilities::<Logit>(values.as_slice_mut()?, gaps),
    }
    Ok(())
}
