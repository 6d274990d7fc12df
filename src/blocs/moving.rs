//! One bloc's coefficients during a flow: a sticky Zig-Zag particle whose events cost O(q).

use super::Prior;
use super::state::{Bloc, add_scaled, dot};
use crate::chains::Rng;
use crate::error::Result;
use crate::math::draw;
use crate::zigzag::{LinearRate, check_bound, thaw_rate, time_to_zero};

/// What is fixed for a whole flow.
pub struct Field {
    pub prior: Prior,
    pub slab_at_zero: f64,
    /// The stand-in for σ that sets the speeds.
    pub sigma_guess: f64,
}

impl Field {
    /// About one conditional sd per unit time. It follows the size, so a jump changes it.
    fn speed(&self, size: usize) -> f64 {
        let precision = (size + 1) as f64 / self.sigma_guess.powi(2);
        (precision + self.prior.slab_scale.powi(-2)).sqrt().recip()
    }
}

/// The sum of squared residuals as a quadratic in the time from now.
#[derive(Debug, Clone, Copy, Default)]
pub struct Squares {
    pub value: f64,
    pub slope: f64,
    pub half_curvature: f64,
}

impl Squares {
    pub fn after(self, time: f64) -> Self {
        Self {
            value: self.value + time * (self.slope + time * self.half_curvature),
            slope: self.slope + 2.0 * time * self.half_curvature,
            ..self
        }
    }
}

/// The bloc's `gamma` and the fields here hold at `time`; the bloc is moved only when needed.
#[derive(Debug, Clone, Default)]
pub struct Moving {
    time: f64,
    speed: f64,
    /// ±1. A frozen coefficient keeps its sign, and goes on with it when it thaws.
    sign: Vec<f64>,
    /// The sign, or 0 while frozen.
    direction: Vec<f64>,
    frozen: usize,
    /// Z'(Zγ − x).
    pull: Vec<f64>,
    /// Z'Z · direction.
    turn: Vec<f64>,
    squares: Squares,
    /// Bounds the rate of all flips and thaws together, from `time` on.
    bound: LinearRate,
    /// The coefficient that reaches zero at `next_event`, if that is what happens then.
    sticking: Option<usize>,
    pub next_event: f64,
}

impl Moving {
    pub fn new(
        bloc: &Bloc,
        (pull, squares): (Vec<f64>, f64),
        field: &Field,
        rng: &mut Rng,
    ) -> Self {
        let columns = bloc.gamma.len();
        let mut moving = Self {
            speed: field.speed(bloc.size),
            sign: (0..columns).map(|_| draw::sign(rng)).collect(),
            direction: vec![0.0; columns],
            frozen: columns,
            turn: vec![0.0; columns],
            pull,
            ..Self::default()
        };
        moving.squares.value = squares;
        for k in (0..columns).filter(|&k| k == 0 || bloc.gamma[k] != 0.0) {
            moving.steer(bloc, k, moving.sign[k]);
        }
        moving
    }

    pub fn squares_at(&self, now: f64) -> Squares {
        self.squares.after(now - self.time)
    }

    pub fn mean_at(&self, bloc: &Bloc, z: &[f64], now: f64) -> f64 {
        dot(z, &bloc.gamma) + self.speed * (now - self.time) * dot(z, &self.direction)
    }

    pub fn advance(&mut self, bloc: &mut Bloc, now: f64) {
        let distance = self.speed * (now - self.time);
        add_scaled(&mut bloc.gamma, distance, &self.direction);
        add_scaled(&mut self.pull, distance, &self.turn);
        self.squares = self.squares_at(now);
        self.time = now;
    }

    fn steer(&mut self, bloc: &Bloc, k: usize, direction: f64) {
        let old = std::mem::replace(&mut self.direction[k], direction);
        self.frozen = self.frozen + usize::from(direction == 0.0) - usize::from(old == 0.0);
        add_scaled(&mut self.turn, direction - old, bloc.gram_column(k));
    }

    /// After a member with covariates `z` and Zγ − x = `excess` has joined (`sign` 1) or left (−1).
    pub fn count(&mut self, bloc: &Bloc, z: &[f64], excess: f64, sign: f64, field: &Field) {
        add_scaled(&mut self.pull, sign * excess, z);
        add_scaled(&mut self.turn, sign * dot(z, &self.direction), z);
        self.squares.value += sign * excess * excess;
        self.speed = field.speed(bloc.size);
    }

    /// The rate at which each frozen coefficient thaws.
    fn thaw_rate(&self, field: &Field) -> f64 {
        let in_slab = self.sign.len() - 1 - self.frozen;
        let odds = field
            .prior
            .odds_of_slab(in_slab, self.frozen.saturating_sub(1));
        thaw_rate(self.speed, field.slab_at_zero, odds)
    }

    /// Draws the next event, for as long as 1/σ² stays between `low` and `high`.
    ///
    /// Coefficient k flips at the rate (v_k · (pull_k/σ² + slab gradient))₊. `pull` is linear in
    /// time and the slab's gradient has bounded slope, so each rate has a linear bound.
    pub fn schedule(&mut self, bloc: &Bloc, [low, high]: [f64; 2], field: &Field, rng: &mut Rng) {
        let (mut intercept, mut slope) = (0.0, 0.0);
        let (mut wait, mut sticking) = (f64::INFINITY, None);
        let curvature = field.prior.max_slab_curvature();
        for (k, &direction) in self.direction.iter().enumerate() {
            if direction != 0.0 {
                let (pull, gamma) = (direction * self.pull[k], bloc.gamma[k]);
                let slab = direction * field.prior.slab_gradient(gamma);
                intercept += ((pull * low).max(pull * high) + slab).max(0.0);
                slope += (direction * self.turn[k]).max(0.0) * high + curvature;
                let arrival = time_to_zero(gamma, direction * self.speed);
                if k > 0 && arrival < wait {
                    (wait, sticking) = (arrival, Some(k));
                }
            }
        }
        self.bound = LinearRate {
            intercept: self.speed * intercept + self.frozen as f64 * self.thaw_rate(field),
            slope: self.speed * self.speed * slope,
        };
        let proposed = self.bound.first_event(draw::exponential(rng));
        self.sticking = sticking.filter(|_| wait <= proposed);
        self.next_event = self.time + wait.min(proposed);
        self.squares.slope = 2.0 * self.speed * dot(&self.direction, &self.pull);
        self.squares.half_curvature = self.speed.powi(2) * dot(&self.direction, &self.turn);
    }

    /// Carries out the scheduled event, with 1/σ² = `precision`. Says whether anything changed.
    pub fn fire(
        &mut self,
        bloc: &mut Bloc,
        precision: f64,
        field: &Field,
        rng: &mut Rng,
    ) -> Result<bool> {
        let bound = self.bound.at(self.next_event - self.time);
        self.advance(bloc, self.next_event);
        if let Some(k) = self.sticking {
            bloc.gamma[k] = 0.0;
            self.steer(bloc, k, 0.0);
            return Ok(true);
        }
        let (threshold, thaw) = (bound * draw::uniform(rng), self.thaw_rate(field));
        let (mut total, mut chosen) = (0.0, None);
        for (k, &direction) in self.direction.iter().enumerate() {
            total += if direction == 0.0 {
                thaw
            } else {
                let gradient = precision * self.pull[k] + field.prior.slab_gradient(bloc.gamma[k]);
                (self.speed * direction * gradient).max(0.0)
            };
            chosen = chosen.or((total > threshold).then_some(k));
        }
        check_bound("a bloc's coefficients", total, bound, || {
            1e-8 * (1.0 + bound)
        })?;
        if let Some(k) = chosen {
            if self.direction[k] != 0.0 {
                self.sign[k] = -self.sign[k];
            }
            self.steer(bloc, k, self.sign[k]);
        }
        Ok(chosen.is_some())
    }
}
