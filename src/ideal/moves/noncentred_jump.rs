//! Reversible jump in the noncentred parameterisation: blocs are born, split, merge and move, and
//! their members go along, judged by their own votes.
//!
//! Loyalists' votes say only which side of a wall they are on. Their x then lie wherever their bloc
//! does, and hold it there, so moves that leave x alone change nothing. Here each such member keeps
//! the residual (x − mean)/σ instead, and is offered every bloc at that residual.
//!
//! The proposals are judged by the members' interpolated profiles. Together they are reversible
//! under that surrogate, so one Metropolis step on its error makes the move exact.

use serde::{Deserialize, Serialize};

use crate::blocs::moments::{Moments, Tilt};
use crate::blocs::moves::reversible_jump::{Evidence, Row, reshape};
use crate::blocs::{BlocModel, Blocs};
use crate::error::Result;
use crate::ideal::Ideal;
use crate::ideal::likelihood::Profiles;
use crate::ideal::state::{Position, State};
use crate::math::draw;
use crate::math::simd::lanes::LANES;
use crate::mcmc::griddy::Grid;
use crate::run::{Move, Report, Sweep};

/// The proposals in one move.
const PROPOSALS: usize = 24;

#[derive(Default, Serialize, Deserialize)]
pub struct NoncentredJump {
    /// For each member, a running mean of the bloc's share of the precision of x. Those with
    /// over a half follow their bloc, and the move is made if they are over a tenth of all.
    pub vagueness: Vec<f64>,
    tilt: Tilt,
    #[serde(skip)]
    proposed: Position,
}

struct Followers<'a> {
    blocs: &'a Blocs,
    profiles: &'a Profiles,
    grid: Grid,
    tilt: Tilt,
    follows: Vec<bool>,
    /// The residual of a member who follows, over the bloc's σ, and the x of one who stays.
    held: Vec<f64>,
}

impl Followers<'_> {
    /// Minus a member's log likelihood, given the member's mean in a bloc with this σ.
    #[inline(always)]
    fn deviance(&self, sigma: f64) -> impl Fn(usize, f64) -> f32 {
        let (log_sigma, precision) = (sigma.ln(), sigma.powi(-2));
        move |member, mean| match (self.follows[member], self.held[member]) {
            (true, residual) => -self.surrogate(member, mean + sigma * residual) as f32,
            (false, x) => {
                ((x - mean).powi(2) * self.blocs.widths.weight(member) * precision / 2.0
                    + log_sigma) as f32
            }
        }
    }

    /// The stand-in for a member's log likelihood and part in the factor.
    #[inline(always)]
    fn surrogate(&self, member: usize, x: f64) -> f64 {
        f64::from(self.grid.interpolate(self.profiles.row(member), x)) + self.tilt.at(x)
    }
}

impl Evidence for Followers<'_> {
    const FOLLOWS: bool = true;

    fn deviances(&self, gamma: &[f64], sigma: f64) -> Vec<Row> {
        let mut rows = vec![[0.0; LANES]; self.held.len().div_ceil(LANES)];
        let deviance = self.deviance(sigma);
        for (block, row) in rows.iter_mut().enumerate() {
            let members =
                (block * LANES..self.held.len()).zip(self.blocs.design.means(block, gamma));
            row.iter_mut()
                .zip(members)
                .for_each(|(own, (member, mean))| *own = deviance(member, mean));
        }
        rows
    }

    fn some_deviances(
        &self,
        members: &[usize],
        means: impl Iterator<Item = f64>,
        sigma: f64,
        deviances: &mut [f32],
    ) {
        let deviance = self.deviance(sigma);
        deviances
            .iter_mut()
            .zip(members.iter().zip(means))
            .for_each(|(own, (&member, mean))| *own = deviance(member, mean));
    }

    fn line(_: f64) -> [f64; 2] {
        [0.0, -1.0]
    }
}

impl Move<Ideal<BlocModel>> for NoncentredJump {
    fn name(&self) -> &'static str {
        "noncentred reversible jump"
    }

    fn apply(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let context = &model.context(&state.usual_information, sweep);
        let blocs = &mut state.prior;
        if sweep.phase.is_warmup() {
            self.tilt
                .follow(Moments::of(&blocs.scales, &state.position.params().x).tilt());
            self.vagueness.resize(model.votes.rows, 0.5);
            for (member, (own, usual)) in self
                .vagueness
                .iter_mut()
                .zip(context.usual_information)
                .enumerate()
            {
                *own += 0.03 * ((1.0 + usual * blocs.own_sigma(member).powi(2)).recip() - *own);
            }
        }
        let follows = Vec::from_iter(self.vagueness.iter().map(|&own| own > 0.5));
        let is_needed = 10 * follows.iter().filter(|&&follows| follows).count() > follows.len();
        let Some(grid) = state.grid.grid.filter(|_| is_needed) else {
            return Ok(Report::SKIPPED);
        };
        let (params, current, profiles) = state.position.profiled(context, grid)?;
        let held = params
            .x
            .iter()
            .enumerate()
            .map(|(member, &x)| match follows[member] {
                true => (x - blocs.own_mean(member)) / blocs.slots[blocs.label(member)].sigma,
                false => x,
            });
        let held = held.collect();
        blocs.shares(sweep.rng);
        let followers = Followers {
            blocs,
            profiles,
            grid,
            tilt: self.tilt,
            held,
            follows,
        };
        let mut reshaped = blocs.clone();
        reshape(&mut reshaped, &followers, PROPOSALS, sweep)?;
        let mut log_ratio = -current.total() - Moments::of(&blocs.scales, &params.x).log_factor();
        let moving = self.proposed.set(params).x.iter_mut().enumerate();
        for (member, x) in moving.filter(|&(member, _)| followers.follows[member]) {
            log_ratio += followers.surrogate(member, *x);
            *x = reshaped.own_mean(member)
                + reshaped.slots[reshaped.label(member)].sigma * followers.held[member];
            log_ratio -= followers.surrogate(member, *x);
        }
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        log_ratio += likelihood.total() + Moments::of(&blocs.scales, &moved.x).log_factor();
        let accepted = draw::accept(sweep.rng, log_ratio);
        if accepted {
            *blocs = reshaped;
            state.position.accept(&mut self.proposed);
        }
        Ok(Report::one(accepted))
    }
}
