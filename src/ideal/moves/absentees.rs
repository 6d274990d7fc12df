//! Proposals of label and x from the bloc prior, for members who cast few votes.
//!
//! A few votes leave several blocs possible, and no quadratic describes them all. Proposals from
//! the prior reach each, and cost little when there are few votes to read.

use serde::{Deserialize, Serialize};

use crate::blocs::{BlocModel, Blocs};
use crate::error::Result;
use crate::ideal::state::State;
use crate::ideal::votes::record::{RowLikelihood, lowest_rows};
use crate::ideal::{Ideal, Votes};
use crate::math::draw;
use crate::run::{Move, Report, Sweep};

/// A member with under this share of the median member's votes is an absentee.
const ABSENT: f64 = 0.25;

/// How many proposals an absentee gets in a sweep.
const TRIES: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Absentees {
    rows: Vec<usize>,
}

impl Absentees {
    pub fn of(votes: &Votes) -> Self {
        Self {
            rows: lowest_rows(0..votes.rows, &votes.counts(), ABSENT),
        }
    }
}

impl Move<Ideal<BlocModel>> for Absentees {
    fn name(&self) -> &'static str {
        "absentees"
    }

    fn apply(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        if self.rows.is_empty() {
            return Ok(Report::SKIPPED);
        }
        let (blocs, params, rng) = (
            &mut state.prior,
            state.position.params_mut(),
            &mut *sweep.rng,
        );
        let (shares, mut likelihood, mut report) = (
            blocs.shares(rng),
            RowLikelihood::new(&model.votes, &model.items, params),
            Report::default(),
        );
        for &row in &self.rows {
            likelihood.choose(row);
            let mut log_likelihood = |x: f64| likelihood.expand(&[x])[0];
            let mut value = log_likelihood(params.x[row]);
            for _ in 0..TRIES {
                let slot = blocs.alive[draw::categorical(rng, shares.iter().copied())];
                let x = blocs.mean(row, slot) + blocs.sigma * draw::normal(rng);
                let proposed = log_likelihood(x);
                if report.count(draw::accept(rng, proposed - value)) {
                    (params.x[row], value) = (x, proposed);
                    blocs.assign(row, slot);
                }
            }
        }
        Ok(report)
    }
}
