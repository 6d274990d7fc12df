//! Random-walk steps in each level's log η, with its members and its place going along.
//!
//! A party of loyalists can be tight against the wall of its votes, or wide and further out. Between
//! the two its members' x hold η back. So each follows by the bloc's share of the member's precision.
//! The steps are reversible under the profiles, and one Metropolis step judges their error.

use serde::{Deserialize, Serialize};

use crate::blocs::moments::{Moments, Tilt};
use crate::blocs::{BlocModel, Blocs};
use crate::error::Result;
use crate::ideal::Ideal;
use crate::ideal::state::{Position, State};
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep};

/// The steps for each level that is visited, and the most levels that are.
const STEPS: usize = 6;
const MAX_VISITS: usize = 12;

/// A level with more members is visited less often: its η is sharp, and costly to move.
const LARGE: f64 = 60.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Widen {
    tilt: Tilt,
    #[serde(skip)]
    proposed: Position,
}

#[derive(Clone, Copy)]
struct Member {
    row: usize,
    x: f64,
    mean: f64,
    variance: f64,
    /// The surrogate at x.
    fit: f64,
}

impl Member {
    fn log_density(self) -> f64 {
        self.fit - ((self.x - self.mean).powi(2) / self.variance + self.variance.ln()) / 2.0
    }
}

/// Steps for one `group`. Its place moves in the bloc of one of its members, if it has a coefficient
/// there. Returns how much the surrogate fell.
fn walk(
    (blocs, x): (&mut Blocs, &mut [f64]),
    group: usize,
    (information, surrogate): (&[f64], &impl Fn(usize, f64) -> f64),
    rng: &mut Rng,
) -> f64 {
    let (design, mut logs) = (blocs.design.clone(), blocs.widths.logs().to_vec());
    let rows = &design.groups.members[group];
    let mut members = Vec::from_iter(rows.iter().map(|&row| Member {
        row,
        x: x[row],
        mean: blocs.own_mean(row),
        variance: blocs.own_sigma(row).powi(2),
        fit: surrogate(row, x[row]),
    }));
    let start: f64 = members.iter().map(|own| own.fit).sum();
    let (lead, mut moved) = (draw::index(rng, rows.len()), members.clone());
    let slot = blocs.label(rows[lead]);
    let dummy = design
        .dummy_of(group)
        .filter(|level| blocs.slots[slot].gamma[level.column] != 0.0);
    let mut value: f64 = members.iter().map(|own| own.log_density()).sum();
    for _ in 0..STEPS {
        let log = logs[group] + draw::one_of(rng, &[0.25, 0.8]) * draw::normal(rng);
        let extra = (2.0 * log).exp() - (2.0 * logs[group]).exp();
        let widened =
            |own: &Member| own.variance + extra * blocs.slots[blocs.label(own.row)].sigma.powi(2);
        let (mut gamma, mut shift) = (blocs.slots[slot].gamma.clone(), 0.0);
        if let Some(level) = dummy {
            shift = 1.3
                * draw::normal(rng)
                * (widened(&members[lead]).sqrt() - members[lead].variance.sqrt());
            gamma[level.column] += shift / (level.high - level.low);
            gamma[0] -= shift * level.low / (level.high - level.low);
        }
        let (mut log_ratio, mut proposed) = (0.0, 0.0);
        for (own, new) in members.iter().zip(&mut moved) {
            let (variance, shift) = (
                widened(own),
                shift * f64::from(blocs.label(own.row) == slot),
            );
            let share = (1.0 + information[own.row] * (variance * own.variance).sqrt()).recip();
            let log_growth = share * (variance / own.variance).ln() / 2.0;
            let (middle, half) = (own.mean + shift / 2.0, share * shift / 2.0);
            let x = middle + half + log_growth.exp() * (own.x - middle + half);
            *new = Member {
                x,
                mean: own.mean + shift,
                variance,
                fit: surrogate(own.row, x),
                ..*own
            };
            (log_ratio, proposed) = (log_ratio + log_growth, proposed + new.log_density());
        }
        log_ratio += blocs.scales.log_coefficients(&gamma)
            - blocs.scales.log_coefficients(&blocs.slots[slot].gamma)
            + (blocs.widths.standard(logs[group]).powi(2) - blocs.widths.standard(log).powi(2))
                / 2.0;
        if draw::accept(rng, log_ratio + proposed - value) {
            std::mem::swap(&mut members, &mut moved);
            (logs[group], blocs.slots[slot].gamma, value) = (log, gamma, proposed);
        }
    }
    blocs.set_extras(logs);
    members.iter().for_each(|own| x[own.row] = own.x);
    start - members.iter().map(|own| own.fit).sum::<f64>()
}

impl Move<Ideal<BlocModel>> for Widen {
    fn name(&self) -> &'static str {
        "widening"
    }

    fn apply(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let context = &model.context(&state.usual_information, sweep);
        let factor = |blocs: &Blocs, x: &[f64]| Moments::of(&blocs.scales, x);
        if sweep.phase.is_warmup() {
            self.tilt
                .follow(factor(&state.prior, &state.position.params().x).tilt());
        }
        let Some(grid) = state.grid.grid.filter(|_| !sweep.phase.is_early()) else {
            return Ok(Report::SKIPPED);
        };
        let (params, current, profiles) = state.position.profiled(context, grid)?;
        let surrogate =
            |row, x| f64::from(grid.interpolate(profiles.row(row), x)) + self.tilt.at(x);
        let mut log_ratio = -current.total() - factor(&state.prior, &params.x).log_factor();
        let (mut blocs, x) = (state.prior.clone(), &mut self.proposed.set(params).x);
        let groups = &model.points.design.groups.members;
        for _ in 0..groups.len().min(MAX_VISITS) {
            let group = draw::index(sweep.rng, groups.len());
            if draw::uniform(sweep.rng) * (groups[group].len() as f64) < LARGE {
                log_ratio += walk(
                    (&mut blocs, x),
                    group,
                    (context.usual_information, &surrogate),
                    sweep.rng,
                );
            }
        }
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        let accepted = draw::accept(
            sweep.rng,
            log_ratio + likelihood.total() + factor(&blocs, &moved.x).log_factor(),
        );
        if accepted {
            state.prior = blocs;
            state.position.accept(&mut self.proposed);
        }
        Ok(Report::one(accepted))
    }
}
