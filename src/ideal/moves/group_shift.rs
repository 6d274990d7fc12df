//! A Newton–Metropolis step that moves one group against the others, by an amount for each period,
//! with the drifts following. Where members' own steps are small, x and the drifts otherwise pin
//! each other.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ideal::likelihood::Expansions;
use crate::ideal::params::Params;
use crate::ideal::priors::drift::{Response, follow, release};
use crate::ideal::priors::hyper::Hyper;
use crate::ideal::state::{Position, State};
use crate::ideal::{Ideal, Paths};
use crate::mcmc::newton::{Newton, Relaxation};
use crate::run::{Move, Report, Sweep};

#[derive(Default, Serialize, Deserialize)]
pub struct GroupShift {
    /// The groups take turns.
    group: usize,
    relaxation: Relaxation,
    #[serde(skip)]
    proposed: Position,
}

/// The expansion of the log posterior in those amounts, and the prior's part of its gradient.
fn expand(
    (paths, hyper): (&Paths, &Hyper),
    (params, likelihood): (&Params, &Expansions),
    contrast: &[f64],
) -> (Newton, Vec<f64>, Vec<Response>) {
    let periods = Vec::from_iter(0..paths.era.len());
    let paths = paths.given(hyper).into_owned().in_eras(periods);
    let mut form = paths.quadratic(params, 0, |row| contrast[row]);
    let responses = release((&paths, hyper), &params.x, |row| contrast[row], &mut form);
    let of_prior = form.gradient.clone();
    for (row, (&t, pace)) in paths.row_period.iter().zip(contrast).enumerate() {
        form.gradient[t] += pace * likelihood.row(row).gradient[0];
        *form.precision.at_mut(t, t) += pace * pace * likelihood.row(row).information[0];
    }
    // A period in which the group has no member would have no precision at all.
    (0..paths.eras).for_each(|t| *form.precision.at_mut(t, t) += 1.0);
    (form, of_prior, responses)
}

impl Move<Ideal<Paths>> for GroupShift {
    fn name(&self) -> &'static str {
        "group shift"
    }

    fn apply(
        &mut self,
        model: &Ideal<Paths>,
        state: &mut State<Hyper>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (context, paths) = (
            &model.context(&state.usual_information, sweep),
            &model.points,
        );
        self.group = (self.group + 1) % paths.hyper.contrasts.len();
        let (contrast, mut hyper) = (&paths.hyper.contrasts[self.group], state.prior.clone());
        let (params, current) = state.position.evaluated(context)?;
        let (mut newton, before, responses) = expand((paths, &hyper), (params, current), contrast);
        let (mut step, a) = (vec![0.0; before.len()], self.relaxation.draw(sweep.rng));
        let proposal = newton.propose(current.total(), a, &mut step, sweep.rng);
        let rows = self.proposed.set(params).x.iter_mut().zip(contrast);
        (rows.zip(&paths.row_period)).for_each(|((x, pace), &t)| *x += pace * step[t]);
        follow(&responses, |t| step[t], &mut hyper);
        let moved = self.proposed.evaluated(context)?;
        let (mut newton, after, _) = expand((paths, &hyper), moved, contrast);
        // The log prior is quadratic, so the trapezoid rule gives its gain.
        let gains = (0..step.len()).map(|t| step[t] * (before[t] + after[t]) / 2.0);
        let (value, rule) = (
            moved.1.total() + gains.sum::<f64>(),
            self.relaxation.rule(sweep.phase),
        );
        let accepted = proposal.accept(value, &mut newton, &step, rule, sweep.rng);
        if accepted {
            state.position.accept(&mut self.proposed);
            state.prior = hyper;
        }
        Ok(Report::one(accepted))
    }
}
