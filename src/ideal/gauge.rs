//! Shift, scale, shear and reflection moves under a normal prior on x. They touch no vote.
//!
//! An item belongs to one period, so each period can be shifted and scaled on its own. Drawing all
//! periods' shifts together, and then their scales, moves the drift between distant periods.

use super::context::Context;
use super::params::Params;
use super::paths::Paths;
use crate::chains::Rng;
use crate::math::draw;
use crate::math::newton::Newton;

pub fn update(context: &Context<'_>, paths: &Paths, params: &mut Params, rng: &mut Rng) {
    let gauge = Gauge { context, paths };
    for dim in 0..params.dims {
        gauge.shift(params, dim, rng);
        gauge.scale(params, dim, rng);
        for other in (0..params.dims).filter(|&other| other != dim) {
            shear(context, params, [dim, other], rng);
        }
    }
    reflect(paths, params, rng);
}

struct Gauge<'a> {
    context: &'a Context<'a>,
    paths: &'a Paths,
}

impl Gauge<'_> {
    fn item_periods(&self) -> impl Iterator<Item = usize> {
        self.context
            .votes
            .order
            .iter()
            .map(|&item| self.paths.item_period[item as usize])
    }

    /// For each period: how many items it has, Σαβ and Σβ².
    fn item_sums(&self, params: &Params, dim: usize) -> Vec<[f64; 3]> {
        let mut sums = vec![[0.0; 3]; self.paths.periods];
        // A run of items from one period is summed in registers.
        let (mut current, mut run) = (0, [0.0; 3]);
        for (theta, period) in params.each_item().zip(self.item_periods()) {
            if period != current {
                sums[current] = run;
                (current, run) = (period, sums[period]);
            }
            let beta = theta[dim + 1];
            run = [run[0] + 1.0, run[1] + theta[0] * beta, run[2] + beta * beta];
        }
        sums[current] = run;
        sums
    }

    /// The log prior of x + c_period · `lever`(x) in one dimension, which is quadratic in c.
    fn quadratic(&self, params: &Params, dim: usize, lever: impl Fn(f64) -> f64) -> Newton {
        let (paths, mut form) = (self.paths, Newton::default());
        form.reset(paths.periods, paths.longest_step);
        for (rows, &mean) in paths.rows.iter().zip(&paths.mean) {
            let mut before = None;
            for row in rows.clone() {
                let (x, period, precision) = (
                    params.x[row * params.dims + dim],
                    paths.row_period[row],
                    paths.precision[row],
                );
                let pull = precision * (x - before.map_or(mean, |(x, _)| x));
                form.gradient[period] -= pull * lever(x);
                *form.precision.at_mut(period, period) += precision * lever(x).powi(2);
                if let Some((last, earlier)) = before {
                    form.gradient[earlier] += pull * lever(last);
                    *form.precision.at_mut(earlier, earlier) += precision * lever(last).powi(2);
                    *form.precision.at_mut(period, earlier) -= precision * lever(x) * lever(last);
                }
                before = Some((x, period));
            }
        }
        form
    }

    /// x + c and α − cβ. The conditional of c is normal.
    fn shift(&self, params: &mut Params, dim: usize, rng: &mut Rng) {
        let precision = self.context.model.alpha_precision;
        let mut form = self.quadratic(params, dim, |_| 1.0);
        for (period, [_, products, squares]) in self.item_sums(params, dim).into_iter().enumerate()
        {
            form.gradient[period] += precision * products;
            *form.precision.at_mut(period, period) += precision * squares;
        }
        let mut shifts = vec![0.0; self.paths.periods];
        form.propose(0.0, &mut shifts, rng);
        for (x, &period) in params
            .x
            .chunks_exact_mut(params.dims)
            .zip(&self.paths.row_period)
        {
            x[dim] += shifts[period];
        }
        for (theta, period) in params.each_item_mut().zip(self.item_periods()) {
            theta[0] -= shifts[period] * theta[dim + 1];
        }
    }

    /// x · s and β / s.
    fn scale(&self, params: &mut Params, dim: usize, rng: &mut Rng) {
        let periods = self.paths.periods;
        let mut density = ScaleDensity {
            points: self.quadratic(params, dim, |x| x),
            surplus: vec![0.0; periods],
            slopes: vec![0.0; periods],
        };
        self.paths
            .row_period
            .iter()
            .for_each(|&period| density.surplus[period] += 1.0);
        let mut counts = density.surplus.clone();
        for (period, [items, _, squares]) in self.item_sums(params, dim).into_iter().enumerate() {
            counts[period] += items;
            density.surplus[period] -= items;
            density.slopes[period] = self.context.model.beta_precision * squares;
        }
        let scales = density.draw(&counts, rng);
        for (x, &period) in params
            .x
            .chunks_exact_mut(params.dims)
            .zip(&self.paths.row_period)
        {
            x[dim] *= scales[period];
        }
        for (theta, period) in params.each_item_mut().zip(self.item_periods()) {
            theta[dim + 1] /= scales[period];
        }
    }
}

/// In log s the scales have the log density points(s − 1) + Σ (surplus · log s − slopes/(2s²)).
struct ScaleDensity {
    points: Newton,
    /// Rows less items: the Jacobian's power.
    surplus: Vec<f64>,
    /// Σβ²/σ_β².
    slopes: Vec<f64>,
}

impl ScaleDensity {
    /// The derivative of `points` in one period's scale.
    fn pull(&self, scales: &[f64], period: usize) -> f64 {
        let q = &self.points.precision;
        let left = q
            .left_of(period)
            .chain([period])
            .map(|k| q.at(period, k) * (scales[k] - 1.0));
        let right = q.below(period).map(|k| q.at(k, period) * (scales[k] - 1.0));
        self.points.gradient[period] - left.chain(right).sum::<f64>()
    }

    /// The value, and an expansion in log s whose precision is kept positive definite.
    fn expand(&self, scales: &[f64]) -> (f64, Newton) {
        let (mut value, mut newton) = (0.0, self.points.clone());
        for (t, &s) in scales.iter().enumerate() {
            let (pull, slopes) = (self.pull(scales, t), self.slopes[t] / (s * s));
            value += (s - 1.0) * (self.points.gradient[t] + pull) / 2.0 + self.surplus[t] * s.ln()
                - slopes / 2.0;
            newton.gradient[t] = s * pull + self.surplus[t] + slopes;
            for k in newton.precision.left_of(t).chain([t]) {
                *newton.precision.at_mut(t, k) *= s * scales[k];
            }
            *newton.precision.at_mut(t, t) += (2.0 * slopes - s * pull).max(slopes);
        }
        (value, newton)
    }

    /// A slice step for each period, then a Metropolis step for all of them together.
    fn draw(&self, counts: &[f64], rng: &mut Rng) -> Vec<f64> {
        let mut scales = vec![1.0; counts.len()];
        for (t, count) in counts.iter().enumerate() {
            let (pull, curvature) = (self.pull(&scales, t), self.points.precision.at(t, t));
            let log_density = |log: f64| {
                let s = log.exp();
                (s - 1.0) * (pull - curvature * (s - 1.0) / 2.0) + self.surplus[t] * log
                    - self.slopes[t] / (2.0 * s * s)
            };
            scales[t] = draw::slice(rng, 2.0 / count.sqrt(), log_density).exp();
        }
        if scales.len() == 1 {
            return scales;
        }
        let mut steps = vec![0.0; scales.len()];
        let (value, mut newton) = self.expand(&scales);
        let there = newton.propose(0.0, &mut steps, rng);
        let proposed = Vec::from_iter(scales.iter().zip(&steps).map(|(s, step)| s * step.exp()));
        let (proposed_value, mut newton) = self.expand(&proposed);
        let log_ratio = proposed_value - value + newton.log_density_back(0.0, &steps) - there;
        if draw::accept(rng, log_ratio) {
            proposed
        } else {
            scales
        }
    }
}

/// x_k + c·x_l and β_l − c·β_k, under the standard normal prior. The conditional of c is normal.
fn shear(context: &Context<'_>, params: &mut Params, [k, l]: [usize; 2], rng: &mut Rng) {
    let (mut linear, mut precision) = (0.0, 0.0);
    for x in params.x.chunks_exact(params.dims) {
        linear -= x[k] * x[l];
        precision += x[l] * x[l];
    }
    for theta in params.each_item() {
        linear += context.model.beta_precision * theta[k + 1] * theta[l + 1];
        precision += context.model.beta_precision * theta[k + 1].powi(2);
    }
    let c = linear / precision + draw::normal(rng) / precision.sqrt();
    params
        .x
        .chunks_exact_mut(params.dims)
        .for_each(|x| x[k] += c * x[l]);
    params
        .each_item_mut()
        .for_each(|theta| theta[l + 1] -= c * theta[k + 1]);
}

/// −x and −β, which matters only where the prior means are not all zero.
fn reflect(paths: &Paths, params: &mut Params, rng: &mut Rng) {
    let term = |(rows, mean): (&std::ops::Range<usize>, &f64)| {
        -2.0 * paths.precision[rows.start] * mean * params.x[rows.start * params.dims]
    };
    let log_ratio: f64 = paths.rows.iter().zip(&paths.mean).map(term).sum();
    if log_ratio != 0.0 && draw::uniform(rng) * (1.0 + (-log_ratio).exp()) < 1.0 {
        params.rotate(&nalgebra::DMatrix::from_element(1, 1, -1.0));
    }
}
