//! A Metropolis step that deforms the whole line at once.
//!
//! Alternating between items and ideal points is slow to widen the gap between parties or to
//! stretch one wing, because each side holds the other in place. This step moves both together.
//! A deformation by −ε undoes one by ε, so the acceptance ratio is the posterior ratio times the
//! Jacobian times the ratio of the proposal densities of −ε and ε.

mod field;
mod fit;
mod items;

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

pub use field::Field;
pub use items::{field_costs, item_slopes, rejected_sides, undo_field};

use crate::error::Result;
use crate::ideal::context::Context;
use crate::ideal::likelihood::Expansions;
use crate::ideal::params::Params;
use crate::ideal::state::{Position, State};
use crate::ideal::{Ideal, PointPrior};
use crate::mcmc::newton::{Newton, Relaxation};
use crate::run::{Move, Report, Sweep};

/// The prior on x, with any parameters of its own that move along. In a step they follow the
/// weights of the modes.
pub trait Companion {
    fn size(&self) -> usize {
        0
    }

    /// Adds the expansion of the log prior at `x`, with its own parameters moved by `shift`, and
    /// returns its value. Stretching a row by b, against a prior whose log sd moves by u, adds the
    /// curvature (b − u)².
    fn expand(&self, field: &Field, x: &[f64], shift: &[f64], newton: &mut Newton) -> f64;

    fn accept(&mut self, _shift: &[f64]) {}
}

#[derive(Default, Serialize, Deserialize)]
pub struct Warp {
    /// States from warm-up, to which the next field is fitted.
    snapshots: Vec<Params>,
    field: Option<Field>,
    relaxation: Relaxation,
    #[serde(skip)]
    proposed: Position,
}

impl<P: PointPrior> Move<Ideal<P>> for Warp {
    fn name(&self) -> &'static str {
        "warp"
    }

    fn apply(
        &mut self,
        model: &Ideal<P>,
        state: &mut State<P::State>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let context = &model.context(&state.usual_information, sweep);
        let mut report = Report::SKIPPED;
        if let Some(field) = &self.field {
            let (mut prior, modes) = (
                model.points.companion(&mut state.prior),
                field.modes.ncols(),
            );
            let mut step = vec![0.0; modes + prior.size()];
            let (params, current) = state.position.evaluated_with_items(context)?;
            let (value, mut newton) =
                expand(context, field, params, current, &prior, &step[modes..]);
            let proposal =
                newton.propose(value, self.relaxation.draw(sweep.rng), &mut step, sweep.rng);
            let at_knots = &field.modes * DVector::from_column_slice(&step[..modes]);
            let log_jacobian = field.deform(at_knots.as_slice(), self.proposed.set(params));
            let (moved, likelihood) = self.proposed.evaluated_with_items(context)?;
            let (value, mut newton) =
                expand(context, field, moved, likelihood, &prior, &step[modes..]);
            let rule = self.relaxation.rule(sweep.phase);
            if report.count(proposal.accept(
                value + log_jacobian,
                &mut newton,
                &step,
                rule,
                sweep.rng,
            )) {
                state.position.accept(&mut self.proposed);
                prior.accept(&step[modes..]);
            }
        }
        if let Some(is_last) = sweep.phase.snapshot() {
            self.snapshots.push(state.position.params().clone());
            if is_last {
                let has_parameters = model.points.companion(&mut state.prior).size() > 0;
                self.field = Field::fit(
                    context,
                    &std::mem::take(&mut self.snapshots),
                    has_parameters,
                )?;
            }
        }
        Ok(report)
    }
}

#[cfg(test)]
impl Warp {
    /// Lets every hat move. The slow modes alone have too small a Jacobian to test.
    pub fn with_every_mode(context: &Context<'_>, params: &Params, relaxation: Relaxation) -> Self {
        let field = Field::of_hats(context, std::slice::from_ref(params)).unwrap();
        Self {
            field: field.map(|(field, _)| field),
            relaxation,
            ..Self::default()
        }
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
    let value = field.add_gradient(context, params, likelihood, &mut newton.gradient)
        + prior.expand(field, &params.x, shift, &mut newton);
    (value, newton.restricted_to(&field.modes))
}
