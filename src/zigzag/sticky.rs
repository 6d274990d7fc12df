//! The sticky Zig-Zag process (Bierkens, Grazzi, van der Meulen and Schauer 2023), for a posterior
//! with a spike at zero in some coordinates.
//!
//! A coordinate that reaches zero freezes there, and keeps its velocity for when it thaws. This
//! type holds the velocities and draws the events; the caller holds the position and moves it.

use super::{LinearRate, check_bound, time_to_zero};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;

/// The posterior as the process sees it now, with U minus its log density off the spikes.
pub trait StickyTarget {
    /// What the coordinates are, for the message if a bound fails.
    const NAME: &'static str;

    fn position(&self, k: usize) -> f64;

    fn speed(&self, k: usize) -> f64;

    /// The posterior density beside zero over the mass at zero, for a frozen coordinate.
    fn density_ratio(&self, k: usize) -> f64;

    /// ∂U/∂θ_k.
    fn gradient(&self, k: usize) -> f64;

    /// A line that stays above `direction` · ∂U/∂θ_k until the next event. Its slope is not negative.
    fn gradient_bound(&self, k: usize, direction: f64) -> LinearRate;
}

#[derive(Debug, Clone, Default)]
pub struct Sticky {
    /// This many leading coordinates have no spike.
    unspiked: usize,
    /// ±1.
    sign: Vec<f64>,
    /// The sign, or 0 while frozen.
    direction: Vec<f64>,
    frozen: usize,
    /// Bounds the rate of all flips and thaws together.
    bound: LinearRate,
    /// The time from `schedule` to the next event.
    wait: f64,
    /// The coordinate that reaches zero then, if that is what happens.
    freezing: Option<usize>,
}

/// A coordinate's direction has changed by `change`. If it `froze`, its position is exactly zero.
#[derive(Debug, Clone, Copy)]
pub struct Event {
    pub k: usize,
    pub change: f64,
    pub froze: bool,
}

/// The rate at which a coordinate leaves its spike. It balances the flow of probability into the
/// spike, which is the speed times the density beside it.
#[inline(always)]
fn thaw_rate(target: &impl StickyTarget, k: usize) -> f64 {
    target.speed(k) * target.density_ratio(k)
}

impl Sticky {
    /// Fresh velocities at `position`.
    pub fn new(position: &[f64], unspiked: usize, rng: &mut Rng) -> Self {
        let sign = Vec::from_iter(position.iter().map(|_| draw::sign(rng)));
        let moves = |k: usize| k < unspiked || position[k] != 0.0;
        let direction =
            Vec::from_iter((0..sign.len()).map(|k| if moves(k) { sign[k] } else { 0.0 }));
        Self {
            frozen: (0..sign.len()).filter(|&k| !moves(k)).count(),
            unspiked,
            sign,
            direction,
            ..Self::default()
        }
    }

    /// Each coordinate's velocity over its speed.
    #[inline(always)]
    pub fn direction(&self) -> &[f64] {
        &self.direction
    }

    /// How many spiked coordinates are moving, and how many are frozen.
    #[inline(always)]
    pub fn counts(&self) -> [usize; 2] {
        [self.sign.len() - self.unspiked - self.frozen, self.frozen]
    }

    /// Draws the time until the next event.
    #[inline(always)]
    pub fn schedule(&mut self, target: &impl StickyTarget, rng: &mut Rng) -> f64 {
        let (mut bound, mut arrival, mut freezing) = (LinearRate::default(), f64::INFINITY, None);
        for (k, &direction) in self.direction.iter().enumerate() {
            if direction == 0.0 {
                bound.intercept += thaw_rate(target, k);
                continue;
            }
            let (own, speed) = (target.gradient_bound(k, direction), target.speed(k));
            bound.intercept += speed * own.intercept.max(0.0);
            bound.slope += speed * own.slope;
            let time = time_to_zero(target.position(k), direction * speed);
            if k >= self.unspiked && time < arrival {
                (arrival, freezing) = (time, Some(k));
            }
        }
        let proposed = bound.first_event(draw::exponential(rng));
        self.freezing = freezing.filter(|_| arrival <= proposed);
        (self.bound, self.wait) = (bound, arrival.min(proposed));
        self.wait
    }

    /// Carries out that event, once `target` has been moved to its time. Thinning may leave none.
    #[inline(always)]
    pub fn fire<T: StickyTarget>(&mut self, target: &T, rng: &mut Rng) -> Result<Option<Event>> {
        if let Some(k) = self.freezing {
            return Ok(Some(self.steer(k, 0.0)));
        }
        let bound = self.bound.at(self.wait);
        let (threshold, mut total, mut chosen) = (bound * draw::uniform(rng), 0.0, None);
        for (k, &direction) in self.direction.iter().enumerate() {
            total += match direction == 0.0 {
                true => thaw_rate(target, k),
                false => (target.speed(k) * direction * target.gradient(k)).max(0.0),
            };
            chosen = chosen.or((total > threshold).then_some(k));
        }
        check_bound(T::NAME, total, bound, || 1e-8 * (1.0 + bound))?;
        Ok(chosen.map(|k| {
            if self.direction[k] != 0.0 {
                self.sign[k] = -self.sign[k];
            }
            self.steer(k, self.sign[k])
        }))
    }

    fn steer(&mut self, k: usize, direction: f64) -> Event {
        let old = std::mem::replace(&mut self.direction[k], direction);
        self.frozen = self.frozen + usize::from(direction == 0.0) - usize::from(old == 0.0);
        Event {
            k,
            change: direction - old,
            froze: direction == 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::rng::streams;

    /// N(1, 1) off the spike, where the density beside zero is `RATIO` times the mass at zero.
    struct Shifted(f64);
    const RATIO: f64 = 0.3;

    impl StickyTarget for Shifted {
        const NAME: &'static str = "a test";
        fn position(&self, _: usize) -> f64 {
            self.0
        }
        fn speed(&self, _: usize) -> f64 {
            2.0
        }
        fn density_ratio(&self, _: usize) -> f64 {
            RATIO
        }
        fn gradient(&self, _: usize) -> f64 {
            self.0 - 1.0
        }
        fn gradient_bound(&self, _: usize, direction: f64) -> LinearRate {
            LinearRate {
                intercept: direction * (self.0 - 1.0),
                slope: 3.0,
            }
        }
    }

    #[test]
    fn the_time_spent_frozen_is_the_mass_of_the_spike() {
        let shares = streams(1, 40).into_iter().map(|mut rng| {
            let (mut target, mut sticky) = (Shifted(0.0), Sticky::new(&[0.0], 0, &mut rng));
            let (mut total, mut frozen) = (0.0, 0.0);
            while total < 20_000.0 {
                let wait = sticky.schedule(&target, &mut rng);
                (total, frozen) = (total + wait, frozen + wait * sticky.counts()[1] as f64);
                target.0 += 2.0 * wait * sticky.direction()[0];
                if sticky
                    .fire(&target, &mut rng)
                    .unwrap()
                    .is_some_and(|event| event.froze)
                {
                    target.0 = 0.0;
                }
            }
            frozen / total
        });
        let exact = 1.0 / (1.0 + RATIO * (std::f64::consts::TAU * 1f64.exp()).sqrt());
        let errors = Vec::from_iter(shares.map(|share| share - exact));
        assert!(
            errors.iter().sum::<f64>().abs()
                < 4.0 * errors.iter().map(|e| e * e).sum::<f64>().sqrt()
        );
    }
}
