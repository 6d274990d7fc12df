//! The joint Metropolis step in each member's label and x, under the bloc prior.
//!
//! One proposal picks a bloc, as if the member's likelihood were normal, and then x within it by
//! Newton. That fails for loyalists and absentees, whose likelihood is flat far and wide. The other
//! makes a few draws from the prior, judged by the member's interpolated profile. Those steps are
//! reversible under the profile, so their result is accepted by its error.

use serde::{Deserialize, Serialize};

use crate::blocs::moments::{Moments, Tilt};
use crate::blocs::{BlocModel, Blocs, Membership};
use crate::error::Result;
use crate::ideal::Ideal;
use crate::ideal::likelihood::{Expansion, Expansions};
use crate::ideal::state::{Position, State};
use crate::math::draw;
use crate::math::rng::Rng;
use crate::mcmc::newton::{Newton, Proposal};
use crate::run::{Move, Report, Sweep};

/// The share of sweeps in which members may draw from the prior, and how many draws each makes.
const FROM_PRIOR: f64 = 0.5;
const DRAWS: usize = 4;

#[derive(Default, Serialize, Deserialize)]
pub struct LabelledPoints {
    /// For each member, a running mean of how often draws from the prior lead nowhere.
    pub failure: Vec<f64>,
    tilt: Tilt,
    #[serde(skip)]
    proposed: Position,
}

enum Pending {
    /// With the chance of the bloc that was picked.
    Newton(Proposal, f64),
    /// The log ratio, but for the log likelihood at the proposal.
    Prior(f64),
}

/// The blocs as a member's step sees them. They are counted as in `alive`.
struct Mixture<'a> {
    blocs: &'a Blocs,
    shares: Vec<f64>,
    /// For each bloc, the log of its share over its σ, and 1/σ².
    terms: Vec<[f64; 2]>,
    tilt: Tilt,
}

impl Mixture<'_> {
    /// Each bloc's chance, if each member's likelihood were the quadratic that matches it at x.
    fn chances(&self, x: &[f64], likelihood: &Expansions) -> Membership {
        // The floor keeps a flat likelihood within single precision.
        let least = 0.1 * self.blocs.scales.unit.powi(-2);
        Membership::new(self.blocs, &self.shares, x, |member| {
            let votes = likelihood.row(member);
            let variance = (votes.information[0] + least).recip();
            [votes.gradient[0] * variance, variance]
        })
    }

    #[inline(always)]
    fn residual(&self, member: usize, bloc: usize, x: f64) -> f64 {
        x - self.blocs.mean(member, self.blocs.alive[bloc])
    }

    #[inline(always)]
    fn precision(&self, member: usize, bloc: usize) -> f64 {
        self.terms[bloc][1] * self.blocs.widths.weight(member)
    }

    /// Up to a constant of the member's.
    #[inline(always)]
    fn log_prior(&self, member: usize, bloc: usize, x: f64) -> f64 {
        self.terms[bloc][0]
            - self.residual(member, bloc, x).powi(2) * self.precision(member, bloc) / 2.0
    }

    /// Fills `newton` with the expansion of a member's log posterior within a bloc.
    #[inline(always)]
    fn expand(
        &self,
        member: usize,
        bloc: usize,
        x: f64,
        votes: Expansion<'_>,
        newton: &mut Newton,
    ) {
        newton.reset(1, 0);
        newton.gradient[0] = votes.gradient[0] + self.tilt.slope(x)
            - self.residual(member, bloc, x) * self.precision(member, bloc);
        *newton.precision.at_mut(0, 0) = votes.information[0] + self.precision(member, bloc);
    }

    /// Independence steps from `bloc` and `x` under `surrogate`. Half of the proposals stay in the
    /// bloc. Returns how much the surrogate fell.
    #[inline(always)]
    fn wander(
        &self,
        member: usize,
        (bloc, x): (&mut usize, &mut f64),
        surrogate: impl Fn(f64) -> f64,
        rng: &mut Rng,
    ) -> f64 {
        let start = surrogate(*x);
        let mut value = start;
        for _ in 0..DRAWS {
            let to = if draw::coin(rng) {
                *bloc
            } else {
                draw::categorical(rng, self.shares.iter().copied())
            };
            let slot = self.blocs.alive[to];
            let sd = self.blocs.slots[slot].sigma * self.blocs.widths.of(member);
            let new = self.blocs.mean(member, slot) + sd * draw::normal(rng);
            let proposed = surrogate(new);
            if draw::accept(rng, proposed - value) {
                (*bloc, *x, value) = (to, new, proposed);
            }
        }
        start - value
    }
}

impl Move<Ideal<BlocModel>> for LabelledPoints {
    fn name(&self) -> &'static str {
        "points and labels"
    }

    fn apply(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let context = &model.context(&state.usual_information, sweep);
        let (rng, mut moments) = (
            &mut *sweep.rng,
            Moments::of(&state.prior.scales, &state.position.params().x),
        );
        if sweep.phase.is_warmup() {
            self.tilt.follow(moments.tilt());
        }
        self.failure.resize(model.votes.rows, 0.0);
        let (shares, blocs) = (state.prior.shares(rng), &state.prior);
        let terms = blocs
            .blocs()
            .zip(&shares)
            .map(|(bloc, share)| [(share / bloc.sigma).ln(), bloc.sigma.powi(-2)])
            .collect();
        let mixture = Mixture {
            blocs,
            shares,
            terms,
            tilt: self.tilt,
        };
        let mut place = vec![0; blocs.slots.len()];
        blocs
            .alive
            .iter()
            .enumerate()
            .for_each(|(bloc, &slot)| place[slot] = bloc);
        let (params, current, profiles) =
            match state.grid.grid.filter(|_| draw::uniform(rng) < FROM_PRIOR) {
                Some(grid) => state
                    .position
                    .profiled(context, grid)
                    .map(|(params, current, profiles)| (params, current, Some((grid, profiles))))?,
                None => state
                    .position
                    .evaluated(context)
                    .map(|(params, current)| (params, current, None))?,
            };
        let (mut newton, chances) = (Newton::default(), mixture.chances(&params.x, current));
        let members = self.proposed.set(params).x.iter_mut().enumerate();
        let pending = Vec::from_iter(members.map(|(member, x)| {
            let (from, votes) = (place[blocs.label(member)], current.row(member));
            if let Some((grid, profiles)) =
                profiles.filter(|_| draw::uniform(rng) > self.failure[member] - 0.2)
            {
                let surrogate =
                    |x| f64::from(grid.interpolate(profiles.row(member), x)) + mixture.tilt.at(x);
                let mut to = from;
                let fall = mixture.wander(member, (&mut to, x), surrogate, rng);
                return ([from, to], Pending::Prior(fall - votes.value));
            }
            let (to, mut step) = (chances.draw(member, rng), [0.0]);
            let a = if to == from {
                state.relaxations[member].draw(rng)
            } else {
                0.0
            };
            mixture.expand(member, to, *x, votes, &mut newton);
            let proposal = newton.propose(
                votes.value + mixture.log_prior(member, from, *x),
                a,
                &mut step,
                rng,
            );
            *x += step[0];
            (
                [from, to],
                Pending::Newton(proposal, chances.of(member, to)),
            )
        }));
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        let chances_back = mixture.chances(&moved.x, likelihood);
        let (x, mut report, mut jumps) = (
            &mut state.position.params_mut().x,
            Report::default(),
            Vec::new(),
        );
        // The factor joins the members, so each is judged with the moves before already made.
        let mut factor = moments.log_factor();
        for (member, ([from, to], pending)) in pending.into_iter().enumerate() {
            let (old, new, votes) = (x[member], moved.x[member], likelihood.row(member));
            let moved_factor = moments.moved(old, new).log_factor();
            let value = votes.value + moved_factor - factor;
            let accepted = match pending {
                Pending::Newton(proposal, chance) => {
                    mixture.expand(member, from, new, votes, &mut newton);
                    let proposal =
                        proposal.with_log_ratio((chances_back.of(member, from) / chance).ln());
                    let rule = state.relaxations[member].climbing_rule(sweep.phase);
                    proposal.accept(
                        value + mixture.log_prior(member, to, new),
                        &mut newton,
                        &[new - old],
                        rule,
                        rng,
                    )
                }
                Pending::Prior(rest) => {
                    let accepted = new != old && draw::accept(rng, value + rest);
                    if sweep.phase.is_warmup() {
                        self.failure[member] +=
                            0.05 * (f64::from(!accepted) - self.failure[member]);
                    }
                    accepted
                }
            };
            if report.count(accepted) {
                (x[member], moments, factor) = (new, moments.moved(old, new), moved_factor);
                jumps.extend((to != from).then_some((member, blocs.alive[to])));
            }
        }
        jumps
            .into_iter()
            .for_each(|(member, slot)| state.prior.assign(member, slot));
        Ok(report)
    }
}
