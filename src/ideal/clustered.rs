//! The joint step in (label, x) under the bloc prior.

use super::context::Context;
use super::likelihood::{Expansion, Expansions};
use super::params::Params;
use super::votes::Votes;
use super::voting_record::{ItemLanes, VotingRecord, lowest_rows};
use crate::blocs::{Blocs, Chances};
use crate::chains::Rng;
use crate::error::Result;
use crate::math::draw;
use crate::math::newton::{Newton, Relaxation};

/// A member with under this share of the median member's votes is an absentee.
const ABSENT: f64 = 0.25;

/// How many proposals from the prior an absentee gets in a sweep.
const TRIES: usize = 12;

#[derive(Debug, Clone)]
pub struct Clustered {
    pub blocs: Blocs,
    relaxations: Vec<Relaxation>,
    proposed: Expansions,
    absentees: Vec<VotingRecord>,
}

/// Each bloc's chance, if each member's likelihood were the quadratic that matches it at x.
fn label_chances(blocs: &Blocs, x: &[f64], likelihood: &Expansions) -> Chances {
    let variance = blocs.sigma.powi(2);
    Chances::new(blocs, x, |member| {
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

impl Clustered {
    pub fn new(blocs: Blocs, votes: &Votes) -> Self {
        Self {
            absentees: lowest_rows(votes, 0..votes.rows, &votes.counts(), ABSENT),
            relaxations: vec![Relaxation::default(); blocs.design.members],
            proposed: Expansions::default(),
            blocs,
        }
    }

    /// One Metropolis step for each member: a bloc is proposed, and then x within it. A member with
    /// few votes is thus proposed from the prior mixture. `current` is left out of date.
    pub fn update_points(
        &mut self,
        context: &Context<'_>,
        params: &mut Params,
        current: &Expansions,
        rng: &mut Rng,
    ) -> Result<()> {
        let blocs = &mut self.blocs;
        let precision = blocs.sigma.powi(-2);
        let mut place = vec![0; blocs.slots.len()];
        blocs
            .alive
            .iter()
            .enumerate()
            .for_each(|(bloc, &slot)| place[slot] = bloc);
        let (mut newton, mut x) = (Newton::default(), params.x.clone());
        let chances = label_chances(blocs, &x, current);
        let forward = Vec::from_iter(x.iter_mut().enumerate().map(|(member, x)| {
            let (from, to, mut step) =
                (place[blocs.label(member)], chances.draw(member, rng), [0.0]);
            let a = if to == from {
                self.relaxations[member].draw(rng)
            } else {
                0.0
            };
            expand(
                *x - blocs.mean(member, blocs.alive[to]),
                precision,
                current.row(member),
                &mut newton,
            );
            let there = newton.propose(a, &mut step, rng);
            *x += step[0];
            ([from, to], a, there)
        }));
        self.proposed.evaluate(context, &x, &params.items, false)?;
        let chances_back = label_chances(blocs, &x, &self.proposed);
        let log_shares = Vec::from_iter(blocs.blocs().map(|bloc| bloc.share.ln()));
        for (member, ([from, to], a, there)) in forward.into_iter().enumerate() {
            let (old, new, votes) = (params.x[member], x[member], self.proposed.row(member));
            let (left, joined) = (blocs.own_mean(member), blocs.mean(member, blocs.alive[to]));
            let gain = votes.value - current.row(member).value + log_shares[to] - log_shares[from]
                + ((old - left).powi(2) - (new - joined).powi(2)) * precision / 2.0;
            expand(new - left, precision, votes, &mut newton);
            let log_ratio = gain
                + (chances_back.of(member, from) / chances.of(member, to)).ln()
                + newton.log_density_back(a, &[new - old])
                - there;
            if context.settle(&mut self.relaxations[member], a, gain, log_ratio)
                || draw::accept(rng, log_ratio)
            {
                params.x[member] = new;
                blocs.assign(member, blocs.alive[to]);
            }
        }
        self.move_absentees(context, params, rng);
        Ok(())
    }

    /// A few votes leave several blocs possible, and no quadratic describes them all. Proposals
    /// from the prior reach each, and cost little when there are few votes to read.
    fn move_absentees(&mut self, context: &Context<'_>, params: &mut Params, rng: &mut Rng) {
        if self.absentees.is_empty() {
            return;
        }
        let (blocs, items) = (&mut self.blocs, ItemLanes::new(params));
        for record in &self.absentees {
            let log_likelihood = |x: f64| record.expand(context.model, &items, &[x])[0];
            let mut value = log_likelihood(params.x[record.row]);
            for _ in 0..TRIES {
                let slot =
                    blocs.alive[draw::categorical(rng, blocs.blocs().map(|bloc| bloc.share))];
                let x = blocs.mean(record.row, slot) + blocs.sigma * draw::normal(rng);
                let proposed = log_likelihood(x);
                if draw::accept(rng, proposed - value) {
                    (params.x[record.row], value) = (x, proposed);
                    blocs.assign(record.row, slot);
                }
            }
        }
    }
}
