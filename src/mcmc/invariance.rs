//! Tests each of a model's moves by itself, where the others cannot mask a fault.
//!
//! After a valid move an exact posterior draw is still one, so no statistic changes on average.

use std::borrow::Borrow;

use crate::math::normal::log_cdf;
use crate::math::rng::{Rng, streams};
use crate::run::{Model, Moves, Phase, Report, Sweep, Watch};

/// Velocities carry over from one draw to the next, so errors come from batches of draws.
const BATCH: usize = 20;

/// The chance that a test of exact moves fails, over all its comparisons.
const FALSE_ALARM: f64 = 0.01;

/// Applies each of `moves` to `repeats` draws from `exact`, as many times as `times` gives for its
/// name. Every move must be accepted often, and leave the mean of each statistic alone.
pub fn check_moves<M: Model, B: Borrow<M>>(
    mut moves: Moves<M>,
    repeats: usize,
    times: impl Fn(&str) -> usize,
    exact: impl Fn(&mut Rng) -> (B, M::State),
    statistics: impl Fn(&M, &M::State) -> Vec<f64>,
) {
    let (rng, watch) = (&mut streams(1, 1)[0], &Watch::default());
    // (move, batch, statistic).
    let mut changes = vec![vec![Vec::new(); repeats.div_ceil(BATCH)]; moves.len()];
    let mut reports = vec![Report::default(); moves.len()];
    for repeat in 0..repeats {
        let (model, mut state) = exact(rng);
        let mut before = statistics(model.borrow(), &state);
        for ((step, changes), report) in moves.iter_mut().zip(&mut changes).zip(&mut reports) {
            for _ in 0..times(step.name()) {
                let sweep = &mut Sweep {
                    phase: Phase::Sampling,
                    watch,
                    rng,
                };
                *report += step.apply(model.borrow(), &mut state, sweep).unwrap();
            }
            let after = statistics(model.borrow(), &state);
            let sums = &mut changes[repeat / BATCH];
            sums.resize(after.len(), 0.0);
            (0..after.len()).for_each(|k| sums[k] += after[k] - before[k]);
            before = after;
        }
    }
    let count = changes[0][0].len();
    let log_least = (FALSE_ALARM / 2.0 / (moves.len() * count) as f64).ln();
    for ((step, batches), report) in moves.iter().zip(changes).zip(reports) {
        let name = step.name();
        assert!(
            report.accepted as usize > repeats / 10,
            "{name} hardly ran: {report:?}"
        );
        for k in 0..count {
            // The floor is for statistics that a move changes by rounding alone.
            let square = |batch: &Vec<f64>| batch[k].powi(2) + 1e-8;
            let z = batches.iter().map(|batch| batch[k]).sum::<f64>()
                / batches.iter().map(square).sum::<f64>().sqrt();
            assert!(
                log_cdf(-z.abs()) > log_least,
                "{name} moved statistic {k} by {z} errors"
            );
        }
    }
}

/// A bounded odd and a bounded even function of each value.
pub fn bounded<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<f64> {
    values
        .into_iter()
        .flat_map(|value| [value.atan(), value.atan().powi(2)])
        .collect()
}
