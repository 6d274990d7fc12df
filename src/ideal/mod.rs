//! Ideal points from roll-call votes: P(yea) = F(α_j + β_j · x_i).
//!
//! A "row" is one position in x: a member, or a member in one period.

mod axes;
mod carried;
mod chain;
mod clustered;
mod context;
mod flock;
mod gauge;
mod gaussian;
#[cfg(test)]
mod invariance;
mod items;
mod kernels;
mod laggards;
mod likelihood;
mod params;
mod paths;
mod pointwise;
pub mod probe;
mod record;
mod start;
mod votes;
mod warp;

pub use chain::{Model, PointPrior, start_chains};
pub use params::{ItemModel, LinkKind, MAX_DIMS};
pub use paths::Paths;
pub use pointwise::{PointwiseDraws, Predictor};
pub use start::singular_vectors;
pub use votes::{Cast, Votes};
