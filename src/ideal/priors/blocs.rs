//! The bloc prior on ideal points, in one dimension.

use super::carried::Carried;
use super::{Normal, Paths, PointPrior, ScaleTerm, ShearTerm};
use crate::blocs::moments::Moments;
use crate::blocs::{self, BlocModel, Blocs, HasBlocs, Scales};
use crate::ideal::Ideal;
use crate::ideal::moves::{
    self, Companion, Hamiltonian, LabelledPoints, Noncentred, NoncentredJump, Warp, Widen, Wings,
};
use crate::ideal::params::Params;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::mcmc::slice::slice;
use crate::run::Moves;
use crate::run::schema::{Schema, Trace};

impl HasBlocs for Ideal<BlocModel> {
    const IS_LATENT: bool = true;

    fn bloc_model(&self) -> &BlocModel {
        &self.points
    }

    fn blocs<'a>(&'a self, state: &'a mut Self::State) -> (&'a mut Blocs, &'a [f64]) {
        (&mut state.prior, &state.position.params().x)
    }
}

impl PointPrior for BlocModel {
    type State = Blocs;

    fn moves(model: &Ideal<Self>) -> Moves<Ideal<Self>> {
        let mut list = blocs::moves::all(model);
        list.push(Box::new(Hamiltonian::default()));
        list.push(Box::new(Warp::default()));
        list.push(Box::new(Noncentred::default()));
        list.push(Box::new(NoncentredJump::default()));
        let BlocModel { prior, design, .. } = &model.points;
        if !(design.groups.members.is_empty() || prior.has_equal_shares() || prior.max_blocs == 1) {
            list.push(Box::new(Wings::default()));
        }
        if !design.groups.members.is_empty() {
            list.push(Box::new(Widen::default()));
        }
        list.push(Box::new(LabelledPoints::default()));
        list.extend(moves::affine(1));
        list
    }

    fn start(&self, x: &[f64], chain: usize, rng: &mut Rng) -> Blocs {
        if self.prior.literal {
            return Blocs::dispersed(self, x, chain, rng);
        }
        let sd = Moments::of(&Scales::new(self.prior, &[]), x)
            .variance()
            .sqrt();
        let mut blocs =
            Blocs::dispersed(self, &Vec::from_iter(x.iter().map(|x| x / sd)), chain, rng);
        blocs.transform(0.0, sd);
        blocs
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
        params: &Params,
        _: usize,
        _: Option<usize>,
        items: &[ShearTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let ShearTerm { linear, precision } = items[0];
        let c = if self.prior.literal {
            let width = 3.0 / (precision + self.prior.coefficients.slab_scale.powi(-2)).sqrt();
            slice(rng, width, |c| {
                let intercepts = blocs
                    .blocs()
                    .map(|bloc| blocs.scales.log_slab(0, bloc.gamma[0] + c));
                c * (linear - precision * c / 2.0) + intercepts.sum::<f64>()
            })
        } else {
            let precision = precision + params.x.len() as f64;
            (linear - Moments::of(&blocs.scales, &params.x).sum) / precision
                + draw::normal(rng) / precision.sqrt()
        };
        blocs.transform(c, 1.0);
        vec![c]
    }

    /// Each σ and coefficient scales with x.
    fn draw_scales(
        &self,
        blocs: &mut Blocs,
        params: &Params,
        _: usize,
        items: &[ScaleTerm],
        rng: &mut Rng,
    ) -> Vec<f64> {
        let moments = Moments::of(&blocs.scales, &params.x);
        let log_density = |log: f64| match self.prior.literal {
            true => log_scale_density(blocs, items[0], log),
            false => log + moments.scaled(log).log_factor() + items[0].log_density(log),
        };
        let s = slice(rng, 2.0 / items[0].items.sqrt(), log_density).exp();
        blocs.transform(0.0, s);
        vec![s]
    }

    fn companion<'a>(&'a self, blocs: &'a mut Blocs) -> impl Companion + 'a {
        Carried::new(blocs)
    }
}

/// The log density of `log` = log s in the literal model. The Jacobian has a power of s for each x
/// and non-zero coefficient; those of x cancel against σ⁻ᴺ.
pub fn log_scale_density(blocs: &Blocs, items: ScaleTerm, log: f64) -> f64 {
    let (s, slab) = (log.exp(), blocs.prior().coefficients);
    let moving = blocs
        .blocs()
        .flat_map(|bloc| &bloc.gamma)
        .filter(|&&value| value != 0.0);
    moving
        .map(|value| log + slab.log_slab_shape(s * value))
        .sum::<f64>()
        + blocs.scales.log_sigma(s * blocs.slots[0].sigma)
        + items.log_density(log)
}
