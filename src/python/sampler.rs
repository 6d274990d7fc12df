//! The chains of any model, which Python advances in rounds.

use std::any::Any;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};

use super::Vector;
use super::model::{BlocSpec, ItemSpec, PointSpec, VotesSpec, ideal_model};
use super::probit::{NormalSpec, RegressionSpec, SpikeSlabSpec};
use super::run::run;
use super::schema::{Array, Parameter};
use crate::blocs::Regression;
use crate::error::Result;
use crate::ideal::{self, Ideal, Votes};
use crate::probit::selection::Selection;
use crate::probit::{Data, Marginal, Prepared, Probit};
use crate::run::schema::Trace;
use crate::run::{self, Chains, Model, Watch};

#[pyclass(module = "bayesideal_rs._core")]
pub struct Sampler {
    chains: Box<dyn run::Sampler>,
    threads: usize,
}

/// How chains begin: from a saved state, or else from the seed.
#[derive(Clone, Copy)]
struct Launch<'a> {
    seed: u64,
    chains: usize,
    threads: usize,
    state: Option<&'a [u8]>,
}

impl Launch<'_> {
    fn begin<M: Model>(
        self,
        model: M,
        watch: &Watch,
        start: fn(M, u64, usize, &Watch) -> Result<Chains<M>>,
    ) -> Result<Sampler> {
        let chains: Box<dyn run::Sampler> = Box::new(match self.state {
            Some(state) => Chains::restore(model, state)?,
            None => start(model, self.seed, self.chains, watch)?,
        });
        Ok(Sampler {
            threads: self.threads.min(chains.useful_threads()),
            chains,
        })
    }

    fn run<T: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Watch) -> Result<T> + Send,
    ) -> PyResult<T> {
        run(py, self.threads.min(self.chains), None, work)
    }
}

#[pymethods]
#[expect(clippy::too_many_arguments, reason = "Python passes them by keyword")]
impl Sampler {
    #[staticmethod]
    #[pyo3(signature = (votes, items, points, seed, chains, threads, state=None))]
    fn ideal(
        py: Python<'_>,
        votes: VotesSpec<'_>,
        items: ItemSpec,
        points: PointSpec<'_>,
        seed: u64,
        chains: usize,
        threads: usize,
        state: Option<&[u8]>,
    ) -> PyResult<Self> {
        let launch = Launch {
            seed,
            chains,
            threads,
            state,
        };
        match points {
            PointSpec::Paths(spec) => {
                let model = ideal_model(&votes, &items, spec.build(&votes, &items)?)?;
                launch.run(py, |watch| launch.begin(model()?, watch, Ideal::start))
            }
            PointSpec::Blocs(spec) => {
                let model = ideal_model(&votes, &items, spec.build_for(&votes, &items)?)?;
                launch.run(py, |watch| launch.begin(model()?, watch, Ideal::start))
            }
        }
    }

    #[staticmethod]
    #[pyo3(signature = (response, blocs, seed, chains, threads, state=None))]
    fn bloc_regression(
        py: Python<'_>,
        response: PyReadonlyArray1<'_, f64>,
        blocs: BlocSpec<'_>,
        seed: u64,
        chains: usize,
        threads: usize,
        state: Option<&[u8]>,
    ) -> PyResult<Self> {
        let (launch, response) = (
            Launch {
                seed,
                chains,
                threads,
                state,
            },
            response.as_array().to_vec(),
        );
        let model = Regression {
            blocs: blocs.build(response.len(), 0)?,
            response,
        };
        launch.run(py, |watch| launch.begin(model, watch, Regression::start))
    }

    /// The chains or, if the posterior may not exist, where the search for its mode ended.
    #[staticmethod]
    #[pyo3(signature = (rows, prior, accelerate, exists, seed, chains, threads, state=None))]
    fn probit(
        py: Python<'_>,
        rows: RegressionSpec<'_>,
        prior: NormalSpec<'_>,
        accelerate: bool,
        exists: bool,
        seed: u64,
        chains: usize,
        threads: usize,
        state: Option<&[u8]>,
    ) -> PyResult<Py<PyAny>> {
        let data = Data::new(rows.observations()?, prior.build())?;
        let launch = Launch {
            seed,
            chains,
            threads,
            state,
        };
        let outcome = launch.run(py, |watch| {
            Ok(
                match Probit::prepare(&data, accelerate, exists, seed, watch)? {
                    Prepared::Ready(model) => Ok(launch.begin(*model, watch, Probit::start)?),
                    Prepared::InDoubt(last) => Err(last),
                },
            )
        })?;
        match outcome {
            Ok(sampler) => sampler.into_py_any(py),
            Err(last) => last.into_pyarray(py).into_py_any(py),
        }
    }

    #[staticmethod]
    #[pyo3(signature = (rows, prior, spiked, seed, chains, threads, state=None))]
    fn selection(
        py: Python<'_>,
        rows: RegressionSpec<'_>,
        prior: SpikeSlabSpec,
        spiked: Vec<bool>,
        seed: u64,
        chains: usize,
        threads: usize,
        state: Option<&[u8]>,
    ) -> PyResult<Self> {
        let (rows, launch) = (
            rows.observations()?,
            Launch {
                seed,
                chains,
                threads,
                state,
            },
        );
        launch.run(py, |watch| {
            launch.begin(prior.build(&rows, spiked, watch)?, watch, Selection::start)
        })
    }

    /// Each parameter, with the shape of one draw.
    #[getter]
    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Parameter, Bound<'py, PyTuple>)>> {
        let schema = self.chains.schema().into_iter();
        schema
            .map(|(parameter, shape)| Ok((parameter.into(), PyTuple::new(py, shape)?)))
            .collect()
    }

    fn warm_up(
        &mut self,
        py: Python<'_>,
        sweeps: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        run(py, self.threads, progress, |watch| {
            self.chains.warm_up(sweeps, watch)
        })
    }

    /// Raw draws by name, each shaped (chain, draw, ...).
    fn sample<'py>(
        &mut self,
        py: Python<'py>,
        draws: usize,
        thin: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (schema, named) = (self.chains.schema(), PyDict::new(py));
        let mut arrays = Vec::new();
        for (parameter, shape) in &schema {
            let shape = [&[self.chains.count(), draws], &shape[..]].concat();
            arrays.push(Array::zeros(&named, parameter, &shape)?);
        }
        let rooms = arrays
            .iter_mut()
            .map(Array::room)
            .collect::<PyResult<Vec<_>>>()?;
        let trace = Trace::new(&schema, rooms);
        run(py, self.threads, progress, |watch| {
            self.chains.sample(draws, thin, trace, watch)
        })?;
        Ok(named)
    }

    /// For each chain and move since warm-up ended: tries, acceptances and seconds.
    fn stats(&self) -> Vec<(usize, &'static str, u64, u64, f64)> {
        let rows = self.chains.stats().into_iter();
        rows.map(|row| {
            (
                row.chain,
                row.name,
                row.report.tries,
                row.report.accepted,
                row.seconds,
            )
        })
        .collect()
    }

    fn state<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.chains.save())
    }

    /// For a probit under a proper prior: the log marginal likelihood, its standard error, and
    /// Chib's estimate.
    fn marginal(&self, py: Python<'_>) -> PyResult<Option<(f64, f64, Option<f64>)>> {
        let Some(chains) = (&*self.chains as &dyn Any).downcast_ref() else {
            return Ok(None);
        };
        let marginal = run(py, self.threads, None, |watch| Marginal::of(chains, watch))?;
        Ok(marginal.map(|m| (m.bridge, m.standard_error, m.chib)))
    }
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
