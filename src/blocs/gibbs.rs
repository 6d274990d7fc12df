//! Exact conditional draws: the number of blocs, the empty blocs, the shares and the labels.

use super::{Blocs, Chances};
use crate::chains::Rng;
use crate::math::draw;

/// Draws the number of blocs given the partition, and the empty blocs from the prior.
pub fn redraw_empty_blocs(blocs: &mut Blocs, rng: &mut Rng) {
    blocs.alive.retain(|&slot| blocs.slots[slot].size > 0);
    let (prior, occupied) = (blocs.prior, blocs.alive.len());
    let weight = |count| prior.log_partition(count, occupied, blocs.design.members);
    let weights = Vec::from_iter((occupied..=prior.max_blocs).map(weight));
    let top = weights.iter().copied().fold(f64::MIN, f64::max);
    for _ in 0..draw::categorical(rng, weights.iter().map(|weight| (weight - top).exp())) {
        let slot = blocs
            .free_slot()
            .expect("no more blocs are drawn than there are slots");
        prior.draw_coefficients(&mut blocs.slots[slot].gamma, rng);
        blocs.alive.push(slot);
    }
}

pub fn redraw_shares(blocs: &mut Blocs, rng: &mut Rng) {
    for &slot in &blocs.alive {
        let bloc = &mut blocs.slots[slot];
        bloc.share = match blocs.prior.has_equal_shares() {
            true => 1.0,
            false => draw::gamma(rng, blocs.prior.concentration + bloc.size as f64),
        };
    }
    let total: f64 = blocs.blocs().map(|bloc| bloc.share).sum();
    for &slot in &blocs.alive {
        blocs.slots[slot].share /= total;
    }
}

pub fn redraw_labels(blocs: &mut Blocs, x: &[f64], rng: &mut Rng) {
    let precision = blocs.sigma.powi(-2);
    let chances = Chances::new(blocs, x, |_| [0.0, precision]);
    for member in 0..x.len() {
        blocs.assign(member, blocs.alive[chances.draw(member, rng)]);
    }
}
