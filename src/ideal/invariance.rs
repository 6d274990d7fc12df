//! Tests single moves, where the other moves of a sweep cannot mask a fault.
//!
//! Parameters drawn from the prior are an exact posterior draw for the votes drawn from them. So
//! after any valid move they still follow the prior, and no statistic of them changes on average.

use std::sync::Arc;

use super::carried::Carried;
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

/// Three blocs of fixed shares, with one covariate, and x drawn from them.
fn draw_blocs(rng: &mut Rng) -> (Vec<f64>, Option<Blocs>) {
    const SHARES: [f64; 3] = [0.6, 0.3, 0.1];
    let prior = Prior {
        max_blocs: 3,
        concentration: 1.0,
        slab_df: 10.0,
        slab_scale: 0.7,
        spike_a: 1.0,
        spike_b: 1.0,
        sigma_scale: 0.3,
        sigma_min: 0.1,
    };
    let (design, mut x) = (Arc::new(Design::new(&normals(rng), ROWS)), normals(rng));
    let mut blocs = Blocs::new(prior, design, Schedule::suited_to(ROWS, 0), &x, 3, rng);
    let sigmas = std::iter::repeat_with(|| {
        (prior.sigma_scale * draw::normal(rng) / draw::normal(rng)).abs()
    });
    blocs.sigma = { sigmas }.find(|&sigma| sigma >= prior.sigma_min).unwrap();
    for (bloc, share) in blocs.slots.iter_mut().zip(SHARES) {
        bloc.share = share;
        prior.draw_coefficients(&mut bloc.gamma, rng);
    }
    for (member, x) in x.iter_mut().enumerate() {
        blocs.assign(member, draw::categorical(rng, SHARES.into_iter()));
        *x = blocs.own_mean(member) + blocs.sigma * *x;
    }
    (x, Some(blocs))
}

/// The items' squares, the log likelihood, the shares of two members' blocs, and bounded odd and even functions of each x and of the
/// blocs' parameters.
fn statistics(context: &Context<'_>, params: &Params, blocs: &Option<Blocs>) -> Vec<f64> {
    let mut likelihood = Expansions::default();
    likelihood
        .evaluate(context, &params.x, &params.items, false)
        .unwrap();
    let squares = [0, 1].map(|k| params.each_item().map(|theta| theta[k].powi(2)).sum());
    let second = blocs
        .iter()
        .flat_map(|blocs| blocs.slots[0].gamma.iter().chain([&blocs.sigma]));
    let bounded = params
        .x
        .iter()
        .chain(second)
        .flat_map(|value| [value.atan(), value.atan().powi(2)]);
    let shares = blocs
        .iter()
        .flat_map(|blocs| [0, 1].map(|row| blocs.slots[blocs.label(row)].share));
    bounded
        .chain(shares)
        .chain(squares)
        .chain([likelihood.total()])
        .collect()
}

fn check(
    draw_x: impl Fn(&mut Rng) -> (Vec<f64>, Option<Blocs>),
    mut step: impl FnMut(&Context<'_>, &mut Params, &mut Option<Blocs>, &mut Rng),
) {
    let rng = &mut streams(1, 1)[0];
    let changes = Vec::from_iter((0..REPEATS).map(|_| {
        let (x, mut blocs) = draw_x(rng);
        let (mut params, votes) = simulate(x, rng);
        within(&votes, Phase::Sampling, |context| {
            let before = statistics(context, &params, &blocs);
            step(context, &mut params, &mut blocs, rng);
            let after = statistics(context, &params, &blocs);
            Vec::from_iter(
                after
                    .iter()
                    .zip(before)
                    .map(|(after, before)| after - before),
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
        // Chance takes one of these tests' 120 sums past four errors in fewer than one run in 100.
        assert!(
            sum.abs() <= 4.0 * error,
            "statistic {k} moved by {} errors",
            sum / error
        );
    }
}

/// Short steps, as after many rejections. Nearly independent ones would hide a fault in their order.
fn cautious() -> Relaxation {
    let (mut relaxation, rng) = (Relaxation::default(), &mut streams(3, 1)[0]);
    (0..6).for_each(|_| relaxation.adapt(relaxation.draw(rng), f64::NEG_INFINITY));
    relaxation
}

/// Any field is valid, so one that is fitted to other votes will do.
fn fitted_warp() -> Warp {
    let (paths, mut warp, rng) = (standard_paths(), Warp::default(), &mut streams(2, 1)[0]);
    let (mut params, votes) = simulate(normals(rng), rng);
    for sweep in 0..=40 {
        within(&votes, Phase::Warmup { sweep, of: 120 }, |context| {
            warp.update(
                context,
                &mut params,
                &mut Expansions::default(),
                &paths,
                rng,
            )
            .unwrap()
        });
    }
    warp
}

#[test]
fn the_warp_keeps_the_posterior() {
    let (paths, mut warp, mut likelihood) = (
        standard_paths(),
        fitted_warp().with_every_mode(cautious()),
        Expansions::default(),
    );
    check(
        |rng| (normals(rng), None),
        |context, params, _, rng| {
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
fn the_warp_keeps_the_posterior_when_it_carries_the_blocs() {
    let (mut warp, mut likelihood) = (fitted_warp(), Expansions::default());
    check(draw_blocs, |context, params, blocs, rng| {
        likelihood
            .evaluate(context, &params.x, &params.items, true)
            .unwrap();
        for _ in 0..30 {
            let carried = Carried::new(blocs.as_mut().unwrap());
            warp.update(context, params, &mut likelihood, carried, rng)
                .unwrap();
        }
    });
}

#[test]
fn ordered_over_relaxation_keeps_the_posterior() {
    let (paths, relaxations) = (standard_paths(), [cautious(); ROWS]);
    check(
        |rng| (normals(rng), None),
        |context, params, _, rng| {
            let laggards = Laggards::choose(context, &paths);
            (0..3).for_each(|_| laggards.update(context, &paths, &relaxations, params, rng));
        },
    );
}

#[test]
fn the_steps_in_label_and_x_keep_the_posterior() {
    check(draw_blocs, |context, params, blocs, rng| {
        let mut level = Clustered::new(blocs.take().unwrap(), context.votes);
        let mut likelihood = Expansions::default();
        for _ in 0..3 {
            likelihood
                .evaluate(context, &params.x, &params.items, false)
                .unwrap();
            level
                .update_points(context, params, &likelihood, rng)
                .unwrap();
        }
        *blocs = Some(level.blocs);
    });
}
