//! Coefficients drawn from the prior are an exact posterior draw for outcomes drawn from them.

use super::moves::StickyZigZag;
use super::{Selection, State};
use crate::math::draw;
use crate::math::rng::{Rng, streams};
use crate::mcmc::invariance::{bounded, check_moves};
use crate::probit::Observations;
use crate::run::{Model, Watch};
use crate::zigzag::SpikeSlab;

const PRIOR: SpikeSlab = SpikeSlab {
    slab_df: 4.0,
    slab_scale: 0.6,
    spike_a: 1.5,
    spike_b: 1.0,
};
/// Each row's offset, and its columns.
const ROWS: [(f64, [f64; 4]); 5] = [
    (0.0, [1.0, 0.4, 0.7, -1.0]),
    (0.3, [1.0, 1.6, 1.2, 0.2]),
    (-0.5, [1.0, -1.0, -1.4, 0.1]),
    (0.0, [1.0, -0.3, 0.1, 1.5]),
    (0.2, [1.0, -0.9, -0.5, -0.8]),
];
const TRIALS: usize = 6;

fn exact(rng: &mut Rng) -> (Selection, State) {
    let mut beta = vec![0.0; 4];
    PRIOR.draw_coefficients(&mut beta, rng);
    let (mut x, mut counts, mut offset) = (Vec::new(), Vec::new(), Vec::new());
    for (shift, row) in ROWS {
        let t = shift + row.iter().zip(&beta).map(|(x, b)| x * b).sum::<f64>();
        let events = (0..TRIALS).filter(|_| t + draw::normal(rng) > 0.0).count();
        counts.extend([TRIALS - events, events].map(|count| count as f64));
        offset.extend([shift; 2]);
        x.extend([row; 2].as_flattened());
    }
    let rows = Observations {
        y: &[0, 1].repeat(ROWS.len()),
        x: &x,
        row_major: true,
        columns: 4,
        counts: Some(&counts),
        offset: Some(&offset),
        cutpoints: 0,
    };
    let model = Selection::new(
        &rows,
        PRIOR,
        vec![false, true, true, true],
        &Watch::default(),
    );
    (model.unwrap(), State { beta })
}

#[test]
fn every_move_keeps_the_posterior() {
    let model = exact(&mut streams(1, 1)[0]).0;
    let (mut moves, mut in_blocks) = (model.moves(), StickyZigZag::new(&model));
    in_blocks.block = 2;
    moves.push(Box::new(in_blocks));
    check_moves::<Selection, _>(
        moves,
        40_000,
        |_| 3,
        exact,
        |model, State { beta }| {
            let log_likelihood = model.columns.local(beta).log_likelihood;
            let included = beta[1..].iter().map(|&value| f64::from(value != 0.0));
            let mut statistics = bounded(beta.iter().chain([&(beta[1] * beta[2])]));
            statistics.extend(included.chain([log_likelihood]));
            statistics
        },
    );
}
