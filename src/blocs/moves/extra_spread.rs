//! A slice step for each group's log η, given the members' residuals.

use serde::{Deserialize, Serialize};

use crate::blocs::HasBlocs;
use crate::blocs::widths::Widths;
use crate::error::Result;
use crate::mcmc::slice::slice;
use crate::run::{Move, Report, Sweep};

/// In a chain's first sweeps of warm-up each η is put back to its usual value. Wings then form first:
/// a chain drops a needless one far sooner than it finds one that a wide level hides.
const HELD_SWEEPS: usize = 80;

#[derive(Default, Serialize, Deserialize)]
pub struct ExtraSpread {
    held: usize,
}

impl<M: HasBlocs> Move<M> for ExtraSpread {
    fn name(&self) -> &'static str {
        "levels' spread"
    }

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report> {
        let (blocs, x) = model.blocs(state);
        if self.held < HELD_SWEEPS && sweep.phase.is_early() {
            let groups = blocs.widths.logs().len();
            blocs.set_extras(vec![Widths::usual_log(groups); groups]);
            self.held += 1;
            return Ok(Report::SKIPPED);
        }
        // Each member's τ², and squared residual in units of the bloc's σ.
        let mut members = Vec::from_iter(x.iter().enumerate().map(|(member, x)| {
            let residual = (x - blocs.own_mean(member)) / blocs.slots[blocs.label(member)].sigma;
            [blocs.widths.of(member).powi(2), residual * residual]
        }));
        let mut logs = blocs.widths.logs().to_vec();
        for (group, log) in blocs.design.groups.members.iter().zip(&mut logs) {
            let extra = (2.0 * *log).exp();
            // Runs of members with one τ, as all are under one factor, cost one logarithm.
            let mut runs = Vec::<[f64; 3]>::new();
            for &member in group {
                let [variance, square] = members[member];
                match runs.last_mut().filter(|run| run[0] == variance) {
                    Some(run) => *run = [variance, run[1] + 1.0, run[2] + square],
                    None => runs.push([variance, 1.0, square]),
                }
            }
            let growth = |step: f64| extra * (2.0 * step).exp_m1();
            let step = slice(sweep.rng, 2.0, |step| {
                let growth = growth(step);
                let deviances = runs.iter().map(|[variance, count, squares]| {
                    count * (variance + growth).ln() + squares / (variance + growth)
                });
                -(deviances.sum::<f64>() + blocs.widths.standard(*log + step).powi(2)) / 2.0
            });
            let growth = growth(step);
            group
                .iter()
                .for_each(|&member| members[member][0] += growth);
            *log += step;
        }
        let steps = logs.len();
        blocs.set_extras(logs);
        Ok(Report::drawn(steps))
    }
}
