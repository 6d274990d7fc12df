//! The Zig-Zag events of sixteen items, one in each lane. Every item keeps its own clock.

use fearless_simd::prelude::*;

use crate::error::Result;
use crate::ideal::likelihood::kernels::{Voters, size};
use crate::ideal::priors::Normal;
use crate::math::interval::Interval;
use crate::math::simd::lanes::{LANES, Lanes, splat};
use crate::math::simd::random::LaneRng;
use crate::run::Report;
use crate::zigzag::{check_bound, first_events};

/// What a rate may exceed its bound by through the roundings in this file.
const SLACK: f32 = 1e-4;

/// A round is `measure` for each flying item, `thin`, `bound` for each flying item, and `travel`.
#[derive(Clone, Copy)]
pub struct Events<S: Simd, const K: usize> {
    dims: usize,
    /// The position is the sum of these two (Kahan 1965). So θ is within one rounding of it at θ's own
    /// size, wherever the flow began, and small steps are not lost.
    theta: [Lanes<S>; K],
    residue: [Lanes<S>; K],
    /// θ where the last bound was taken.
    before: [Lanes<S>; K],
    prior_mean: [Lanes<S>; K],
    prior_precision: [Lanes<S>; K],
    /// One for each Zig-Zag coordinate: its axis, signed. θ moves with their sum.
    velocities: [[Lanes<S>; K]; K],
    /// How far ahead the next bound is to hold. Any choice gives the same law, so it always adapts.
    horizon: Lanes<S>,
    time_left: Lanes<S>,
    /// From the votes alone: the gradient in θ, and the bounds on the rates' slopes.
    gradient: [Lanes<S>; K],
    slopes: [Lanes<S>; K],
    /// Each coordinate's signed flip rate now.
    rates: [Lanes<S>; K],
    /// The coordinate whose flip was proposed for now, or −1, and the bound on its rate.
    proposed: Lanes<S>,
    ceiling: Lanes<S>,
}

#[inline(always)]
fn lane_of<S: Simd, const K: usize>(values: &[Lanes<S>; K], lane: usize) -> [f32; K] {
    let mut own = [0.0; K];
    (0..K).for_each(|k| own[k] = values[k][lane]);
    own
}

impl<S: Simd, const K: usize> Events<S, K> {
    #[inline(always)]
    pub fn empty(simd: S, dims: usize) -> Self {
        let zero = splat(simd, 0.0);
        Self {
            dims,
            residue: [zero; K],
            before: [zero; K],
            theta: [zero; K],
            prior_mean: [zero; K],
            prior_precision: [zero; K],
            velocities: [[zero; K]; K],
            horizon: zero,
            time_left: zero,
            gradient: [zero; K],
            slopes: [zero; K],
            rates: [zero; K],
            proposed: splat(simd, -1.0),
            ceiling: zero,
        }
    }

    #[inline(always)]
    fn size(&self) -> usize {
        size::<K>(self.dims)
    }

    /// Starts an item's flow. `motion` holds its horizon and then its velocities.
    #[inline(always)]
    pub fn launch(
        &mut self,
        lane: usize,
        theta: &[f64],
        prior: &[Normal],
        motion: &[f32],
        duration: f32,
    ) {
        let size = self.size();
        (self.horizon[lane], self.time_left[lane]) = (motion[0], duration);
        for k in 0..size {
            self.theta[k][lane] = theta[k] as f32;
            self.residue[k][lane] = (theta[k] - f64::from(theta[k] as f32)) as f32;
            (self.prior_mean[k][lane], self.prior_precision[k][lane]) =
                (prior[k].mean as f32, prior[k].precision as f32);
            (0..size).for_each(|l| self.velocities[k][l][lane] = motion[1 + k * size + l]);
        }
    }

    #[inline(always)]
    pub fn land(&self, lane: usize, theta: &mut [f64], motion: &mut [f32]) {
        let size = self.size();
        motion[0] = self.horizon[lane];
        for k in 0..size {
            theta[k] = f64::from(self.theta[k][lane]) + f64::from(self.residue[k][lane]);
            (0..size).for_each(|l| motion[1 + k * size + l] = self.velocities[k][l][lane]);
        }
    }

    /// A bit for each item that has time left.
    #[inline(always)]
    pub fn flying(&self) -> u64 {
        self.time_left.simd_gt(0.0).to_bitmask()
    }

    #[inline(always)]
    pub fn measure<L: Interval>(&mut self, lane: usize, voters: Voters<'_, S>) {
        let gradient = voters.gradient::<L, K>(&lane_of(&self.theta, lane));
        (0..self.size()).for_each(|l| self.gradient[l][lane] = gradient[l]);
    }

    #[inline(always)]
    pub fn bound<L: Interval>(&mut self, lane: usize, voters: Voters<'_, S>) {
        let mut velocities = [[0.0; K]; K];
        (0..self.size()).for_each(|k| velocities[k] = lane_of(&self.velocities[k], lane));
        let theta = lane_of(&self.theta, lane);
        let slopes = voters.rate_slopes::<L, K>(&theta, &velocities, self.reach()[lane]);
        (0..self.size()).for_each(|k| self.slopes[k][lane] = slopes[k]);
    }

    /// How far the next step may go.
    #[inline(always)]
    fn reach(&self) -> Lanes<S> {
        self.horizon.min(self.time_left)
    }

    #[inline(always)]
    fn velocity(&self, l: usize) -> Lanes<S> {
        let mut sum = self.velocities[0][l];
        for velocity in &self.velocities[1..self.size()] {
            sum += velocity[l];
        }
        sum
    }

    /// Coordinate k's signed flip rate, as last measured.
    #[inline(always)]
    pub fn measured_rate(&self, k: usize) -> Lanes<S> {
        let mut rate = splat(self.horizon.simd, 0.0);
        for l in 0..self.size() {
            let rise =
                (self.theta[l] - self.prior_mean[l]) * self.prior_precision[l] - self.gradient[l];
            rate = self.velocities[k][l].mul_add(rise, rate);
        }
        rate
    }

    /// The bound on that rate's slope, the prior's part included.
    #[inline(always)]
    pub fn slope(&self, k: usize) -> Lanes<S> {
        let mut slope = self.slopes[k];
        for l in 0..self.size() {
            slope =
                self.velocities[k][l].mul_add(self.velocity(l) * self.prior_precision[l], slope);
        }
        slope.max(0.0)
    }

    /// Accepts or rejects the flips that were proposed for now. `rounding` gives the error that a
    /// lane's gradient may have; see `Voters::rounding`.
    #[inline(always)]
    pub fn thin(
        &mut self,
        rng: &mut LaneRng,
        rounding: impl Fn(usize, &[f32], &[f32]) -> f64,
    ) -> Result<Report> {
        let simd = self.horizon.simd;
        let mut rate = splat(simd, 0.0);
        for k in 0..self.size() {
            self.rates[k] = self.measured_rate(k);
            rate = self.proposed.simd_eq(k as f32).select(self.rates[k], rate);
        }
        let (due, limit) = (
            self.proposed.simd_ge(0.0),
            self.ceiling.mul_add(1.0 + SLACK, SLACK),
        );
        let above = (due & !rate.simd_le(limit)).to_bitmask();
        if above != 0 {
            for lane in (0..LANES).filter(|lane| above >> lane & 1 == 1) {
                let velocity = &self.velocities[self.proposed[lane] as usize];
                // The rate is measured here, and the bound starts from the one measured before.
                let at = |theta| rounding(lane, &lane_of(theta, lane), &lane_of(velocity, lane));
                let allowed = || at(&self.theta).max(at(&self.before));
                check_bound("an item", rate[lane].into(), limit[lane].into(), allowed)?;
            }
        }
        let flips = (rng.uniform(simd) * self.ceiling).simd_lt(rate);
        for k in 0..self.size() {
            let turns = flips & self.proposed.simd_eq(k as f32);
            self.rates[k] = turns.select(-self.rates[k], self.rates[k]);
            for l in 0..self.size() {
                self.velocities[k][l] = turns.select(-self.velocities[k][l], self.velocities[k][l]);
            }
        }
        // The looser the bound proved, the more the horizon shrinks.
        let shrink = (rate.abs() * 4.0 / self.ceiling).max(0.4).min(0.8);
        self.horizon = (due & !flips).select(self.horizon * shrink, self.horizon);
        let [tries, accepted] =
            [due.to_bitmask(), (due & flips).to_bitmask()].map(|bits| bits.count_ones().into());
        Ok(Report { tries, accepted })
    }

    /// Moves each item to its next proposed flip, or to the end of its horizon.
    #[inline(always)]
    pub fn travel(&mut self, longest: f32, rng: &mut LaneRng) {
        let (simd, mut time) = (self.horizon.simd, self.reach());
        self.proposed = splat(simd, -1.0);
        for k in 0..self.size() {
            let (event, ceiling) =
                first_events(self.rates[k], self.slope(k), rng.exponential(simd));
            let sooner = event.simd_lt(time);
            time = sooner.select(event, time);
            self.proposed = sooner.select(splat(simd, k as f32), self.proposed);
            self.ceiling = sooner.select(ceiling, self.ceiling);
        }
        let longer = time
            .simd_ge(self.horizon)
            .select(self.horizon * 1.6, self.horizon);
        self.horizon = longer.max(1e-12).min(longest);
        self.time_left -= time;
        for l in 0..self.size() {
            let step = self.velocity(l).mul_add(time, self.residue[l]);
            self.before[l] = self.theta[l];
            self.theta[l] += step;
            self.residue[l] = step - (self.theta[l] - self.before[l]);
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::math::rng::streams;
    use crate::math::simd::lanes::level;

    /// Where x is huge, an error in β of one rounding of its starting value breaks the bound.
    #[test]
    fn a_slope_that_flows_to_zero_is_rounded_at_its_own_size() {
        let (steps, time, speed) = (2000, 1e-3f32, 0.294f32);
        let start = 1e-5 - f64::from(steps) * f64::from(time) * f64::from(speed);
        let flat = [Normal {
            mean: 0.0,
            precision: 0.0,
        }; 2];
        let mut rng = LaneRng::new(&mut streams(1, 1)[0]);
        let end = dispatch!(level(), simd => {
            let mut events = Events::<_, 2>::empty(simd, 1);
            events.launch(0, &[1.9, start], &flat, &[time, 0.0, speed, 0.0, 0.0], 10.0);
            for _ in 0..steps {
                events.travel(time, &mut rng);
            }
            events.theta[1][0]
        });
        // Each step of 3e-4 is rounded once or twice, by at most 1.5e-11.
        assert!(
            (f64::from(end) - 1e-5).abs() < 3e-11 * f64::from(steps),
            "{end}"
        );
    }
}
