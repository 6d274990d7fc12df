//! Exact samplers for Bayesian probit regression and hierarchical ideal points.
//!
//! Only `python` knows of Python. `docs/architecture.md` shows the layout.

pub mod blocs;
pub mod error;
pub mod ideal;
pub mod math;
pub mod mcmc;
pub mod probit;
#[cfg(feature = "python")]
mod python;
pub mod run;
pub mod zigzag;
