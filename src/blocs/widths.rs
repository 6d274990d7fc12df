//! How much wider than their bloc's σ the members of each level of a factor are spread.
//!
//! A member's sd is σ · τ, where τ² is 1 plus the η² of each of the member's levels. Without this,
//! one loose party could be fitted only by a twin of a whole bloc, which chains seldom add or drop.

use serde::{Deserialize, Serialize};

use super::Groups;

/// The prior sd of each log η.
pub const EXTRA_SD: f64 = 1.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Widths {
    /// Each group's log η.
    logs: Vec<f64>,
    /// Each member's τ.
    of_member: Vec<f64>,
}

impl Widths {
    /// From each group's log η.
    pub fn new(groups: &Groups, logs: Vec<f64>, members: usize) -> Self {
        let mut of_member = vec![1.0; members];
        for (group, log) in groups.members.iter().zip(&logs) {
            let extra = (2.0 * log).exp();
            group.iter().for_each(|&member| of_member[member] += extra);
        }
        of_member.iter_mut().for_each(|own| *own = f64::sqrt(*own));
        Self { logs, of_member }
    }

    /// The prior mean of each log η, of this many. The η² of all groups then add up to about 1.
    pub fn usual_log(groups: usize) -> f64 {
        -0.5 * (groups as f64).ln()
    }

    pub fn logs(&self) -> &[f64] {
        &self.logs
    }

    /// A log η as a standard normal under its prior.
    pub fn standard(&self, log: f64) -> f64 {
        (log - Self::usual_log(self.logs.len())) / EXTRA_SD
    }

    #[inline(always)]
    pub fn of(&self, member: usize) -> f64 {
        self.of_member[member]
    }

    /// 1/τ².
    #[inline(always)]
    pub fn weight(&self, member: usize) -> f64 {
        self.of(member).powi(-2)
    }
}
