//! Probit regression with variable selection: each coefficient has a spike and slab prior.
//!
//! The moves work on the likelihood itself, with no latent variables. The columns should be
//! standardised, since they share one prior and one speed.

mod columns;
#[cfg(test)]
mod invariance;
mod moves;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::{BETA, Observations};
use crate::error::{Result, require};
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::schema::{Parameter, Schema, Trace};
use crate::run::{Chain, Chains, Model, Moves, Watch};
use crate::zigzag::SpikeSlab;
use columns::Columns;
use moves::{AddDelete, Rescale, Shear, StickyZigZag, Swap};

/// How many spiked coefficients are not zero.
pub const SIZE: Parameter = Parameter {
    name: "size",
    axes: &[],
    ..BETA
};

const MAX_INFORMATION: usize = 1000;

pub struct Selection {
    columns: Columns,
    /// Roughly the posterior precision with every column included, unless they are too many.
    information: Option<DMatrix<f64>>,
    prior: SpikeSlab,
    log_slab_at_zero: f64,
    /// Whether each coefficient has a spike. The others have the slab alone.
    spiked: Vec<bool>,
    candidates: usize,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    beta: Vec<f64>,
}

impl Selection {
    pub fn new(
        rows: &Observations,
        prior: SpikeSlab,
        spiked: Vec<bool>,
        watch: &Watch,
    ) -> Result<Self> {
        rows.validate()?;
        require(
            rows.cutpoints == 0 && spiked.len() == rows.columns && rows.columns > 0,
            "selection needs two categories, and must be told which columns have a spike",
        )?;
        let (columns, p) = (Columns::new(rows), rows.columns);
        let information = (p <= MAX_INFORMATION)
            .then(|| columns.information(watch))
            .transpose()?;
        // The second term is above the rounding of the first, which keeps it positive definite.
        let ridge = prior.max_slab_curvature() + 1e-6 * columns.total;
        Ok(Self {
            information: information
                .map(|matrix| matrix + DMatrix::from_diagonal_element(p, p, ridge)),
            columns,
            log_slab_at_zero: prior.log_slab_at_zero(),
            candidates: spiked.iter().filter(|&&spiked| spiked).count(),
            prior,
            spiked,
        })
    }

    pub fn start(self, seed: u64, chains: usize, watch: &Watch) -> Result<Chains<Self>> {
        Chains::start(self, seed, chains, watch, |model, _, mut rng| {
            Ok(Chain::new(model.scattered(&mut rng), model.moves(), rng))
        })
    }

    /// A small model, picked at random.
    fn scattered(&self, rng: &mut Rng) -> State {
        let share = (5.0 / self.candidates as f64).min(0.5);
        let value = |&spiked: &bool| match spiked && draw::uniform(rng) > share {
            true => 0.0,
            false => 0.3 * draw::normal(rng),
        };
        State {
            beta: self.spiked.iter().map(value).collect(),
        }
    }

    /// The spiked coefficients that are not zero.
    fn included<'a>(&'a self, beta: &'a [f64]) -> impl Iterator<Item = usize> + Clone + 'a {
        (0..beta.len()).filter(|&k| beta[k] != 0.0 && self.spiked[k])
    }

    /// The log of a coefficient's prior density beside zero over its mass at zero, given how many
    /// `others` are included.
    fn log_odds(&self, others: usize) -> f64 {
        let in_spike = (self.candidates - others).saturating_sub(1);
        self.prior.odds_of_slab(others, in_spike).ln() + self.log_slab_at_zero
    }
}

impl Model for Selection {
    type State = State;

    const STRIDE: usize = 7;

    fn schema(&self) -> Schema {
        vec![(&BETA, vec![self.spiked.len()]), (&SIZE, vec![])]
    }

    fn moves(&self) -> Moves<Self> {
        vec![
            Box::new(AddDelete),
            Box::new(Swap),
            Box::new(Shear),
            Box::new(Rescale),
            Box::new(StickyZigZag::new(self)),
        ]
    }

    fn record(&self, state: &mut State, trace: &mut Trace<'_>, _: &Watch) -> Result<()> {
        trace.float64(&BETA).copy_from_slice(&state.beta);
        trace.float64(&SIZE)[0] = self.included(&state.beta).count() as f64;
        Ok(())
    }
}
