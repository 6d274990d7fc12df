//! The proposal of a random-walk Metropolis step in one coordinate.

use serde::{Deserialize, Serialize};

use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::Phase;

/// The acceptance rate that warm-up aims at.
const TARGET: f64 = 0.35;

/// A step of about one length, either way. Having no short steps, it wastes fewer tries than a
/// normal one.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Stride {
    length: f64,
    adaptations: f64,
}

impl Stride {
    pub fn of(length: f64) -> Self {
        Self {
            length,
            adaptations: 0.0,
        }
    }

    pub fn draw(self, rng: &mut Rng) -> f64 {
        self.length * (draw::sign(rng) + 0.35 * draw::normal(rng))
    }

    /// Tunes in warm-up, at a pace that slows.
    pub fn adapt(&mut self, log_ratio: f64, phase: Phase) {
        if phase.is_warmup() {
            self.adaptations += 1.0;
            let pace = (1.0 + 0.2 * self.adaptations).powf(-0.6);
            self.length *= (pace * (draw::chance(log_ratio) - TARGET)).exp();
            self.length = self.length.clamp(1e-6, 2.0);
        }
    }
}
