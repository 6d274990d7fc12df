//! The second level: given a response x, a mixture of sparse regressions.
//!
//! Each bloc's spike weight ω is integrated out throughout.

mod design;
mod membership;
pub mod moments;
pub mod moves;
mod prior;
mod regression;
mod scales;
mod state;
pub mod widths;

use std::sync::Arc;

pub use design::{Design, Groups, Level};
pub use membership::Membership;
pub use prior::Prior;
pub use regression::Regression;
pub use scales::Scales;
pub use state::{Blocs, dot};

use crate::run::Model;
use crate::run::schema::{Dtype, Parameter, Schema, Transform};
use moves::Schedule;

/// The sd within blocs: the root mean square of the members' sds.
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
/// Each slot's σ; zero where no bloc exists.
pub const BLOC_SIGMA: Parameter = Parameter {
    name: "bloc_sigma",
    axes: &["bloc"],
    dtype: Dtype::Float64,
    transform: Transform::Scale,
    watched: false,
};
/// The scale of each term's slab.
pub const SLAB_SCALE: Parameter = Parameter {
    name: "slab_scale",
    axes: &["term"],
    dtype: Dtype::Float64,
    transform: Transform::Scale,
    watched: false,
};
/// Each group's η: the sd that it adds, as a multiple of the bloc's σ.
pub const EXTRA_SPREAD: Parameter = Parameter {
    name: "extra_spread",
    axes: &["level"],
    dtype: Dtype::Float64,
    transform: Transform::None,
    watched: false,
};
pub const PARAMETERS: &[&Parameter] = &[
    &SIGMA,
    &BLOC,
    &GAMMA,
    &BLOC_SIGMA,
    &SLAB_SCALE,
    &EXTRA_SPREAD,
];

/// What is fixed about the second level.
#[derive(Debug)]
pub struct BlocModel {
    pub prior: Prior,
    pub design: Arc<Design>,
    /// Each covariate's term in the formula, from 0.
    pub term_of: Vec<usize>,
    pub schedule: Schedule,
}

impl BlocModel {
    pub fn term_count(&self) -> usize {
        Scales::new(self.prior, &self.term_of).terms.len()
    }

    pub fn schema(&self) -> Schema {
        let mut schema = vec![
            (&SIGMA, vec![]),
            (&BLOC, vec![self.design.members]),
            (&GAMMA, vec![self.prior.max_blocs, self.design.columns]),
        ];
        if !self.prior.literal {
            schema.push((&BLOC_SIGMA, vec![self.prior.max_blocs]));
            schema.extend((self.term_count() > 0).then(|| (&SLAB_SCALE, vec![self.term_count()])));
        }
        let groups = self.design.groups.members.len();
        schema.extend((groups > 0).then(|| (&EXTRA_SPREAD, vec![groups])));
        schema
    }
}

/// A model whose state holds blocs, so that it can use their moves.
pub trait HasBlocs: Model {
    /// Whether the location and unit of the prior are parameters, as when the response has none.
    const IS_LATENT: bool;

    fn bloc_model(&self) -> &BlocModel;

    /// The blocs, and the response that they describe.
    fn blocs<'a>(&'a self, state: &'a mut Self::State) -> (&'a mut Blocs, &'a [f64]);
}
