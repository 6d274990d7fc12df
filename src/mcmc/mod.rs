//! Markov chain steps and diagnostics. Knows no model.

pub mod diagnostics;
pub mod griddy;
#[cfg(test)]
pub mod invariance;
pub mod leapfrog;
pub mod newton;
pub mod random_walk;
pub mod slice;
