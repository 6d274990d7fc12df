//! Tests single moves, where the other moves of a sweep cannot mask a fault.
//!
//! Parameters drawn from the prior are an exact posterior draw for the votes drawn from them. So
//! after any valid move they still follow the prior, and no statistic of them changes on average.

use std::sync::Arc;

use super::clustered::Clustered;
use super::context::Context;
use super::laggards::Laggards;
use super::likelihood::Expansions;
use super::params::Params;
use super::warp::Warp;
use super::{Cast, ItemModel, LinkKind, Paths, Votes};
use crate::blocs::{Blocs, Design, Prior, Schedule};
use crate::chains::{Rng, Watch, streams};
use crate::math::draw;
use crate::math::newton::Relaxation;
use crate::trace::Phase;

const ROWS: usize = 12;
const ITEMS: usize = 30;
const REPEATS: usize = 20_000;
const MODEL: ItemModel = ItemModel {
    link: LinkKind::Probit,
    dims: 1,
    alpha_precision: 1.0,
    beta_precision: 0.25,
};

/// The first row casts three votes, and the others all of them.
fn simulate(x: Vec<f64>, rng: &mut Rng) -> (Params, Votes) {
    let items =
        Vec::from_iter((0..2 * ITEMS).map(|k| draw::normal(rng) / MODEL.precision(k % 2).sqrt()));
    let (mut row, mut item, mut yea) = (Vec::new(), Vec::new(), Vec::new());
    for (j, theta) in (0..).zip(items.chunks(2)) {
        for (i, x) in (0..).zip(&x).filter(|&(i, _)| i > 0 || j < 3) {
            row.push(i);
            item.push(j);
            yea.push(theta[0] + theta[1] * x + draw::normal(rng) > 0.0);
        }
    }
    let votes = Votes::new(
        Cast {
            row: &row,
            item: &item,
            yea: &yea,
        },
        ROWS,
        ITEMS,
    )
    .unwrap();
    assert!(votes.order.is_sorted());
    (Params { dims: 1, x, items }, votes)
}

fn normals(rng: &mut Rng) -> Vec<f64> {
    (0..ROWS).map(|_| draw::normal(rng)).collect()
}

fn standard_paths() -> Paths {
    let rows = Vec::from_iter(0..ROWS);
    Paths::new(
        &rows,
        vec![0.0; ROWS],
        vec![1.0; ROWS],
        vec![0; ROWS],
        vec![0; ITEMS],
    )
    .unwrap()
}

fn within<T>(votes: &Votes, phase: Phase, work: impl FnOnce(&Context<'_>) -> T) -> T {
    let usual_information = &[0.5, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0];
    work(&Context {
        votes,
        model: &MODEL,
        phase,
        watch: &Watch::default(),
        usual_information,
    })
}

/// Each x and its square, the items' squares, and the log likelihood.
fn statistics(context: &Context<'_>, params: &Params) -> Vec<f64> {
    let mut likelihood = Expansions::default();
    likelihood
        .evaluate(context, &params.x, &params.items, false)
        .unwrap();
    let squares = [0, 1].map(|k| params.each_item().map(|theta| theta[k].powi(2)).sum());
    let points = params.x.iter().flat_map(|&x| [x, x * x]);
    points.chain(squares).chain([likelihood.total()]).collect()
}

/// `draw_x` also gives whatever else `step` needs.
fn check<T>(
    draw_x: impl Fn(&mut Rng) -> (Vec<f64>, T),
    mut step: impl FnMut(&Context<'_>, &mut Params, T, &mut Rng),
) {
    let rng = &mut streams(1, 1)[0];
    let changes = Vec::from_iter((0..REPEATS).map(|_| {
        let (x, rest) = draw_x(rng);
        let (mut params, votes) = simulate(x, rng);
        within(&votes, Phase::Sampling, |context| {
            let before = statistics(context, &params);
            step(context, &mut params, rest, rng);
            Vec::from_iter(
                statistics(context, &params)
                    .iter()
                    .zip(before)
                    .map(|(a, b)| a - b),
            )
        })
    }));
    assert!(changes.iter().filter(|change| change[0] != 0.0).count() > REPEATS / 2);
    for k in 0..changes[0].len() {
        let sum: f64 = changes.iter().map(|change| change[k]).sum();
        let error = changes
            .iter()
            .map(|change| change[k].powi(2))
            .sum::<f64>()
            .sqrt();
        // Of the 81 sums in these tests, one would pass four errors by chance in one run of 200.
        assert!(
            sum.abs() <= 4.0 * error,
            "statistic {k} moved by {} errors",
            sum / error
        );
    }
}

#[test]
fn the_warp_keeps_the_posterior() {
    let (paths, mut warp, mut likelihood) =
        (standard_paths(), Warp::default(), Expansions::default());
    // Any field is valid, so one that is fitted to other votes will do.
    let rng = &mut streams(2, 1)[0];
    let (params, votes) = simulate(normals(rng), rng);
    for sweep in 0..=40 {
        within(&votes, Phase::Warmup { sweep, of: 120 }, |context| {
            warp.update(context, &mut params.clone(), &mut likelihood, &paths, rng)
                .unwrap()
        });
    }
    check(
        |rng| (normals(rng), ()),
        |context, params, (), rng| {
            likelihood
                .evaluate(context, &params.x, &params.items, true)
                .unwrap();
            for _ in 0..30 {
                warp.update(context, params, &mut likelihood, &paths, rng)
                    .unwrap();
            }
        },
    );
}

#[test]
fn ordered_over_relaxation_keeps_the_posterior() {
    let (paths, relaxations) = (standard_paths(), [Relaxation::default(); ROWS]);
    check(
        |rng| (normals(rng), ()),
        |context, params, (), rng| {
            let laggards = Laggards::choose(context, &paths);
            (0..3).for_each(|_| laggards.update(context, &paths, &relaxations, params, rng));
        },
    );
}

#[test]
fn the_steps_in_label_and_x_keep_the_posterior() {
    const BLOCS: [(f64, f64); 3] = [(0.6, -1.0), (0.3, 1.0), (0.1, 0.2)];
    let prior = Prior {
        max_blocs: 3,
        concentration: 1.0,
        slab_df: 3.0,
        slab_scale: 1.0,
        spike_a: 1.0,
        spike_b: 1.0,
        sigma_scale: 1.0,
        sigma_min: 1e-3,
    };
    let (design, schedule) = (
        Arc::new(Design::new(&[], ROWS)),
        Schedule::suited_to(ROWS, 0),
    );
    let draw_x = |rng: &mut Rng| {
        let mut x = normals(rng);
        let mut blocs = Blocs::new(prior, design.clone(), schedule, &x, 3, rng);
        blocs.sigma = 0.3;
        for (bloc, (share, mean)) in blocs.slots.iter_mut().zip(BLOCS) {
            (bloc.share, bloc.gamma[0]) = (share, mean);
        }
        for (member, x) in x.iter_mut().enumerate() {
            blocs.assign(
                member,
                draw::categorical(rng, BLOCS.iter().map(|bloc| bloc.0)),
            );
            *x = blocs.own_mean(member) + blocs.sigma * *x;
        }
        (x, blocs)
    };
    check(draw_x, |context, params, blocs, rng| {
        let (mut level, mut likelihood) =
            (Clustered::new(blocs, context.votes), Expansions::default());
        for _ in 0..3 {
            likelihood
                .evaluate(context, &params.x, &params.items, false)
                .unwrap();
            level
                .update_points(context, params, &likelihood, rng)
                .unwrap();
        }
    });
}
