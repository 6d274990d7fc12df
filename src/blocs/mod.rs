//! The second level: given a response x, a mixture of sparse regressions with one σ.
//!
//! Each bloc's spike weight ω is integrated out throughout.

mod chances;
mod coefficients;
mod design;
mod flow;
mod gibbs;
mod labels;
mod mixture;
mod moving;
mod prior;
mod regression;
mod reshape;
mod state;

pub use chances::Chances;
pub use design::Design;
pub use flow::{Clocks, sigma_gradient};
pub use labels::log_jump_ratio;
pub use prior::Prior;
pub use regression::Regression;
pub use state::Blocs;

use crate::chains::{Rng, Watch};
use crate::error::Result;

/// How much of each move an update holds. Any choice leaves the posterior unchanged, so the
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

impl Blocs {
    /// One flow and one Gibbs step. Afterwards the blocs' shares are a draw from their posterior.
    pub fn update(&mut self, x: &[f64], rng: &mut Rng, watch: &Watch) -> Result<()> {
        let schedule = self.schedule;
        flow::run(self, x, schedule.clocks, rng, watch)?;
        if schedule.redraw_coefficients {
            coefficients::redraw(self, x, rng);
        }
        gibbs::redraw_empty_blocs(self, rng);
        gibbs::redraw_shares(self, rng);
        if schedule.reshapes > 0 {
            reshape::run(self, x, schedule.reshapes, rng, watch)?;
        }
        Ok(())
    }
}
