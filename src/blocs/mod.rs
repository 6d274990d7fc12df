//! The second level: given a response x, a mixture of sparse regressions with one σ.
//!
//! Each bloc's spike weight ω is integrated out throughout.

mod design;
mod membership;
pub mod moves;
mod prior;
mod regression;
mod state;

use std::sync::Arc;

pub use design::Design;
pub use membership::Membership;
pub use prior::Prior;
pub use regression::Regression;
pub use state::Blocs;

use crate::run::Model;
use crate::run::schema::{Dtype, Parameter, Schema, Transform};
use moves::Schedule;

pub const SIGMA: Parameter = Parameter {
    name: "sigma",
    axes: &[],
    dtype: Dtype::Float64,
    transform: Transform::Scale,
    watched: true,
};
/// Each member's slot.
pub const BLOC: Parameter = Parameter {
    name: "bloc",
    axes: &["member"],
    dtype: Dtype::Uint8,
    transform: Transform::Label,
    watched: false,
};
/// Each slot's intercept and coefficients; zeros where no bloc exists.
pub const GAMMA: Parameter = Parameter {
    name: "gamma",
    axes: &["bloc", "coefficient"],
    dtype: Dtype::Float64,
    transform: Transform::Coefficients,
    watched: false,
};
pub const PARAMETERS: &[&Parameter] = &[&SIGMA, &BLOC, &GAMMA];

/// What is fixed about the second level.
#[derive(Debug)]
pub struct BlocModel {
    pub prior: Prior,
    pub design: Arc<Design>,
    pub schedule: Schedule,
}

impl BlocModel {
    pub fn schema(&self) -> Schema {
        vec![
            (&SIGMA, vec![]),
            (&BLOC, vec![self.design.members]),
            (&GAMMA, vec![self.prior.max_blocs, self.design.columns]),
        ]
    }
}

/// A model whose state holds blocs, so that it can use their moves.
pub trait HasBlocs: Model {
    fn schedule(&self) -> &Schedule;

    /// The blocs, and the response that they describe.
    fn blocs<'a>(&'a self, state: &'a mut Self::State) -> (&'a mut Blocs, &'a [f64]);
}
