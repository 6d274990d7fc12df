//! The Zig-Zag flow of every item's (α, β), given the ideal points.
//!
//! Items are independent given x, so a batch of them goes through each stage of an event together.
//! The sums over an item's voters fill the lanes with voters, and everything else with items.

use fearless_simd::{dispatch, prelude::*};

use super::context::Context;
use super::flock::Flock;
use super::kernels::{Voters, size, specialise};
use super::params::Params;
use super::votes::{MAX_SLAB_ITEMS, Slab, Votes};
use crate::chains::Rng;
use crate::error::Result;
use crate::math::lanes::{LANES, level};
use crate::math::link::Link;
use crate::math::random::LaneRng;

/// How long each flow lasts, at one posterior sd per unit time.
const DURATION: f32 = 1.3;

/// A batch has a bit for each item in a `u64`.
const _: () = assert!(MAX_SLAB_ITEMS <= 64);

/// What persists from one flow to the next.
#[derive(Debug, Clone)]
pub struct Items {
    /// For each item, its horizon and then its velocities, as (coordinate, parameter).
    motions: Vec<f32>,
    stride: usize,
    parts: Vec<Part>,
}

#[derive(Debug, Clone)]
struct Part {
    rng: LaneRng,
    rounds: u64,
}

impl Items {
    /// The velocities are zero until axes are set.
    pub fn new(votes: &Votes, dims: usize, rng: &mut Rng) -> Self {
        let stride = 1 + (dims + 1).pow(2);
        let mut motions = vec![0.0; votes.items() * stride];
        motions
            .iter_mut()
            .step_by(stride)
            .for_each(|horizon| *horizon = 0.5);
        let parts = votes
            .parts
            .iter()
            .map(|_| Part {
                rng: LaneRng::new(rng),
                rounds: 0,
            })
            .collect();
        Self {
            motions,
            stride,
            parts,
        }
    }

    pub fn each_velocities(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.motions
            .chunks_exact_mut(self.stride)
            .map(|motion| &mut motion[1..])
    }

    /// How many times an item's gradient and bound have been taken.
    pub fn rounds(&self) -> u64 {
        self.parts.iter().map(|part| part.rounds).sum()
    }

    pub fn flow(&mut self, context: &Context<'_>, params: &mut Params) -> Result<()> {
        let shares = (context.votes.share_out(&mut params.items))
            .zip(context.votes.share_out(&mut self.motions))
            .zip(&mut self.parts);
        context.each_part(shares, |(((slabs, thetas), (_, motions)), part)| {
            specialise!(context.model, L, K => dispatch!(level(), simd => {
                flow_slabs::<_, L, K>(simd, context, slabs, &params.x, (thetas, motions), part)
            }))
        })
    }
}

/// The places of the bits that are set.
#[inline(always)]
fn places(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

#[inline(always)]
fn flow_slabs<S: Simd, L: Link, const K: usize>(
    simd: S,
    context: &Context<'_>,
    mut slabs: &[Slab],
    x: &[f64],
    (thetas, motions): (&mut [f64], &mut [f32]),
    Part { rng, rounds }: &mut Part,
) -> Result<()> {
    let (model, size) = (context.model, size::<K>(context.model.dims));
    let (dims, first_item) = (size - 1, slabs[0].items.start);
    let (mut lanes, mut flocks) = (Vec::new(), Vec::new());
    while let Some(first) = slabs.first() {
        let count = slabs
            .iter()
            .take_while(|slab| slab.items.end - first.items.start <= MAX_SLAB_ITEMS)
            .count();
        let batch = slabs.split_off(..count).expect("they were counted");
        lanes.clear();
        for slab in batch {
            slab.gather(x, dims, &mut lanes);
        }
        let mut voters = Vec::with_capacity(MAX_SLAB_ITEMS);
        voters.extend(Voters::of_slabs(simd, dims, batch, &lanes));
        let done = first.items.start - first_item;
        let thetas = &mut thetas[done * size..][..voters.len() * size];
        let motions = &mut motions[done * (1 + size * size)..];
        flocks.clear();
        flocks.resize(
            voters.len().div_ceil(LANES),
            Flock::<S, K>::empty(simd, dims),
        );
        for (item, (theta, motion)) in thetas
            .chunks_exact(size)
            .zip(motions.chunks_exact(1 + size * size))
            .enumerate()
        {
            flocks[item / LANES].launch(item % LANES, theta, motion, DURATION);
        }
        let mut flying = u64::MAX >> (64 - voters.len());
        while flying != 0 {
            context.watch.check()?;
            *rounds += u64::from(flying.count_ones());
            let busy = |index: usize| (flying >> (index * LANES)) as u16 != 0;
            for item in places(flying) {
                flocks[item / LANES].measure::<L>(item % LANES, voters[item]);
            }
            for (index, flock) in flocks.iter_mut().enumerate() {
                if busy(index) {
                    flock.thin(model, rng, |lane, theta, velocity| {
                        voters[index * LANES + lane].rounding(theta, velocity)
                    })?;
                }
            }
            for item in places(flying) {
                flocks[item / LANES].bound::<L>(item % LANES, voters[item]);
            }
            let mut still = 0;
            for (index, flock) in flocks.iter_mut().enumerate() {
                if busy(index) {
                    flock.travel(model, DURATION, rng);
                    still |= flock.flying() << (index * LANES);
                }
            }
            flying = still;
        }
        for (item, (theta, motion)) in thetas
            .chunks_exact_mut(size)
            .zip(motions.chunks_exact_mut(1 + size * size))
            .enumerate()
        {
            flocks[item / LANES].land(item % LANES, theta, motion);
        }
    }
    Ok(())
}
