//! Griddy Gibbs (Ritter and Tanner 1992) as a Metropolis proposal, for one coordinate.
//!
//! The proposal joins the log density's values at evenly spaced knots by straight lines, and goes
//! on straight beyond them. So it follows any skew, and its tails are the heavier.

use std::f32::consts::LOG2_E;

use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use crate::math::draw;
use crate::math::rng::Rng;
use crate::math::simd::lanes::{Chunk, LANES, Lanes, exp2, level};
use crate::math::simd::pack::Pack;
use crate::run::Phase;

pub const CHUNKS: usize = 4;
pub const KNOTS: usize = CHUNKS * LANES;

/// A function's values at the knots.
pub type Values = [Chunk; CHUNKS];

/// A tail falls by at least this much in each step of the grid.
const LEAST_FALL: f64 = 0.02;

/// An over-relaxed draw has the opposite quantile, give or take this much.
const JITTER: f64 = 0.4;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    first: f64,
    step: f64,
}

impl Grid {
    /// One that covers `points`, with a margin.
    pub fn over(points: impl Iterator<Item = f64>) -> Self {
        let (low, high) = points.fold((f64::MAX, f64::MIN), |(low, high), x| {
            (low.min(x), high.max(x))
        });
        let step = (high - low).max(1e-6) / (KNOTS - 7) as f64;
        Self {
            first: low - 3.0 * step,
            step,
        }
    }

    pub fn knots(self) -> Values {
        let mut knots = Values::default();
        Chunk::fill(
            &mut knots,
            (0..KNOTS).map(|k| self.first + k as f64 * self.step),
        );
        knots
    }

    /// The values of `function` at the knots.
    pub fn at_knots(self, function: impl Fn(f64) -> f64) -> [f64; KNOTS] {
        std::array::from_fn(|k| function(self.first + k as f64 * self.step))
    }

    /// The cubic through the four nearest of `values`, and beyond the grid a straight line.
    #[inline(always)]
    pub fn interpolate(self, values: &Values, x: f64) -> f32 {
        let place = self.place(x) as f32;
        let within = place.clamp(1.0, KNOTS as f32 - 2.001);
        let (k, t) = (within as usize, within.fract());
        let [a, b, c, d] =
            [k - 1, k, k + 1, k + 2].map(|k| values[k / LANES % CHUNKS].0[k % LANES]);
        let bend = (a - 2.0 * b + c) * (2.0 - t) + (b - 2.0 * c + d) * (1.0 + t);
        b + (c - b) * (place - k as f32) - t * (1.0 - t) * bend * (1.0 / 6.0)
    }

    /// The distance of `x` from the first knot, in steps.
    #[inline(always)]
    fn place(self, x: f64) -> f64 {
        (x - self.first) / self.step
    }
}

/// Chooses a grid in warm-up: the one that covers the states of the last long window.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct GridTuning {
    pub grid: Option<Grid>,
    /// The least and greatest value in each sweep of this window.
    extremes: Vec<f64>,
}

impl GridTuning {
    pub fn observe(&mut self, x: &[f64], phase: Phase) {
        const SHORTEST_WINDOW: usize = 30;
        self.extremes
            .extend([f64::min, f64::max].map(|pick| x.iter().copied().fold(x[0], pick)));
        if phase.ends_window() {
            let extremes = std::mem::take(&mut self.extremes);
            if extremes.len() >= 2 * SHORTEST_WINDOW {
                self.grid = Some(Grid::over(extremes.into_iter()));
            }
        }
    }
}

/// That proposal. Places are measured in steps of the grid, and heights from the highest knot.
pub struct Griddy {
    grid: Grid,
    /// The last is repeated.
    logs: [f32; KNOTS + 1],
    /// The mass left of each knot, and then the total.
    masses: [f64; KNOTS + 1],
    /// How much the left and the right tail fall in a step.
    falls: [f64; 2],
}

impl Griddy {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, grid: Grid, values: [Lanes<S>; CHUNKS]) -> Self {
        let top = values[0]
            .max(values[1])
            .max(values[2].max(values[3]))
            .reduce_max();
        let (mut logs, mut heights) = ([0.0; KNOTS + 1], [0.0; KNOTS + 1]);
        for (chunk, value) in values.into_iter().enumerate() {
            (value - top).store_slice(&mut logs[chunk * LANES..][..LANES]);
            exp2((value - top) * LOG2_E).store_slice(&mut heights[chunk * LANES..][..LANES]);
        }
        (logs[KNOTS], heights[KNOTS]) = (logs[KNOTS - 1], heights[KNOTS - 1]);
        let mut cells = [0.0; KNOTS];
        for first in (0..KNOTS).step_by(LANES) {
            let (low, high) = (
                Lanes::from_slice(simd, &heights[first..][..LANES]),
                Lanes::from_slice(simd, &heights[first + 1..][..LANES]),
            );
            let rise = Lanes::from_slice(simd, &logs[first + 1..][..LANES])
                - Lanes::from_slice(simd, &logs[first..][..LANES]);
            let mass = rise
                .abs()
                .simd_lt(0.02)
                .select((low + high) * 0.5, (high - low) / rise);
            mass.store_slice(&mut cells[first..][..LANES]);
        }
        let falls = [logs[1] - logs[0], logs[KNOTS - 2] - logs[KNOTS - 1]]
            .map(|fall| f64::from(fall).max(LEAST_FALL));
        let mut masses = [f64::from(heights[0]) / falls[0]; KNOTS + 1];
        // Four short running sums side by side are quicker than one long one.
        let mut sums = [[0.0; LANES]; CHUNKS];
        for lane in 0..LANES {
            for chunk in 0..CHUNKS {
                let before = if lane > 0 { sums[chunk][lane - 1] } else { 0.0 };
                sums[chunk][lane] = before + f64::from(cells[chunk * LANES + lane]);
            }
        }
        for (chunk, sums) in sums.iter().enumerate() {
            let start = masses[chunk * LANES];
            (0..LANES).for_each(|lane| masses[chunk * LANES + lane + 1] = start + sums[lane]);
        }
        masses[KNOTS] = masses[KNOTS - 1] + f64::from(heights[KNOTS]) / falls[1];
        Self {
            grid,
            logs,
            masses,
            falls,
        }
    }

    /// From the log density at the knots.
    pub fn of_logs(grid: Grid, logs: &[f64; KNOTS]) -> Self {
        let (mut values, top) = (
            Values::default(),
            logs.iter().copied().fold(f64::MIN, f64::max),
        );
        // The floor keeps every height a normal number, and every density above zero.
        Chunk::fill(&mut values, logs.iter().map(|log| (log - top).max(-60.0)));
        dispatch!(level(), simd => Self::new(simd, grid, Pack::<_, CHUNKS>::load(simd, &values, 1).0))
    }

    pub fn draw(&self, rng: &mut Rng) -> f64 {
        self.quantile(draw::uniform(rng) * self.masses[KNOTS]).0
    }

    pub fn density(&self, x: f64) -> f64 {
        self.at(x).1 / (self.masses[KNOTS] * self.grid.step)
    }

    /// Piece 0 is the left tail, piece k ends at knot k, and the last is the right tail. This gives
    /// its stretch of the masses, and its slope.
    #[inline(always)]
    fn piece(&self, piece: usize) -> (f64, f64, f64) {
        let below = if piece == 0 {
            0.0
        } else {
            self.masses[piece - 1]
        };
        let slope = match piece {
            0 => self.falls[0],
            KNOTS => -self.falls[1],
            _ => f64::from(self.logs[piece] - self.logs[piece - 1]),
        };
        (
            below,
            self.masses[piece] - below,
            slope.clamp(-200.0, 200.0) + 1e-12,
        )
    }

    /// The mass left of `x`, and the density there, both up to one constant.
    #[inline(always)]
    fn at(&self, x: f64) -> (f64, f64) {
        let place = self.grid.place(x);
        let piece = ((place + 1.0) as usize).min(KNOTS);
        let ((below, mass, slope), along) = (self.piece(piece), place + 1.0 - piece as f64);
        let (share, rate) = match piece {
            0 => ((slope * place).exp(), 0.0),
            KNOTS => (-(slope * along).exp_m1(), -slope),
            _ => (
                (slope * along).exp_m1() / slope.exp_m1(),
                slope / slope.exp_m1(),
            ),
        };
        (below + mass * share, mass * (rate + slope * share))
    }

    /// The inverse of that: the x with `left` of the mass on its left, and the density there.
    #[inline(always)]
    fn quantile(&self, left: f64) -> (f64, f64) {
        let piece = self.masses[..KNOTS].partition_point(|&mass| mass <= left);
        let (below, mass, slope) = self.piece(piece);
        let share = (left - below) / mass;
        let (along, rate) = match piece {
            0 => (1.0 + share.ln() / slope, 0.0),
            KNOTS => ((-share).ln_1p() / slope, -slope),
            _ => (
                (share * slope.exp_m1()).ln_1p() / slope,
                slope / slope.exp_m1(),
            ),
        };
        (
            self.grid.first + (piece as f64 - 1.0 + along) * self.grid.step,
            mass * (rate + slope * share),
        )
    }

    /// A point whose quantile is about opposite to that of `x`, or if `is_plain` any, and the log ratio
    /// of the backward to the forward density. The step between quantiles is symmetric.
    #[inline(always)]
    pub fn propose(&self, x: f64, is_plain: bool, rng: &mut Rng) -> (f64, f64) {
        let jitter = if is_plain { 1.0 } else { JITTER };
        let ((left, density), total) = (self.at(x), self.masses[KNOTS]);
        let opposite = (1.0 - left / total + jitter * (2.0 * draw::uniform(rng) - 1.0)).abs();
        let (proposed, proposed_density) = self.quantile(opposite.min(2.0 - opposite) * total);
        match proposed.is_finite() {
            true => (proposed, (density / proposed_density).ln()),
            false => (x, f64::NAN),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn quantiles_invert_the_masses_whose_slope_is_the_density(
            centre in -4.0..4.0f32, curvature in 0.0..30.0f32, share in 1e-4..0.9999,
        ) {
            let grid = Grid::over([-2.0, 2.0].into_iter());
            let logs = grid.knots().map(|chunk| Chunk(chunk.0.map(|x| -curvature * (x - centre).powi(2))));
            let griddy = dispatch!(level(), simd => Griddy::new(simd, grid, logs.map(|chunk| chunk.load(simd))));
            let left = share * griddy.masses[KNOTS];
            let (x, density) = griddy.quantile(left);
            let slope = (griddy.at(x + 1e-7).0 - griddy.at(x - 1e-7).0) / 2e-7 * grid.step;
            prop_assert!((griddy.at(x).0 / left - 1.0).abs() < 1e-9);
            prop_assert!((griddy.at(x).1 / density - 1.0).abs() < 1e-7);
            prop_assert!((slope / density - 1.0).abs() < 1e-3);
        }
    }
}
