//! Every probit move keeps exact posterior draws, made by rejection from the prior, exact.

use nalgebra::{DMatrix, DVector};

use super::chain::State;
use super::{Data, NormalPrior, Observations, Prepared, Probit};
use crate::math::draw;
use crate::math::rng::Rng;
use crate::mcmc::invariance::{bounded, check_moves};
use crate::run::{Model, Watch};

const X: [[f64; 2]; 4] = [[1.0, 0.4], [1.0, 2.0], [1.0, -1.0], [1.0, -0.3]];
const SD: f64 = 2.0;

fn binary() -> Observations<'static> {
    Observations {
        y: &[1, 1, 0, 1],
        x: X.as_flattened(),
        row_major: true,
        columns: 2,
        ..Observations::default()
    }
}

fn exact(rows: &Observations, mean: &[f64], rng: &mut Rng) -> DVector<f64> {
    loop {
        let mut drawn = Vec::from_iter(mean.iter().map(|mean| mean + SD * draw::normal(rng)));
        let (beta, cutpoints) = drawn.split_at_mut(rows.columns);
        cutpoints.sort_by(f64::total_cmp);
        let cutpoints: &[f64] = if cutpoints.is_empty() {
            &[0.0]
        } else {
            cutpoints
        };
        let recurs = |row: usize| {
            let effects = beta.iter().enumerate().map(|(j, b)| b * rows.at(row, j));
            let linear = rows.shift(row) + effects.sum::<f64>();
            (0..rows.count(row) as usize).all(|_| {
                let latent = linear + draw::normal(rng);
                cutpoints.partition_point(|&c| c < latent) == usize::from(rows.y[row])
            })
        };
        if (0..rows.y.len()).all(recurs) {
            return drawn.into();
        }
    }
}

fn check(rows: Observations, mean: &[f64]) {
    let size = mean.len();
    let prior = NormalPrior {
        mean: DVector::from_row_slice(mean),
        root: DMatrix::identity(size, size) / SD,
        log_determinant: -(size as f64) * SD.ln(),
    };
    let data = Data::new(rows, prior).unwrap();
    let Ok(Prepared::Ready(model)) = Probit::prepare(&data, true, true, 1, &Watch::default())
    else {
        panic!("the prior is proper");
    };
    let restored = |axis: usize| {
        let mut parameters = DVector::zeros(size);
        let theta = DVector::from_fn(size, |j, _| f64::from(j == axis));
        model.target.restore(&theta, parameters.as_mut_slice());
        parameters
    };
    let origin = restored(size);
    let axes = Vec::from_iter((0..size).map(|axis| restored(axis) - &origin));
    let whiten = DMatrix::from_columns(&axes).try_inverse().unwrap();
    check_moves::<Probit, _>(
        model.moves(),
        50_000,
        |_| 3,
        |rng| {
            let mut state = State::new(&model, &whiten * (exact(&rows, mean, rng) - &origin));
            state.cycle.is_skewed = true;
            (&*model, state)
        },
        |_, state| bounded(state.theta().iter().chain([&state.theta().product()])),
    );
}

#[test]
fn every_move_keeps_the_posterior() {
    check(binary(), &[0.5, -0.4]);
}

#[test]
fn every_move_keeps_the_posterior_with_an_offset() {
    let offset = Some([0.5, -1.0, 0.0, 2.0].as_slice());
    check(Observations { offset, ..binary() }, &[0.5, -0.4]);
}

#[test]
fn every_move_keeps_the_posterior_of_counted_ordered_rows() {
    let rows = Observations {
        y: &[1, 3, 0, 2],
        x: &[-0.3, 2.0, -1.5, 0.4],
        columns: 1,
        counts: Some(&[1.0, 2.0, 3.0, 1.0]),
        offset: Some(&[-0.5, 1.0, -1.0, 0.5]),
        cutpoints: 3,
        row_major: true,
    };
    check(rows, &[1.0, 0.2, 0.2, 0.2]);
}
