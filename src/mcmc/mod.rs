//! Markov chain steps and diagnostics. Knows no model.

pub mod diagnostics;
#[cfg(test)]
pub mod invariance;
pub mod newton;
pub mod slice;
