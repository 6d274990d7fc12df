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
mod pilot;
mod rows;
mod target;

use crate::chains::{Rng, Watch, each, streams, substream};
use crate::error::{Result, require};
use approximation::Mode;
pub use marginal::Marginal;
pub use model::Model;

use target::Target;

const PILOT_ROUNDS: usize = 3;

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

pub enum Outcome {
    Sampled {
        /// Laid out as (chain, draw, coefficient).
        beta: Vec<f64>,
        /// There when the prior is proper.
        marginal: Option<Marginal>,
    },
    /// The posterior may not exist, and the search for its mode ended here. The caller settles the
    /// question, and calls again with `exists`.
    InDoubt(Vec<f64>),
}

pub fn sample(model: &Model, settings: Settings, watch: &Watch) -> Result<Outcome> {
    model.validate()?;
    require(
        settings.chains * settings.draws > 0,
        "no draws were asked for",
    )?;
    let exists = settings.exists || model.is_proper();
    let mode = Mode::find(model, exists, watch)?;
    if !(exists || mode.proves_existence(model, watch)?) {
        return Ok(Outcome::InDoubt(mode.beta.as_slice().into()));
    }
    let mut rngs = streams(settings.seed, settings.chains);
    let target = whiten(model, &mode, substream(&mut rngs[0]), watch)?;
    let length = settings.draws * model.columns;
    let mut beta = vec![0.0; settings.chains * length];
    let jobs = rngs.into_iter().zip(beta.chunks_mut(length));
    let evidence = each(jobs, watch, |(rng, kept)| {
        chain::run(&target, settings, rng, kept, watch)
    })?;
    require(beta.iter().all(|b| b.is_finite()), model::OUT_OF_RANGE)?;
    let marginal = model
        .is_proper()
        .then(|| Marginal::new(&target, evidence, watch));
    Ok(Outcome::Sampled {
        beta,
        marginal: marginal.transpose()?,
    })
}

/// The posterior in the best coordinates that can be found.
fn whiten(model: &Model, mode: &Mode, mut rng: Rng, watch: &Watch) -> Result<Target> {
    let mut normal = mode.refine(model, watch)?;
    let mut rounds = if model.columns <= pilot::MAX_COLUMNS {
        PILOT_ROUNDS
    } else {
        0
    };
    loop {
        let target = Target::new(model, &normal, &mode.beta, watch)?;
        if rounds > 0
            && let Some(thetas) = chain::pilot(&target, substream(&mut rng), watch)?
            && let Some(wider) = pilot::widen(&normal, thetas, watch)?
        {
            (normal, rounds) = (wider, rounds - 1);
        } else {
            return Ok(target);
        }
    }
}
