//! The same for normal priors with estimated parts, recurring items or values that are held.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::{BINARY, ITEMS, Items, MIXED, ROWS, STANDARD};
use super::{centred, check, check_paths, draw_from, informative, simulate, uneven};
use crate::ideal::drift::{LOG_DRIFT, Transition, contrasts};
use crate::ideal::hyper::{self, Hyper, Regression, Step};
use crate::ideal::{ItemPrior, Normal, Paths};
use crate::math::rng::Rng;
use crate::mcmc::invariance::bounded;

fn draw_hyper(paths: &Paths, rng: &mut Rng) -> Hyper {
    let mut own = paths.central();
    own.log_step = draw_from(hyper::LOG_STEP, rng) * f64::from(paths.hyper.step != Step::Given);
    own.log_drift = draw_from(LOG_DRIFT, rng);
    own.log_ratios
        .fill_with(|| draw_from(hyper::LOG_RATIO, rng));
    own.log_sigmas
        .fill_with(|| draw_from(hyper::LOG_SIGMA, rng));
    for (drift, transition) in own.drifts.iter_mut().zip(&*paths.hyper.transitions) {
        let sd = if transition.is_entry {
            1.0
        } else {
            own.log_drift.exp()
        };
        drift.fill_with(|| sd * draw_from(STANDARD, rng));
    }
    for (value, log) in own
        .coefficients
        .iter_mut()
        .zip(own.log_sigmas.iter().cycle())
    {
        *value = log.exp() * draw_from(hyper::COEFFICIENT, rng);
    }
    let mut log = draw_from(hyper::FIRST_LOG_SCALE, rng);
    for scale in &mut own.log_scales {
        *scale = log;
        log += draw_from(hyper::LOG_SCALE_CHANGE, rng);
    }
    own
}

fn check_estimated(items: Items, paths: Paths) {
    let exact = |rng: &mut Rng| {
        let hyper = draw_hyper(&paths, rng);
        let laws = paths.given(&hyper);
        let mut x = Vec::from_iter(laws.steps.iter().map(|&law| draw_from(law, rng)));
        for row in paths.rows.iter().flat_map(|rows| rows.clone().skip(1)) {
            x[row] += x[row - 1];
        }
        simulate(&items, paths.clone(), (x, hyper), rng)
    };
    check(exact, |own| {
        let logs = [own.log_step, own.log_drift];
        let arrays = [
            &own.log_ratios,
            &own.log_scales,
            &own.log_sigmas,
            &own.coefficients,
        ];
        bounded(arrays.into_iter().chain(&own.drifts).flatten().chain(&logs))
    });
}

/// Three periods, of which the first two are one era. The last member skips the middle one.
/// First rows have means if the step is given, and otherwise drifts.
fn walks(step: Step) -> Paths {
    let member = [0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4];
    let period = vec![0, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 2];
    let span = |item: usize| {
        [
            item * 3 / ITEMS,
            (item * 3 / ITEMS).max(usize::from(item < 3)),
        ]
    };
    let spans = Vec::from_iter((0..ITEMS).map(span));
    let mut steps = uneven(ROWS, 0.3);
    let has_entries = step != Step::Given;
    (0..ROWS)
        .filter(|&row| has_entries || period[row] > 0)
        .for_each(|row| steps[row].mean = 0.0);
    let mut paths = Paths::new(&member, steps, period, spans).unwrap();
    let scale = |(item, span): (usize, &[usize; 2])| (item % 4 > 0).then_some(span[0]);
    paths.hyper.scaled_items = paths.item_periods.iter().enumerate().map(scale).collect();
    let loadings = DMatrix::from_fn(ROWS, 2, |row, k| {
        let weight = if paths.row_period[row] > 0 {
            6.0
        } else {
            f64::from(has_entries)
        };
        weight * (f64::from(member[row] % 3 == k) - 0.3)
    });
    paths.hyper.transitions = Transition::all(&paths, &loadings).into();
    paths.hyper.contrasts = contrasts(&paths, &loadings).into();
    paths.hyper.step = step;
    paths
}

#[test]
fn every_move_keeps_the_posterior_with_estimated_steps() {
    check_estimated((centred(1), 0, BINARY), walks(Step::ByMember));
}

#[test]
fn every_move_keeps_the_posterior_with_given_steps_and_ordered_answers() {
    check_estimated((centred(1), 0, MIXED), walks(Step::Given));
}

#[test]
fn every_move_keeps_the_posterior_under_a_regression() {
    let (member, steps) = (Vec::from_iter(0..ROWS), vec![STANDARD; 2 * ROWS]);
    let mut paths = Paths::new(&member, steps, vec![0; ROWS], vec![[0; 2]; ITEMS]).unwrap();
    let covariates = DMatrix::from_fn(ROWS, 2, |row, k| 0.1 * ((row * (k + 1)) as f64).sin());
    paths.hyper.regression = Regression::new(covariates).map(Arc::new);
    check_estimated((informative(2), 0, BINARY), paths);
}

#[test]
fn every_move_keeps_the_posterior_with_members_and_items_held() {
    let (mut items, mut laws, mut steps) =
        (centred(2), uneven(3 * ITEMS, 0.1), uneven(2 * ROWS, 0.1));
    (laws[1], laws[5], steps[0]) = [0.0, 0.01, 0.02].map(|mean| Normal::new(mean, 0.04)).into();
    items.prior = ItemPrior::new(2, laws);
    check_paths((items, 1, BINARY), 1, steps);
}
