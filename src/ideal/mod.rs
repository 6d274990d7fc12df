//! Ideal points from roll-call votes: P(yea) = F(α_j + β_j · x_i).
//!
//! A "row" is one position in x: a member, or a member in one period.

mod axes;
mod carried;
mod chain;
mod clustered;
mod gauge;
mod gaussian;
mod items;
mod kernels;
mod likelihood;
mod params;
mod pointwise;
pub mod probe;
mod start;
mod votes;
mod warp;
mod warp_field;

pub use chain::{Model, PointPrior, start_chains};
pub use gaussian::Paths;
pub use params::{ItemModel, LinkKind, MAX_DIMS};
pub use pointwise::{PointwiseDraws, Predictor};
pub use start::singular_vectors;
pub use votes::{Cast, Votes};
