//! The sticky Zig-Zag process on the coefficients, at unit speed, for a tuned time.
//!
//! An event costs a pass over each column that moves. So many coefficients are dealt at random into
//! blocks, and each block flows given the others.

use fearless_simd::dispatch;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::math::simd::lanes::{Chunk, level};
use crate::probit::selection::columns::{Local, add_scaled};
use crate::probit::selection::{Selection, State};
use crate::run::{Move, Report, Sweep};
use crate::zigzag::{LinearRate, Sticky, StickyTarget};

/// Warm-up aims at this many changes of direction for each coefficient that moves.
const TURNS: f64 = 1.5;

#[derive(Serialize, Deserialize)]
pub struct StickyZigZag {
    pub block: usize,
    duration: f64,
}

impl StickyZigZag {
    pub fn new(model: &Selection) -> Self {
        let precision = model.columns.total / 2.0 + model.prior.max_slab_curvature();
        Self {
            block: 64,
            duration: 3.0 / precision.sqrt(),
        }
    }
}

impl Move<Selection> for StickyZigZag {
    fn name(&self) -> &'static str {
        "sticky Zig-Zag"
    }

    fn apply(
        &mut self,
        model: &Selection,
        state: &mut State,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let mut order = Vec::from_iter(0..state.beta.len());
        let blocks = order.len().div_ceil(self.block);
        if blocks > 1 {
            order.shuffle(sweep.rng);
        }
        let moving = state.beta.iter().filter(|&&value| value != 0.0).count();
        let (mut flow, mut report) = (Flow::new(model, &mut state.beta), Report::SKIPPED);
        let size = order.len().div_ceil(blocks);
        for block in order.chunks_mut(size) {
            block.sort_by_key(|&k| model.spiked[k]);
            report += flow.run(block, self.duration, sweep)?;
        }
        if sweep.phase.is_warmup() && moving > 0 {
            let turns = report.accepted as f64 / moving as f64;
            self.duration *= (0.05 * (1.0 - turns / TURNS).max(-2.0)).exp();
        }
        Ok(report)
    }
}

struct Flow<'a> {
    model: &'a Selection,
    beta: &'a mut [f64],
    local: Local,
    /// That of each row's t.
    velocity: Vec<Chunk>,
    block: Vec<usize>,
    /// For each coefficient of the block that moves: ∂U/∂β, and a bound on how fast its rate rises.
    rates: Vec<[f64; 2]>,
    rounding: f64,
    included: usize,
    density_ratio: f64,
}

impl StickyTarget for Flow<'_> {
    const NAME: &'static str = "a probit's coefficients";

    fn position(&self, k: usize) -> f64 {
        self.beta[self.block[k]]
    }

    fn speed(&self, _: usize) -> f64 {
        1.0
    }

    fn density_ratio(&self, _: usize) -> f64 {
        self.density_ratio
    }

    fn gradient(&self, k: usize) -> f64 {
        self.rates[k][0]
    }

    fn gradient_bound(&self, k: usize, direction: f64) -> LinearRate {
        LinearRate {
            intercept: direction * self.rates[k][0] + self.rounding,
            slope: 1.001 * self.rates[k][1] + self.model.prior.max_slab_curvature(),
        }
    }
}

impl<'a> Flow<'a> {
    fn new(model: &'a Selection, beta: &'a mut [f64]) -> Self {
        let included = model.included(beta).count();
        Self {
            local: model.columns.local(beta),
            velocity: model.columns.zeros(),
            block: Vec::new(),
            rates: Vec::new(),
            rounding: 0.0,
            density_ratio: model.log_odds(included).exp(),
            included,
            model,
            beta,
        }
    }

    /// `block` has the coefficients without a spike first.
    fn run(&mut self, block: &[usize], duration: f64, sweep: &mut Sweep<'_>) -> Result<Report> {
        let (model, mut report) = (self.model, Report::SKIPPED);
        self.block.clear();
        self.block.extend(block);
        self.rates.resize(block.len(), [0.0; 2]);
        let position = Vec::from_iter(block.iter().map(|&k| self.beta[k]));
        let unspiked = block.partition_point(|&k| !model.spiked[k]);
        let mut sticky = Sticky::new(&position, unspiked, sweep.rng);
        self.velocity.fill(Chunk::default());
        for (&k, &direction) in block.iter().zip(sticky.direction()) {
            if direction != 0.0 {
                add_scaled(&mut self.velocity, direction, model.columns.column(k));
            }
        }
        // The bounds hold until the horizon, which is a few events away.
        let horizon = duration / (unspiked + sticky.counts()[0]).max(1) as f64;
        let mut left = duration;
        self.advance(&sticky, 0.0, horizon);
        while left > 0.0 {
            sweep.watch.check()?;
            let (wait, limit) = (sticky.schedule(self, sweep.rng), horizon.min(left));
            self.advance(&sticky, wait.min(limit), horizon);
            left -= wait.min(limit);
            if wait >= limit {
                continue;
            }
            let event = sticky.fire(self, sweep.rng)?;
            report.count(event.is_some());
            let Some(event) = event else { continue };
            let k = block[event.k];
            if event.froze {
                self.beta[k] = 0.0;
                self.count(self.included - 1);
            } else if event.change.abs() == 1.0 {
                self.count(self.included + 1);
            }
            add_scaled(&mut self.velocity, event.change, model.columns.column(k));
            self.advance(&sticky, 0.0, horizon);
        }
        Ok(report)
    }

    fn count(&mut self, included: usize) {
        (self.included, self.density_ratio) = (included, self.model.log_odds(included).exp());
    }

    fn advance(&mut self, sticky: &Sticky, time: f64, horizon: f64) {
        let (model, directions) = (self.model, sticky.direction());
        if sticky.counts()[1] == directions.len() {
            return;
        }
        dispatch!(level(), simd => {
            self.rounding = model.columns.advance(simd, &mut self.local, &self.velocity, [time, horizon]);
            for ((&k, rates), &direction) in self.block.iter().zip(&mut self.rates).zip(directions) {
                if direction != 0.0 {
                    self.beta[k] += time * direction;
                    *rates = model.columns.rates(simd, &self.local, k, direction);
                    rates[0] += model.prior.slab_gradient(self.beta[k]);
                }
            }
        });
    }
}
