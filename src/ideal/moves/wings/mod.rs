//! Reversible jump between a party that is wide and one that has a wing.
//!
//! With party as a covariate, a wing needs a twin of the whole bloc that differs in that party alone,
//! and the party's η must fall as the twin appears. No blind proposal finds that. Here each level's
//! gap and η are drawn from nearly their conditional, with the labels and x summed out. One bloc
//! parts, two join, or two are parted anew.
//!
//! The sums use the members' interpolated profiles, so a second Metropolis step judges their error.

mod cohort;
mod family;
mod lattice;
mod proposal;
mod twins;

use serde::{Deserialize, Serialize};

use crate::blocs::moments::{Moments, Tilt};
use crate::blocs::{BlocModel, Blocs};
use crate::error::Result;
use crate::ideal::Ideal;
use crate::ideal::state::{Position, State};
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep};
use family::{Family, Outcome};
use proposal::Proposer;

/// Blocs with fewer members are left to the other moves.
const LEAST_MEMBERS: usize = 6;

/// If a long warm-up sees a log ratio within this of zero, two accounts of the votes are close, and
/// each sweep has this many more picks.
const CLOSE: f64 = 7.0;
const MORE_PICKS: usize = 7;

#[derive(Default, Serialize, Deserialize)]
pub struct Wings {
    is_close: bool,
    tilt: Tilt,
    #[serde(skip)]
    proposed: Position,
}

/// The slots to reshape with their shares, the larger first, and whether two blocs are to come of
/// them. There are none if the move that was picked cannot be made, and then nor can its reverse.
fn pick(blocs: &mut Blocs, rng: &mut Rng) -> Option<(Vec<(usize, f64)>, bool)> {
    let shares = blocs.shares(rng);
    let mut left = Vec::from_iter(blocs.alive.iter().copied().zip(shares));
    let (before, after) = draw::one_of(rng, &[(1, 2), (2, 1), (2, 2)]);
    if before > left.len() || left.len() + after - before > blocs.prior().max_blocs {
        return None;
    }
    let mut picked =
        Vec::from_iter((0..before).map(|_| left.swap_remove(draw::index(rng, left.len()))));
    picked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let zeros = |at: usize| {
        blocs.slots[picked[at].0]
            .gamma
            .iter()
            .map(|&value| value == 0.0)
    };
    let members: usize = picked.iter().map(|own| blocs.slots[own.0].size).sum();
    let is_possible = members >= LEAST_MEMBERS && zeros(0).eq(zeros(before - 1));
    is_possible.then_some((picked, after == 2))
}

/// Puts `outcome` in the place of the `picked` blocs. `labels` has its members' blocs.
fn adopt(
    blocs: &mut Blocs,
    picked: &[(usize, f64)],
    outcome: Outcome,
    labels: Vec<(usize, usize)>,
) {
    let mut slots = Vec::from_iter(picked.iter().map(|own| own.0));
    blocs.alive.retain(|slot| !slots[1..].contains(slot));
    if outcome.blocs.len() == 2 {
        slots.extend(blocs.free_slot());
        blocs.alive.push(slots[1]);
    }
    for (&slot, bloc) in slots.iter().zip(outcome.blocs) {
        blocs.set_share(slot, bloc.share);
        blocs.set_sigma(slot, bloc.sigma);
        blocs.slots[slot].gamma = bloc.gamma;
    }
    (labels.into_iter()).for_each(|(member, bloc)| blocs.assign(member, slots[bloc]));
    blocs.widths = outcome.widths;
}

impl Wings {
    /// Whether it is accepted, if there is a proposal.
    fn attempt(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Option<bool>> {
        let context = &model.context(&state.usual_information, sweep);
        let (blocs, rng) = (&mut state.prior, &mut *sweep.rng);
        let Some((grid, (picked, ends_parted))) = state.grid.grid.zip(pick(blocs, rng)) else {
            return Ok(None);
        };
        let factor = draw::index(rng, blocs.design.groups.of(0).len());
        let (params, current, profiles) = state.position.profiled(context, grid)?;
        let surrogate =
            |row, x| f64::from(grid.interpolate(profiles.row(row), x)) + self.tilt.at(x);
        let (family, mut old) = Family::of((blocs, &params.x), (&picked, factor), surrogate);
        let (new, log_ratio) = Proposer::new(&family, rng).propose(&mut old, ends_parted, rng);
        let [old, new] = [old, new].map(|arrangement| family.outcome(arrangement));
        let log_ratio = log_ratio + family.log_density(&new) - family.log_density(&old);
        let is_jump = old.blocs.len() != new.blocs.len();
        self.is_close |= sweep.phase.is_long_warmup() && is_jump && log_ratio.abs() < CLOSE;
        if !draw::accept(rng, log_ratio) {
            return Ok(Some(false));
        }
        let before = current.total() + Moments::of(&blocs.scales, &params.x).log_factor();
        let Some((fall, labels)) =
            family.resettle([&old, &new], &mut self.proposed.set(params).x, rng)
        else {
            return Ok(Some(false));
        };
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        let after = likelihood.total() + Moments::of(&blocs.scales, &moved.x).log_factor();
        let accepted = draw::accept(rng, after - before + fall);
        if accepted {
            state.position.accept(&mut self.proposed);
            adopt(blocs, &picked, new, labels);
        }
        Ok(Some(accepted))
    }
}

impl Move<Ideal<BlocModel>> for Wings {
    fn name(&self) -> &'static str {
        "wings"
    }

    fn apply(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        if sweep.phase.is_warmup() {
            (self.tilt).follow(Moments::of(&state.prior.scales, &state.position.params().x).tilt());
        }
        let mut report = Report::default();
        for _ in 0..=MORE_PICKS * usize::from(self.is_close) {
            report += (self.attempt(model, state, sweep)?).map_or(Report::SKIPPED, Report::one);
        }
        Ok(report)
    }
}
