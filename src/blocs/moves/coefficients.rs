//! Redraws each coefficient together with the intercept, keeping the bloc's mean where it is.
//!
//! A covariate that barely varies within a bloc, as party does within a party, makes a long ridge
//! with the intercept, which the flow is slow to cross. Along that line, with each slab written as
//! a normal of drawn precision, the conditional is a spike and a normal, and is drawn exactly.

use serde::{Deserialize, Serialize};

use crate::blocs::state::{add_scaled, in_slab};
use crate::blocs::{Blocs, HasBlocs};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep};

#[derive(Serialize, Deserialize)]
pub struct Coefficients;

impl<M: HasBlocs> Move<M> for Coefficients {
    fn name(&self) -> &'static str {
        "bloc coefficients"
    }

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report> {
        let (blocs, x) = model.blocs(state);
        if !model.bloc_model().schedule.redraw_coefficients || blocs.design.columns == 1 {
            return Ok(Report::SKIPPED);
        }
        redraw(blocs, x, sweep.rng);
        Ok(Report::drawn(1))
    }
}

fn redraw(blocs: &mut Blocs, x: &[f64], rng: &mut Rng) {
    let (sums, covariates) = (blocs.residual_sums(x), blocs.design.columns - 1);
    let (scales, prior) = (&blocs.scales, blocs.scales.prior);
    let draw_precision = |k: usize, value: Option<f64>, rng: &mut Rng| {
        let standard = value.map(|value| scales.standard(k, value));
        prior.coefficients.draw_slab_precision(standard, rng) / scales.of(k).powi(2)
    };
    for (bloc, (mut gradient, _)) in blocs.slots.iter_mut().zip(sums) {
        if bloc.size == 0 {
            continue;
        }
        let (precision, intercept_precision) = (
            bloc.sigma.powi(-2),
            draw_precision(0, Some(bloc.gamma[0]), rng),
        );
        let mut others = in_slab(&bloc.gamma);
        for k in 1..=covariates {
            let (old, sum) = (bloc.gamma[k], bloc.gram_column(k)[0]);
            others -= usize::from(old != 0.0);
            let own_precision = draw_precision(k, (old != 0.0).then_some(old), rng);
            // Without its own prior, the coefficient has log density linear·γ − curvature·γ²/2.
            let mean = sum / bloc.gram_column(0)[0];
            let scatter = (bloc.gram_column(k)[k] - mean * sum).max(0.0);
            let curvature = precision * scatter + intercept_precision * mean * mean;
            let linear = curvature * old - precision * (gradient[k] - mean * gradient[0])
                + intercept_precision * mean * (bloc.gamma[0] - scales.centre);
            let total = curvature + own_precision;
            let odds = prior
                .coefficients
                .odds_of_slab(others, covariates - 1 - others)
                * (own_precision / total).sqrt()
                * (linear * linear / (2.0 * total)).exp();
            let new = match draw::uniform(rng) < (1.0 + odds).recip() {
                true => 0.0,
                false => linear / total + draw::normal(rng) / total.sqrt(),
            };
            others += usize::from(new != 0.0);
            if new != old {
                bloc.gamma[k] = new;
                bloc.gamma[0] -= mean * (new - old);
                add_scaled(&mut gradient, new - old, bloc.gram_column(k));
                add_scaled(&mut gradient, -mean * (new - old), bloc.gram_column(0));
            }
        }
    }
}
