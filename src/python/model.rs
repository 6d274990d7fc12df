//! Reads a model out of the Python objects of `spec.py`, by their attributes' names.

use std::sync::Arc;

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::blocs::{self, Clocks, Design, Schedule};
use crate::error::{Error, Result, require};
use crate::ideal::{Cast, ItemModel, LinkKind, MAX_DIMS, Paths, PointPrior};

#[derive(FromPyObject)]
pub struct VotesSpec<'py> {
    row: PyReadonlyArray1<'py, i32>,
    item: PyReadonlyArray1<'py, i32>,
    yea: PyReadonlyArray1<'py, bool>,
    pub n_rows: usize,
    pub n_items: usize,
}

impl VotesSpec<'_> {
    pub fn cast(&self) -> PyResult<Cast<'_>> {
        Ok(Cast {
            row: self.row.as_slice()?,
            item: self.item.as_slice()?,
            yea: self.yea.as_slice()?,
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
}

impl ItemSpec {
    pub fn build(&self) -> Result<ItemModel> {
        require((1..=MAX_DIMS).contains(&self.dims), "dims is out of range")?;
        Ok(ItemModel {
            link: link_kind(&self.link)?,
            dims: self.dims,
            alpha_precision: self.alpha_sd.powi(-2),
            beta_precision: self.beta_sd.powi(-2),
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
    pub fn build(&self) -> blocs::Prior {
        blocs::Prior {
            max_blocs: self.max_blocs,
            concentration: self.concentration,
            slab_df: self.slab_df,
            slab_scale: self.slab_scale,
            spike_a: self.spike_a,
            spike_b: self.spike_b,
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
}

impl BlocSpec<'_> {
    pub fn build(
        &self,
        members: usize,
        votes: usize,
    ) -> PyResult<(blocs::Prior, Arc<Design>, Schedule)> {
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
        let design = Design::new(self.covariates.as_slice()?, members);
        Ok((self.prior.build(), Arc::new(design), schedule))
    }
}

#[derive(FromPyObject)]
pub struct PathSpec<'py> {
    member: PyReadonlyArray1<'py, i32>,
    row_period: PyReadonlyArray1<'py, i32>,
    item_period: PyReadonlyArray1<'py, i32>,
    mean: PyReadonlyArray1<'py, f64>,
    precision: PyReadonlyArray1<'py, f64>,
}

#[derive(FromPyObject)]
pub enum PointSpec<'py> {
    Paths(PathSpec<'py>),
    Blocs(BlocSpec<'py>),
}

impl PointSpec<'_> {
    pub fn build(&self, votes: &VotesSpec<'_>, dims: usize) -> PyResult<PointPrior> {
        match self {
            Self::Blocs(spec) => {
                require(dims == 1, "blocs have one dimension")?;
                let (prior, design, schedule) =
                    spec.build(votes.n_rows, votes.cast()?.yea.len())?;
                Ok(PointPrior::Blocs(prior, design, schedule))
            }
            Self::Paths(spec) => {
                let indices = |array: &PyReadonlyArray1<'_, i32>| {
                    Vec::from_iter(array.as_array().iter().map(|&i| i as usize))
                };
                let (member, item_period) = (indices(&spec.member), indices(&spec.item_period));
                let fits = member.len() == votes.n_rows && item_period.len() == votes.n_items;
                require(fits, "the paths do not match the votes")?;
                let (mean, precision) = (
                    spec.mean.as_slice()?.to_vec(),
                    spec.precision.as_slice()?.to_vec(),
                );
                let paths = Paths::new(
                    &member,
                    mean,
                    precision,
                    indices(&spec.row_period),
                    item_period,
                )?;
                Ok(PointPrior::Gaussian(Arc::new(paths)))
            }
        }
    }
}
