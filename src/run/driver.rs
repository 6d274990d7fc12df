//! The driver: warms up, samples, saves and restores all the chains of a model.

use std::any::Any;

use serde::{Deserialize, Serialize};

use super::chain::{SavedChain, unfit};
use super::schema::{Schema, Trace};
use super::{Chain, Model, Phase, Report, Watch, each};
use crate::error::Result;
use crate::math::rng::{Rng, streams};

pub struct Chains<M: Model> {
    pub model: M,
    pub chains: Vec<Chain<M>>,
}

/// What all the moves of one name did in one chain, since warm-up ended.
#[derive(Debug, Clone, Copy)]
pub struct MoveStats {
    pub chain: usize,
    pub name: &'static str,
    pub report: Report,
    pub seconds: f64,
}

/// The chains of any model.
pub trait Sampler: Any + Send + Sync {
    fn schema(&self) -> Schema;
    fn count(&self) -> usize;
    fn useful_threads(&self) -> usize;
    fn warm_up(&mut self, sweeps: usize, watch: &Watch) -> Result<()>;
    /// Keeps every `thin`th sweep until each chain has `draws`, laid out as (chain, draw, ...).
    fn sample(&mut self, draws: usize, thin: usize, trace: Trace<'_>, watch: &Watch) -> Result<()>;
    fn stats(&self) -> Vec<MoveStats>;
    /// All that `Chains::restore` needs besides the model, as CBOR.
    fn save(&self) -> Vec<u8>;
}

#[derive(Serialize, Deserialize)]
struct SavedChains {
    /// Each parameter's name and shape, by which chains of another model are refused.
    shapes: Vec<(String, Vec<usize>)>,
    chains: Vec<SavedChain>,
}

fn shapes(model: &impl Model) -> Vec<(String, Vec<usize>)> {
    let schema = model.schema().into_iter();
    schema
        .map(|(parameter, shape)| (parameter.name.into(), shape))
        .collect()
}

impl<M: Model> Chains<M> {
    /// `start` makes a chain from its index and its random stream.
    pub fn start(
        model: M,
        seed: u64,
        count: usize,
        watch: &Watch,
        start: impl Fn(&M, usize, Rng) -> Result<Chain<M>> + Sync,
    ) -> Result<Self> {
        let jobs = streams(seed, count).into_iter().enumerate();
        let chains = each(jobs, watch, |(index, rng)| start(&model, index, rng))?;
        Ok(Self { model, chains })
    }

    pub fn restore(model: M, bytes: &[u8]) -> Result<Self> {
        let saved: SavedChains = ciborium::from_reader(bytes).map_err(unfit)?;
        if saved.shapes != shapes(&model) || saved.chains.is_empty() {
            return Err(unfit("they had other parameters"));
        }
        let chains = saved
            .chains
            .iter()
            .map(|chain| Chain::restore(&model, chain));
        Ok(Self {
            chains: chains.collect::<Result<_>>()?,
            model,
        })
    }
}

/// Runs `sweep` on each of `phases`, and reports the progress.
fn advance<M: Model>(
    phases: impl Iterator<Item = Phase>,
    watch: &Watch,
    mut sweep: impl FnMut(Phase) -> Result<()>,
) -> Result<()> {
    let mut unreported = 0;
    for phase in phases {
        sweep(phase)?;
        unreported += 1;
        if unreported == M::STRIDE as u64 {
            watch.tick(std::mem::take(&mut unreported))?;
        }
    }
    watch.tick(unreported)
}

impl<M: Model> Sampler for Chains<M> {
    fn schema(&self) -> Schema {
        self.model.schema()
    }

    fn count(&self) -> usize {
        self.chains.len()
    }

    fn useful_threads(&self) -> usize {
        self.chains.len() * self.model.useful_threads()
    }

    fn warm_up(&mut self, sweeps: usize, watch: &Watch) -> Result<()> {
        each(&mut self.chains, watch, |chain| {
            advance::<M>(Phase::warmup(sweeps), watch, |phase| {
                chain.sweep(&self.model, phase, watch)
            })
        })
        .map(drop)
    }

    fn sample(
        &mut self,
        draws: usize,
        thin: usize,
        mut trace: Trace<'_>,
        watch: &Watch,
    ) -> Result<()> {
        let jobs = self
            .chains
            .iter_mut()
            .map(|chain| (chain, trace.split_off(draws)));
        each(jobs, watch, |(chain, mut trace)| {
            let mut kept = (1..=thin).map(|sweep| sweep == thin).cycle();
            advance::<M>(
                std::iter::repeat_n(Phase::Sampling, draws * thin),
                watch,
                |phase| {
                    chain.sweep(&self.model, phase, watch)?;
                    match kept.next() {
                        Some(true) => self.model.record(&mut chain.state, &mut trace, watch),
                        _ => Ok(()),
                    }
                },
            )
        })
        .map(drop)
    }

    fn stats(&self) -> Vec<MoveStats> {
        let mut rows: Vec<MoveStats> = Vec::new();
        for (index, chain) in self.chains.iter().enumerate() {
            let first = rows.len();
            for (step, totals) in chain.moves.iter().zip(&chain.totals) {
                let (name, report, seconds) = (step.name(), totals.report, totals.seconds);
                match rows[first..].iter_mut().find(|row| row.name == name) {
                    Some(row) => {
                        row.report += report;
                        row.seconds += seconds;
                    }
                    None => rows.push(MoveStats {
                        chain: index,
                        name,
                        report,
                        seconds,
                    }),
                }
            }
        }
        rows
    }

    fn save(&self) -> Vec<u8> {
        let saved = SavedChains {
            shapes: shapes(&self.model),
            chains: self.chains.iter().map(Chain::save).collect(),
        };
        let mut bytes = Vec::new();
        ciborium::into_writer(&saved, &mut bytes).expect("writing to memory cannot fail");
        bytes
    }
}
