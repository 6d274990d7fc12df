//! The bloc prior on ideal points, in one dimension.

use super::carried::Carried;
use super::{Normal, Paths, PointPrior, ScaleTerm, ShearTerm};
use crate::blocs::moves::Schedule;
use crate::blocs::{self, BlocModel, Blocs, HasBlocs};
use crate::ideal::Ideal;
use crate::ideal::moves::{self, Absentees, Companion, LabelledPoints, Noncentred, Warp};
use crate::ideal::params::Params;
use crate::math::rng::Rng;
use crate::mcmc::slice::slice;
use crate::run::Moves;
use crate::run::schema::{Schema, Trace};

impl HasBlocs for Ideal<BlocModel> {
    fn schedule(&self) -> &Schedule {
        &self.points.schedule
    }

    fn blocs<'a>(&'a self, state: &'a mut Self::State) -> (&'a mut Blocs, &'a [f64]) {
        (&mut state.prior, &state.position.params().x)
    }
}

impl PointPrior for BlocModel {
    type State = Blocs;

    fn moves(model: &Ideal<Self>) -> Moves<Ideal<Self>> {
        let mut list = blocs::moves::all();
        list.push(Box::new(Warp::default()));
        list.push(Box::new(Noncentred::default()));
        list.push(Box::new(LabelledPoints::default()));
        list.push(Box::new(Absentees::of(&model.votes)));
        list.extend(moves::affine(1));
        list
    }

    fn start(&self, x: &[f64], chain: usize, rng: &mut Rng) -> Blocs {
        Blocs::dispersed(self, x, chain, rng)
    }

    fn for_search(&self, items: usize) -> Paths {
        let (rows, standard) = (
            self.design.members,
            Normal {
                mean: 0.0,
                precision: 1.0,
            },
        );
        Paths::new(
            &self.row_members(),
            vec![standard; rows],
            vec![0; rows],
            vec![[0; 2]; items],
        )
        .expect("each member has one row")
    }

    fn row_members(&self) -> Vec<usize> {
        (0..self.design.members).collect()
    }

    fn schema(&self) -> Schema {
        BlocModel::schema(self)
    }

    fn record(blocs: &Blocs, trace: &mut Trace<'_>) {
        blocs.record(trace);
    }

    fn attach(&self, blocs: &mut Blocs) {
        blocs.attach(self);
    }

    /// Every intercept moves with x.
    fn draw_shears(
        &self,
        blocs: &mut Blocs,
        _: &Params,
        _: usize,
        _: Option<usize>,
        items: &[ShearTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let (ShearTerm { linear, precision }, slab) = (items[0], self.prior.coefficients);
        let width = 3.0 / (precision + slab.slab_scale.powi(-2)).sqrt();
        let c = slice(rng, width, |c| {
            let intercepts = blocs
                .blocs()
                .map(|bloc| slab.log_slab_shape(bloc.gamma[0] + c));
            c * (linear - precision * c / 2.0) + intercepts.sum::<f64>()
        });
        blocs
            .alive
            .iter()
            .for_each(|&slot| blocs.slots[slot].gamma[0] += c);
        vec![c]
    }

    /// σ and every coefficient scale with x.
    fn draw_scales(
        &self,
        blocs: &mut Blocs,
        _: &Params,
        _: usize,
        items: &[ScaleTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let log_density = |log| log_scale_density(blocs, items[0], log);
        let s = slice(rng, 2.0 / items[0].items.sqrt(), log_density).exp();
        blocs.sigma *= s;
        for &slot in &blocs.alive {
            blocs.slots[slot]
                .gamma
                .iter_mut()
                .for_each(|value| *value *= s);
        }
        vec![s]
    }

    fn companion<'a>(&'a self, blocs: &'a mut Blocs) -> impl Companion + 'a {
        Carried::new(blocs)
    }
}

/// The log density of `log` = log s. The Jacobian has a power of s for each x, non-zero coefficient
/// and σ; those of x cancel against σ⁻ᴺ.
pub fn log_scale_density(blocs: &Blocs, items: ScaleTerm, log: f64) -> f64 {
    let (s, slab) = (log.exp(), blocs.prior.coefficients);
    let moving = blocs
        .blocs()
        .flat_map(|bloc| &bloc.gamma)
        .filter(|&&value| value != 0.0);
    moving
        .map(|value| log + slab.log_slab_shape(s * value))
        .sum::<f64>()
        + log
        + blocs.prior.log_sigma(s * blocs.sigma)
        + items.log_density(log)
}
