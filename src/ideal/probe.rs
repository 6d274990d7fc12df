//! Deterministic pieces of the sweep, one at a time, for comparison with the reference.

use fearless_simd::dispatch;

use super::context::Context;
use super::gaps::gaps_of;
use super::likelihood::Expansions;
use super::likelihood::kernels::{Voters, specialise};
use super::moves::items::events::Events;
use super::params::Params;
#[cfg(feature = "hooks")]
pub use super::priors::{ScaleTerm, log_scale_density};
use super::{ItemModel, Votes};
use crate::error::Result;
use crate::math::simd::lanes::level;
use crate::run::Watch;
use crate::zigzag::LinearRate;

/// The first item's signed flip rates, each with the bound on its slope over `horizon`.
pub fn item_rates(
    votes: &Votes,
    model: &ItemModel,
    x: &[f64],
    [theta, velocities]: [&[f64]; 2],
    horizon: f64,
) -> Vec<LinearRate> {
    let (slab, dims, mut lanes) = (&votes.slabs[0], model.dims, Vec::new());
    slab.gather(x, dims, &mut lanes);
    specialise!(model, L, K => dispatch!(level(), simd => {
        let voters = Voters { simd, dims, signs: slab.signs_of(0), x: &lanes, gaps: gaps_of(&votes.first_gaps, 0) };
        let motion = Vec::from_iter([&[horizon], velocities].concat().iter().map(|&value| value as f32));
        let mut events = Events::<_, K>::empty(simd, dims);
        events.launch(0, theta, model.prior.of(0), &motion, motion[0]);
        events.measure::<L>(0, voters);
        events.bound::<L>(0, voters);
        Vec::from_iter((0..=dims).map(|k| LinearRate {
            intercept: events.measured_rate(k)[0].into(),
            slope: events.slope(k)[0].into(),
        }))
    }))
}

/// For each row, the log likelihood up to a constant, and roughly its gradient and the lower
/// triangle of minus its Hessian.
/// `items` holds α and β for each item, in the caller's order.
pub fn row_expansions(
    votes: &Votes,
    model: &ItemModel,
    x: &[f64],
    items: &[f64],
) -> Result<Vec<Vec<f64>>> {
    let watch = Watch::default();
    let context = Context::plain(votes, model, &watch);
    let size = model.dims + 1;
    let theta = |&item: &u32| &items[item as usize * size..][..size];
    let ordered = Vec::from_iter(votes.order.iter().flat_map(theta).copied());
    let mut expansions = Expansions::default();
    let params = Params {
        gaps: votes.first_gaps.clone().into(),
        ..Params::new(model.dims, x.into(), ordered)
    };
    expansions.evaluate(&context, &params, false)?;
    let rows = (0..votes.rows).map(|row| expansions.row(row));
    Ok(rows
        .map(|row| [&[row.value], row.gradient, row.information].concat())
        .collect())
}
