//! The moves that a normal prior on x uses, and its terms in those that all priors share.

use std::borrow::Cow;

use super::drift;
use super::hyper::{Hyper, Hyperprior, Step};
use super::path_scales::ScaleDensity;
use super::{Paths, PointPrior, ScaleTerm, ShearTerm};
use crate::ideal::Ideal;
use crate::ideal::moves::{
    self, Companion, Field, GroupShift, Hyperparameters, JointScale, OrderedOverrelaxation, Points,
    Realign, Reflection, SlowModes, Stretch, Warp,
};
use crate::ideal::params::Params;
use crate::math::rng::Rng;
use crate::mcmc::newton::Newton;
use crate::run::Moves;
use crate::run::schema::{Schema, Trace};

impl PointPrior for Paths {
    type State = Hyper;

    fn moves(model: &Ideal<Self>) -> Moves<Ideal<Self>> {
        let (mut list, paths, dims) = (Moves::new(), &model.points, model.items.dims);
        if !paths.hyper.is_empty() {
            list.push(Box::new(Hyperparameters));
        }
        if paths.hyper.step != Step::Given {
            list.push(Box::new(Stretch::new(false)));
        }
        if paths.hyper.step == Step::ByMember {
            list.push(Box::new(Stretch::new(true)));
        }
        if !paths.hyper.transitions.is_empty() {
            list.push(Box::new(GroupShift::default()));
        }
        // Periods that no item joins are shifted and scaled exactly, and gain little from either.
        if dims == 1 && paths.era.len() == 1 {
            list.push(Box::new(Warp::default()));
        } else if dims == 1 && paths.eras < paths.era.len() {
            list.push(Box::new(SlowModes::default()));
        }
        list.extend(Realign::of(model).map(|step| Box::new(step) as _));
        list.push(Box::new(Points::default()));
        if dims > 1 {
            list.push(Box::new(OrderedOverrelaxation::default()));
        }
        list.extend(moves::affine(dims));
        if !paths.hyper.is_empty() {
            list.extend((0..dims).map(|dim| Box::new(JointScale { dim }) as _));
        }
        if paths.has_means() || !model.items.prior.is_isotropic {
            list.extend((0..dims).map(|dim| Box::new(Reflection { dim }) as _));
        }
        list
    }

    fn start(&self, _: &[f64], _: usize, _: &mut Rng) -> Hyper {
        self.central()
    }

    /// Nothing is estimated: a scout's paths begin flat, and a step fitted to them would be 0.
    fn for_search(&self, _: usize) -> Paths {
        Self {
            hyper: Hyperprior::default(),
            ..self.given(&self.central()).into_owned()
        }
    }

    fn row_members(&self) -> Vec<usize> {
        let paths = self.rows.iter().enumerate();
        paths
            .flat_map(|(member, rows)| rows.clone().map(move |_| member))
            .collect()
    }

    fn schema(&self) -> Schema {
        self.hyper_schema()
    }

    fn record(hyper: &Hyper, trace: &mut Trace<'_>) {
        hyper.record(trace);
    }

    fn eras(&self) -> usize {
        self.eras
    }

    fn row_era(&self, row: usize) -> usize {
        self.era[self.row_period[row]]
    }

    fn item_era(&self, item: usize) -> usize {
        self.era[self.item_periods[item][0]]
    }

    fn scaled_items(&self) -> &[Option<usize>] {
        &self.hyper.scaled_items
    }

    fn log_item_scales(hyper: &Hyper) -> &[f64] {
        &hyper.log_scales
    }

    /// Their conditional is normal.
    fn draw_shears(
        &self,
        hyper: &mut Hyper,
        params: &Params,
        dim: usize,
        along: Option<usize>,
        items: &[ShearTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let direction = |row| along.map_or(1.0, |other| params.x[row * params.dims + other]);
        let paths = self.given(hyper);
        let mut form = paths.quadratic(params, dim, direction);
        let responses = drift::release((&paths, hyper), &params.x, direction, &mut form);
        for (era, term) in items.iter().enumerate() {
            form.gradient[era] += term.linear;
            *form.precision.at_mut(era, era) += term.precision;
        }
        let mut shears = vec![0.0; self.eras];
        form.propose(0.0, 0.0, &mut shears, rng);
        drift::follow(&responses, |era| shears[era], hyper);
        shears
    }

    fn draw_scales(
        &self,
        hyper: &mut Hyper,
        params: &Params,
        dim: usize,
        items: &[ScaleTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let direction = |row| params.x[row * params.dims + dim];
        let paths = self.given(hyper);
        let mut points = paths.quadratic(params, dim, direction);
        let responses = drift::release((&paths, hyper), &params.x, direction, &mut points);
        let (mut rows, mut logs) = (vec![0.0; self.eras], self.form_over_eras());
        (0..self.row_period.len()).for_each(|row| rows[self.row_era(row)] += 1.0);
        hyper.expand_scales(&self.era, &mut logs);
        let density = ScaleDensity {
            points,
            logs,
            rows,
            items,
        };
        let scales = density.draw(rng);
        drift::follow(&responses, |era| scales[era] - 1.0, hyper);
        let following = hyper.log_scales.iter_mut().zip(&self.era);
        following.for_each(|(log, &era)| *log -= scales[era].ln());
        scales
    }

    fn companion<'a>(&'a self, hyper: &'a mut Hyper) -> impl Companion + 'a {
        self.given(hyper)
    }
}

/// For one period, where each path is one row.
impl Companion for Cow<'_, Paths> {
    fn expand(&self, field: &Field, x: &[f64], _: &[f64], newton: &mut Newton) -> f64 {
        for (rows, slopes) in field.segments() {
            newton.add_residual(0.0, &slopes.map(|(k, slope)| (k, slope * rows.sqrt())));
        }
        let term = |(row, &x): (usize, &f64)| {
            let root = self.steps[row].precision.sqrt();
            newton.add_residual(root * (x - self.steps[row].mean), &field.hats(row, x, root))
        };
        x.iter().enumerate().map(term).sum()
    }
}
