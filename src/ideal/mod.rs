//! Ideal points from roll-call votes: P(yea) = F(α_j + β_j · x_i).
//!
//! A "row" is one position in x: a member, or a member in one period.

mod axes;
mod bloc_gauge;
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
mod profile;
mod start;
mod votes;
mod voting_record;
mod warp;

pub use chain::{IdealChain, Model, PointPrior};
pub use params::{ItemModel, LinkKind, MAX_DIMS};
pub use paths::Paths;
pub use pointwise::{PointwiseDraws, Predictor};
pub use profile::profile;
pub use start::singular_vectors;
pub use votes::{Cast, Votes};
