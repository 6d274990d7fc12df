//! Every probit move keeps exact posterior draws, made by rejection from the prior, exact.

use nalgebra::{DMatrix, DVector};

use super::chain::State;
use super::{Data, Prepared, Probit};
use crate::math::draw;
use crate::mcmc::invariance::{bounded, check_moves};
use crate::run::{Model, Watch};

const Y: [bool; 4] = [true, true, false, true];
const X: [[f64; 2]; 4] = [[1.0, 0.4], [1.0, 2.0], [1.0, -1.0], [1.0, -0.3]];
const MEAN: [f64; 2] = [0.5, -0.4];
const SD: f64 = 2.0;

#[test]
fn every_move_keeps_the_posterior() {
    let data = Data {
        y: &Y,
        x: X.as_flattened(),
        row_major: true,
        columns: 2,
        prior_mean: DVector::from_row_slice(&MEAN),
        prior_root: DMatrix::identity(2, 2) / SD,
        prior_log_determinant: -2.0 * SD.ln(),
    };
    let Ok(Prepared::Ready(model)) = Probit::prepare(&data, true, true, 1, &Watch::default())
    else {
        panic!("the prior is proper");
    };
    let beta = |theta: &[f64]| {
        let mut beta = DVector::zeros(2);
        model
            .target
            .restore(&DVector::from_row_slice(theta), beta.as_mut_slice());
        beta
    };
    let origin = beta(&[0.0, 0.0]);
    let axes = [beta(&[1.0, 0.0]) - &origin, beta(&[0.0, 1.0]) - &origin];
    let whiten = DMatrix::from_columns(&axes).try_inverse().unwrap();
    check_moves::<Probit, _>(
        model.moves(),
        50_000,
        |_| 3,
        |rng| loop {
            let b = MEAN.map(|mean| mean + SD * draw::normal(rng));
            if X.map(|x| x[0] * b[0] + x[1] * b[1] + draw::normal(rng) > 0.0) == Y {
                let mut state =
                    State::new(&model, &whiten * (DVector::from_row_slice(&b) - &origin));
                state.cycle.is_skewed = true;
                break (&*model, state);
            }
        },
        |_, state| bounded(state.theta().iter().chain([&state.theta().product()])),
    );
}
