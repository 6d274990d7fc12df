//! Bayesian probit regression: P(y = 1) = Φ(x'β), under a normal or partly flat prior.
//!
//! `approximation` finds a normal approximation to the posterior, and `target` rewrites the
//! posterior in coordinates in which that is N(0, I). `chain` combines three exact moves there:
//! `gibbs`, `independence` and `hamiltonian`. The proofs are in `docs/probit.md`.

mod approximation;
mod chain;
mod gibbs;
mod hamiltonian;
mod independence;
mod marginal;
mod model;
mod rows;
mod target;

use crate::chains::{Watch, each, streams};
use crate::error::{Result, require};
use approximation::Mode;
pub use marginal::Marginal;
pub use model::Model;
use target::Target;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub chains: usize,
    pub draws: usize,
    pub warmup: usize,
    pub seed: u64,
    /// False for the plain Gibbs sampler.
    pub accelerate: bool,
    /// True once the caller has proved that the posterior exists.
    pub exists: bool,
}

pub struct Fit {
    /// Laid out as (chain, draw, coefficient).
    pub beta: Vec<f64>,
    /// There when the prior is proper.
    pub marginal: Option<Marginal>,
}

/// Samples the posterior, or returns `None` if its existence is in doubt: the caller then settles
/// that, and calls again with `exists`.
pub fn sample(model: &Model, settings: Settings, watch: &Watch) -> Result<Option<Fit>> {
    model.validate()?;
    require(
        settings.chains * settings.draws > 0,
        "no draws were asked for",
    )?;
    let mode = Mode::find(model, watch)?;
    if !(settings.exists || model.is_proper() || mode.proves_existence(model, watch)?) {
        return Ok(None);
    }
    let target = Target::new(model, &mode.refine(model, watch)?, &mode.beta, watch)?;
    let length = settings.draws * model.columns;
    let mut beta = vec![0.0; settings.chains * length];
    let jobs = streams(settings.seed, settings.chains).into_iter();
    let evidence = each(jobs.zip(beta.chunks_mut(length)), watch, |(rng, kept)| {
        chain::run(&target, settings, rng, kept, watch)
    })?;
    require(beta.iter().all(|b| b.is_finite()), model::OUT_OF_RANGE)?;
    let marginal = model
        .is_proper()
        .then(|| Marginal::new(&target, &evidence, watch));
    Ok(Some(Fit {
        beta,
        marginal: marginal.transpose()?,
    }))
}
