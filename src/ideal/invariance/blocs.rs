//! The same under the bloc prior, literal and corrected.

use super::*;
use crate::blocs::moments::{Moments, log_tie};
use crate::blocs::moves::Schedule;
use crate::blocs::moves::slab_scales::TERM_SD;
use crate::blocs::widths::EXTRA_SD;
use crate::blocs::{BlocModel, Blocs, Design, Groups, Prior};
use crate::zigzag::SpikeSlab;

/// Up to three blocs, and x drawn from them.
fn draw_blocs(model: &BlocModel, rng: &mut Rng) -> (Vec<f64>, Blocs) {
    let normals = |rng: &mut Rng| Vec::from_iter((0..ROWS).map(|_| draw::normal(rng)));
    let (prior, mut x) = (model.prior, normals(rng));
    let count = 1 + draw::categorical(
        rng,
        (1..=prior.max_blocs).map(|count| prior.log_count(count).exp()),
    );
    let mut blocs = Blocs::new(model, &x, count, rng);
    let mut sigmas = std::iter::repeat_with(|| {
        (prior.sigma_scale * draw::normal(rng) / draw::normal(rng)).abs()
    });
    let shared = sigmas.find(|&sigma| sigma >= prior.sigma_min).unwrap();
    for term in blocs.scales.terms.iter_mut().filter(|_| !prior.literal) {
        *term *= (TERM_SD * draw::normal(rng)).exp();
    }
    let extras = blocs
        .widths
        .logs()
        .iter()
        .map(|log| log + EXTRA_SD * draw::normal(rng));
    blocs.set_extras(extras.collect());
    let weights = Vec::from_iter((0..count).map(|_| draw::gamma(rng, prior.concentration)));
    for slot in 0..count {
        blocs
            .scales
            .draw_coefficients(&mut blocs.slots[slot].gamma, rng);
        blocs.set_sigma(slot, blocs.scales.draw_sigma(shared, rng));
    }
    for (member, x) in x.iter_mut().enumerate() {
        blocs.assign(member, draw::categorical(rng, weights.iter().copied()));
        *x = blocs.own_mean(member) + blocs.own_sigma(member) * *x;
    }
    blocs.forget_shares();
    if !prior.literal {
        let own = Moments::of(&blocs.scales, &x);
        if !draw::accept(rng, log_tie(own.variance().ln() / 2.0, ROWS as f64)) {
            return draw_blocs(model, rng);
        }
        let sd = loop {
            let sd = 3.0 * draw::uniform(rng);
            let variance = sd.max(1.0).powi(2);
            if draw::accept(rng, ROWS as f64 * (1.0 + variance.ln() - variance) / 2.0) {
                break sd;
            }
        };
        let scale = sd / own.variance().sqrt();
        let shift = draw::normal(rng) / (ROWS as f64).sqrt() - scale * own.sum / ROWS as f64;
        x.iter_mut().for_each(|x| *x = shift + scale * *x);
        blocs.transform(shift, scale);
    }
    (x, blocs)
}

/// With one term of `columns` covariates, and `factors` of two levels. Some members are alike in all.
fn check_blocs(literal: bool, columns: usize, factors: usize) {
    let prior = Prior {
        literal,
        max_blocs: 3,
        concentration: 1.0,
        coefficients: SpikeSlab {
            slab_df: 10.0,
            slab_scale: 0.7,
            spike_a: 1.0,
            spike_b: 1.0,
        },
        sigma_scale: 0.3,
        sigma_min: 0.1,
    };
    // The second is a dummy of the second factor.
    let row = |row: usize| {
        [
            ((row % 8).pow(2) as f64).sin(),
            0.4 * f64::from(row.is_multiple_of(4)) - 0.3,
        ]
    };
    let covariates = Vec::from_iter((0..ROWS).flat_map(|at| row(at).into_iter().take(columns)));
    let level = |cell: usize| {
        2 * (cell % factors) + usize::from((cell / factors).is_multiple_of(2 << (cell % factors)))
    };
    let groups = Groups::new((0..ROWS * factors).map(level).collect(), factors);
    let design = Arc::new(Design::new(&covariates, groups, ROWS));
    let exact = |rng: &mut Rng| {
        let model = BlocModel {
            prior,
            design: design.clone(),
            term_of: vec![0; columns],
            schedule: Schedule::suited_to(ROWS, 0),
        };
        let drawn = draw_blocs(&model, rng);
        simulate(
            &(centred(1), usize::from(!literal), BINARY),
            model,
            drawn,
            rng,
        )
    };
    check(exact, |blocs| {
        let (own, scales) = (
            [0, 1].map(|row| &blocs.slots[blocs.label(row)]),
            &blocs.scales,
        );
        let counts = [
            blocs.alive.len(),
            own[0].size,
            own[1].size,
            usize::from(own[1].gamma[1] == 0.0),
        ];
        let logs = [
            own[1].sigma.ln(),
            (own[0].sigma / own[1].sigma).ln(),
            scales.unit.ln(),
            scales.terms[0].ln(),
            scales.centre,
            blocs.own_sigma(0).ln(),
        ];
        [
            bounded(own[1].gamma.iter().chain(&logs).chain(blocs.widths.logs())),
            counts.map(|n| n as f64).into(),
        ]
        .concat()
    });
}

#[test]
fn every_move_keeps_the_posterior_under_literal_blocs() {
    check_blocs(true, 1, 0);
}

#[test]
fn every_move_keeps_the_posterior_under_blocs() {
    check_blocs(false, 2, 2);
}
