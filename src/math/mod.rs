//! Vector kernels, special functions and small linear algebra. Knows no model.

pub mod banded;
pub mod dense;
pub mod draw;
pub mod lanes;
pub mod link;
pub mod newton;
pub mod normal;
pub mod pack;
pub mod random;
pub mod triangle;
pub mod truncated;
