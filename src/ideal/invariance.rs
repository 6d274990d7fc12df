//! Every move of every ideal-point model, tested for invariance.
//!
//! Parameters drawn from the prior are an exact posterior draw for the votes drawn from them.

mod blocs;
mod estimated;

use std::any::Any;
use std::sync::Arc;

use super::context::Context;
use super::gaps::Gaps;
use super::moves::{
    Hamiltonian, Noncentred, NoncentredJump, OrderedOverrelaxation, Points, RejectedItems,
    SlowModes, Warp,
};
use super::params::Params;
use super::state::{Position, State};
use super::{Cast, Ideal, ItemModel, ItemPrior, LinkKind, Normal, Paths, PointPrior, Votes};
use crate::math::draw;
use crate::math::rng::{Rng, streams};
use crate::mcmc::griddy::Grid;
use crate::mcmc::invariance::{bounded, check_moves};
use crate::mcmc::newton::Relaxation;
use crate::run::{Move, Phase, Sweep, Watch};

const ROWS: usize = 12;
const ITEMS: usize = 30;
const REPEATS: usize = 20_000;

fn draw_from(law: Normal, rng: &mut Rng) -> f64 {
    law.mean + draw::normal(rng) / law.precision.sqrt()
}

fn centred(dims: usize) -> ItemModel {
    ItemModel {
        link: LinkKind::Probit,
        dims,
        prior: ItemPrior::centred(ITEMS, dims, [1.0, 2.0]),
        gap_scale: 2.0,
    }
}

/// Laws of several precisions, with means that are not zero.
fn uneven(count: usize, size: f64) -> Vec<Normal> {
    let law = |k: usize| Normal {
        mean: size * [1.0, -0.5, 0.0, 0.4, 0.7][k % 5],
        precision: [1.0, 0.3, 0.6, 2.0][k % 7 % 4],
    };
    (0..count).map(law).collect()
}

fn informative(dims: usize) -> ItemModel {
    ItemModel {
        link: LinkKind::Logit,
        dims,
        prior: ItemPrior::new(dims, uneven(ITEMS * (dims + 1), 0.2)),
        gap_scale: 4.0,
    }
}

/// The items' model, the least minority, and the numbers of answers that the items have in turn.
type Items = (ItemModel, usize, &'static [usize]);
const BINARY: &[usize] = &[2];
const MIXED: &[usize] = &[3, 2, 5, 3, 11, 4];

/// Draws items with their votes, each until its minority has `least`.
/// The first row votes on three, and the others on all of their era's.
fn simulate<P: PointPrior>(
    (items, least, categories): &Items,
    points: P,
    (x, prior): (Vec<f64>, P::State),
    rng: &mut Rng,
) -> (Ideal<P>, State<P::State>) {
    let dims = items.dims;
    let (mut thetas, mut row, mut item, mut answer) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (categories, mut all_gaps) = (|j: usize| categories[j % categories.len()], Vec::new());
    for j in 0..ITEMS {
        let takes_part = |&i: &usize| (i > 0 || j < 3) && points.row_era(i) == points.item_era(j);
        let voters = Vec::from_iter((0..ROWS).filter(takes_part));
        let (theta, votes) = loop {
            let mut theta =
                Vec::from_iter(items.prior.of(j).iter().map(|&law| draw_from(law, rng)));
            if let Some(&Some(period)) = points.scaled_items().get(j) {
                theta[1] *= P::log_item_scales(&prior)[period].exp();
            }
            let rate = items.gap_rate(categories(j));
            let gaps = Gaps::new((2..categories(j)).map(|_| draw::exponential(rng) / rate));
            let votes = Vec::from_iter(voters.iter().map(|i| {
                let noise = match items.link {
                    LinkKind::Probit => draw::normal(rng),
                    LinkKind::Logit => (draw::exponential(rng) / draw::exponential(rng)).ln(),
                };
                let utility = theta[0]
                    + (0..dims)
                        .map(|k| theta[k + 1] * x[i * dims + k])
                        .sum::<f64>()
                    + noise;
                (1..categories(j))
                    .filter(|&k| utility + gaps.offset(k) > 0.0)
                    .count() as u8
            }));
            let others = |own: &u8| votes.iter().filter(|&other| other != own).count();
            if votes.iter().all(|own| others(own) >= *least) {
                all_gaps.push(gaps);
                break (theta, votes);
            }
        };
        thetas.extend(theta);
        row.extend(voters.iter().map(|&i| i as i32));
        item.extend(voters.iter().map(|_| j as i32));
        answer.extend(votes);
    }
    let mut votes = Votes::new(
        Cast {
            row: &row,
            item: &item,
            answer: &answer,
        },
        ROWS,
        ITEMS,
    )
    .unwrap();
    assert!(votes.order.is_sorted());
    let mut params = Params::new(dims, x, thetas);
    if categories(0) > 2 {
        (votes, params.gaps) = (votes.with_categories(categories), all_gaps.into());
    }
    if *least > 0 {
        votes = votes.selected_by(&[*least as i32; ITEMS]).unwrap();
    }
    let model = Ideal {
        votes: Arc::new(votes),
        items: items.clone(),
        points,
    };
    let mut state = model.state_at(params, prior);
    state.usual_information = (0..ROWS)
        .map(|row| if row == 0 { 0.5 } else { 9.0 })
        .collect();
    // So narrow that the tails are used, and so coarse that no profile is exact.
    state.grid.grid = (dims == 1).then(|| Grid::over([-0.8, 25.0].into_iter()));
    state.relaxations.fill(cautious());
    if *least > 0 {
        // A fault in this draw shows in the moves that use it.
        let sweep = &mut Sweep {
            phase: Phase::Sampling,
            watch: &Watch::default(),
            rng,
        };
        RejectedItems::default()
            .apply(&model, &mut state, sweep)
            .unwrap();
    }
    (model, state)
}

/// Short steps, as after many rejections. Nearly independent ones would hide a fault in their order.
fn cautious() -> Relaxation {
    let (mut relaxation, rng) = (Relaxation::default(), &mut streams(3, 1)[0]);
    (0..6).for_each(|_| relaxation.adapt(relaxation.draw(rng), f64::NEG_INFINITY));
    relaxation
}

/// Any tuning is valid, so that from other votes will do. Conditional moves are switched on.
fn check<P: PointPrior>(
    exact: impl Fn(&mut Rng) -> (Ideal<P>, State<P::State>),
    of_prior: impl Fn(&P::State) -> Vec<f64>,
) {
    let watch = &Watch::default();
    let mut run = exact(&mut streams(2, 1)[0]).0.start(1, 1, watch).unwrap();
    let mut chain = run.chains.remove(0);
    chain.warm_up(&run.model, 120, watch).unwrap();
    let context = Context::plain(&run.model.votes, &run.model.items, watch);
    for step in &mut chain.moves {
        let step: &mut dyn Any = &mut **step;
        if let Some(warp) = step.downcast_mut() {
            *warp = Warp::with_every_mode(&context, chain.state.position.params(), cautious());
        } else if let Some(slow) = step.downcast_mut() {
            let (paths, params) = (
                run.model.points.for_search(ITEMS),
                chain.state.position.params(),
            );
            *slow =
                SlowModes::with_any_modes((&context, &paths), params, cautious(), &mut chain.rng);
        } else if let Some(hamiltonian) = step.downcast_mut() {
            *hamiltonian = Hamiltonian::suited_to(&context, chain.state.position.params());
        } else if let Some(noncentred) = step.downcast_mut::<Noncentred>() {
            noncentred.need = 1.0;
        } else if let Some(jump) = step.downcast_mut::<NoncentredJump>() {
            jump.vagueness = (0..ROWS).map(|row| f64::from(row % 3 < 2)).collect();
        } else if let Some(points) = step.downcast_mut::<Points>() {
            points
                .shares
                .iter_mut()
                .step_by(if run.model.points.row_members()[ROWS - 1] < ROWS - 1 {
                    ROWS
                } else {
                    2
                })
                .for_each(|share| *share = 0.7);
        } else if let Some(ordered) = step.downcast_mut::<OrderedOverrelaxation>() {
            ordered.vague = vec![0];
        }
    }
    let times = |name: &str| match name {
        "warp" | "slow modes" => 30,
        "wings" => 12,
        "sticky Zig-Zag" | "reversible jump" | "noncentred reversible jump" | "reflection" => 1,
        _ => 3,
    };
    check_moves::<Ideal<P>, _>(chain.moves, REPEATS, times, exact, |model, state| {
        let context = Context::plain(&model.votes, &model.items, watch);
        let mut copy = Position::new(state.position.params().clone());
        let (params, likelihood) = copy.evaluated(&context).unwrap();
        let sum = |term: &dyn Fn(&[f64]) -> f64| params.each_item().map(term).sum();
        let last = params.dims;
        let items = [
            sum(&|t| t[0] * t[0]),
            sum(&|t| t[1] * t[1]),
            sum(&|t| t[0] * t[1]),
            sum(&|t| t[1] * t[last]),
            sum(&|t| t[1]),
        ];
        let gaps = params.gaps.iter().take(3).flat_map(Gaps::widths);
        let shear = params
            .x
            .chunks(last)
            .map(|x| x[0] * x[last - 1])
            .sum::<f64>();
        let points = bounded(params.x.iter().take(ROWS).chain([&shear]));
        [
            points,
            items.into(),
            bounded(&Vec::from_iter(gaps)),
            vec![params.gaps.iter().flat_map(Gaps::widths).map(f64::ln).sum()],
            vec![likelihood.total()],
            of_prior(&state.prior),
        ]
        .concat()
    });
}

/// Rows with the laws `steps`. The first member has one row, and each other one `periods`, in which
/// some of the last position persists.
fn check_paths(items: Items, periods: usize, steps: Vec<Normal>) {
    let member = Vec::from_iter((0..ROWS).map(|row| row.div_ceil(periods)));
    let row_period = Vec::from_iter((0..ROWS).map(|row| row.saturating_sub(1) % periods));
    let item_period = Vec::from_iter((0..ITEMS).map(|item| [item * periods / ITEMS; 2]));
    let persistence = Vec::from_iter((0..ROWS).map(|row| [1.0, 0.3, 0.6][row % 3]));
    let exact = |rng: &mut Rng| {
        let mut x = Vec::from_iter(steps.iter().map(|&law| draw_from(law, rng)));
        for cell in (0..x.len()).filter(|cell| row_period[cell / items.0.dims] > 0) {
            x[cell] += persistence[cell / items.0.dims] * x[cell - items.0.dims];
        }
        let paths = Paths::new(
            &member,
            steps.clone(),
            row_period.clone(),
            item_period.clone(),
        );
        let paths = Paths {
            persistence: persistence.clone(),
            ..paths.unwrap()
        };
        simulate(&items, paths, (x, Default::default()), rng)
    };
    check(exact, |_| Vec::new());
}

const STANDARD: Normal = Normal {
    mean: 0.0,
    precision: 1.0,
};

#[test]
fn every_move_keeps_the_posterior_under_the_standard_normal() {
    check_paths((centred(1), 0, BINARY), 1, vec![STANDARD; ROWS]);
}

#[test]
fn every_move_keeps_the_posterior_given_that_items_are_contested() {
    check_paths((centred(1), 1, BINARY), 1, vec![STANDARD; ROWS]);
}

#[test]
fn every_move_keeps_the_posterior_in_two_dimensions() {
    check_paths((centred(2), 2, BINARY), 1, vec![STANDARD; 2 * ROWS]);
}

#[test]
fn every_move_keeps_the_posterior_under_informative_priors() {
    check_paths((informative(1), 3, BINARY), 1, uneven(ROWS, 0.3));
    check_paths((informative(2), 0, BINARY), 1, uneven(2 * ROWS, 0.3));
}

#[test]
fn every_move_keeps_the_posterior_under_a_random_walk() {
    check_paths((informative(1), 1, BINARY), 2, uneven(ROWS, 0.3));
}

#[test]
fn every_move_keeps_the_posterior_of_paths_that_move_in_blocks() {
    check_paths((centred(1), 0, BINARY), 5, uneven(ROWS, 0.3));
}

#[test]
fn every_move_keeps_the_posterior_of_ordered_answers() {
    check_paths((centred(1), 1, MIXED), 1, vec![STANDARD; ROWS]);
}

#[test]
fn every_move_keeps_the_posterior_of_ordered_answers_in_two_dimensions() {
    check_paths((informative(2), 3, MIXED), 1, uneven(2 * ROWS, 0.3));
}
