//! Ideal points under a normal prior: independent, or a random walk for each member.

use std::ops::Range;
use std::sync::Arc;

use super::chain::Context;
use super::likelihood::Expansions;
use super::params::Params;
use super::votes::Votes;
use super::warp::Companion;
use super::warp_field::Field;
use crate::chains::Rng;
use crate::error::{Result, require};
use crate::math::draw;
use crate::math::lanes::LANES;
use crate::math::newton::{Newton, Relaxation};
use crate::trace::Phase;

/// Each member's path is a run of rows. Its first row is normal about `mean`, and each later one
/// about the row before. The standard normal prior is the case of one period.
#[derive(Debug)]
pub struct Paths {
    pub rows: Vec<Range<usize>>,
    /// For each path.
    pub mean: Vec<f64>,
    /// For each row.
    pub precision: Vec<f64>,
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
        mean: Vec<f64>,
        precision: Vec<f64>,
        row_period: Vec<usize>,
        item_period: Vec<usize>,
    ) -> Result<Self> {
        let count = member.len();
        require(
            precision.len() == count && row_period.len() == count,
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
        require(mean.len() == rows.len(), "each path needs one mean")?;
        let steps = rows
            .iter()
            .flat_map(|path| row_period[path.clone()].windows(2));
        Ok(Self {
            longest_step: steps.map(|pair| pair[1] - pair[0]).max().unwrap_or(0),
            periods: 1 + row_period.iter().chain(&item_period).max().unwrap_or(&0),
            rows,
            mean,
            precision,
            row_period,
            item_period,
        })
    }

    /// Fills `newton` with the expansion of one path's log posterior at `x`, and returns its value.
    #[inline(always)]
    fn expand(
        &self,
        path: usize,
        dims: usize,
        x: &[f64],
        likelihood: &Expansions,
        newton: &mut Newton,
    ) -> f64 {
        let rows = self.rows[path].clone();
        newton.reset(
            rows.len() * dims,
            if rows.len() > 1 { dims } else { dims - 1 },
        );
        let mut value = 0.0;
        for (step, row) in rows.enumerate() {
            let (votes, precision) = (likelihood.row(row), self.precision[row]);
            value += votes.value;
            for k in 0..dims {
                let (at, triangle) = (step * dims + k, &votes.information[k * (k + 1) / 2..]);
                let centre = if step == 0 {
                    self.mean[path]
                } else {
                    x[(row - 1) * dims + k]
                };
                let pull = precision * (x[row * dims + k] - centre);
                value -= pull * (x[row * dims + k] - centre) / 2.0;
                newton.gradient[at] += votes.gradient[k] - pull;
                (0..k).for_each(|l| *newton.precision.at_mut(at, at - k + l) += triangle[l]);
                *newton.precision.at_mut(at, at) += triangle[k] + precision;
                if step > 0 {
                    newton.gradient[at - dims] += pull;
                    *newton.precision.at_mut(at - dims, at - dims) += precision;
                    *newton.precision.at_mut(at, at - dims) -= precision;
                }
            }
        }
        value
    }
}

/// For one period, where each path is one row.
impl Companion for &Paths {
    fn expand(&self, field: &Field, x: &[f64], _: &[f64], newton: &mut Newton) -> f64 {
        let term = |(row, &x): (usize, &f64)| {
            let root = self.precision[row].sqrt();
            newton.add_residual(root * (x - self.mean[row]), &field.hats(row, x, root))
        };
        x.iter().enumerate().map(term).sum()
    }
}

/// Members whom the votes place vaguely have skewed conditionals, and set the worst ESS. As many
/// as fill one vector take this many more steps in a sweep, over their own votes alone.
const EXTRA_STEPS: usize = 4;

/// The share of the median member's information under which a member counts as vague.
const VAGUE: f64 = 0.15;

#[derive(Debug, Clone)]
pub struct Gaussian {
    pub paths: Arc<Paths>,
    relaxations: Vec<Relaxation>,
    proposed: Expansions,
    /// The lagging paths, and their votes.
    laggards: Option<Arc<(Vec<usize>, Votes)>>,
}

impl Gaussian {
    pub fn new(paths: Arc<Paths>) -> Self {
        Self {
            relaxations: vec![Relaxation::default(); paths.rows.len()],
            proposed: Expansions::default(),
            laggards: None,
            paths,
        }
    }

    /// Moves each member's whole path. `current` is kept true to `params`, row by row.
    pub fn update_points(
        &mut self,
        context: &Context<'_>,
        params: &mut Params,
        current: &mut Expansions,
        rng: &mut Rng,
    ) -> Result<()> {
        self.step(context, 0..self.paths.rows.len(), params, current, rng)?;
        if let Some((chosen, votes)) = self.laggards.clone().as_deref() {
            let context = &Context { votes, ..*context };
            for _ in 0..EXTRA_STEPS {
                self.step(context, chosen.iter().copied(), params, current, rng)?;
            }
        }
        if matches!(context.phase, Phase::Warmup { sweep, of } if sweep + 1 == of) {
            self.choose_laggards(context);
        }
        Ok(())
    }

    fn choose_laggards(&mut self, context: &Context<'_>) {
        let (rows, votes, usual) = (&self.paths.rows, context.votes, context.usual_information);
        let mut sorted = usual.to_vec();
        sorted.sort_by(f64::total_cmp);
        let Some(median) = sorted.get(sorted.len() / 2) else {
            return;
        };
        let information = |path: usize| usual[rows[path].start];
        let lags = |&path: &usize| rows[path].len() == 1 && information(path) < VAGUE * median;
        let mut chosen = Vec::from_iter((0..rows.len()).filter(lags));
        chosen.sort_by(|&a, &b| information(a).total_cmp(&information(b)));
        chosen.truncate(LANES);
        let own = Vec::from_iter(chosen.iter().map(|&path| rows[path].start as u32));
        self.laggards = (!chosen.is_empty()).then(|| Arc::new((chosen, votes.restricted_to(&own))));
    }

    /// One Metropolis step for each `chosen` path, all of whose votes `context` must hold.
    fn step(
        &mut self,
        context: &Context<'_>,
        chosen: impl Iterator<Item = usize>,
        params: &mut Params,
        current: &mut Expansions,
        rng: &mut Rng,
    ) -> Result<()> {
        let (paths, dims) = (&*self.paths, params.dims);
        let cells = |path: usize| paths.rows[path].start * dims..paths.rows[path].end * dims;
        let (mut newton, mut steps) = (Newton::default(), vec![0.0; params.x.len()]);
        let forward = Vec::from_iter(chosen.map(|path| {
            let value = paths.expand(path, dims, &params.x, current, &mut newton);
            let a = self.relaxations[path].draw(rng);
            (
                path,
                a,
                value,
                newton.propose(a, &mut steps[cells(path)], rng),
            )
        }));
        let x = Vec::from_iter(params.x.iter().zip(&steps).map(|(x, step)| x + step));
        self.proposed.evaluate(context, &x, &params.items, false)?;
        for (path, a, value, there) in forward {
            let gain = paths.expand(path, dims, &x, &self.proposed, &mut newton) - value;
            let log_ratio = gain + newton.log_density_back(a, &steps[cells(path)]) - there;
            if context.settle(&mut self.relaxations[path], a, gain, log_ratio)
                || draw::accept(rng, log_ratio)
            {
                params.x[cells(path)].copy_from_slice(&x[cells(path)]);
                paths.rows[path]
                    .clone()
                    .for_each(|row| current.copy_row(row, &self.proposed));
            }
        }
        Ok(())
    }
}
