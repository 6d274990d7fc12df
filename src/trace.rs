//! Running the chains of an ideal-point or bloc sampler, and storing their raw draws.

use crate::chains::{Watch, each};
use crate::error::Result;

/// How far a run has come. Tuning changes only in warm-up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    Warmup { sweep: usize, of: usize },
    Sampling,
}

impl Phase {
    pub fn is_warmup(self) -> bool {
        self != Self::Sampling
    }

    /// The first sweeps of warm-up, in which the start may be too far out for Metropolis's rule.
    pub fn is_settling(self) -> bool {
        matches!(self, Self::Warmup { sweep, of } if sweep < (of / 4).min(20))
    }
}

/// The length of each part of one draw; zero for what a model lacks.
#[derive(Debug, Clone, Copy, Default)]
pub struct Layout {
    pub x: usize,
    pub alpha: usize,
    pub beta: usize,
    pub sigma: usize,
    pub bloc: usize,
    pub gamma: usize,
}

/// Room for one draw, or for several end to end.
pub struct Draw<'a> {
    pub x: &'a mut [f64],
    pub alpha: &'a mut [f32],
    pub beta: &'a mut [f32],
    pub sigma: &'a mut [f64],
    pub bloc: &'a mut [u8],
    pub gamma: &'a mut [f64],
}

impl Draw<'_> {
    /// Splits off the room for the first `count` draws.
    fn take(&mut self, layout: Layout, count: usize) -> Self {
        fn front<'a, T>(room: &mut &'a mut [T], len: usize) -> &'a mut [T] {
            room.split_off_mut(..len)
                .expect("the trace has room for every draw")
        }
        Self {
            x: front(&mut self.x, layout.x * count),
            alpha: front(&mut self.alpha, layout.alpha * count),
            beta: front(&mut self.beta, layout.beta * count),
            sigma: front(&mut self.sigma, layout.sigma * count),
            bloc: front(&mut self.bloc, layout.bloc * count),
            gamma: front(&mut self.gamma, layout.gamma * count),
        }
    }
}

pub trait Chain: Send + Sync {
    fn layout(&self) -> Layout;
    /// How many threads one sweep can keep busy.
    fn useful_threads(&self) -> usize {
        1
    }
    fn sweep(&mut self, phase: Phase, watch: &Watch) -> Result<()>;
    /// Writes the current state into zeroed room.
    fn record(&self, draw: Draw<'_>);
}

pub fn warm_up(chains: &mut [Box<dyn Chain>], sweeps: usize, watch: &Watch) -> Result<()> {
    each(chains, watch, |chain| {
        (0..sweeps).try_for_each(|sweep| {
            chain.sweep(Phase::Warmup { sweep, of: sweeps }, watch)?;
            watch.tick(1)
        })
    })
    .map(drop)
}

/// Keeps every `thin`th sweep until each chain has `draws`, laid out as (chain, draw, part).
pub fn sample(
    chains: &mut [Box<dyn Chain>],
    draws: usize,
    thin: usize,
    mut room: Draw<'_>,
    watch: &Watch,
) -> Result<()> {
    let jobs = chains
        .iter_mut()
        .map(|chain| (room.take(chain.layout(), draws), chain));
    each(jobs, watch, |(mut room, chain)| {
        for _ in 0..draws {
            for _ in 0..thin {
                chain.sweep(Phase::Sampling, watch)?;
                watch.tick(1)?;
            }
            chain.record(room.take(chain.layout(), 1));
        }
        Ok(())
    })
    .map(drop)
}
