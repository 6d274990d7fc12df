//! The chains of an ideal-point or bloc sampler, which Python advances in rounds.

use std::sync::Arc;

use numpy::{Element, IntoPyArray, PyArray3, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Vector;
use super::model::{BlocSpec, ItemSpec, PointSpec, VotesSpec};
use super::run::run;
use crate::blocs::{Blocs, Regression};
use crate::chains::streams;
use crate::error::Result;
use crate::ideal::{self, IdealChain, Model, Votes};
use crate::trace::{self, Chain, Draw};

#[pyclass(module = "bayesideal_rs._core")]
pub struct Sampler {
    chains: Vec<Box<dyn Chain>>,
    threads: usize,
}

impl Sampler {
    fn new(chains: impl IntoIterator<Item = impl Chain + 'static>, threads: usize) -> Self {
        let chains = Vec::from_iter(
            chains
                .into_iter()
                .map(|chain| Box::new(chain) as Box<dyn Chain>),
        );
        let useful: usize = chains.iter().map(|chain| chain.useful_threads()).sum();
        Self {
            chains,
            threads: threads.min(useful),
        }
    }
}

#[pymethods]
impl Sampler {
    #[staticmethod]
    fn ideal(
        py: Python<'_>,
        votes: VotesSpec<'_>,
        items: ItemSpec,
        points: PointSpec<'_>,
        seed: u64,
        chains: usize,
        threads: usize,
    ) -> PyResult<Self> {
        let model = model(&votes, &items, &points)?;
        let chains = run(py, threads.min(chains), None, |watch| {
            IdealChain::start(model()?, seed, chains, watch)
        })?;
        Ok(Self::new(chains, threads))
    }

    #[staticmethod]
    fn bloc_regression(
        response: PyReadonlyArray1<'_, f64>,
        blocs: BlocSpec<'_>,
        seed: u64,
        chains: usize,
        threads: usize,
    ) -> PyResult<Self> {
        let response: Arc<[f64]> = response.as_slice()?.into();
        let (prior, design, schedule) = blocs.build(response.len(), 0)?;
        let start = |(index, mut rng)| {
            let count = Blocs::dispersed_count(&prior, index);
            let blocs = Blocs::new(prior, design.clone(), schedule, &response, count, &mut rng);
            Regression {
                response: response.clone(),
                blocs,
                rng,
            }
        };
        let chains = streams(seed, chains).into_iter().enumerate().map(start);
        Ok(Self::new(chains, threads))
    }

    fn warm_up(
        &mut self,
        py: Python<'_>,
        sweeps: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        run(py, self.threads, progress, |watch| {
            trace::warm_up(&mut self.chains, sweeps, watch)
        })
    }

    /// Raw draws by name, each shaped (chain, draw, length).
    fn sample<'py>(
        &mut self,
        py: Python<'py>,
        draws: usize,
        thin: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (layout, named) = (self.chains[0].layout(), PyDict::new(py));
        let lead = [self.chains.len(), draws];
        let mut x = allocate(&named, "x", lead, layout.x)?.readwrite();
        let mut alpha = allocate(&named, "alpha", lead, layout.alpha)?.readwrite();
        let mut beta = allocate(&named, "beta", lead, layout.beta)?.readwrite();
        let mut sigma = allocate(&named, "sigma", lead, layout.sigma)?.readwrite();
        let mut bloc = allocate(&named, "bloc", lead, layout.bloc)?.readwrite();
        let mut gamma = allocate(&named, "gamma", lead, layout.gamma)?.readwrite();
        let room = Draw {
            x: x.as_slice_mut()?,
            alpha: alpha.as_slice_mut()?,
            beta: beta.as_slice_mut()?,
            sigma: sigma.as_slice_mut()?,
            bloc: bloc.as_slice_mut()?,
            gamma: gamma.as_slice_mut()?,
        };
        run(py, self.threads, progress, |watch| {
            trace::sample(&mut self.chains, draws, thin, room, watch)
        })?;
        Ok(named)
    }
}

/// Checks the model now, and leaves the slow work of storing its votes for a worker thread.
fn model<'a>(
    votes: &'a VotesSpec<'_>,
    items: &ItemSpec,
    points: &PointSpec<'_>,
) -> PyResult<impl FnOnce() -> Result<Model> + Send + use<'a>> {
    let items = items.build()?;
    let points = points.build(votes, items.dims)?;
    let (cast, rows, count) = (votes.cast()?, votes.n_rows, votes.n_items);
    Ok(move || {
        Ok(Model {
            votes: Votes::new(cast, rows, count)?,
            items,
            points,
        })
    })
}

/// `lengths` are the sweeps of warm-up, and those that are timed.
#[pyfunction]
pub fn profile(
    py: Python<'_>,
    votes: VotesSpec<'_>,
    items: ItemSpec,
    points: PointSpec<'_>,
    seed: u64,
    lengths: [usize; 2],
) -> PyResult<[(&'static str, f64); 5]> {
    let model = model(&votes, &items, &points)?;
    run(py, 1, None, |watch| {
        ideal::profile(model()?, seed, lengths, watch)
    })
}

/// A zeroed array, entered in `named` unless the model lacks that part.
fn allocate<'py, T: Element>(
    named: &Bound<'py, PyDict>,
    name: &str,
    [chains, draws]: [usize; 2],
    length: usize,
) -> PyResult<Bound<'py, PyArray3<T>>> {
    let array = PyArray3::zeros(named.py(), [chains, draws, length], false);
    if length > 0 {
        named.set_item(name, &array)?;
    }
    Ok(array)
}

/// The members' leading singular vectors, flattened from (member, dimension). No seed enters.
#[pyfunction]
pub fn singular_vectors<'py>(
    py: Python<'py>,
    votes: VotesSpec<'py>,
    dims: usize,
) -> PyResult<Vector<'py>> {
    let (cast, rows, items) = (votes.cast()?, votes.n_rows, votes.n_items);
    let vectors = run(py, 1, None, |watch| {
        ideal::singular_vectors(
            &Votes::new(cast, rows, items)?,
            &Vec::from_iter(0..rows),
            dims,
            watch,
        )
    })?;
    Ok(vectors.into_pyarray(py))
}
