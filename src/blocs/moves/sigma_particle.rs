//! One log σ during a flow: a Zig-Zag particle that reflects at its floor.
//!
//! Good speeds for γ are proportional to σ, but may not be read from a σ that then moves. So each
//! flow first draws an auxiliary guess, log σ̂ ~ N(log σ, `GUESS_SD`²), takes its speeds from that,
//! and targets the posterior given σ̂, which adds one term to σ's gradient.

use super::particle::Squares;
use crate::blocs::Scales;
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::zigzag::{LinearRate, check_bound, time_to_zero};

const GUESS_SD: f64 = 0.5;

/// How far log σ may travel before the bounds on 1/σ² are renewed.
const REACH: f64 = 0.2;

/// The derivative of minus the log posterior in log σ.
pub fn sigma_gradient(scales: &Scales, members: usize, squares: f64, log_sigma: f64) -> f64 {
    let variance = (2.0 * log_sigma).exp();
    members as f64 - squares / variance + scales.sigma_gradient(variance).0
}

/// `log_sigma` and `bound` hold at `time`.
#[derive(Debug, Clone, Default)]
pub struct SigmaParticle {
    time: f64,
    log_sigma: f64,
    log_guess: f64,
    /// Its size follows the number of members, so a jump changes it.
    velocity: f64,
    members: usize,
    bound: LinearRate,
    /// Whether the next event is a reflection at the floor.
    reflects: bool,
    pub next_event: f64,
    pub window_end: f64,
    /// The least and greatest that 1/σ² can be until `window_end`.
    pub precision_range: [f64; 2],
}

impl SigmaParticle {
    pub fn new(sigma: f64, rng: &mut Rng) -> Self {
        let log_guess = sigma.ln() + GUESS_SD * draw::normal(rng);
        Self {
            log_sigma: sigma.ln(),
            log_guess,
            velocity: draw::sign(rng),
            ..Self::default()
        }
    }

    pub fn guess(&self) -> f64 {
        self.log_guess.exp()
    }

    pub fn log_sigma_at(&self, now: f64) -> f64 {
        self.log_sigma + self.velocity * (now - self.time)
    }

    fn advance(&mut self, now: f64) {
        (self.log_sigma, self.time) = (self.log_sigma_at(now), now);
    }

    /// Starts a window, for this many `members`.
    pub fn open_window(&mut self, now: f64, members: usize) {
        self.advance(now);
        let speed = (2.0 * members as f64 + 4.0).sqrt().recip();
        (self.members, self.velocity) = (members, speed.copysign(self.velocity));
        self.window_end = now + REACH / speed;
        self.precision_range = [-REACH, REACH].map(|step| (2.0 * (step - self.log_sigma)).exp());
    }

    fn rate(&self, scales: &Scales, squares: f64) -> f64 {
        let gradient = sigma_gradient(scales, self.members, squares, self.log_sigma);
        self.velocity * (gradient + (self.log_sigma - self.log_guess) / GUESS_SD.powi(2))
    }

    /// With v the velocity and S the squares, the rate has the time derivative (2v²S − vS')/σ², plus
    /// v² times the curvatures of the prior and the guess. S is convex in time and S' is linear, so
    /// the bracket is greatest at an end of the window.
    pub fn schedule(&mut self, now: f64, squares: Squares, scales: &Scales, rng: &mut Rng) {
        self.advance(now);
        let (v, [least, most]) = (self.velocity, self.precision_range);
        let bracket = |s: Squares| (2.0 * v * v * s.value - v * s.slope).max(0.0);
        let steepest = bracket(squares).max(bracket(squares.after(self.window_end - now)));
        let curvature = scales.sigma_gradient(least.recip()).1 + GUESS_SD.powi(-2);
        self.bound = LinearRate {
            intercept: self.rate(scales, squares.value),
            slope: steepest * most + v * v * curvature,
        };
        let floor = time_to_zero((self.log_sigma - scales.sigma_min().ln()).max(1e-100), v);
        let flip = self.bound.first_event(draw::exponential(rng));
        (self.reflects, self.next_event) = (floor <= flip, now + floor.min(flip));
    }

    /// Carries out the scheduled event, and says whether the velocity changed.
    pub fn fire(&mut self, squares: f64, scales: &Scales, rng: &mut Rng) -> Result<bool> {
        let bound = self.bound.at(self.next_event - self.time);
        self.advance(self.next_event);
        let rate = self.rate(scales, squares);
        check_bound("sigma", rate, bound, || {
            1e-8 * (1.0 + self.members as f64 + bound.abs())
        })?;
        let flips = self.reflects || draw::uniform(rng) * bound < rate;
        self.velocity *= if flips { -1.0 } else { 1.0 };
        Ok(flips)
    }
}
