//! Vector kernels, special functions and small linear algebra. Knows no model.

pub mod dense;
pub mod lanes;
pub mod link;
pub mod normal;
pub mod random;
pub mod triangle;
pub mod truncated;
