//! Sixteen `f32` lanes, on whatever instruction set the machine has.

pub mod lanes;
pub mod pack;
pub mod random;
