//! The flow of (γ, log σ, labels) for a fixed time: sticky Zig-Zag within Gibbs.

use serde::{Deserialize, Serialize};

use super::label_clocks::{Candidates, log_jump_ratio};
use super::particle::{Field, Particle, Squares};
use super::sigma_particle::SigmaParticle;
use crate::blocs::{Blocs, HasBlocs, Scales};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep};

#[derive(Debug, Clone, Copy)]
pub struct Clocks {
    pub duration: f64,
    /// Λ_K, for each member.
    pub refresh_rate: f64,
    /// Λ_S, for each member.
    pub jump_rate: f64,
}

#[derive(Serialize, Deserialize)]
pub struct StickyZigZag;

impl<M: HasBlocs> Move<M> for StickyZigZag {
    fn name(&self) -> &'static str {
        "sticky Zig-Zag"
    }

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report> {
        let ((blocs, x), clocks) = (model.blocs(state), model.bloc_model().schedule.clocks);
        blocs.forget_shares();
        let label_rate = match blocs.alive.len() {
            1 => 0.0,
            _ => x.len() as f64 * (clocks.refresh_rate + clocks.jump_rate),
        };
        let scales = blocs.scales.clone();
        let mut flow = Flow::new(blocs, &scales, x, sweep.rng);
        let mut label_event = draw::exponential(flow.rng) / label_rate;
        let mut report = Report::default();
        loop {
            sweep.watch.check()?;
            let (time, event) = flow.next_event();
            // The label clocks change nothing unless a member jumps.
            let mut jumped = false;
            while !jumped && label_event < time.min(clocks.duration) {
                flow.now = label_event;
                jumped = flow
                    .fire_label(clocks)
                    .is_some_and(|jumps| report.count(jumps));
                label_event += draw::exponential(flow.rng) / label_rate;
            }
            if jumped {
                continue;
            } else if time >= clocks.duration {
                flow.finish(clocks.duration);
                return Ok(report);
            }
            flow.now = time;
            match event {
                Event::Window(index) => flow.open_window(index),
                Event::Coefficients(slot) => _ = report.count(flow.fire_bloc(slot)?),
                Event::Sigma(index) => _ = report.count(flow.fire_sigma(index)?),
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Event {
    Window(usize),
    Sigma(usize),
    Coefficients(usize),
}

struct Flow<'a> {
    blocs: &'a mut Blocs,
    x: &'a [f64],
    rng: &'a mut Rng,
    now: f64,
    /// By slot.
    particles: Vec<Particle>,
    /// By `Blocs::sigma_index`, with the indices that are in use.
    sigmas: Vec<(SigmaParticle, Field<'a>)>,
    in_use: Vec<usize>,
    candidates: Candidates,
}

impl<'a> Flow<'a> {
    fn new(blocs: &'a mut Blocs, scales: &'a Scales, x: &'a [f64], rng: &'a mut Rng) -> Self {
        let mut in_use = Vec::from_iter(blocs.alive.iter().map(|&slot| blocs.sigma_index(slot)));
        in_use.dedup();
        let field = Field {
            scales,
            slab_at_zero: scales.prior.coefficients.log_slab_at_zero().exp(),
            sigma_guess: 0.0,
        };
        let mut sigmas = vec![(SigmaParticle::default(), field); blocs.slots.len()];
        for &index in &in_use {
            let sigma = SigmaParticle::new(blocs.slots[index].sigma, rng);
            sigmas[index].1.sigma_guess = sigma.guess();
            sigmas[index].0 = sigma;
        }
        let (mut sums, mut particles) = (
            blocs.residual_sums(x),
            vec![Particle::default(); blocs.slots.len()],
        );
        for &slot in &blocs.alive {
            let (sums, field) = (
                std::mem::take(&mut sums[slot]),
                &sigmas[blocs.sigma_index(slot)].1,
            );
            particles[slot] = Particle::new(&blocs.slots[slot], sums, field, rng);
        }
        let candidates = Candidates::new(x.len());
        let mut flow = Self {
            blocs,
            x,
            rng,
            now: 0.0,
            particles,
            sigmas,
            in_use,
            candidates,
        };
        (0..flow.in_use.len()).for_each(|k| flow.open_window(flow.in_use[k]));
        flow
    }

    fn finish(mut self, now: f64) {
        for &slot in &self.blocs.alive {
            self.particles[slot].advance(&mut self.blocs.slots[slot], now);
        }
        for index in self.in_use {
            let sigma = self.sigmas[index].0.log_sigma_at(now).exp();
            self.blocs
                .set_sigma(index, sigma.max(self.blocs.scales.sigma_min()));
        }
    }

    fn next_event(&self) -> (f64, Event) {
        let of_sigmas = self.in_use.iter().flat_map(|&index| {
            let sigma = &self.sigmas[index].0;
            [
                (sigma.window_end, Event::Window(index)),
                (sigma.next_event, Event::Sigma(index)),
            ]
        });
        let of_blocs = self
            .blocs
            .alive
            .iter()
            .map(|&slot| (self.particles[slot].next_event, Event::Coefficients(slot)));
        let events = of_sigmas.chain(of_blocs);
        events
            .reduce(|a, b| if b.0 < a.0 { b } else { a })
            .expect("there is a bloc")
    }

    /// The slots that have the `index`th σ.
    fn sharing(&self, index: usize) -> impl Iterator<Item = usize> {
        self.blocs
            .alive
            .iter()
            .copied()
            .filter(move |&slot| self.blocs.sigma_index(slot) == index)
    }

    fn squares(&self, index: usize) -> Squares {
        self.sharing(index)
            .map(|slot| self.particles[slot].squares_at(self.now))
            .sum()
    }

    fn open_window(&mut self, index: usize) {
        let members = self
            .sharing(index)
            .map(|slot| self.blocs.slots[slot].size)
            .sum();
        self.sigmas[index].0.open_window(self.now, members);
        for k in 0..self.blocs.alive.len() {
            if self.blocs.sigma_index(self.blocs.alive[k]) == index {
                self.schedule_bloc(self.blocs.alive[k]);
            }
        }
        self.schedule_sigma(index);
    }

    fn schedule_bloc(&mut self, slot: usize) {
        let (sigma, field) = &self.sigmas[self.blocs.sigma_index(slot)];
        let (particle, bloc) = (&mut self.particles[slot], &mut self.blocs.slots[slot]);
        particle.advance(bloc, self.now);
        particle.schedule(bloc, sigma.precision_range, field, self.rng);
    }

    fn schedule_sigma(&mut self, index: usize) {
        let squares = self.squares(index);
        self.sigmas[index]
            .0
            .schedule(self.now, squares, &self.blocs.scales, self.rng);
    }

    fn fire_bloc(&mut self, slot: usize) -> Result<bool> {
        let index = self.blocs.sigma_index(slot);
        let (sigma, field) = &self.sigmas[index];
        let precision = (-2.0 * sigma.log_sigma_at(self.now)).exp();
        let changed =
            self.particles[slot].fire(&mut self.blocs.slots[slot], precision, field, self.rng)?;
        self.schedule_bloc(slot);
        if changed {
            self.schedule_sigma(index);
        }
        Ok(changed)
    }

    fn fire_sigma(&mut self, index: usize) -> Result<bool> {
        let squares = self.squares(index).value;
        let changed = self.sigmas[index]
            .0
            .fire(squares, &self.blocs.scales, self.rng)?;
        self.schedule_sigma(index);
        Ok(changed)
    }

    /// Says whether a member jumped, unless it was the refresh clock that fired.
    fn fire_label(&mut self, clocks: Clocks) -> Option<bool> {
        let member = draw::index(self.rng, self.x.len());
        if draw::uniform(self.rng) * (clocks.refresh_rate + clocks.jump_rate) < clocks.refresh_rate
        {
            self.candidates.refresh(member);
            return None;
        }
        let pair = [
            self.blocs.label(member),
            self.candidates.of(member, self.blocs, self.rng),
        ];
        let excess = pair.map(|slot| {
            let z = self.blocs.design.row(member);
            self.particles[slot].mean_at(&self.blocs.slots[slot], z, self.now) - self.x[member]
        });
        let (sizes, indices) = (
            pair.map(|slot| self.blocs.slots[slot].size),
            pair.map(|slot| self.blocs.sigma_index(slot)),
        );
        let log_sigmas = indices.map(|index| self.sigmas[index].0.log_sigma_at(self.now));
        let width = self.blocs.widths.of(member);
        if !draw::accept(
            self.rng,
            log_jump_ratio(
                self.blocs.prior(),
                sizes,
                excess.map(|own| own / width),
                log_sigmas,
            ),
        ) {
            return Some(false);
        }
        self.candidates.exchange(member, pair[1], self.blocs);
        self.blocs.recount([member]);
        for (k, sign) in [-1.0, 1.0].into_iter().enumerate() {
            let (particle, bloc) = (&mut self.particles[pair[k]], &mut self.blocs.slots[pair[k]]);
            particle.advance(bloc, self.now);
            particle.count(
                bloc,
                self.blocs.design.row(member),
                excess[k],
                sign / (width * width),
                &self.sigmas[indices[k]].1,
            );
        }
        if indices[0] == indices[1] {
            pair.into_iter().for_each(|slot| self.schedule_bloc(slot));
            self.schedule_sigma(indices[0]);
        } else {
            indices
                .into_iter()
                .for_each(|index| self.open_window(index));
        }
        Some(true)
    }
}
