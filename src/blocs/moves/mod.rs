//! The moves of the second level, given its response.

mod coefficients;
mod extra_spread;
mod flow;
mod gibbs;
mod label_clocks;
mod particle;
pub mod reversible_jump;
mod sigma_particle;
pub mod slab_scales;

pub use flow::Clocks;
pub use label_clocks::log_jump_ratio;
pub use particle::density_ratio;
pub use sigma_particle::sigma_gradient;

use super::HasBlocs;
use crate::run::Moves;

pub fn all<M: HasBlocs>(model: &M) -> Moves<M> {
    let mut moves: Moves<M> = vec![
        Box::new(flow::StickyZigZag),
        Box::new(coefficients::Coefficients),
        Box::new(gibbs::BlocCount),
        Box::new(reversible_jump::ReversibleJump),
    ];
    let blocs = model.bloc_model();
    if !blocs.prior.literal && (M::IS_LATENT || blocs.term_count() > 0) {
        moves.push(Box::new(slab_scales::SlabScales));
    }
    if !blocs.design.groups.members.is_empty() {
        moves.push(Box::new(extra_spread::ExtraSpread::default()));
    }
    moves
}

/// How much of each move a sweep holds. Any choice leaves the posterior unchanged, so the
/// exactness tests can switch off the moves that would mask a fault in another.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    pub clocks: Clocks,
    /// Whether each coefficient is also redrawn along the line that keeps its bloc's mean.
    pub redraw_coefficients: bool,
    /// Proposals made with the labels summed out. With none, only the clocks move the labels.
    pub reshapes: usize,
}

impl Schedule {
    /// The default. More members make a sharper posterior, whose blocs take more proposals to
    /// reshape; but these are kept to about the cost of the `votes`, if there are any.
    pub fn suited_to(members: usize, votes: usize) -> Self {
        Self {
            clocks: Clocks {
                duration: 3.0,
                refresh_rate: 0.1,
                jump_rate: 0.2,
            },
            redraw_coefficients: true,
            reshapes: (members * 3 / 5)
                .min(votes / (members + 150))
                .clamp(30, 400),
        }
    }
}
