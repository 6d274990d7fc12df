//! Times a chain's sweeps beside their vector kernels, on the same states, for the benchmarks.

use std::hint::black_box;
use std::time::Instant;

use fearless_simd::dispatch;

use super::chain::{IdealChain, Model};
use super::context::Context;
use super::kernels::{Voters, narrow};
use super::likelihood::Expansions;
use super::params::LinkKind;
use crate::chains::Watch;
use crate::error::{Result, require};
use crate::math::lanes::level;
use crate::math::link::Probit;
use crate::trace::{Chain, Phase};

/// The mean seconds of a sweep and of one pass of each kernel over all votes, and how many times a
/// sweep takes each item's gradient and bound.
pub fn profile(
    model: Model,
    seed: u64,
    [warmup, sweeps]: [usize; 2],
    watch: &Watch,
) -> Result<[(&'static str, f64); 5]> {
    require(
        model.items.dims == 1 && model.items.link == LinkKind::Probit,
        "only the probit link in one dimension is profiled",
    )?;
    let mut chain = IdealChain::start(model, seed, 1, watch)?.remove(0);
    (0..warmup).try_for_each(|sweep| chain.sweep(Phase::Warmup { sweep, of: warmup }, watch))?;
    let (model, before) = (chain.model.clone(), chain.items.rounds());
    let context = &Context {
        votes: &model.votes,
        model: &model.items,
        phase: Phase::Sampling,
        watch,
        usual_information: &[],
    };
    let (mut seconds, mut expansions, mut lanes) = ([0.0; 4], Expansions::default(), Vec::new());
    for _ in 0..sweeps {
        timed(&mut seconds[0], || chain.sweep(Phase::Sampling, watch))?;
        let params = &chain.params;
        lanes.clear();
        model
            .votes
            .slabs
            .iter()
            .for_each(|slab| slab.gather(&params.x, 1, &mut lanes));
        for bound in [false, true] {
            timed(&mut seconds[1 + usize::from(bound)], || {
                dispatch!(level(), simd => {
                    let all = Voters::of_slabs(simd, 1, &model.votes.slabs, &lanes);
                    for (voters, theta) in all.zip(params.each_item()) {
                        black_box(match bound {
                            false => voters.gradient::<Probit, 2>(&narrow(theta)),
                            true => voters.rate_slopes::<Probit, 2>(&narrow(theta), &black_box([[0.1; 2]; 2]), black_box(1.0)),
                        });
                    }
                })
            });
        }
        timed(&mut seconds[3], || {
            expansions.evaluate(context, &params.x, &params.items, true)
        })?;
    }
    let [sweep, gradient, bound, likelihood] = seconds.map(|total| total / sweeps as f64);
    let rounds = (chain.items.rounds() - before) as f64 / (sweeps * model.votes.items()) as f64;
    Ok([
        ("sweep", sweep),
        ("gradient", gradient),
        ("bound", bound),
        ("likelihood", likelihood),
        ("rounds", rounds),
    ])
}

fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    *total += began.elapsed().as_secs_f64();
    result
}
