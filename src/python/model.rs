//! Reads a model out of the Python objects of `spec.py`, by their attributes' names.

use std::sync::Arc;

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::blocs::moves::{Clocks, Schedule};
use crate::blocs::{self, BlocModel, Design};
use crate::error::{Error, Result, require};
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
}

impl ItemSpec {
    pub fn build(&self, items: usize) -> Result<ItemModel> {
        require((1..=MAX_DIMS).contains(&self.dims), "dims is out of range")?;
        Ok(ItemModel {
            link: link_kind(&self.link)?,
            dims: self.dims,
            prior: ItemPrior::centred(items, self.dims, [self.alpha_sd, self.beta_sd]),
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
    pub fn build(&self) -> blocs::Prior {
        blocs::Prior {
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
        let design = Design::new(self.covariates.as_slice()?, members);
        Ok(BlocModel {
            prior: self.prior.build(),
            design: Arc::new(design),
            schedule,
        })
    }

    /// As the prior on ideal points.
    pub fn build_for(&self, votes: &VotesSpec<'_>, items: &ItemSpec) -> PyResult<BlocModel> {
        require(items.dims == 1, "blocs have one dimension")?;
        self.build(votes.n_rows, votes.cast()?.answer.len())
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

impl PathSpec<'_> {
    pub fn build(&self, votes: &VotesSpec<'_>, items: &ItemSpec) -> PyResult<Paths> {
        let indices = |array: &PyReadonlyArray1<'_, i32>| {
            Vec::from_iter(array.as_array().iter().map(|&i| i as usize))
        };
        let (member, item_period) = (indices(&self.member), indices(&self.item_period));
        let (mut means, precision) = (self.mean.as_slice()?.iter(), self.precision.as_slice()?);
        let fits = [member.len(), precision.len()] == [votes.n_rows; 2]
            && item_period.len() == votes.n_items;
        require(fits, "the paths do not match the votes")?;
        let mut steps = Vec::new();
        for (row, &precision) in precision.iter().enumerate() {
            let is_first = row == 0 || member[row] != member[row - 1];
            let mean = if is_first {
                means.next().copied()
            } else {
                Some(0.0)
            };
            let mean = mean.ok_or(Error::Input("each path needs one mean".into()))?;
            steps.extend(std::iter::repeat_n(Normal { mean, precision }, items.dims));
        }
        Ok(Paths::new(
            &member,
            steps,
            indices(&self.row_period),
            item_period,
        )?)
    }
}

/// Checks the model now, and leaves the slow work of storing its votes for a worker thread.
pub fn ideal_model<'a, P: PointPrior>(
    votes: &'a VotesSpec<'_>,
    items: &ItemSpec,
    points: P,
) -> PyResult<impl FnOnce() -> Result<Ideal<P>> + Send + use<'a, P>> {
    let (cast, rows, count) = (votes.cast()?, votes.n_rows, votes.n_items);
    let items = items.build(count)?;
    let least = votes
        .least_minority
        .as_ref()
        .map(|least| least.as_slice())
        .transpose()?;
    let outsiders = votes.outsiders;
    Ok(move || {
        let mut votes = Votes::new(cast, rows, count)?;
        votes.outsiders = outsiders.min(rows);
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
