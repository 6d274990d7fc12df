//! A Metropolis step for σ and the coefficients in the noncentred parameterisation, which takes each
//! bloc's members along. Where the votes place members less sharply than their bloc does, x and the
//! blocs otherwise pin each other.

use serde::{Deserialize, Serialize};

use super::Companion;
use crate::blocs::{BlocModel, Blocs};
use crate::error::Result;
use crate::ideal::Ideal;
use crate::ideal::priors::carried::Carried;
use crate::ideal::state::{Position, State};
use crate::mcmc::newton::Relaxation;
use crate::run::{Move, Report, Sweep};

#[derive(Default, Serialize, Deserialize)]
pub struct Noncentred {
    /// A running mean, over warm-up, of the share of members for whom that is so.
    pub need: f64,
    relaxation: Relaxation,
    #[serde(skip)]
    proposed: Position,
}

impl Move<Ideal<BlocModel>> for Noncentred {
    fn name(&self) -> &'static str {
        "noncentred"
    }

    fn apply(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let context = &model.context(&state.usual_information, sweep);
        if sweep.phase.is_warmup() {
            let current = state.position.evaluated(context)?.1;
            let vague = (0..model.votes.rows).filter(|&i| {
                current.row(i).information[0] * state.prior.own_sigma(i).powi(2) < 1.0
            });
            self.need += 0.05 * (vague.count() as f64 / model.votes.rows as f64 - self.need);
        }
        if self.need < 0.1 {
            return Ok(Report::SKIPPED);
        }
        let (params, current) = state.position.evaluated(context)?;
        let mut carried = Carried::new(&mut state.prior);
        let mut shift = vec![0.0; carried.size()];
        let (value, mut newton) = carried.expand_noncentred(&params.x, current, &shift);
        let proposal = newton.propose(
            value,
            self.relaxation.draw(sweep.rng),
            &mut shift,
            sweep.rng,
        );
        carried.carry(&mut self.proposed.set(params).x, &shift);
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        let (value, mut newton) = carried.expand_noncentred(&moved.x, likelihood, &shift);
        let rule = self.relaxation.rule(sweep.phase);
        let accepted = proposal.accept(value, &mut newton, &shift, rule, sweep.rng);
        if accepted {
            state.position.accept(&mut self.proposed);
            carried.accept(&shift);
        }
        Ok(Report::one(accepted))
    }
}
