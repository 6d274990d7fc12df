//! The normal prior on ideal points: independent, or a random walk for each member.

use std::ops::Range;

use super::path_scales::ScaleDensity;
use super::{Normal, PointPrior, ScaleTerm, ShearTerm};
use crate::error::{Result, require};
use crate::ideal::Ideal;
use crate::ideal::likelihood::Expansion;
use crate::ideal::moves::{
    self, Companion, Field, OrderedOverrelaxation, Points, Reflection, Warp,
};
use crate::ideal::params::Params;
use crate::math::rng::Rng;
use crate::mcmc::newton::Newton;
use crate::run::Moves;

/// Each member's path is a run of rows. Its first row is normal, and so is the step to each later
/// one. The standard normal prior is the case of one period.
#[derive(Debug, Clone)]
pub struct Paths {
    pub rows: Vec<Range<usize>>,
    /// (row, dimension): the law of a path's first row, or of the step to a later one.
    pub steps: Vec<Normal>,
    pub row_period: Vec<usize>,
    /// In the caller's order of the items.
    pub item_period: Vec<usize>,
    pub periods: usize,
    /// The most periods that one step of a path spans.
    pub longest_step: usize,
}

impl Paths {
    /// `member` gives each row's path. Rows come by path, and within a path by period.
    pub fn new(
        member: &[usize],
        steps: Vec<Normal>,
        row_period: Vec<usize>,
        item_period: Vec<usize>,
    ) -> Result<Self> {
        let count = member.len();
        require(
            count > 0 && steps.len().is_multiple_of(count) && row_period.len() == count,
            "the paths' arrays differ in length",
        )?;
        require(
            member.iter().zip(&row_period).is_sorted_by(|a, b| a < b),
            "rows must be sorted by member and period",
        )?;
        let mut rows: Vec<Range<usize>> = Vec::new();
        for run in member.chunk_by(|a, b| a == b) {
            let start = rows.last().map_or(0, |last| last.end);
            rows.push(start..start + run.len());
        }
        let spans = rows
            .iter()
            .flat_map(|path| row_period[path.clone()].windows(2));
        Ok(Self {
            longest_step: spans.map(|pair| pair[1] - pair[0]).max().unwrap_or(0),
            periods: 1 + row_period.iter().chain(&item_period).max().unwrap_or(&0),
            rows,
            steps,
            row_period,
            item_period,
        })
    }

    /// Fills `newton` with the expansion of a path's log posterior at its own `x`, and returns its value.
    #[inline(always)]
    pub fn expand<'a>(
        &self,
        path: usize,
        x: &[f64],
        likelihood: impl Fn(usize) -> Expansion<'a>,
        newton: &mut Newton,
    ) -> f64 {
        let rows = self.rows[path].clone();
        let dims = x.len() / rows.len();
        newton.reset(
            rows.len() * dims,
            if rows.len() > 1 { dims } else { dims - 1 },
        );
        let mut value = 0.0;
        for (step, row) in rows.enumerate() {
            let votes = likelihood(row);
            value += votes.value;
            for k in 0..dims {
                let (at, triangle) = (step * dims + k, &votes.information[k * (k + 1) / 2..]);
                let Normal { mean, precision } = self.steps[row * dims + k];
                let centre = if step == 0 { mean } else { mean + x[at - dims] };
                let score = precision * (centre - x[at]);
                value += score * (x[at] - centre) / 2.0;
                newton.gradient[at] += votes.gradient[k] + score;
                (0..k).for_each(|l| *newton.precision.at_mut(at, at - k + l) += triangle[l]);
                *newton.precision.at_mut(at, at) += triangle[k] + precision;
                if step > 0 {
                    newton.gradient[at - dims] -= score;
                    *newton.precision.at_mut(at - dims, at - dims) += precision;
                    *newton.precision.at_mut(at, at - dims) -= precision;
                }
            }
        }
        value
    }

    /// The log prior of x + c_period · `direction`(row) in one dimension, which is quadratic in c.
    fn quadratic(&self, params: &Params, dim: usize, direction: impl Fn(usize) -> f64) -> Newton {
        let (mut form, x) = (Newton::default(), |row: usize| {
            params.x[row * params.dims + dim]
        });
        form.reset(self.periods, self.longest_step);
        for rows in &self.rows {
            for row in rows.clone() {
                let (law, period) = (self.steps[row * params.dims + dim], self.row_period[row]);
                let before = (row > rows.start).then(|| row - 1);
                let score = law.score(x(row) - before.map_or(0.0, x));
                form.gradient[period] += score * direction(row);
                *form.precision.at_mut(period, period) += law.precision * direction(row).powi(2);
                if let Some(last) = before {
                    let earlier = self.row_period[last];
                    form.gradient[earlier] -= score * direction(last);
                    *form.precision.at_mut(earlier, earlier) +=
                        law.precision * direction(last).powi(2);
                    *form.precision.at_mut(period, earlier) -=
                        law.precision * direction(row) * direction(last);
                }
            }
        }
        form
    }

    /// How much the log prior gains if x changes sign in one dimension.
    pub fn log_reflection_ratio(&self, params: &Params, dim: usize) -> f64 {
        let term = |rows: &Range<usize>| {
            let (law, x) = (
                |row| self.steps[row * params.dims + dim],
                |row| params.x[row * params.dims + dim],
            );
            let step = |row: usize| x(row) - if row > rows.start { x(row - 1) } else { 0.0 };
            rows.clone()
                .map(|row: usize| -2.0 * law(row).precision * law(row).mean * step(row))
                .sum::<f64>()
        };
        self.rows.iter().map(term).sum()
    }

    fn has_means(&self) -> bool {
        self.steps.iter().any(|law| law.mean != 0.0)
    }
}

impl PointPrior for Paths {
    type State = ();

    fn moves(model: &Ideal<Self>) -> Moves<Ideal<Self>> {
        let (mut list, dims) = (Moves::new(), model.items.dims);
        // Over several periods the warp gains no more than it costs.
        if model.points.periods == 1 && dims == 1 {
            list.push(Box::new(Warp::default()));
        }
        list.push(Box::new(Points::default()));
        if dims > 1 {
            list.push(Box::new(OrderedOverrelaxation::default()));
        }
        list.extend(moves::affine(dims));
        if model.points.has_means() || !model.items.prior.is_isotropic {
            list.extend((0..dims).map(|dim| Box::new(Reflection { dim }) as _));
        }
        list
    }

    fn start(&self, _: &[f64], _: usize, _: &mut Rng) {}

    fn for_search(&self, _: usize) -> Paths {
        self.clone()
    }

    fn row_members(&self) -> Vec<usize> {
        let paths = self.rows.iter().enumerate();
        paths
            .flat_map(|(member, rows)| rows.clone().map(move |_| member))
            .collect()
    }

    fn periods(&self) -> usize {
        self.periods
    }

    fn row_period(&self, row: usize) -> usize {
        self.row_period[row]
    }

    fn item_period(&self, item: usize) -> usize {
        self.item_period[item]
    }

    /// Their conditional is normal.
    fn draw_shears(
        &self,
        _: &mut (),
        params: &Params,
        dim: usize,
        along: Option<usize>,
        items: &[ShearTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let direction = |row| along.map_or(1.0, |other| params.x[row * params.dims + other]);
        let mut form = self.quadratic(params, dim, direction);
        for (period, term) in items.iter().enumerate() {
            form.gradient[period] += term.linear;
            *form.precision.at_mut(period, period) += term.precision;
        }
        let mut shears = vec![0.0; self.periods];
        form.propose(0.0, 0.0, &mut shears, rng);
        shears
    }

    fn draw_scales(
        &self,
        _: &mut (),
        params: &Params,
        dim: usize,
        items: &[ScaleTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let points = self.quadratic(params, dim, |row| params.x[row * params.dims + dim]);
        let mut rows = vec![0.0; self.periods];
        self.row_period
            .iter()
            .for_each(|&period| rows[period] += 1.0);
        ScaleDensity {
            points,
            rows,
            items,
        }
        .draw(rng)
    }

    fn companion<'a>(&'a self, _: &'a mut ()) -> impl Companion + 'a {
        self
    }
}

/// For one period, where each path is one row.
impl Companion for &Paths {
    fn expand(&self, field: &Field, x: &[f64], _: &[f64], newton: &mut Newton) -> f64 {
        let term = |(row, &x): (usize, &f64)| {
            let root = self.steps[row].precision.sqrt();
            newton.add_residual(root * (x - self.steps[row].mean), &field.hats(row, x, root))
        };
        x.iter().enumerate().map(term).sum()
    }
}
