//! One bloc's coefficients during a flow: a sticky Zig-Zag particle whose events cost O(q).

use crate::blocs::Scales;
use crate::blocs::state::{Bloc, add_scaled, dot};
use crate::error::Result;
use crate::math::rng::Rng;
use crate::zigzag::{LinearRate, SpikeSlab, Sticky, StickyTarget};

/// What is fixed for one bloc for a whole flow.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub scales: &'a Scales,
    /// On the slab's own scale.
    pub slab_at_zero: f64,
    /// The stand-in for σ that sets the speeds.
    pub sigma_guess: f64,
}

impl Field<'_> {
    /// About one conditional sd per unit time. It follows the size, so a jump changes it.
    fn speed(&self, size: usize) -> f64 {
        let precision = (size + 1) as f64 / self.sigma_guess.powi(2);
        let slab_scale = self.scales.unit * self.scales.prior.coefficients.slab_scale;
        (precision + slab_scale.powi(-2)).sqrt().recip()
    }
}

/// The sum of squared residuals as a quadratic in the time from now.
#[derive(Debug, Clone, Copy, Default)]
pub struct Squares {
    pub value: f64,
    pub slope: f64,
    pub half_curvature: f64,
}

impl std::iter::Sum for Squares {
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        each.fold(Self::default(), |a, b| Self {
            value: a.value + b.value,
            slope: a.slope + b.slope,
            half_curvature: a.half_curvature + b.half_curvature,
        })
    }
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

/// A frozen coefficient's density beside zero over its mass at zero. The counts are of the bloc's
/// coefficients that are moving and frozen, itself included.
pub fn density_ratio(prior: &SpikeSlab, slab_at_zero: f64, [moving, frozen]: [usize; 2]) -> f64 {
    slab_at_zero * prior.odds_of_slab(moving, frozen.saturating_sub(1))
}

/// The bloc's `gamma` and the fields here hold at `time`; the bloc is moved only when needed.
#[derive(Debug, Clone, Default)]
pub struct Particle {
    time: f64,
    sticky: Sticky,
    line: Line,
    squares: Squares,
    pub next_event: f64,
}

/// The stretch of path that the coefficients are on.
#[derive(Debug, Clone, Default)]
struct Line {
    speed: f64,
    /// Z'W(Zγ − x).
    gradient: Vec<f64>,
    /// Z'WZ · direction.
    gradient_slope: Vec<f64>,
}

/// The coefficients' posterior, while 1/σ² stays within `precision`.
struct Target<'a> {
    gamma: &'a [f64],
    line: &'a Line,
    scales: &'a Scales,
    precision: [f64; 2],
    density_ratio: f64,
}

impl<'a> Target<'a> {
    fn new(
        bloc: &'a Bloc,
        line: &'a Line,
        sticky: &Sticky,
        precision: [f64; 2],
        field: &'a Field,
    ) -> Self {
        let (scales, prior) = (field.scales, &field.scales.prior.coefficients);
        let density_ratio = density_ratio(prior, field.slab_at_zero, sticky.counts());
        Self {
            gamma: &bloc.gamma,
            line,
            scales,
            precision,
            density_ratio,
        }
    }
}

impl StickyTarget for Target<'_> {
    const NAME: &'static str = "a bloc's coefficients";

    #[inline(always)]
    fn position(&self, k: usize) -> f64 {
        self.gamma[k]
    }

    #[inline(always)]
    fn speed(&self, _: usize) -> f64 {
        self.line.speed
    }

    #[inline(always)]
    fn density_ratio(&self, k: usize) -> f64 {
        self.density_ratio / self.scales.of(k)
    }

    #[inline(always)]
    fn gradient(&self, k: usize) -> f64 {
        self.precision[0] * self.line.gradient[k] + self.scales.slab_gradient(k, self.gamma[k])
    }

    /// Z'W(Zγ − x) is linear in time, and the slab's gradient has bounded slope.
    #[inline(always)]
    fn gradient_bound(&self, k: usize, direction: f64) -> LinearRate {
        let ([low, high], fit) = (self.precision, direction * self.line.gradient[k]);
        let rise = (direction * self.line.gradient_slope[k]).max(0.0) * high;
        LinearRate {
            intercept: (fit * low).max(fit * high)
                + direction * self.scales.slab_gradient(k, self.gamma[k]),
            slope: self.line.speed
                * (rise
                    + self.scales.prior.coefficients.max_slab_curvature()
                        / self.scales.of(k).powi(2)),
        }
    }
}

impl Particle {
    pub fn new(
        bloc: &Bloc,
        (gradient, squares): (Vec<f64>, f64),
        field: &Field,
        rng: &mut Rng,
    ) -> Self {
        let (sticky, mut gradient_slope) =
            (Sticky::new(&bloc.gamma, 1, rng), vec![0.0; gradient.len()]);
        for (k, &direction) in sticky.direction().iter().enumerate() {
            if direction != 0.0 {
                add_scaled(&mut gradient_slope, direction, bloc.gram_column(k));
            }
        }
        Self {
            sticky,
            line: Line {
                speed: field.speed(bloc.size),
                gradient,
                gradient_slope,
            },
            squares: Squares {
                value: squares,
                ..Squares::default()
            },
            ..Self::default()
        }
    }

    pub fn squares_at(&self, now: f64) -> Squares {
        self.squares.after(now - self.time)
    }

    pub fn mean_at(&self, bloc: &Bloc, z: &[f64], now: f64) -> f64 {
        dot(z, &bloc.gamma) + self.line.speed * (now - self.time) * dot(z, self.sticky.direction())
    }

    pub fn advance(&mut self, bloc: &mut Bloc, now: f64) {
        let distance = self.line.speed * (now - self.time);
        add_scaled(&mut bloc.gamma, distance, self.sticky.direction());
        add_scaled(&mut self.line.gradient, distance, &self.line.gradient_slope);
        self.squares = self.squares_at(now);
        self.time = now;
    }

    /// After a member with covariates `z` and Zγ − x = `excess` has joined with `weight`, or left with minus that.
    pub fn count(&mut self, bloc: &Bloc, z: &[f64], excess: f64, weight: f64, field: &Field) {
        add_scaled(&mut self.line.gradient, weight * excess, z);
        add_scaled(
            &mut self.line.gradient_slope,
            weight * dot(z, self.sticky.direction()),
            z,
        );
        self.squares.value += weight * excess * excess;
        self.line.speed = field.speed(bloc.size);
    }

    /// Draws the next event, for as long as 1/σ² stays within `precision`.
    pub fn schedule(&mut self, bloc: &Bloc, precision: [f64; 2], field: &Field, rng: &mut Rng) {
        let target = Target::new(bloc, &self.line, &self.sticky, precision, field);
        self.next_event = self.time + self.sticky.schedule(&target, rng);
        let (line, direction) = (&self.line, self.sticky.direction());
        self.squares.slope = 2.0 * line.speed * dot(direction, &line.gradient);
        self.squares.half_curvature = line.speed.powi(2) * dot(direction, &line.gradient_slope);
    }

    /// Carries out the scheduled event, with 1/σ² = `precision`. Says whether anything changed.
    pub fn fire(
        &mut self,
        bloc: &mut Bloc,
        precision: f64,
        field: &Field,
        rng: &mut Rng,
    ) -> Result<bool> {
        self.advance(bloc, self.next_event);
        let target = Target::new(bloc, &self.line, &self.sticky, [precision; 2], field);
        let Some(event) = self.sticky.fire(&target, rng)? else {
            return Ok(false);
        };
        if event.froze {
            bloc.gamma[event.k] = 0.0;
        }
        add_scaled(
            &mut self.line.gradient_slope,
            event.change,
            bloc.gram_column(event.k),
        );
        Ok(true)
    }
}
