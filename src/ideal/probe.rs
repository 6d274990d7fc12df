//! Deterministic pieces of the sweep, one at a time, for comparison with the reference.

use fearless_simd::dispatch;

pub use super::bloc_gauge::log_scale_density;
use super::context::Context;
use super::flock::Flock;
use super::kernels::{Voters, specialise};
use super::likelihood::Expansions;
use super::{ItemModel, Votes};
use crate::chains::Watch;
use crate::error::Result;
use crate::math::lanes::level;
use crate::trace::Phase;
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
        let voters = Voters { simd, dims, signs: slab.signs_of(0), x: &lanes };
        let motion = Vec::from_iter([&[horizon], velocities].concat().iter().map(|&value| value as f32));
        let mut flock = Flock::<_, K>::empty(simd, dims);
        flock.launch(0, theta, &motion, motion[0]);
        flock.measure::<L>(0, voters);
        flock.bound::<L>(0, voters);
        Vec::from_iter((0..=dims).map(|k| LinearRate {
            intercept: flock.measured_rate(k, model)[0].into(),
            slope: flock.slope(k, model)[0].into(),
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
    let context = Context {
        votes,
        model,
        phase: Phase::Sampling,
        watch: &Watch::default(),
        usual_information: &[],
    };
    let size = model.dims + 1;
    let theta = |&item: &u32| &items[item as usize * size..][..size];
    let ordered = Vec::from_iter(votes.order.iter().flat_map(theta).copied());
    let mut expansions = Expansions::default();
    expansions.evaluate(&context, x, &ordered, false)?;
    let rows = (0..votes.rows).map(|row| expansions.row(row));
    Ok(rows
        .map(|row| [&[row.value], row.gradient, row.information].concat())
        .collect())
}
