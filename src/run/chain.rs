//! One chain: a state, the moves that are applied to it in turn, and what they did.

use std::any::Any;
use std::time::Instant;

use ciborium::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::schema::{Schema, Trace};
use super::{Phase, Watch};
use crate::error::{Error, Result};
use crate::math::rng::Rng;

/// The data and the priors: what no move changes.
pub trait Model: Sized + Send + Sync + 'static {
    type State: Serialize + DeserializeOwned + Send + Sync;

    /// One sweep in this many is timed and reported, for sweeps so short that it would show.
    const STRIDE: usize = 1;

    fn schema(&self) -> Schema;

    /// The moves of one sweep, untuned. Each leaves the posterior unchanged by itself, so any
    /// order is valid.
    fn moves(&self) -> Moves<Self>;

    /// Writes one draw of every parameter in the schema.
    fn record(&self, state: &mut Self::State, trace: &mut Trace<'_>, watch: &Watch) -> Result<()>;

    /// Keeps up whatever tuning the moves share.
    fn begin_sweep(&self, _: &mut Self::State, _: &Sweep<'_>) -> Result<()> {
        Ok(())
    }

    /// Gives a state that has been read back the parts of the model that it refers to.
    fn attach(&self, _: &mut Self::State) {}

    /// How many threads one sweep can keep busy.
    fn useful_threads(&self) -> usize {
        1
    }
}

pub struct Sweep<'a> {
    pub phase: Phase,
    pub watch: &'a Watch,
    pub rng: &'a mut Rng,
}

/// What a move did. A draw from a conditional is a try that is accepted, and a flow's tries are
/// the events that it proposed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub tries: u64,
    pub accepted: u64,
}

impl Report {
    /// The move was not called for.
    pub const SKIPPED: Self = Self::drawn(0);

    pub const fn drawn(count: usize) -> Self {
        Self {
            tries: count as u64,
            accepted: count as u64,
        }
    }

    pub fn one(accepted: bool) -> Self {
        Self {
            tries: 1,
            accepted: accepted.into(),
        }
    }

    /// Counts a try, and passes its outcome on.
    #[inline(always)]
    pub fn count(&mut self, accepted: bool) -> bool {
        *self += Self::one(accepted);
        accepted
    }
}

impl std::ops::AddAssign for Report {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.tries += other.tries;
        self.accepted += other.accepted;
    }
}

/// A step that leaves the posterior unchanged. Its fields are its tuning, which is saved with the
/// chain and changes the law of the step only in warm-up.
pub trait Move<M: Model>: Any + Saved + Send + Sync {
    fn name(&self) -> &'static str;

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report>;
}

pub type Moves<M> = Vec<Box<dyn Move<M>>>;

/// Serde, for a value whose type is hidden.
pub trait Saved {
    fn save(&self) -> Value;
    fn load(&mut self, saved: &Value) -> Result<()>;
}

impl<T: Serialize + DeserializeOwned> Saved for T {
    fn save(&self) -> Value {
        Value::serialized(self).expect("states and tuning are plain data")
    }

    fn load(&mut self, saved: &Value) -> Result<()> {
        *self = saved.deserialized().map_err(unfit)?;
        Ok(())
    }
}

pub(super) fn unfit(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!(
        "the saved chains do not fit this sampler ({cause}); fit the model anew"
    ))
}

/// A move's totals since warm-up ended.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub report: Report,
    pub seconds: f64,
}

pub struct Chain<M: Model> {
    pub state: M::State,
    pub moves: Moves<M>,
    pub rng: Rng,
    pub(super) totals: Vec<Totals>,
    sweeps: usize,
}

/// A chain as it is saved. Each move has its name, its tuning and its totals.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedChain {
    state: Value,
    moves: Vec<(String, Value, Totals)>,
    rng: Rng,
    sweeps: usize,
}

impl<M: Model> Chain<M> {
    pub fn new(state: M::State, moves: Moves<M>, rng: Rng) -> Self {
        Self {
            totals: vec![Totals::default(); moves.len()],
            sweeps: 0,
            state,
            moves,
            rng,
        }
    }

    pub fn sweep(&mut self, model: &M, phase: Phase, watch: &Watch) -> Result<()> {
        watch.check()?;
        let sweep = &mut Sweep {
            phase,
            watch,
            rng: &mut self.rng,
        };
        let mut clock = self.sweeps.is_multiple_of(M::STRIDE).then(Instant::now);
        model.begin_sweep(&mut self.state, sweep)?;
        for (step, totals) in self.moves.iter_mut().zip(&mut self.totals) {
            totals.report += step.apply(model, &mut self.state, sweep)?;
            if let Some(began) = &mut clock {
                let began = std::mem::replace(began, Instant::now());
                totals.seconds += began.elapsed().as_secs_f64() * M::STRIDE as f64;
            }
        }
        self.sweeps += 1;
        if phase.ends_warmup() {
            self.totals.fill(Totals::default());
            self.sweeps = 0;
        }
        Ok(())
    }

    /// A warm-up that does not count as progress.
    pub fn warm_up(&mut self, model: &M, sweeps: usize, watch: &Watch) -> Result<()> {
        Phase::warmup(sweeps).try_for_each(|phase| self.sweep(model, phase, watch))
    }

    /// A copy that can be run on without disturbing this chain.
    pub fn duplicate(&self, model: &M) -> Result<Self> {
        Self::restore(model, &self.save())
    }

    pub(super) fn save(&self) -> SavedChain {
        let moves = self.moves.iter().zip(&self.totals);
        SavedChain {
            state: self.state.save(),
            moves: moves
                .map(|(step, totals)| (step.name().into(), step.save(), *totals))
                .collect(),
            rng: self.rng.clone(),
            sweeps: self.sweeps,
        }
    }

    pub(super) fn restore(model: &M, saved: &SavedChain) -> Result<Self> {
        let mut state = saved.state.deserialized().map_err(unfit)?;
        model.attach(&mut state);
        let mut chain = Self::new(state, model.moves(), saved.rng.clone());
        if !chain
            .moves
            .iter()
            .map(|step| step.name())
            .eq(saved.moves.iter().map(|step| &step.0))
        {
            return Err(unfit("they had other moves"));
        }
        for (step, (_, tuning, _)) in chain.moves.iter_mut().zip(&saved.moves) {
            step.load(tuning)?;
        }
        chain.totals = saved.moves.iter().map(|step| step.2).collect();
        chain.sweeps = saved.sweeps;
        Ok(chain)
    }
}
