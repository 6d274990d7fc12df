//! The Zig-Zag flow of every item's (α, β), given the ideal points.
//!
//! Items are independent given x, so a slab's items go through each stage of an event together:
//! the processor then overlaps one item's scalar work with the next one's.

use fearless_simd::{dispatch, prelude::*};

use super::chain::Context;
use super::kernels::{Voters, size, specialise};
use super::params::{ItemModel, Params};
use super::votes::{Slab, Votes};
use crate::chains::{Rng, Watch, substream};
use crate::error::Result;
use crate::math::draw;
use crate::math::lanes::{Chunk, LANES, level};
use crate::math::link::Link;
use crate::zigzag::{LinearRate, check_bound};

/// How long each flow lasts, at one posterior sd per unit time.
const DURATION: f64 = 0.8;

/// One item during a flow.
#[derive(Clone, Copy)]
pub struct Flight<const K: usize> {
    pub theta: [f64; K],
    /// One for each Zig-Zag coordinate: its axis, signed. θ moves with their sum.
    pub velocities: [[f64; K]; K],
    /// How far ahead the next bound is to hold. Any choice gives the same law, so it always adapts.
    pub horizon: f64,
    pub time_left: f64,
    /// Each coordinate's signed flip rate now, and the bound on its slope.
    pub rates: [LinearRate; K],
    /// The coordinate whose flip was proposed for now, with the bound on its rate.
    proposed: Option<(usize, f64)>,
}

impl<const K: usize> Flight<K> {
    #[inline(always)]
    pub fn new(theta: &[f64], velocities: &[f64], horizon: f64, duration: f64) -> Self {
        let size = size::<K>(theta.len() - 1);
        let mut flight = Self {
            theta: [0.0; K],
            velocities: [[0.0; K]; K],
            horizon,
            time_left: duration,
            rates: [LinearRate::default(); K],
            proposed: None,
        };
        flight.theta[..size].copy_from_slice(theta);
        for k in 0..size {
            flight.velocities[k][..size].copy_from_slice(&velocities[k * size..][..size]);
        }
        flight
    }

    #[inline(always)]
    fn velocity(&self, size: usize) -> [f64; K] {
        let mut sum = self.velocities[0];
        for velocity in &self.velocities[1..size] {
            (0..size).for_each(|l| sum[l] += velocity[l]);
        }
        sum
    }

    #[inline(always)]
    pub fn measure_rates<S: Simd, L: Link>(&mut self, voters: Voters<'_, S>, model: &ItemModel) {
        let size = size::<K>(model.dims);
        let mut gradient = voters.gradient::<L, K>(&self.theta);
        (0..size).for_each(|l| gradient[l] = model.precision(l) * self.theta[l] - gradient[l]);
        for k in 0..size {
            self.rates[k].intercept = (0..size).map(|l| self.velocities[k][l] * gradient[l]).sum();
        }
    }

    #[inline(always)]
    pub fn bound_slopes<S: Simd, L: Link>(&mut self, voters: Voters<'_, S>, model: &ItemModel) {
        let size = size::<K>(model.dims);
        let horizon = self.horizon.min(self.time_left);
        let slopes = voters.rate_slopes::<L, K>(&self.theta, &self.velocities, horizon);
        let velocity = self.velocity(size);
        for (k, slope) in slopes[..size].iter().enumerate() {
            let prior = (0..size).map(|l| self.velocities[k][l] * model.precision(l) * velocity[l]);
            self.rates[k].slope = (slope + prior.sum::<f64>()).max(0.0);
        }
    }

    /// Accepts or rejects the flip that was proposed for now.
    #[inline(always)]
    fn thin(&mut self, size: usize, x: &[Chunk], rng: &mut Rng) -> Result<()> {
        let Some((k, bound)) = self.proposed else {
            return Ok(());
        };
        let rate = self.rates[k].intercept;
        check_bound("an item", rate, bound, || self.rounding(k, size, x))?;
        let flips = draw::uniform(rng) * bound < rate;
        let sign = if flips { -1.0 } else { 1.0 };
        self.rates[k].intercept *= sign;
        (0..size).for_each(|l| self.velocities[k][l] *= sign);
        // The looser the bound proved, the more the horizon shrinks.
        let shrink = (4.0 * rate.abs() / bound).clamp(0.4, 0.8);
        self.horizon *= if flips { 1.0 } else { shrink };
        Ok(())
    }

    /// A generous limit on the error in rate `k` from `f32`: each vote's t, and so its m(t), is off
    /// by a few roundings of its largest term.
    #[cold]
    fn rounding(&self, k: usize, size: usize, x: &[Chunk]) -> f64 {
        let reach = x
            .iter()
            .flat_map(|chunk| chunk.0)
            .fold(0.0f32, |a, b| a.max(b.abs()));
        let largest = |v: &[f64; K]| {
            v[0].abs() + f64::from(reach) * v[1..size].iter().map(|v| v.abs()).sum::<f64>()
        };
        1e-6 * (x.len() * LANES) as f64
            * (1.0 + largest(&self.theta))
            * largest(&self.velocities[k])
    }

    /// Moves to the next proposed flip, or to the end of the horizon.
    #[inline(always)]
    fn travel(&mut self, size: usize, rng: &mut Rng) {
        let horizon = self.horizon.min(self.time_left);
        let (mut time, mut first) = (f64::INFINITY, 0);
        for k in 0..size {
            let event = self.rates[k].first_event(draw::exponential(rng));
            (time, first) = if event < time {
                (event, k)
            } else {
                (time, first)
            };
        }
        self.proposed = (time < horizon).then_some((first, self.rates[first].at(time)));
        let growth = if time >= self.horizon { 1.6 } else { 1.0 };
        self.horizon = (self.horizon * growth).clamp(1e-12, DURATION);
        time = time.min(horizon);
        let velocity = self.velocity(size);
        (0..size).for_each(|l| self.theta[l] += time * velocity[l]);
        self.time_left -= time;
    }
}

/// What persists from one flow to the next.
#[derive(Debug, Clone)]
pub struct Items {
    /// (item, coordinate, parameter).
    pub velocities: Vec<f64>,
    horizons: Vec<f64>,
    /// One for each part of the votes.
    rngs: Vec<Rng>,
}

/// One part's share of the state.
struct Share<'a> {
    slabs: &'a [Slab],
    theta: &'a mut [f64],
    velocities: &'a mut [f64],
    horizons: &'a mut [f64],
    rng: &'a mut Rng,
}

impl Items {
    /// The velocities are zero until axes are set.
    pub fn new(votes: &Votes, dims: usize, rng: &mut Rng) -> Self {
        Self {
            velocities: vec![0.0; votes.items() * (dims + 1).pow(2)],
            horizons: vec![0.5; votes.items()],
            rngs: votes.parts.iter().map(|_| substream(rng)).collect(),
        }
    }

    pub fn flow(&mut self, context: &Context<'_>, params: &mut Params) -> Result<()> {
        let (votes, model, size) = (context.votes, context.model, params.dims + 1);
        let (mut theta, x) = (&mut params.items[..], &params.x);
        let (mut velocities, mut horizons) = (&mut self.velocities[..], &mut self.horizons[..]);
        let shares = votes.parts.iter().zip(&mut self.rngs).map(|(part, rng)| {
            let count = votes.items_of(part).len();
            Share {
                slabs: &votes.slabs[part.clone()],
                theta: theta
                    .split_off_mut(..count * size)
                    .expect("parts cover the items"),
                velocities: velocities
                    .split_off_mut(..count * size * size)
                    .expect("as above"),
                horizons: horizons.split_off_mut(..count).expect("as above"),
                rng,
            }
        });
        context.each_part(shares, |share| {
            specialise!(model, L, K => {
                dispatch!(level(), simd => flow_share::<_, L, K>(simd, share, x, model, context.watch))
            })
        })
    }
}

#[inline(always)]
fn flow_share<S: Simd, L: Link, const K: usize>(
    simd: S,
    share: Share<'_>,
    x: &[f64],
    model: &ItemModel,
    watch: &Watch,
) -> Result<()> {
    let size = size::<K>(model.dims);
    let (dims, rng) = (size - 1, share.rng);
    let mut stored = (share.theta.chunks_exact_mut(size))
        .zip(share.velocities.chunks_exact_mut(size * size))
        .zip(share.horizons);
    let (mut lanes, mut homes, mut flights, mut active) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for slab in share.slabs {
        slab.gather(x, dims, &mut lanes);
        homes.extend(stored.by_ref().take(slab.items.len()));
        for ((theta, velocities), horizon) in &homes {
            flights.push(Flight::<K>::new(theta, velocities, **horizon, DURATION));
        }
        active.extend(0..flights.len());
        let voters = |index| Voters {
            simd,
            dims,
            signs: slab.signs_of(index),
            x: &lanes,
        };
        while !active.is_empty() {
            watch.check()?;
            for &index in &active {
                flights[index].measure_rates::<S, L>(voters(index), model);
            }
            for &index in &active {
                flights[index].thin(size, &lanes, rng)?;
            }
            for &index in &active {
                flights[index].bound_slopes::<S, L>(voters(index), model);
            }
            let mut kept = 0;
            for place in 0..active.len() {
                let index = active[place];
                flights[index].travel(size, rng);
                active[kept] = index;
                kept += usize::from(flights[index].time_left > 0.0);
            }
            active.truncate(kept);
        }
        for (((theta, velocities), horizon), flight) in homes.drain(..).zip(&flights) {
            theta.copy_from_slice(&flight.theta[..size]);
            for k in 0..size {
                velocities[k * size..][..size].copy_from_slice(&flight.velocities[k][..size]);
            }
            *horizon = flight.horizon;
        }
        flights.clear();
    }
    Ok(())
}
