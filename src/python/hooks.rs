//! For development only: the profiler, and deterministic pieces of the samplers that the parity
//! tests compare with the reference's.

use pyo3::prelude::*;

use super::model::{BlocSpec, ItemSpec, PathSpec, PriorSpec, VotesSpec, ideal_model};
use super::run::run;
use crate::blocs::{Blocs, Scales, moves};
use crate::error::require;
use crate::ideal::{self, ItemModel, Votes, probe};
use crate::math::rng::streams;
use crate::zigzag::LinearRate;

#[pyclass(module = "bayesideal_rs._core")]
pub struct Pieces;

#[pymethods]
impl Pieces {
    #[staticmethod]
    fn first_event(intercept: f64, slope: f64, exponential: f64) -> f64 {
        LinearRate { intercept, slope }.first_event(exponential)
    }

    #[staticmethod]
    fn item_rates(
        votes: VotesSpec<'_>,
        items: ItemSpec,
        x: Vec<f64>,
        theta: Vec<f64>,
        velocities: Vec<f64>,
        horizon: f64,
    ) -> PyResult<Vec<(f64, f64)>> {
        let (votes, model) = build(&votes, &items, &x, &theta)?;
        let fits = votes.items() == 1 && velocities.len() == theta.len().pow(2);
        require(fits, "give one item, with a velocity for each parameter")?;
        let rates = probe::item_rates(&votes, &model, &x, [&theta, &velocities], horizon);
        Ok(rates.iter().map(|r| (r.intercept, r.slope)).collect())
    }

    #[staticmethod]
    fn row_expansions(
        votes: VotesSpec<'_>,
        items: ItemSpec,
        x: Vec<f64>,
        theta: Vec<f64>,
    ) -> PyResult<Vec<Vec<f64>>> {
        let (votes, model) = build(&votes, &items, &x, &theta)?;
        Ok(probe::row_expansions(&votes, &model, &x, &theta)?)
    }

    #[staticmethod]
    fn slab_gradient(prior: PriorSpec, value: f64) -> f64 {
        prior.build(true).coefficients.slab_gradient(value)
    }

    #[staticmethod]
    fn thaw_rate(prior: PriorSpec, speed: f64, in_slab: usize, in_spike: usize) -> f64 {
        let slab = prior.build(true).coefficients;
        speed
            * moves::density_ratio(
                &slab,
                slab.log_slab_at_zero().exp(),
                [in_slab, in_spike + 1],
            )
    }

    #[staticmethod]
    fn sigma_gradient(prior: PriorSpec, members: usize, squares: f64, log_sigma: f64) -> f64 {
        moves::sigma_gradient(
            &Scales::new(prior.build(true), &[]),
            members,
            squares,
            log_sigma,
        )
    }

    #[staticmethod]
    fn log_jump_ratio(prior: PriorSpec, sizes: [usize; 2], residuals: [f64; 2], sigma: f64) -> f64 {
        moves::log_jump_ratio(&prior.build(true), sizes, residuals, [sigma.ln(); 2])
    }

    #[staticmethod]
    fn log_partition(prior: PriorSpec, count: usize, occupied: usize, members: usize) -> f64 {
        prior.build(true).log_partition(count, occupied, members)
    }

    /// `gamma` has a row for each bloc that exists, and `slopes` is Σβ²/σ_β².
    #[staticmethod]
    fn log_scale_density(
        spec: BlocSpec<'_>,
        x: Vec<f64>,
        gamma: Vec<Vec<f64>>,
        sigma: f64,
        items: usize,
        slopes: f64,
        log: f64,
    ) -> PyResult<f64> {
        let model = spec.build(x.len(), 0)?;
        let fits = (1..=model.prior.max_blocs.min(x.len())).contains(&gamma.len());
        require(fits, "the number of blocs is out of range")?;
        let rng = &mut streams(0, 1)[0];
        let mut blocs = Blocs::new(&model, &x, gamma.len(), rng);
        blocs.set_sigma(0, sigma);
        for (bloc, gamma) in blocs.slots.iter_mut().zip(gamma) {
            bloc.gamma = gamma;
        }
        let items = probe::ScaleTerm {
            items: items as f64,
            squares: slopes,
            products: 0.0,
        };
        Ok(probe::log_scale_density(&blocs, items, log))
    }
}

fn build(
    votes: &VotesSpec<'_>,
    items: &ItemSpec,
    x: &[f64],
    theta: &[f64],
) -> PyResult<(Votes, ItemModel)> {
    let (model, rows, count) = (items.build(votes.n_items)?, votes.n_rows, votes.n_items);
    let fits = x.len() == rows * model.dims && theta.len() == count * (model.dims + 1);
    require(fits, "the parameters do not match the votes")?;
    Ok((Votes::new(votes.cast()?, rows, count)?, model))
}

/// `lengths` are the sweeps of warm-up, and those that are timed.
#[pyfunction]
pub fn profile(
    py: Python<'_>,
    votes: VotesSpec<'_>,
    items: ItemSpec,
    points: PathSpec<'_>,
    seed: u64,
    lengths: [usize; 2],
) -> PyResult<[(&'static str, f64); 5]> {
    let model = ideal_model(&votes, &items, points.build(&votes, &items)?)?;
    run(py, 1, None, |watch| {
        ideal::profile::profile(model()?, seed, lengths, watch)
    })
}
