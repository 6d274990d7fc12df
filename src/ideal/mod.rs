//! Ideal points from roll-call votes: P(yea) = F(α_j + β_j · x_i).
//!
//! A "row" is one position in x: a member, or a member in one period.

mod context;
mod gaps;
#[cfg(test)]
mod invariance;
mod likelihood;
mod model;
mod moves;
mod params;
mod priors;
#[cfg(any(test, feature = "hooks"))]
pub mod probe;
#[cfg(feature = "hooks")]
pub mod profile;
mod search;
mod start;
mod state;
mod votes;

pub use gaps::MAX_CATEGORIES;
pub use likelihood::{PointwiseDraws, Predictor};
pub use model::{Ideal, PARAMETERS};
pub use params::{ItemModel, LinkKind, MAX_DIMS};
pub use priors::{ItemPrior, Normal, Paths, PointPrior, drift, hyper};
pub use start::singular_vectors;
pub use votes::{Cast, Votes};
