//! Multiplies all the coefficients by one factor. Where the outcomes are nearly separated, the
//! posterior is long in that direction.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::mcmc::slice::slice;
use crate::probit::selection::{Selection, State};
use crate::run::{Move, Report, Sweep};

#[derive(Serialize, Deserialize)]
pub struct Rescale;

impl Move<Selection> for Rescale {
    fn name(&self) -> &'static str {
        "rescale"
    }

    fn apply(
        &mut self,
        model: &Selection,
        state: &mut State,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (columns, beta) = (&model.columns, &mut state.beta);
        let moving = Vec::from_iter(beta.iter().copied().filter(|&value| value != 0.0));
        if moving.is_empty() {
            return Ok(Report::SKIPPED);
        }
        let here = columns.local(beta);
        let (effects, scaled) = (columns.without_offset(&here.t), RefCell::new(here.clone()));
        let log_density = |log: f64| {
            let (factor, scaled) = (log.exp(), &mut scaled.borrow_mut());
            let values = beta.iter().map(|value| value * factor);
            columns.shift(&here, (factor - 1.0, &effects), values, scaled);
            let prior = moving
                .iter()
                .map(|value| log + model.prior.log_slab_shape(value * factor));
            scaled.log_likelihood + prior.sum::<f64>()
        };
        let width = (8.0 / columns.total.sqrt()).min(1.0);
        let factor = slice(sweep.rng, width, log_density).exp();
        beta.iter_mut().for_each(|value| *value *= factor);
        Ok(Report::drawn(1))
    }
}
