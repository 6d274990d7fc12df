//! Times a chain's sweeps beside their vector kernels, on the same states, for the benchmarks.

use std::any::Any;
use std::hint::black_box;
use std::time::Instant;

use fearless_simd::dispatch;

use super::context::Context;
use super::likelihood::Expansions;
use super::likelihood::kernels::{Voters, narrow};
use super::moves::ItemFlow;
use super::{Ideal, LinkKind, Paths};
use crate::error::{Result, require};
use crate::math::link::Probit;
use crate::math::simd::lanes::level;
use crate::run::{Chain, Chains, Phase, Watch};

/// The mean seconds of a sweep and of one pass of each kernel over all votes, and how many times a
/// sweep takes each item's gradient and bound.
pub fn profile(
    model: Ideal<Paths>,
    seed: u64,
    [warmup, sweeps]: [usize; 2],
    watch: &Watch,
) -> Result<[(&'static str, f64); 5]> {
    require(
        model.items.dims == 1 && model.items.link == LinkKind::Probit,
        "only the probit link in one dimension is profiled",
    )?;
    let Chains { model, mut chains } = model.start(seed, 1, watch)?;
    let chain = &mut chains[0];
    chain.warm_up(&model, warmup, watch)?;
    let (context, before) = (
        &Context::plain(&model.votes, &model.items, watch),
        rounds(chain),
    );
    let (mut seconds, mut expansions, mut lanes) = ([0.0; 4], Expansions::default(), Vec::new());
    for _ in 0..sweeps {
        timed(&mut seconds[0], || {
            chain.sweep(&model, Phase::Sampling, watch)
        })?;
        let params = chain.state.position.params();
        lanes.clear();
        model
            .votes
            .slabs
            .iter()
            .for_each(|slab| slab.gather(&params.x, 1, &mut lanes));
        for bound in [false, true] {
            timed(&mut seconds[1 + usize::from(bound)], || {
                dispatch!(level(), simd => {
                    let all = Voters::of_slabs(simd, 1, &model.votes.slabs, &lanes, &params.gaps);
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
            expansions.evaluate(context, params, true)
        })?;
    }
    let [sweep, gradient, bound, likelihood] = seconds.map(|total| total / sweeps as f64);
    let rounds = (rounds(chain) - before) as f64 / (sweeps * model.votes.items()) as f64;
    Ok([
        ("sweep", sweep),
        ("gradient", gradient),
        ("bound", bound),
        ("likelihood", likelihood),
        ("rounds", rounds),
    ])
}

fn rounds(chain: &Chain<Ideal<Paths>>) -> u64 {
    let flows = chain
        .moves
        .iter()
        .filter_map(|step| (&**step as &dyn Any).downcast_ref());
    flows.map(ItemFlow::rounds).sum()
}

fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    *total += began.elapsed().as_secs_f64();
    result
}
