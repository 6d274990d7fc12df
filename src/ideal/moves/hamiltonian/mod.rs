//! Hamiltonian Monte Carlo in x, the items and the blocs' coefficients together.
//!
//! Where parties vote as one, a single rebel can decide how steep a few items are, and those how far
//! apart the parties stand. The other moves diffuse along such a ridge, and momentum runs along it.
//! Elsewhere it only doubles the cost of a sweep, so it waits for a long warm-up.

mod trajectory;

use serde::{Deserialize, Serialize};

use super::each_expansion;
use crate::blocs::{BlocModel, Blocs};
use crate::error::Result;
use crate::ideal::Ideal;
use crate::ideal::context::Context;
use crate::ideal::priors::carried::Carried;
use crate::ideal::state::{Position, State};
use crate::ideal::votes::Votes;
use crate::mcmc::leapfrog::Leapfrog;
use crate::run::{Move, Report, Sweep};
use trajectory::Trajectory;

const LEAPS: usize = 40;

/// The states whose curvature is averaged before the first trajectory.
const FIRST_STATES: usize = 20;

/// The mean curvature of the log posterior in warm-up, with x in the blocs' unit.
#[derive(Default, Serialize, Deserialize)]
struct Curvature {
    states: usize,
    /// Each row's information.
    rows: Vec<f64>,
    /// The lower triangle of each item's precision.
    items: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Hamiltonian {
    curvature: Curvature,
    leapfrog: Leapfrog,
    leaps: usize,
    /// The sweeps until the next trajectory.
    wait: usize,
    #[serde(skip)]
    proposed: Position,
}

impl Default for Hamiltonian {
    fn default() -> Self {
        Self {
            curvature: Curvature::default(),
            leapfrog: Leapfrog::new(0.2),
            leaps: LEAPS,
            wait: 0,
            proposed: Position::default(),
        }
    }
}

impl Curvature {
    /// Later states count for more.
    fn observe(&mut self, context: &Context<'_>, at: &mut Position, unit: f64) -> Result<()> {
        self.states += 1;
        let weight = 2.0 / (self.states + 1) as f64;
        let (params, likelihood) = at.evaluated(context)?;
        self.rows.resize(params.x.len(), 0.0);
        self.items.resize(3 * context.votes.items(), 0.0);
        for (row, own) in self.rows.iter_mut().enumerate() {
            *own += weight * (likelihood.row(row).information[0] * unit * unit - *own);
        }
        each_expansion(context, params, &mut self.items, |own, newton| {
            for (own, (k, l)) in own.iter_mut().zip([(0, 0), (1, 0), (1, 1)]) {
                let latest = newton.precision.at(k, l) / unit.powi((k + l) as i32);
                *own += weight * (latest - *own);
            }
        })
    }
}

/// The sweeps whose other moves cost about as much as one trajectory. Both are counted in votes.
fn period(votes: &Votes) -> usize {
    let cells: usize = (votes.slabs.iter())
        .map(|slab| slab.roster.len() * slab.items.len())
        .sum();
    (LEAPS * (cells + 30 * votes.rows)).div_ceil(7 * cells + 2500 * votes.rows)
}

impl Move<Ideal<BlocModel>> for Hamiltonian {
    fn name(&self) -> &'static str {
        "Hamiltonian"
    }

    fn apply(
        &mut self,
        model: &Ideal<BlocModel>,
        state: &mut State<Blocs>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let is_tuning = sweep.phase.is_long_warmup() && !sweep.phase.is_settling();
        let is_ready = self.curvature.states >= FIRST_STATES;
        self.wait = self.wait.saturating_sub(1);
        if self.wait > 0 || !(is_tuning || is_ready) {
            return Ok(Report::SKIPPED);
        }
        self.wait = period(&model.votes);
        // The information is wanted as it is, so this likelihood is not the one that a state keeps.
        let context = &Context::plain(&model.votes, &model.items, sweep.watch);
        self.proposed.set(state.position.params());
        if is_tuning {
            let unit = state.prior.scales.unit;
            self.curvature.observe(context, &mut self.proposed, unit)?;
        }
        if !is_ready {
            return Ok(Report::SKIPPED);
        }
        let mut carried = Carried::new(&mut state.prior);
        let Some(mut point) = Trajectory::new(
            context,
            &self.curvature,
            carried.regression(),
            &mut self.proposed,
        )?
        else {
            return Ok(Report::SKIPPED);
        };
        let (chance, accepted) =
            (self.leapfrog).run(&mut point, self.leaps, sweep.rng, sweep.watch)?;
        if is_tuning {
            self.leapfrog.adapt(chance);
        }
        if accepted {
            let gamma = point.into_coefficients();
            carried.set_coefficients(gamma.as_slice());
            state.position.set(self.proposed.params());
        }
        Ok(Report::one(accepted))
    }
}

#[cfg(test)]
impl Hamiltonian {
    /// With a few long leaps, whose errors the acceptance must put right.
    pub fn suited_to(context: &Context<'_>, params: &crate::ideal::params::Params) -> Self {
        let (mut own, at) = (Self::default(), &mut Position::new(params.clone()));
        (0..FIRST_STATES).for_each(|_| own.curvature.observe(context, at, 1.0).unwrap());
        Self { leaps: 5, ..own }
    }
}
