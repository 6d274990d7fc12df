//! The shift and scale moves under the bloc prior. They touch no vote.

use super::params::{ItemModel, Params};
use crate::blocs::Blocs;
use crate::chains::Rng;
use crate::math::draw;

pub fn update(model: &ItemModel, blocs: &mut Blocs, params: &mut Params, rng: &mut Rng) {
    let products: f64 = params.each_item().map(|theta| theta[0] * theta[1]).sum();
    let squares: f64 = params.each_item().map(|theta| theta[1].powi(2)).sum();
    shift(
        blocs,
        params,
        [products, squares].map(|sum| model.alpha_precision * sum),
        rng,
    );
    scale(blocs, params, model.beta_precision * squares, rng);
}

/// x + c, every intercept + c, and α − cβ. The items' prior gives c the log density
/// `linear` · c − `precision` · c²/2.
fn shift(blocs: &mut Blocs, params: &mut Params, [linear, precision]: [f64; 2], rng: &mut Rng) {
    let width = 3.0 / (precision + blocs.prior.slab_scale.powi(-2)).sqrt();
    let c = draw::slice(rng, width, |c| {
        let intercepts = blocs
            .blocs()
            .map(|bloc| blocs.prior.log_slab_shape(bloc.gamma[0] + c));
        c * (linear - precision * c / 2.0) + intercepts.sum::<f64>()
    });
    params.x.iter_mut().for_each(|x| *x += c);
    params
        .each_item_mut()
        .for_each(|theta| theta[0] -= c * theta[1]);
    blocs
        .alive
        .iter()
        .for_each(|&slot| blocs.slots[slot].gamma[0] += c);
}

/// (x, γ, σ) · s and β / s.
fn scale(blocs: &mut Blocs, params: &mut Params, slopes: f64, rng: &mut Rng) {
    let items = params.each_item().len();
    let log_density = |log| log_scale_density(blocs, items, slopes, log);
    let s = draw::slice(rng, 2.0 / (items as f64).sqrt(), log_density).exp();
    params.x.iter_mut().for_each(|x| *x *= s);
    params.each_item_mut().for_each(|theta| theta[1] /= s);
    blocs.sigma *= s;
    for &slot in &blocs.alive {
        blocs.slots[slot]
            .gamma
            .iter_mut()
            .for_each(|value| *value *= s);
    }
}

/// The log density of `log` = log s, where `slopes` is Σβ²/σ_β². The Jacobian has a power of s for
/// each x, non-zero coefficient and σ, less one for each β; those of x cancel against σ⁻ᴺ.
pub fn log_scale_density(blocs: &Blocs, items: usize, slopes: f64, log: f64) -> f64 {
    let s = log.exp();
    let moving = blocs
        .blocs()
        .flat_map(|bloc| &bloc.gamma)
        .filter(|&&value| value != 0.0);
    moving
        .map(|value| log + blocs.prior.log_slab_shape(s * value))
        .sum::<f64>()
        + (1.0 - items as f64) * log
        - slopes / (2.0 * s * s)
        + blocs.prior.log_sigma(s * blocs.sigma)
}
