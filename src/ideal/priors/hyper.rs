//! The parts of a normal prior that are estimated: the size of a walk's steps, the groups' drifts, the
//! scale of each period's β, and a regression of x on covariates.
//! Given them, every law is normal again.

use std::borrow::Cow;
use std::sync::Arc;

use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::drift::{LOG_DRIFT, Transition};
use super::{Normal, Paths};
use crate::mcmc::newton::Newton;
use crate::run::schema::{Dtype, Parameter, Schema, Trace, Transform};

/// The law of the log of the shared step, about 0.1.
pub const LOG_STEP: Normal = Normal::new(-std::f64::consts::LN_10, 1.5);
/// Of the log of a member's step over the shared one.
pub const LOG_RATIO: Normal = Normal::new(0.0, 0.7);
/// The logs of the periods' scales are a random walk: its start, and each change.
pub const FIRST_LOG_SCALE: Normal = Normal::new(0.0, 2.0);
pub const LOG_SCALE_CHANGE: Normal = Normal::new(0.0, 0.5);
/// Of the log of σ, the sd about the regression.
pub const LOG_SIGMA: Normal = Normal::new(0.0, 1.5);
/// Of a coefficient over σ.
pub const COEFFICIENT: Normal = Normal::new(0.0, 10.0);

const STEP_SD: Parameter = Parameter {
    name: "step_sd",
    axes: &[],
    dtype: Dtype::Float64,
    transform: Transform::Scale,
    watched: true,
};
const MEMBER_STEP_SD: Parameter = Parameter {
    name: "member_step_sd",
    axes: &["path"],
    watched: false,
    ..STEP_SD
};
const GROUP_STEP_SD: Parameter = Parameter {
    name: "group_step_sd",
    watched: false,
    ..STEP_SD
};
/// Each period's scale over the geometric mean of them all.
const SHARPNESS: Parameter = Parameter {
    name: "sharpness",
    axes: &["period"],
    transform: Transform::None,
    watched: false,
    ..STEP_SD
};
const COEFFICIENTS: Parameter = Parameter {
    name: "coefficients",
    axes: &["covariate", "dimension"],
    transform: Transform::Displacement,
    ..STEP_SD
};
/// A model has those that it estimates.
pub const PARAMETERS: &[&Parameter] = &[
    &STEP_SD,
    &MEMBER_STEP_SD,
    &GROUP_STEP_SD,
    &SHARPNESS,
    &COEFFICIENTS,
];

/// An estimated step multiplies the sds that the paths give for their steps.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Step {
    #[default]
    Given,
    Shared,
    ByMember,
}

/// What is estimated.
#[derive(Debug, Clone, Default)]
pub struct Hyperprior {
    pub step: Step,
    /// Empty, or for each item in the caller's order the period whose scale multiplies the sd of
    /// its β, if any does. Such a β has the prior mean 0.
    pub scaled_items: Vec<Option<usize>>,
    /// Those in which groups drift.
    pub transitions: Arc<[Transition]>,
    /// For each of those groups, a value for each row that sets its members against the others.
    pub contrasts: Arc<[Vec<f64>]>,
    /// The regression replaces the laws of the rows.
    pub regression: Option<Arc<Regression>>,
}

#[derive(Debug)]
pub struct Regression {
    /// (row, covariate).
    pub covariates: DMatrix<f64>,
    /// L, where LL′/σ² is the precision of one dimension's coefficients given x.
    pub root: DMatrix<f64>,
}

impl Regression {
    pub fn new(covariates: DMatrix<f64>) -> Option<Self> {
        let prior = DMatrix::identity(covariates.ncols(), covariates.ncols());
        let precision = covariates.tr_mul(&covariates) + prior * COEFFICIENT.precision;
        let root = precision.cholesky()?.l();
        Some(Self { covariates, root })
    }
}

/// The estimated parameters. Those that a model lacks are empty, or zero.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Hyper {
    pub log_step: f64,
    /// For each path.
    pub log_ratios: Vec<f64>,
    /// log ω, and each transition's δ.
    pub log_drift: f64,
    pub drifts: Vec<Vec<f64>>,
    /// For each period.
    pub log_scales: Vec<f64>,
    /// For each dimension.
    pub log_sigmas: Vec<f64>,
    /// (covariate, dimension).
    pub coefficients: Vec<f64>,
}

impl Hyper {
    pub fn log_step_of(&self, path: usize) -> f64 {
        self.log_step + self.log_ratios.get(path).unwrap_or(&0.0)
    }

    /// The log prior of the periods' scales.
    pub fn log_prior_of_scales(&self) -> f64 {
        let first = self.log_scales.iter().take(1);
        let changes = self.log_scales.windows(2).map(|pair| pair[1] - pair[0]);
        (first.map(|&log| FIRST_LOG_SCALE.log_density(log)))
            .chain(changes.map(|change| LOG_SCALE_CHANGE.log_density(change)))
            .sum()
    }

    /// Adds that as a quadratic in ℓ, when each period's log scale loses the ℓ of its `era`.
    pub fn expand_scales(&self, era: &[usize], form: &mut Newton) {
        let [first, root] = [FIRST_LOG_SCALE, LOG_SCALE_CHANGE].map(|law| law.precision.sqrt());
        if let Some(log) = self.log_scales.first() {
            form.add_residual(first * log, &[(0, -first)]);
        }
        for (logs, eras) in self.log_scales.windows(2).zip(era.windows(2)) {
            if eras[0] != eras[1] {
                let derivatives = [(eras[0], root), (eras[1], -root)];
                form.add_residual(root * (logs[1] - logs[0]), &derivatives);
            }
        }
    }

    /// Multiplies one dimension's coefficients and drifts.
    pub fn scale_means(&mut self, dim: usize, factor: f64) {
        (self.drifts.iter_mut().flatten()).for_each(|value| *value *= factor);
        let own = self.coefficients.iter_mut().skip(dim);
        own.step_by(self.log_sigmas.len().max(1))
            .for_each(|value| *value *= factor);
    }

    pub fn record(&self, trace: &mut Trace<'_>) {
        for (parameter, log) in [(&STEP_SD, self.log_step), (&GROUP_STEP_SD, self.log_drift)] {
            if trace.has(parameter) {
                trace.float64(parameter)[0] = log.exp();
            }
        }
        let mean = self.log_scales.iter().sum::<f64>() / self.log_scales.len() as f64;
        for (parameter, logs, offset) in [
            (&MEMBER_STEP_SD, &self.log_ratios, self.log_step),
            (&SHARPNESS, &self.log_scales, -mean),
        ] {
            if trace.has(parameter) {
                let room = trace.float64(parameter).iter_mut().zip(logs);
                room.for_each(|(value, log)| *value = (log + offset).exp());
            }
        }
        if trace.has(&COEFFICIENTS) {
            (trace.float64(&COEFFICIENTS)).copy_from_slice(&self.coefficients);
        }
    }
}

impl Hyperprior {
    pub fn is_empty(&self) -> bool {
        self.step == Step::Given
            && self.scaled_items.is_empty()
            && self.regression.is_none()
            && self.transitions.is_empty()
    }
}

impl Paths {
    /// The estimated parameters at their priors' centres.
    pub fn central(&self) -> Hyper {
        let (step, regression) = (self.hyper.step, self.hyper.regression.as_ref());
        let zeros = |count: usize, wanted: bool| vec![0.0; count * usize::from(wanted)];
        let covariates = regression.map_or(0, |own| own.covariates.ncols());
        Hyper {
            log_step: LOG_STEP.mean * f64::from(step != Step::Given),
            log_ratios: zeros(self.rows.len(), step == Step::ByMember),
            log_drift: LOG_DRIFT.mean,
            drifts: Vec::from_iter(
                self.hyper
                    .transitions
                    .iter()
                    .map(|own| vec![0.0; own.groups()]),
            ),
            log_scales: zeros(self.era.len(), !self.hyper.scaled_items.is_empty()),
            log_sigmas: zeros(self.dims(), regression.is_some()),
            coefficients: vec![0.0; covariates * self.dims()],
        }
    }

    pub fn hyper_schema(&self) -> Schema {
        let own = self.central();
        let covariates = own.coefficients.len() / self.dims();
        let step = (self.hyper.step != Step::Given).then_some((&STEP_SD, vec![]));
        let drift = (!own.drifts.is_empty()).then_some((&GROUP_STEP_SD, vec![]));
        let arrays = [
            (&MEMBER_STEP_SD, vec![own.log_ratios.len()]),
            (&SHARPNESS, vec![own.log_scales.len()]),
            (&COEFFICIENTS, vec![covariates, self.dims()]),
        ];
        let arrays = arrays.into_iter().filter(|(_, shape)| shape[0] > 0);
        step.into_iter().chain(drift).chain(arrays).collect()
    }

    /// The paths with the means that the drifts give their steps.
    pub fn drifting(&self, hyper: &Hyper) -> Cow<'_, Self> {
        let mut paths = Cow::Borrowed(self);
        for (transition, drift) in self.hyper.transitions.iter().zip(&hyper.drifts) {
            for (row, mean) in transition.means(drift) {
                paths.to_mut().steps[row].mean += mean;
            }
        }
        paths
    }

    /// The paths with all the laws that `hyper` gives them.
    pub fn given(&self, hyper: &Hyper) -> Cow<'_, Self> {
        let (mut paths, dims) = (self.drifting(hyper), self.dims());
        if self.hyper.step != Step::Given {
            for (path, rows) in self.rows.iter().enumerate() {
                let factor = (-2.0 * hyper.log_step_of(path)).exp();
                let steps = &mut paths.to_mut().steps[(rows.start + 1) * dims..rows.end * dims];
                steps.iter_mut().for_each(|law| law.precision *= factor);
            }
        }
        if let Some(regression) = &self.hyper.regression {
            let count = regression.covariates.ncols();
            let coefficients = DMatrixView::<f64>::from_slice(&hyper.coefficients, dims, count);
            let means = &regression.covariates * coefficients.transpose();
            let precisions = Vec::from_iter(hyper.log_sigmas.iter().map(|log| (-2.0 * log).exp()));
            for (cell, law) in paths.to_mut().steps.iter_mut().enumerate() {
                law.mean = means[(cell / dims, cell % dims)];
                law.precision = precisions[cell % dims];
            }
        }
        paths
    }
}
