//! The moves of a normal prior's estimated parameters that touch no vote.

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ideal::params::Params;
use crate::ideal::priors::drift::{LOG_DRIFT, draw_drifts};
use crate::ideal::priors::hyper::{
    COEFFICIENT, FIRST_LOG_SCALE, Hyper, LOG_RATIO, LOG_SCALE_CHANGE, LOG_SIGMA, LOG_STEP,
    Regression, Step,
};
use crate::ideal::state::State;
use crate::ideal::{Ideal, Normal, Paths};
use crate::math::draw;
use crate::math::rng::Rng;
use crate::mcmc::slice::slice;
use crate::run::{Move, Report, Sweep};

/// Each parameter from its conditional, given x and the items.
#[derive(Serialize, Deserialize)]
pub struct Hyperparameters;

impl Move<Ideal<Paths>> for Hyperparameters {
    fn name(&self) -> &'static str {
        "hyperparameters"
    }

    fn apply(
        &mut self,
        model: &Ideal<Paths>,
        state: &mut State<Hyper>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (paths, params, hyper) = (&model.points, state.position.params(), &mut state.prior);
        if paths.hyper.step != Step::Given {
            draw_steps(&paths.drifting(hyper), &params.x, hyper, sweep.rng);
        }
        if !hyper.drifts.is_empty() {
            draw_drifts(&paths.given(hyper), &params.x, hyper, sweep.rng);
        }
        if !hyper.log_scales.is_empty() {
            draw_item_scales(model, params, &mut hyper.log_scales, sweep.rng);
        }
        if let Some(regression) = &paths.hyper.regression {
            draw_regression(regression, params, hyper, sweep.rng);
        }
        Ok(Report::drawn(1))
    }
}

/// A slice step for the log of the sd of `count` centred normals, whose squares sum to `squares`.
fn draw_log_sd(log: &mut f64, [count, squares]: [f64; 2], prior: Normal, rng: &mut Rng) {
    let width = 3.0 / (2.0 * count + prior.precision).sqrt();
    *log += slice(rng, width, |change| {
        let log = *log + change;
        prior.log_density(log) - count * log - squares * (-2.0 * log).exp() / 2.0
    });
}

fn draw_steps(paths: &Paths, x: &[f64], hyper: &mut Hyper, rng: &mut Rng) {
    let mut total = [0.0; 2];
    for (path, rows) in paths.rows.iter().enumerate() {
        let (count, mut squares) = ((rows.len() - 1) as f64, paths.squared_steps(path, x));
        if let Some(log_ratio) = hyper.log_ratios.get_mut(path) {
            let own = [count, squares * (-2.0 * hyper.log_step).exp()];
            draw_log_sd(log_ratio, own, LOG_RATIO, rng);
            squares *= (-2.0 * *log_ratio).exp();
        }
        total = [total[0] + count, total[1] + squares];
    }
    draw_log_sd(&mut hyper.log_step, total, LOG_STEP, rng);
    if !hyper.log_ratios.is_empty() {
        // The shared step once more, now with the members' own steps held.
        let ratios = &mut hyper.log_ratios;
        let precision = LOG_STEP.precision + LOG_RATIO.precision * ratios.len() as f64;
        let score = LOG_STEP.score(hyper.log_step) - LOG_RATIO.score(ratios.iter().sum());
        let change = score / precision + draw::normal(rng) / precision.sqrt();
        hyper.log_step += change;
        ratios.iter_mut().for_each(|log| *log -= change);
    }
}

fn draw_item_scales(model: &Ideal<Paths>, params: &Params, logs: &mut [f64], rng: &mut Rng) {
    let periods = logs.len();
    let group = |item| model.item_scale(item).unwrap_or(periods);
    let terms = (model.items.prior).scale_terms(params, (periods + 1, group), 1);
    for (t, term) in terms[..periods].iter().enumerate() {
        let about = |mean| Normal {
            mean,
            ..LOG_SCALE_CHANGE
        };
        let before = t.checked_sub(1).map_or(FIRST_LOG_SCALE, |t| about(logs[t]));
        let prior = (logs.get(t + 1)).map_or(before, |&next| before.times(about(next)));
        draw_log_sd(&mut logs[t], [term.items, term.squares], prior, rng);
    }
}

/// σ with the coefficients integrated out, and then the coefficients.
fn draw_regression(regression: &Regression, params: &Params, hyper: &mut Hyper, rng: &mut Rng) {
    let (Regression { covariates, root }, dims) = (regression, params.dims);
    for (dim, log_sigma) in hyper.log_sigmas.iter_mut().enumerate() {
        let x = DVector::from_fn(covariates.nrows(), |row, _| params.x[row * dims + dim]);
        let mean = root.solve_lower_triangular_unchecked(&covariates.tr_mul(&x));
        let mean = root.tr_solve_lower_triangular_unchecked(&mean);
        let squares =
            (&x - covariates * &mean).norm_squared() + COEFFICIENT.precision * mean.norm_squared();
        draw_log_sd(log_sigma, [x.len() as f64, squares], LOG_SIGMA, rng);
        let noise = mean.map(|_| log_sigma.exp() * draw::normal(rng));
        let drawn = mean + root.tr_solve_lower_triangular_unchecked(&noise);
        (0..drawn.len()).for_each(|k| hyper.coefficients[k * dims + dim] = drawn[k]);
    }
}

/// x · s and β/s in one dimension, with every estimated parameter following. A law that follows
/// cancels its own Jacobian, so only the laws that are given remain, and the hyperpriors.
#[derive(Serialize, Deserialize)]
pub struct JointScale {
    pub dim: usize,
}

impl Move<Ideal<Paths>> for JointScale {
    fn name(&self) -> &'static str {
        "joint scale"
    }

    fn apply(
        &mut self,
        model: &Ideal<Paths>,
        state: &mut State<Hyper>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let (dim, paths) = (self.dim, model.points.drifting(&state.prior));
        let (params, hyper) = (state.position.params_mut(), &mut state.prior);
        let (dims, has_step) = (params.dims, paths.hyper.step != Step::Given);
        let has_drift = !hyper.drifts.is_empty();
        let items = model.given_scale_terms(params, (1, |_| 0), dim)[0];
        let [mut count, mut squares, mut products] = [0.0; 3];
        for rows in paths.rows.iter().filter(|_| hyper.log_sigmas.is_empty()) {
            for row in rows.clone().take(if has_step { 1 } else { rows.len() }) {
                let law = paths.steps[row * dims + dim];
                // The part of the mean that is a drift follows.
                let drift = law.mean - model.points.steps[row * dims + dim].mean;
                let step = paths.step(rows, row, dim, &params.x) - drift;
                count += 1.0;
                squares += law.precision * step * step;
                products += law.precision * step * (law.mean - drift);
            }
        }
        let transitions = paths.hyper.transitions.iter().zip(&hyper.drifts);
        for value in transitions
            .filter(|own| own.0.is_entry)
            .flat_map(|own| own.1)
        {
            count += 1.0;
            squares += value * value;
        }
        let log = slice(sweep.rng, 2.0 / (count + items.items).sqrt(), |log| {
            let s = log.exp();
            let following = [
                has_step.then(|| LOG_STEP.log_density(hyper.log_step + log)),
                has_drift.then(|| LOG_DRIFT.log_density(hyper.log_drift + log)),
                (hyper.log_sigmas.get(dim)).map(|own| LOG_SIGMA.log_density(own + log)),
                (hyper.log_scales.first()).map(|own| FIRST_LOG_SCALE.log_density(own - log)),
            ];
            let points = count * log + s * (products - s * squares / 2.0);
            points + items.log_density(log) + following.iter().flatten().sum::<f64>()
        });
        let s = log.exp();
        (params.x.chunks_exact_mut(dims)).for_each(|x| x[dim] *= s);
        params.each_item_mut().for_each(|theta| theta[dim + 1] /= s);
        hyper.log_step += log * f64::from(has_step);
        hyper.log_drift += log * f64::from(has_drift);
        hyper.log_scales.iter_mut().for_each(|own| *own -= log);
        if let Some(own) = hyper.log_sigmas.get_mut(dim) {
            *own += log;
        }
        hyper.scale_means(dim, s);
        Ok(Report::drawn(1))
    }
}
