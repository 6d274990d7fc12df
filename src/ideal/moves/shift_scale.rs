//! Shift, scale, shear and reflection: generalised Gibbs steps (Liu and Sabatti 2000) along the
//! maps that leave every α + β·x unchanged. They touch no vote, so the priors alone decide them.
//!
//! Each era, a period or a run of them that recurring items join, can be moved on its own.
//! Drawing all eras' shifts together, and then their
//! scales, moves the drift between distant eras.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ideal::params::Params;
use crate::ideal::priors::hyper::Hyper;
use crate::ideal::state::State;
use crate::ideal::{Ideal, Paths, PointPrior};
use crate::math::draw;
use crate::run::{Move, Moves, Report, Sweep};

/// A shift and a scale for each dimension, and a shear for each pair.
pub fn affine<P: PointPrior>(dims: usize) -> Moves<Ideal<P>> {
    let mut moves = Moves::new();
    for dim in 0..dims {
        moves.push(Box::new(Shear { dim, along: None }));
        moves.push(Box::new(Scale { dim }));
        for other in (0..dims).filter(|&other| other != dim) {
            moves.push(Box::new(Shear {
                dim,
                along: Some(other),
            }));
        }
    }
    moves
}

/// The number of eras, and the era of each of the sampler's items.
fn item_eras<P: PointPrior>(model: &Ideal<P>) -> (usize, impl Fn(usize) -> usize) {
    (model.points.eras(), |item| {
        model.points.item_era(model.votes.order[item] as usize)
    })
}

/// Applies each era's value to its rows and to its items.
fn transform<P: PointPrior>(
    model: &Ideal<P>,
    params: &mut Params,
    values: &[f64],
    point: impl Fn(&mut [f64], f64),
    item: impl Fn(&mut [f64], f64),
) {
    for (row, x) in params.x.chunks_exact_mut(params.dims).enumerate() {
        point(x, values[model.points.row_era(row)]);
    }
    let (eras, era) = item_eras(model);
    let sources = if eras > 1 {
        params.sources().collect()
    } else {
        Vec::new()
    };
    for (index, theta) in params.each_item_mut().enumerate() {
        item(
            theta,
            values[sources.get(index).map_or(0, |&source| era(source))],
        );
    }
}

/// x_dim + c · x_along and β_along − c · β_dim; or, along nothing, x_dim + c and α − c · β_dim.
#[derive(Serialize, Deserialize)]
struct Shear {
    dim: usize,
    along: Option<usize>,
}

impl<P: PointPrior> Move<Ideal<P>> for Shear {
    fn name(&self) -> &'static str {
        if self.along.is_some() {
            "shear"
        } else {
            "shift"
        }
    }

    fn apply(
        &mut self,
        model: &Ideal<P>,
        state: &mut State<P::State>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (&mut Self { dim, along }, params) = (self, state.position.params_mut());
        let [k, l] = [dim + 1, along.map_or(0, |other| other + 1)];
        let items =
            model
                .items_given(&state.prior)
                .prior
                .shear_terms(params, item_eras(model), [k, l]);
        let shears =
            model
                .points
                .draw_shears(&mut state.prior, params, dim, along, &items, sweep.rng);
        let point = |x: &mut [f64], c: f64| x[dim] += c * along.map_or(1.0, |other| x[other]);
        transform(model, params, &shears, point, |theta, c| {
            theta[l] -= c * theta[k]
        });
        Ok(Report::drawn(1))
    }
}

/// x · s and β/s, in one dimension.
#[derive(Serialize, Deserialize)]
struct Scale {
    dim: usize,
}

impl<P: PointPrior> Move<Ideal<P>> for Scale {
    fn name(&self) -> &'static str {
        "scale"
    }

    fn apply(
        &mut self,
        model: &Ideal<P>,
        state: &mut State<P::State>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (dim, params) = (self.dim, state.position.params_mut());
        let items = model.given_scale_terms(params, item_eras(model), dim);
        let scales = model
            .points
            .draw_scales(&mut state.prior, params, dim, &items, sweep.rng);
        transform(
            model,
            params,
            &scales,
            |x, s| x[dim] *= s,
            |theta, s| theta[dim + 1] /= s,
        );
        Ok(Report::drawn(1))
    }
}

/// −x and −β in one dimension, by Barker's rule. It matters only where a prior mean is not zero.
#[derive(Serialize, Deserialize)]
pub struct Reflection {
    pub dim: usize,
}

impl Move<Ideal<Paths>> for Reflection {
    fn name(&self) -> &'static str {
        "reflection"
    }

    fn apply(
        &mut self,
        model: &Ideal<Paths>,
        state: &mut State<Hyper>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (dim, params) = (self.dim, state.position.params_mut());
        let items = model.items.prior.scale_terms(params, (1, |_| 0), dim + 1)[0];
        let log_ratio = model.points.log_reflection_ratio(params, dim) - 2.0 * items.products;
        let accepted = draw::uniform(sweep.rng) * (1.0 + (-log_ratio).exp()) < 1.0;
        if accepted {
            state.prior.scale_means(dim, -1.0);
            let signs = vec![-1.0; model.points.eras];
            transform(
                model,
                params,
                &signs,
                |x, s| x[dim] *= s,
                |theta, s| theta[dim + 1] *= s,
            );
        }
        Ok(Report::one(accepted))
    }
}
