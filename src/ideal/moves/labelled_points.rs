//! The joint Newton–Metropolis step in each member's label and x, under the bloc prior.
//!
//! A bloc is proposed, and then x within it. A member with few votes is thus proposed from the
//! prior mixture.

use serde::{Deserialize, Serialize};

use crate::blocs::{BlocModel, Blocs, Membership};
use crate::error::Result;
use crate::ideal::Ideal;
use crate::ideal::likelihood::{Expansion, Expansions};
use crate::ideal::state::{Position, State};
use crate::mcmc::newton::Newton;
use crate::run::{Move, Report, Sweep};

#[derive(Default, Serialize, Deserialize)]
pub struct LabelledPoints {
    #[serde(skip)]
    proposed: Position,
}

/// Each bloc's chance, if each member's likelihood were the quadratic that matches it at x.
fn label_chances(blocs: &Blocs, shares: &[f64], x: &[f64], likelihood: &Expansions) -> Membership {
    let variance = blocs.sigma.powi(2);
    Membership::new(blocs, shares, x, |member| {
        let votes = likelihood.row(member);
        let damping = (1.0 + votes.information[0] * variance).recip();
        [votes.gradient[0] * damping, votes.information[0] * damping]
    })
}

/// Fills `newton` with the expansion of a member's log posterior within a bloc. `residual` is x
/// less the member's mean in that bloc.
#[inline(always)]
fn expand(residual: f64, precision: f64, votes: Expansion<'_>, newton: &mut Newton) {
    newton.reset(1, 0);
    newton.gradient[0] = votes.gradient[0] - residual * precision;
    *newton.precision.at_mut(0, 0) = votes.information[0] + precision;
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
        let (blocs, rng) = (&mut state.prior, &mut *sweep.rng);
        let (shares, precision) = (blocs.shares(rng), blocs.sigma.powi(-2));
        let log_shares = Vec::from_iter(shares.iter().map(|share| share.ln()));
        let log_posterior = |votes: Expansion<'_>, bloc: usize, residual: f64| {
            votes.value + log_shares[bloc] - residual * residual * precision / 2.0
        };
        let mut place = vec![0; blocs.slots.len()];
        blocs
            .alive
            .iter()
            .enumerate()
            .for_each(|(bloc, &slot)| place[slot] = bloc);
        let (params, current) = state.position.evaluated(context)?;
        let (mut newton, chances) = (
            Newton::default(),
            label_chances(blocs, &shares, &params.x, current),
        );
        let members = self.proposed.set(params).x.iter_mut().enumerate();
        let proposals = Vec::from_iter(members.map(|(member, x)| {
            let (from, to, mut step) =
                (place[blocs.label(member)], chances.draw(member, rng), [0.0]);
            let a = if to == from {
                state.relaxations[member].draw(rng)
            } else {
                0.0
            };
            let value = log_posterior(current.row(member), from, *x - blocs.own_mean(member));
            expand(
                *x - blocs.mean(member, blocs.alive[to]),
                precision,
                current.row(member),
                &mut newton,
            );
            let proposal = newton.propose(value, a, &mut step, rng);
            *x += step[0];
            ([from, to], proposal)
        }));
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        let chances_back = label_chances(blocs, &shares, &moved.x, likelihood);
        let (x, mut report) = (&mut state.position.params_mut().x, Report::default());
        for (member, ([from, to], proposal)) in proposals.into_iter().enumerate() {
            let (new, votes) = (moved.x[member], likelihood.row(member));
            let value = log_posterior(votes, to, new - blocs.mean(member, blocs.alive[to]));
            expand(new - blocs.own_mean(member), precision, votes, &mut newton);
            let proposal = proposal
                .with_log_ratio((chances_back.of(member, from) / chances.of(member, to)).ln());
            let rule = state.relaxations[member].climbing_rule(sweep.phase);
            if report.count(proposal.accept(value, &mut newton, &[new - x[member]], rule, rng)) {
                x[member] = new;
                blocs.assign(member, blocs.alive[to]);
            }
        }
        Ok(report)
    }
}
