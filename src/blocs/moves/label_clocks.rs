//! The refresh and jump clocks on the labels. Each member holds a candidate label beside its own.

use crate::blocs::{Blocs, Prior};
use crate::math::draw;
use crate::math::rng::Rng;

/// The log posterior ratio for moving a member between blocs. `sizes` count the members before the
/// move, and `residuals` are the member's, with the blocs' `log_sigmas`, each as [from, to].
pub fn log_jump_ratio(
    prior: &Prior,
    sizes: [usize; 2],
    residuals: [f64; 2],
    log_sigmas: [f64; 2],
) -> f64 {
    let misfit =
        |k: usize| residuals[k].powi(2) * (-2.0 * log_sigmas[k]).exp() / 2.0 + log_sigmas[k];
    let fit = misfit(0) - misfit(1);
    if prior.has_equal_shares() {
        return fit;
    }
    let [from, to] = sizes.map(|size| size as f64 + prior.concentration);
    fit + (to / (from - 1.0)).ln()
}

/// Candidates are uniform on the other blocs. That kernel is symmetric, so it drops out of the
/// jump rate.
pub struct Candidates(Vec<Option<u8>>);

impl Candidates {
    /// A candidate is drawn only when a jump first asks for it, which has the same law.
    pub fn new(members: usize) -> Self {
        Self(vec![None; members])
    }

    pub fn refresh(&mut self, member: usize) {
        self.0[member] = None;
    }

    pub fn of(&mut self, member: usize, blocs: &Blocs, rng: &mut Rng) -> usize {
        let fresh = || {
            let last = blocs.alive.len() - 1;
            let slot = blocs.alive[draw::index(rng, last)];
            (if slot == blocs.label(member) {
                blocs.alive[last]
            } else {
                slot
            }) as u8
        };
        (*self.0[member].get_or_insert_with(fresh)).into()
    }

    /// The label and the candidate trade places. Redrawing the candidate here would be biased.
    pub fn exchange(&mut self, member: usize, candidate: usize, blocs: &mut Blocs) {
        self.0[member] = Some(blocs.label(member) as u8);
        blocs.assign(member, candidate);
    }
}
