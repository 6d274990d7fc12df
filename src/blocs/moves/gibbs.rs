//! Exact conditional draws of the number of blocs, and of the empty ones.

use serde::{Deserialize, Serialize};

use crate::blocs::{Blocs, HasBlocs};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::{Move, Report, Sweep};

#[derive(Serialize, Deserialize)]
pub struct BlocCount;

impl<M: HasBlocs> Move<M> for BlocCount {
    fn name(&self) -> &'static str {
        "number of blocs"
    }

    fn apply(&mut self, model: &M, state: &mut M::State, sweep: &mut Sweep<'_>) -> Result<Report> {
        redraw_empty_blocs(model.blocs(state).0, sweep.rng);
        Ok(Report::drawn(1))
    }
}

/// Draws the number of blocs given the partition, and the empty blocs from the prior.
fn redraw_empty_blocs(blocs: &mut Blocs, rng: &mut Rng) {
    blocs.forget_shares();
    blocs.alive.retain(|&slot| blocs.slots[slot].size > 0);
    let (prior, occupied) = (*blocs.prior(), blocs.alive.len());
    let weight =
        |count| prior.log_partition(count, occupied, blocs.design.members) + prior.log_count(count);
    let weights = Vec::from_iter((occupied..=prior.max_blocs).map(weight));
    let top = weights.iter().copied().fold(f64::MIN, f64::max);
    for _ in 0..draw::categorical(rng, weights.iter().map(|weight| (weight - top).exp())) {
        let slot = blocs
            .free_slot()
            .expect("no more blocs are drawn than there are slots");
        let bloc = &mut blocs.slots[slot];
        blocs.scales.draw_coefficients(&mut bloc.gamma, rng);
        bloc.sigma = blocs.scales.draw_sigma(bloc.sigma, rng);
        blocs.alive.push(slot);
    }
}
