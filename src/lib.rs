//! Exact samplers for Bayesian probit regression and hierarchical ideal points.
//!
//! Only `python` knows of Python. The mathematics is in `docs/`.

pub mod blocs;
pub mod chains;
pub mod diagnostics;
pub mod error;
pub mod ideal;
pub mod math;
pub mod probit;
#[cfg(feature = "python")]
mod python;
pub mod trace;
pub mod zigzag;
