//! Vector kernels, special functions and small linear algebra. Knows no model.

pub mod lanes;
pub mod link;
pub mod normal;
