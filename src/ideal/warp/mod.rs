//! A Metropolis step that deforms the whole line at once.
//!
//! Alternating between items and ideal points is slow to widen the gap between parties or to
//! stretch one wing, because each side holds the other in place. This step moves both together.
//! A deformation by −ε undoes one by ε, so the acceptance ratio is the posterior ratio times the
//! Jacobian times the ratio of the proposal densities of −ε and ε.

mod field;
mod fit;

use nalgebra::DVector;

pub use field::Field;

use super::context::Context;
use super::likelihood::Expansions;
use super::params::Params;
use crate::chains::Rng;
use crate::error::Result;
use crate::math::draw;
use crate::math::newton::{Newton, Relaxation};
use crate::trace::Phase;

/// A field is fitted to this many states, this many sweeps apart.
const STATES: usize = 10;
const SPACING: usize = 4;

/// The prior on x, with any parameters of its own that move along. In a step they follow the
/// weights of the modes, and the first, if there is one, is the log of the prior's scale.
pub trait Companion {
    fn size(&self) -> usize {
        0
    }

    /// Adds the expansion of the log prior at `x`, with its own parameters moved by `shift`, and
    /// returns its value.
    fn expand(&self, field: &Field, x: &[f64], shift: &[f64], newton: &mut Newton) -> f64;

    fn accept(&mut self, _shift: &[f64]) {}
}

#[derive(Debug, Clone, Default)]
pub struct Warp {
    states: Vec<Params>,
    field: Option<Field>,
    relaxation: Relaxation,
    proposed: Expansions,
}

impl Warp {
    /// Whether `update` will need the items' gradients.
    pub fn is_ready(&self) -> bool {
        self.field.is_some()
    }

    /// `current` is kept true to `params`.
    pub fn update(
        &mut self,
        context: &Context<'_>,
        params: &mut Params,
        current: &mut Expansions,
        mut prior: impl Companion,
        rng: &mut Rng,
    ) -> Result<()> {
        if let Some(field) = &self.field {
            let modes = field.modes.ncols();
            let mut step = vec![0.0; modes + prior.size()];
            let (value, mut newton) =
                expand(context, field, params, current, &prior, &step[modes..]);
            let a = self.relaxation.draw(rng);
            let there = newton.propose(a, &mut step, rng);
            let mut moved = params.clone();
            let at_knots = &field.modes * DVector::from_column_slice(&step[..modes]);
            let log_jacobian = field.deform(at_knots.as_slice(), &mut moved);
            self.proposed
                .evaluate(context, &moved.x, &moved.items, true)?;
            let (moved_value, mut newton) = expand(
                context,
                field,
                &moved,
                &self.proposed,
                &prior,
                &step[modes..],
            );
            let log_ratio =
                moved_value - value + log_jacobian + newton.log_density_back(a, &step) - there;
            if context.phase.is_warmup() {
                self.relaxation.adapt(a, log_ratio);
            }
            if draw::accept(rng, log_ratio) {
                *params = moved;
                std::mem::swap(current, &mut self.proposed);
                prior.accept(&step[modes..]);
            }
        }
        self.tune(context, params)
    }

    /// Lets every hat move. The slow modes alone have too small a Jacobian to test.
    #[cfg(test)]
    pub fn with_every_mode(mut self, relaxation: Relaxation) -> Self {
        let field = self.field.as_mut().expect("a field was fitted");
        field.modes = nalgebra::DMatrix::identity(field.knots.len(), field.knots.len());
        Self { relaxation, ..self }
    }

    /// Looks for a field a third and two thirds of the way through warm-up.
    fn tune(&mut self, context: &Context<'_>, params: &Params) -> Result<()> {
        let Phase::Warmup { sweep, of } = context.phase else {
            return Ok(());
        };
        if params.dims > 1 || of < 3 * STATES * SPACING {
            return Ok(());
        }
        let mut waits = [of / 3, 2 * of / 3]
            .into_iter()
            .filter_map(|due| due.checked_sub(sweep));
        if let Some(wait) = waits
            .next()
            .filter(|wait| wait % SPACING == 0 && wait / SPACING < STATES)
        {
            self.states.push(params.clone());
            if wait == 0 {
                self.field = Field::fit(context, &std::mem::take(&mut self.states))?;
            }
        }
        Ok(())
    }
}

/// The log posterior, and its expansion in the modes' weights and the prior's parameters.
fn expand(
    context: &Context<'_>,
    field: &Field,
    params: &Params,
    likelihood: &Expansions,
    prior: &impl Companion,
    shift: &[f64],
) -> (f64, Newton) {
    let (knots, mut newton) = (field.knots.len(), Newton::default());
    newton.reset(knots + shift.len(), knots + shift.len() - 1);
    for k in 0..knots {
        (0..=k).for_each(|l| *newton.precision.at_mut(k, l) = field.stiffness.precision.at(k, l));
    }
    // Stretching a row by b against a prior whose log scale moves by u adds the curvature (b − u)².
    for (rows, [a, b]) in field.segments() {
        let derivatives = [a, b, (knots, -1.0)].map(|(k, slope)| (k, slope * rows.sqrt()));
        newton.add_residual(0.0, &derivatives[..2 + shift.len().min(1)]);
    }
    let value = field.add_gradient(context, params, likelihood, &mut newton.gradient)
        + prior.expand(field, &params.x, shift, &mut newton);
    (value, newton.restricted_to(&field.modes))
}
