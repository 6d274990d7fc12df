//! The state of a chain, and the likelihood that is cached beside it.

use serde::{Deserialize, Serialize};

use super::context::Context;
use super::likelihood::{Expansions, Profiles};
use super::params::Params;
use crate::error::{Error, Result};
use crate::mcmc::griddy::{Grid, GridTuning};
use crate::mcmc::newton::Relaxation;

#[derive(Serialize, Deserialize)]
pub struct State<P> {
    pub position: Position,
    /// The parameters of the prior on x.
    pub prior: P,
    /// Each row's usual information, once warm-up has measured it.
    pub usual_information: Vec<f64>,
    /// The grid for the rows' profiles, in one dimension.
    pub grid: GridTuning,
    /// The tuning of each member's Newton proposals, whichever move makes them.
    pub relaxations: Vec<Relaxation>,
}

/// Parameters with their likelihood. They can be changed only in ways that discard it, so it cannot
/// be read when stale. A move keeps a second position for its proposals.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Position {
    params: Params,
    #[serde(skip)]
    likelihood: Expansions,
    #[serde(skip)]
    is_evaluated: bool,
    /// Once a move has asked for the items' gradients, every pass takes them.
    #[serde(skip)]
    with_items: bool,
    #[serde(skip)]
    profiles: Profiles,
    /// The grid on which those are true of the items, if any.
    #[serde(skip)]
    profiled: Option<Grid>,
}

impl Position {
    pub fn new(params: Params) -> Self {
        Self {
            params,
            ..Self::default()
        }
    }

    pub fn params(&self) -> &Params {
        &self.params
    }

    pub fn params_mut(&mut self) -> &mut Params {
        (self.is_evaluated, self.profiled) = (false, None);
        &mut self.params
    }

    /// Starts a proposal as a copy of `params`.
    pub fn set(&mut self, params: &Params) -> &mut Params {
        let own = self.params_mut();
        own.dims = params.dims;
        own.x.clone_from(&params.x);
        own.items.clone_from(&params.items);
        own.rejected = params.rejected.clone();
        own.gaps = params.gaps.clone();
        own
    }

    /// Takes over a proposal, with its likelihood.
    pub fn accept(&mut self, proposal: &mut Self) {
        self.profiled = self
            .profiled
            .filter(|_| self.params.items == proposal.params.items);
        proposal.profiled = None;
        std::mem::swap(&mut self.params, &mut proposal.params);
        std::mem::swap(&mut self.likelihood, &mut proposal.likelihood);
        self.is_evaluated = std::mem::take(&mut proposal.is_evaluated);
    }

    /// The parameters and their likelihood, for which a pass over the votes is made if need be.
    pub fn evaluated(&mut self, context: &Context<'_>) -> Result<(&Params, &Expansions)> {
        if !self.is_evaluated {
            self.likelihood
                .evaluate(context, &self.params, self.with_items)?;
            self.is_evaluated = true;
        }
        Ok((&self.params, &self.likelihood))
    }

    /// The same, with the items' gradients.
    pub fn evaluated_with_items(
        &mut self,
        context: &Context<'_>,
    ) -> Result<(&Params, &Expansions)> {
        self.with_items = true;
        self.is_evaluated &= self.likelihood.has_items;
        self.evaluated(context)
    }

    /// The parameters and their likelihood, with every row's profile on `grid`.
    pub fn profiled(
        &mut self,
        context: &Context<'_>,
        grid: Grid,
    ) -> Result<(&Params, &Expansions, &Profiles)> {
        if self.profiled != Some(grid) {
            self.profiles
                .evaluate(context, &self.params, grid, &vec![true; context.votes.rows])?;
            self.profiled = Some(grid);
        }
        self.evaluated(context)?;
        Ok((&self.params, &self.likelihood, &self.profiles))
    }

    /// The kernels can take a NaN for a vote that is certain, so the parameters are checked too.
    pub fn check_finite(&mut self, context: &Context<'_>) -> Result<()> {
        let (params, likelihood) = self.evaluated(context)?;
        match (likelihood.total() + params.items.iter().chain(&params.x).sum::<f64>()).is_finite() {
            true => Ok(()),
            false => Err(Error::Numerical(
                "the likelihood overflowed; are the priors' scales extreme?".into(),
            )),
        }
    }
}
