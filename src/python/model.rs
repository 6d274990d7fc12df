//! Reads a model out of the Python objects of `spec.py`, by their attributes' names.

use std::sync::Arc;

use nalgebra::DMatrix;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::blocs::moves::{Clocks, Schedule};
use crate::blocs::{self, BlocModel, Design, Groups};
use crate::error::{Error, Result, require};
use crate::ideal::drift::{Transition, contrasts};
use crate::ideal::hyper::{Regression, Step};
use crate::ideal::{
    Cast, Ideal, ItemModel, ItemPrior, LinkKind, MAX_DIMS, Normal, Paths, PointPrior, Votes,
};
use crate::zigzag::SpikeSlab;

#[derive(FromPyObject)]
pub struct VotesSpec<'py> {
    row: PyReadonlyArray1<'py, i32>,
    item: PyReadonlyArray1<'py, i32>,
    answer: PyReadonlyArray1<'py, u8>,
    pub n_rows: usize,
    pub n_items: usize,
    least_minority: Option<PyReadonlyArray1<'py, i32>>,
    outsiders: usize,
}

impl VotesSpec<'_> {
    pub fn cast(&self) -> PyResult<Cast<'_>> {
        Ok(Cast {
            row: self.row.as_slice()?,
            item: self.item.as_slice()?,
            answer: self.answer.as_slice()?,
        })
    }
}

pub fn link_kind(name: &str) -> Result<LinkKind> {
    match name {
        "probit" => Ok(LinkKind::Probit),
        "logit" => Ok(LinkKind::Logit),
        _ => Err(Error::Input(format!("unknown link {name:?}"))),
    }
}

#[derive(FromPyObject)]
pub struct ItemSpec {
    link: String,
    dims: usize,
    alpha_sd: f64,
    beta_sd: f64,
    laws: Option<Vec<Vec<[f64; 2]>>>,
}

impl ItemSpec {
    pub fn build(&self, items: usize) -> Result<ItemModel> {
        require((1..=MAX_DIMS).contains(&self.dims), "dims is out of range")?;
        let prior = match &self.laws {
            None => ItemPrior::centred(items, self.dims, [self.alpha_sd, self.beta_sd]),
            Some(laws) => {
                let fits = laws.len() == items && laws.iter().all(|own| own.len() == self.dims + 1);
                require(fits, "each parameter of each item needs a law")?;
                let laws = laws
                    .iter()
                    .flatten()
                    .map(|&[mean, sd]| Normal::new(mean, sd));
                ItemPrior::new(self.dims, laws.collect())
            }
        };
        Ok(ItemModel {
            link: link_kind(&self.link)?,
            dims: self.dims,
            prior,
            gap_scale: self.alpha_sd,
        })
    }
}

#[derive(FromPyObject)]
pub struct PriorSpec {
    max_blocs: usize,
    concentration: f64,
    slab_df: f64,
    slab_scale: f64,
    spike_a: f64,
    spike_b: f64,
    sigma_scale: f64,
    sigma_min: f64,
}

impl PriorSpec {
    pub fn build(&self, literal: bool) -> blocs::Prior {
        blocs::Prior {
            literal,
            max_blocs: self.max_blocs,
            concentration: self.concentration,
            coefficients: SpikeSlab {
                slab_df: self.slab_df,
                slab_scale: self.slab_scale,
                spike_a: self.spike_a,
                spike_b: self.spike_b,
            },
            sigma_scale: self.sigma_scale,
            sigma_min: self.sigma_min,
        }
    }
}

#[derive(FromPyObject)]
struct ScheduleSpec {
    duration: f64,
    refresh_rate: f64,
    jump_rate: f64,
    redraw_coefficients: bool,
    reshapes: usize,
}

#[derive(FromPyObject)]
pub struct BlocSpec<'py> {
    prior: PriorSpec,
    covariates: PyReadonlyArray2<'py, f64>,
    schedule: Option<ScheduleSpec>,
    literal: bool,
    term: Option<PyReadonlyArray1<'py, i32>>,
    levels: Option<PyReadonlyArray2<'py, i32>>,
}

impl BlocSpec<'_> {
    pub fn build(&self, members: usize, votes: usize) -> PyResult<BlocModel> {
        let fits = members > 0 && self.covariates.as_array().nrows() == members;
        require(fits, "the covariates need a row for each member")?;
        let schedule = self
            .schedule
            .as_ref()
            .map_or(Schedule::suited_to(members, votes), |spec| Schedule {
                clocks: Clocks {
                    duration: spec.duration,
                    refresh_rate: spec.refresh_rate,
                    jump_rate: spec.jump_rate,
                },
                redraw_coefficients: spec.redraw_coefficients,
                reshapes: spec.reshapes,
            });
        let mut groups = Groups::default();
        if let Some(levels) = self.levels.as_ref().map(|levels| levels.as_array()) {
            let fits = levels.nrows() == members
                && levels.iter().all(|&level| (level as usize) < levels.len());
            require(fits, "each member needs a level of each factor")?;
            groups = Groups::new(
                levels.iter().map(|&level| level as usize).collect(),
                levels.ncols(),
            );
        }
        let design = Design::new(self.covariates.as_slice()?, groups, members);
        let term_of = match &self.term {
            Some(term) => term.as_array().iter().map(|&term| term as usize).collect(),
            None => Vec::from_iter(0..design.columns - 1),
        };
        let fits =
            term_of.len() == design.columns - 1 && term_of.iter().all(|&term| term < term_of.len());
        require(fits, "each covariate needs a term")?;
        Ok(BlocModel {
            term_of,
            prior: self.prior.build(self.literal),
            design: Arc::new(design),
            schedule,
        })
    }

    /// As the prior on ideal points.
    pub fn build_for(&self, votes: &VotesSpec<'_>, items: &ItemSpec) -> PyResult<BlocModel> {
        require(items.dims == 1, "blocs have one dimension")?;
        require(items.laws.is_none(), "under blocs all items have one prior")?;
        self.build(votes.n_rows, votes.cast()?.answer.len())
    }
}

#[derive(FromPyObject)]
pub struct PathSpec<'py> {
    member: PyReadonlyArray1<'py, i32>,
    row_period: PyReadonlyArray1<'py, i32>,
    item_period: PyReadonlyArray1<'py, i32>,
    mean: PyReadonlyArrayDyn<'py, f64>,
    precision: PyReadonlyArrayDyn<'py, f64>,
    item_last: Option<PyReadonlyArray1<'py, i32>>,
    persistence: Option<PyReadonlyArray1<'py, f64>>,
    step: String,
    drift: Option<PyReadonlyArray2<'py, f64>>,
    scaled_items: Option<PyReadonlyArray1<'py, bool>>,
    covariates: Option<PyReadonlyArray2<'py, f64>>,
}

#[derive(FromPyObject)]
pub enum PointSpec<'py> {
    Paths(PathSpec<'py>),
    Blocs(BlocSpec<'py>),
}

fn matrix(array: &PyReadonlyArray2<'_, f64>) -> DMatrix<f64> {
    let array = array.as_array();
    DMatrix::from_fn(array.nrows(), array.ncols(), |i, k| array[(i, k)])
}

impl PathSpec<'_> {
    pub fn build(&self, votes: &VotesSpec<'_>, items: &ItemSpec) -> PyResult<Paths> {
        let indices = |array: &PyReadonlyArray1<'_, i32>| {
            Vec::from_iter(array.as_array().iter().map(|&i| i as usize))
        };
        let (member, first) = (indices(&self.member), indices(&self.item_period));
        let last = self.item_last.as_ref().map_or(first.clone(), indices);
        let (mean, precision) = (self.mean.as_slice()?, self.precision.as_slice()?);
        let width = precision.len() / votes.n_rows.max(1);
        let fits = [member.len() * width, votes.n_rows * width] == [precision.len(); 2]
            && [first.len(), last.len()] == [votes.n_items; 2]
            && [1, items.dims].contains(&width);
        require(fits, "the paths do not match the votes")?;
        let persistence = (self.persistence.as_ref())
            .map_or(vec![1.0; member.len()], |own| own.as_array().to_vec());
        require(
            persistence.len() == member.len(),
            "each row needs a persistence",
        )?;
        let (mut steps, mut means, mut own) = (Vec::new(), mean.chunks_exact(width), mean);
        for (row, precision) in precision.chunks_exact(width).enumerate() {
            let is_first = row == 0 || member[row] != member[row - 1];
            if is_first {
                own = (means.next()).ok_or(Error::Input("each path needs one mean".into()))?;
            }
            let share = if is_first {
                1.0
            } else {
                1.0 - persistence[row]
            };
            steps.extend((0..items.dims).map(|k| Normal {
                mean: share * own[k % width],
                precision: precision[k % width],
            }));
        }
        let spans = first.iter().zip(last).map(|(&first, last)| [first, last]);
        let mut paths = Paths::new(&member, steps, indices(&self.row_period), spans.collect())?;
        let is_given = self.step == "given" && self.drift.is_none();
        require(
            is_given || self.persistence.is_none(),
            "persistence needs given steps",
        )?;
        paths.persistence = persistence;
        self.add_hyperprior(&mut paths)?;
        Ok(paths)
    }

    fn add_hyperprior(&self, paths: &mut Paths) -> Result<()> {
        paths.hyper.step = match self.step.as_str() {
            "given" => Step::Given,
            "shared" => Step::Shared,
            "by_member" => Step::ByMember,
            other => return Err(Error::Input(format!("unknown step {other:?}"))),
        };
        if let Some(scaled) = self.scaled_items.as_ref().map(|own| own.as_array()) {
            let fits = scaled.len() == paths.item_periods.len();
            require(fits, "scaled_items needs a flag for each item")?;
            let items = scaled.iter().zip(&paths.item_periods);
            paths.hyper.scaled_items = items.map(|(is, span)| is.then_some(span[0])).collect();
        }
        if let Some(loadings) = self.drift.as_ref().map(matrix) {
            let fits = loadings.nrows() == paths.row_period.len();
            require(
                fits && loadings.sum().is_finite(),
                "drift needs numbers for each row",
            )?;
            paths.hyper.transitions = Transition::all(paths, &loadings).into();
            let has_entries = paths.hyper.transitions.iter().any(|own| own.is_entry);
            require(
                !(has_entries && paths.has_means()),
                "first rows take a drift or a mean",
            )?;
            paths.hyper.contrasts = contrasts(paths, &loadings).into();
        }
        let is_walk = paths.dims() == 1 && paths.era.len() > 1;
        require(
            is_walk || paths.hyper.is_empty(),
            "steps and scales need periods, on a line",
        )?;
        if let Some(z) = self.covariates.as_ref().map(matrix) {
            let fits = paths.era.len() == 1 && z.nrows() == paths.rows.len() && z.ncols() > 0;
            require(
                fits && !paths.has_means(),
                "a regression needs one period, and a row for each member",
            )?;
            let regression = Regression::new(z);
            let regression = regression.ok_or(Error::Input("a covariate is not finite".into()))?;
            paths.hyper.regression = Some(Arc::new(regression));
        }
        Ok(())
    }
}

/// Checks the model now, and leaves the slow work of storing its votes for a worker thread.
pub fn ideal_model<'a, P: PointPrior>(
    votes: &'a VotesSpec<'_>,
    items: &ItemSpec,
    points: P,
) -> PyResult<impl FnOnce() -> Result<Ideal<P>> + Send + use<'a, P>> {
    let (cast, rows, count) = (votes.cast()?, votes.n_rows, votes.n_items);
    let mut items = items.build(count)?;
    let least = votes
        .least_minority
        .as_ref()
        .map(|least| least.as_slice())
        .transpose()?;
    let outsiders = votes.outsiders;
    Ok(move || {
        let mut votes = Votes::new(cast, rows, count)?;
        votes.outsiders = outsiders.min(rows);
        items.prior = items.prior.reordered(&votes.order);
        Ok(Ideal {
            votes: Arc::new(match least {
                Some(least) => votes.selected_by(least)?,
                None => votes,
            }),
            items,
            points,
        })
    })
}
