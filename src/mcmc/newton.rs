//! The Newton–Metropolis step: a proposal from the normal law that one Newton step fits to a log
//! density, and the verdict on it.
//!
//! With gradient g and precision Q = LL' at x, that law is N(x + Q⁻¹g, Q⁻¹), in which x has the
//! standard score ξ = −L⁻¹g. The proposal has the score aξ + √(1 − a²)·noise. At a = 0 it is an
//! independent draw; a < 0 over-relaxes, which nearly doubles a Gibbs sampler's pace along its
//! slow directions; a near 1 is a short Langevin step, safe where the normal law fits badly.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::math::draw;
use crate::math::linalg::banded::Banded;
use crate::math::rng::Rng;
use crate::run::Phase;

/// A log density's gradient and precision at a point. Each use spends them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Newton {
    pub gradient: Vec<f64>,
    pub precision: Banded,
}

impl Newton {
    #[inline(always)]
    pub fn reset(&mut self, size: usize, band: usize) {
        self.gradient.clear();
        self.gradient.resize(size, 0.0);
        self.precision.reset(size, band);
    }

    /// Adds the log density −r²/2 of a residual r with the given non-zero derivatives, taken as
    /// linear, and returns it.
    #[inline(always)]
    pub fn add_residual(&mut self, residual: f64, derivatives: &[(usize, f64)]) -> f64 {
        for &(row, derivative) in derivatives {
            self.gradient[row] -= residual * derivative;
            for &(column, other) in derivatives.iter().filter(|entry| entry.0 <= row) {
                *self.precision.at_mut(row, column) += derivative * other;
            }
        }
        -residual * residual / 2.0
    }

    /// The expansion when the leading coordinates move only along the columns of `basis`.
    pub fn restricted_to(&self, basis: &DMatrix<f64>) -> Self {
        let rest = self.gradient.len() - basis.nrows();
        let size = basis.ncols() + rest;
        let mut map = basis.clone().resize(self.gradient.len(), size, 0.0);
        map.view_mut(basis.shape(), (rest, rest))
            .fill_with_identity();
        let precision = map.tr_mul(&(self.precision.dense() * &map));
        let mut restricted = Self::default();
        restricted.reset(size, size - 1);
        restricted.gradient = map
            .tr_mul(&DVector::from_column_slice(&self.gradient))
            .data
            .into();
        for k in 0..size {
            (0..=k).for_each(|l| *restricted.precision.at_mut(k, l) = precision[(k, l)]);
        }
        restricted
    }

    /// Leaves L in `precision` and −ξ in `gradient`.
    #[inline(always)]
    fn standardise(&mut self) {
        self.precision.factor();
        self.precision.solve(&mut self.gradient);
    }

    /// The plain Newton step Q⁻¹g.
    pub fn step(&mut self) -> &[f64] {
        self.standardise();
        self.precision.solve_transposed(&mut self.gradient);
        &self.gradient
    }

    /// Draws a `step` from the point where the log density is `value`. At `a` = 0, if the log
    /// density is quadratic, that is an exact draw.
    #[inline(always)]
    pub fn propose(&mut self, value: f64, a: f64, step: &mut [f64], rng: &mut Rng) -> Proposal {
        self.standardise();
        let (spread, mut squares) = ((1.0 - a * a).sqrt(), 0.0);
        for (step, score) in step.iter_mut().zip(&self.gradient) {
            let noise = draw::normal(rng);
            squares += noise * noise;
            *step = (1.0 - a) * score + spread * noise;
        }
        self.precision.solve_transposed(step);
        Proposal {
            a,
            value,
            log_forward: self.precision.log_determinant() - squares / 2.0,
        }
    }

    /// At the point that `step` led to, the log density of proposing the way back.
    #[inline(always)]
    fn log_backward(&mut self, a: f64, step: &[f64]) -> f64 {
        self.standardise();
        let mut squares = 0.0;
        for (row, score) in self.gradient.iter().enumerate() {
            squares += (self.precision.transposed_times(step, row) + (1.0 - a) * score).powi(2);
        }
        self.precision.log_determinant() - squares / (2.0 * (1.0 - a * a))
    }
}

/// A step that awaits its verdict. Many can wait together, for one pass over the data.
#[derive(Debug, Clone, Copy)]
pub struct Proposal {
    a: f64,
    value: f64,
    /// The step's log density, up to a term in `a` alone.
    log_forward: f64,
}

/// How a proposal is judged.
pub enum Rule<'a> {
    Metropolis,
    /// Metropolis's rule, which also tunes later proposals.
    Tuning(&'a mut Relaxation),
    /// Any gain is taken as well. This brings in a start that is far out, and is not exact.
    Climbing,
}

impl Proposal {
    /// Counts the log ratio of the backward to the forward chance of any other choice made.
    #[inline(always)]
    pub fn with_log_ratio(self, log_ratio: f64) -> Self {
        Self {
            log_forward: self.log_forward - log_ratio,
            ..self
        }
    }

    /// Whether to take `step`. At its end the log density, with any log Jacobian, is `value`, and
    /// has the expansion `newton`.
    #[inline(always)]
    pub fn accept(
        self,
        value: f64,
        newton: &mut Newton,
        step: &[f64],
        rule: Rule<'_>,
        rng: &mut Rng,
    ) -> bool {
        let gain = value - self.value;
        let log_ratio = gain + newton.log_backward(self.a, step) - self.log_forward;
        match rule {
            Rule::Climbing if gain > 0.0 => return true,
            Rule::Tuning(relaxation) => relaxation.adapt(self.a, log_ratio),
            _ => {}
        }
        draw::accept(rng, log_ratio)
    }
}

/// The `a` of one block of coordinates: as over-relaxed as its acceptance rate allows.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Relaxation {
    tuned: f64,
    /// Whether `a` stays at 0 or above.
    pub is_plain: bool,
    adaptations: f64,
    /// A running mean of the chance of a rejection.
    pub rejection: f64,
}

impl Relaxation {
    /// One that never over-relaxes. Where nothing holds the block back, that gains only in means,
    /// and loses in tails and in every second draw.
    pub fn plain() -> Self {
        Self {
            is_plain: true,
            ..Self::default()
        }
    }

    /// Usually the tuned value; now and then a cautious one, which frees a block from a tail. The
    /// worse the normal law fits, the more often.
    #[inline(always)]
    pub fn draw(self, rng: &mut Rng) -> f64 {
        let u = draw::uniform(rng) / (0.04 + self.rejection).min(0.3);
        if u < 1.0 { 0.999 - u * u } else { self.tuned }
    }

    /// Tunes in warm-up.
    #[inline(always)]
    pub fn rule(&mut self, phase: Phase) -> Rule<'_> {
        match phase.is_warmup() {
            true => Rule::Tuning(self),
            false => Rule::Metropolis,
        }
    }

    /// The same, but climbs while the chain settles.
    #[inline(always)]
    pub fn climbing_rule(&mut self, phase: Phase) -> Rule<'_> {
        match phase.is_settling() {
            true => Rule::Climbing,
            false => self.rule(phase),
        }
    }

    /// The pace slows, so that the value settles.
    pub(crate) fn adapt(&mut self, a: f64, log_ratio: f64) {
        if a == self.tuned {
            let chance = draw::chance(log_ratio);
            let target = if a < 0.0 { 0.9 } else { 0.72 };
            self.adaptations += 1.0;
            self.rejection += (1.0 - chance - self.rejection) / self.adaptations.min(100.0);
            let pace = 0.4 / (1.0 + 0.03 * self.adaptations);
            // Further over-relaxation adds little to means, and slows the mixing of sds.
            let least = if self.is_plain { 0.0 } else { -0.75 };
            self.tuned = (a + pace * (1.0 - a * a) * (target - chance)).clamp(least, 0.99);
        }
    }
}
