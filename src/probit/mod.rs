//! Bayesian probit regression, binary or ordered, under a normal or partly flat prior.
//!
//! `approximation` finds a normal approximation to the posterior, and `target` rewrites the
//! posterior in coordinates in which that is N(0, I). `chain` combines the three `moves` there.
//! `selection` is the model with a spike and slab prior. The proofs are in `docs/probit-sampler.md`.

mod approximation;
mod chain;
#[cfg(test)]
mod invariance;
mod marginal;
mod model;
mod moves;
mod pilot;
mod rows;
pub mod selection;
mod sites;
mod target;

pub use chain::{BETA, CUTPOINTS, Probit};
pub use marginal::Marginal;
pub use model::{Data, NormalPrior, Observations};

use crate::error::{Result, require};
use crate::math::rng::{shared_stream, substream};
use crate::run::{Chains, Watch};
use approximation::Mode;
use target::Target;

const PILOT_ROUNDS: usize = 3;

/// The warm-up of a pilot run, and of the marginal likelihood's own run after plain Gibbs.
const SHORT_WARMUP: usize = 256;

pub enum Prepared {
    Ready(Box<Probit>),
    /// The posterior may not exist, and the search for its mode ended here. The caller settles the
    /// question, and calls again with `exists`.
    InDoubt(Vec<f64>),
}

impl Probit {
    /// The posterior in the best coordinates that can be found. They depend on the seed alone, so
    /// saved chains can go on in them. `exists` says that the caller has proved that it exists.
    pub fn prepare(
        data: &Data,
        accelerate: bool,
        exists: bool,
        seed: u64,
        watch: &Watch,
    ) -> Result<Prepared> {
        require(
            accelerate || (data.rows.counts.is_none() && data.rows.cutpoints == 0),
            "the plain Gibbs sampler takes neither counts nor cutpoints",
        )?;
        let exists = exists || data.is_proper();
        let mode = Mode::find(data, exists, watch)?;
        if !(exists || mode.proves_existence(data, watch)?) {
            return Ok(Prepared::InDoubt(mode.beta.as_slice().into()));
        }
        let (mut normal, mut rng) = (mode.refine(data, watch)?, shared_stream(seed));
        let mut rounds = if data.dimension() <= pilot::MAX_COLUMNS {
            PILOT_ROUNDS
        } else {
            0
        };
        loop {
            let model = Self {
                target: Target::new(data, &normal, &mode.beta, watch)?,
                accelerate: true,
            };
            if rounds > 0
                && let Some(thetas) = pilot::run(&model, substream(&mut rng), watch)?
                && let Some(wider) = pilot::widen(&normal, thetas, watch)?
            {
                (normal, rounds) = (wider, rounds - 1);
            } else {
                return Ok(Prepared::Ready(Box::new(Self {
                    accelerate,
                    ..model
                })));
            }
        }
    }

    pub fn start(self, seed: u64, chains: usize, watch: &Watch) -> Result<Chains<Self>> {
        Chains::start(self, seed, chains, watch, |model, _, rng| {
            Ok(model.chain(rng))
        })
    }
}
