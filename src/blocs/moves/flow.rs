//! The flow of (γ, log σ, labels) for a fixed time: sticky Zig-Zag within Gibbs.
//!
//! Good speeds for γ are proportional to σ, but may not be read from a σ that then moves. So each
//! flow first draws an auxiliary guess, log σ̂ ~ N(log σ, `GUESS_SD`²), takes its speeds from that,
//! and targets the posterior given σ̂, which adds one term to σ's gradient.

use serde::{Deserialize, Serialize};

use super::label_clocks::{Candidates, log_jump_ratio};
use super::particle::{Field, Particle, Squares};
use crate::blocs::{Blocs, HasBlocs, Prior};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep, Watch};
use crate::zigzag::{LinearRate, check_bound, time_to_zero};

const GUESS_SD: f64 = 0.5;

/// How far log σ may travel before the bounds on 1/σ² are renewed.
const WINDOW: f64 = 0.2;

#[derive(Debug, Clone, Copy)]
pub struct Clocks {
    pub duration: f64,
    /// Λ_K, for each member.
    pub refresh_rate: f64,
    /// Λ_S, for each member.
    pub jump_rate: f64,
}

/// The derivative of minus the log posterior in log σ.
pub fn sigma_gradient(prior: &Prior, members: usize, squares: f64, log_sigma: f64) -> f64 {
    let variance = (2.0 * log_sigma).exp();
    members as f64 - 1.0 - squares / variance
        + 2.0 * variance / (prior.sigma_scale.powi(2) + variance)
}

struct Flow<'a> {
    blocs: &'a mut Blocs,
    x: &'a [f64],
    rng: &'a mut Rng,
    field: Field,
    particles: Vec<Particle>,
    candidates: Candidates,
    now: f64,
    log_sigma: f64,
    log_guess: f64,
    sigma_velocity: f64,
    /// The bound on σ's flip rate, and the time from which it counts.
    sigma_bound: (LinearRate, f64),
    sigma_event: f64,
    /// Whether σ's next event is its reflection at `sigma_min`.
    sigma_reflects: bool,
    window_end: f64,
    /// The least and greatest that 1/σ² can be until `window_end`.
    precision_range: [f64; 2],
    report: Report,
}

#[derive(Serialize, Deserialize)]
pub struct StickyZigZag;

impl<M: HasBlocs> Move<M> for StickyZigZag {
    fn name(&self) -> &'static str {
        "sticky Zig-Zag"
    }

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report> {
        let (blocs, x) = model.blocs(state);
        blocs.forget_shares();
        run(blocs, x, model.schedule().clocks, sweep.rng, sweep.watch)
    }
}

fn run(
    blocs: &mut Blocs,
    x: &[f64],
    clocks: Clocks,
    rng: &mut Rng,
    watch: &Watch,
) -> Result<Report> {
    let label_rate = match blocs.alive.len() {
        1 => 0.0,
        _ => x.len() as f64 * (clocks.refresh_rate + clocks.jump_rate),
    };
    let mut flow = Flow::new(blocs, x, rng);
    let mut label_event = draw::exponential(flow.rng) / label_rate;
    while flow.now < clocks.duration {
        flow.open_window(clocks.duration);
        loop {
            watch.check()?;
            let (slot, bloc_event) = flow.next_bloc_event();
            let next = bloc_event
                .min(flow.sigma_event)
                .min(label_event)
                .min(flow.window_end);
            flow.log_sigma += flow.sigma_velocity * (next - flow.now);
            flow.now = next;
            if next == flow.window_end {
                break;
            } else if next == bloc_event {
                flow.fire_bloc(slot)?;
            } else if next == flow.sigma_event {
                flow.fire_sigma()?;
            } else {
                flow.fire_label(clocks);
                label_event += draw::exponential(flow.rng) / label_rate;
            }
        }
    }
    Ok(flow.finish())
}

impl<'a> Flow<'a> {
    fn new(blocs: &'a mut Blocs, x: &'a [f64], rng: &'a mut Rng) -> Self {
        let log_sigma = blocs.sigma.ln();
        let log_guess = log_sigma + GUESS_SD * draw::normal(rng);
        let field = Field {
            prior: blocs.prior,
            slab_at_zero: blocs.prior.coefficients.log_slab_at_zero().exp(),
            sigma_guess: log_guess.exp(),
        };
        let mut sums = blocs.residual_sums(x);
        let mut particles = vec![Particle::default(); blocs.slots.len()];
        for &slot in &blocs.alive {
            let sums = std::mem::take(&mut sums[slot]);
            particles[slot] = Particle::new(&blocs.slots[slot], sums, &field, rng);
        }
        Self {
            sigma_velocity: draw::sign(rng) / (2.0 * x.len() as f64 + 4.0).sqrt(),
            candidates: Candidates::new(x.len()),
            sigma_bound: (LinearRate::default(), 0.0),
            sigma_event: 0.0,
            sigma_reflects: false,
            window_end: 0.0,
            precision_range: [0.0; 2],
            now: 0.0,
            report: Report::default(),
            blocs,
            x,
            rng,
            field,
            particles,
            log_sigma,
            log_guess,
        }
    }

    fn finish(mut self) -> Report {
        for &slot in &self.blocs.alive {
            let bloc = &mut self.blocs.slots[slot];
            self.particles[slot].advance(bloc, self.now);
        }
        self.blocs.sigma = self.log_sigma.exp().max(self.field.prior.sigma_min);
        self.report
    }

    fn precision(&self) -> f64 {
        (-2.0 * self.log_sigma).exp()
    }

    fn open_window(&mut self, duration: f64) {
        let speed = self.sigma_velocity.abs();
        self.window_end = duration.min(self.now + WINDOW / speed);
        let (precision, reach) = (
            self.precision(),
            (2.0 * speed * (self.window_end - self.now)).exp(),
        );
        self.precision_range = [precision / reach, precision * reach];
        for index in 0..self.blocs.alive.len() {
            self.schedule_bloc(self.blocs.alive[index]);
        }
        self.schedule_sigma();
    }

    fn next_bloc_event(&self) -> (usize, f64) {
        let events = self
            .blocs
            .alive
            .iter()
            .map(|&slot| (slot, self.particles[slot].next_event));
        events.fold((0, f64::INFINITY), |a, b| if b.1 < a.1 { b } else { a })
    }

    fn schedule_bloc(&mut self, slot: usize) {
        let (particle, bloc) = (&mut self.particles[slot], &mut self.blocs.slots[slot]);
        particle.advance(bloc, self.now);
        particle.schedule(bloc, self.precision_range, &self.field, self.rng);
    }

    fn fire_bloc(&mut self, slot: usize) -> Result<()> {
        let precision = self.precision();
        let bloc = &mut self.blocs.slots[slot];
        let changed = self.particles[slot].fire(bloc, precision, &self.field, self.rng)?;
        self.schedule_bloc(slot);
        if self.report.count(changed) {
            self.schedule_sigma();
        }
        Ok(())
    }

    fn squares(&self) -> Squares {
        let each = self
            .blocs
            .alive
            .iter()
            .map(|&slot| self.particles[slot].squares_at(self.now));
        each.fold(Squares::default(), |a, b| Squares {
            value: a.value + b.value,
            slope: a.slope + b.slope,
            half_curvature: a.half_curvature + b.half_curvature,
        })
    }

    fn sigma_rate(&self, squares: f64) -> f64 {
        let gradient = sigma_gradient(&self.field.prior, self.x.len(), squares, self.log_sigma);
        self.sigma_velocity * (gradient + (self.log_sigma - self.log_guess) / GUESS_SD.powi(2))
    }

    /// With v the velocity of log σ and S the squares, the rate has the time derivative
    /// (2v²S − vS')/σ², plus at most v² from the prior and v²/`GUESS_SD`² from the guess. S is
    /// convex in time and S' is linear, so the bracket is greatest at an end of the window.
    fn schedule_sigma(&mut self) {
        let (v, squares) = (self.sigma_velocity, self.squares());
        let bracket = |s: Squares| (2.0 * v * v * s.value - v * s.slope).max(0.0);
        let steepest = bracket(squares).max(bracket(squares.after(self.window_end - self.now)));
        let bound = LinearRate {
            intercept: self.sigma_rate(squares.value),
            slope: steepest * self.precision_range[1] + v * v * (1.0 + GUESS_SD.powi(-2)),
        };
        let headroom = (self.log_sigma - self.field.prior.sigma_min.ln()).max(1e-100);
        let (floor, flip) = (
            time_to_zero(headroom, v),
            bound.first_event(draw::exponential(self.rng)),
        );
        self.sigma_bound = (bound, self.now);
        self.sigma_reflects = floor <= flip;
        self.sigma_event = self.now + floor.min(flip);
    }

    fn fire_sigma(&mut self) -> Result<()> {
        let rate = self.sigma_rate(self.squares().value);
        let bound = self.sigma_bound.0.at(self.now - self.sigma_bound.1);
        check_bound("sigma", rate, bound, || {
            1e-8 * (self.x.len() as f64 + bound.abs())
        })?;
        if self
            .report
            .count(self.sigma_reflects || draw::uniform(self.rng) * bound < rate)
        {
            self.sigma_velocity = -self.sigma_velocity;
        }
        self.schedule_sigma();
        Ok(())
    }

    fn fire_label(&mut self, clocks: Clocks) {
        let member = draw::index(self.rng, self.x.len());
        if draw::uniform(self.rng) * (clocks.refresh_rate + clocks.jump_rate) < clocks.refresh_rate
        {
            return self.candidates.refresh(member);
        }
        let pair = [
            self.blocs.label(member),
            self.candidates.of(member, self.blocs, self.rng),
        ];
        let excess = pair.map(|slot| {
            let z = self.blocs.design.row(member);
            self.particles[slot].mean_at(&self.blocs.slots[slot], z, self.now) - self.x[member]
        });
        let sizes = pair.map(|slot| self.blocs.slots[slot].size);
        let log_ratio = log_jump_ratio(&self.field.prior, sizes, excess, self.precision());
        if self.report.count(draw::accept(self.rng, log_ratio)) {
            self.candidates.exchange(member, pair[1], self.blocs);
            for (slot, excess, sign) in [(pair[0], excess[0], -1.0), (pair[1], excess[1], 1.0)] {
                let (particle, bloc) = (&mut self.particles[slot], &mut self.blocs.slots[slot]);
                particle.advance(bloc, self.now);
                particle.count(
                    bloc,
                    self.blocs.design.row(member),
                    excess,
                    sign,
                    &self.field,
                );
                self.schedule_bloc(slot);
            }
            self.schedule_sigma();
        }
    }
}
