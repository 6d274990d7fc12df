//! The factor that gives the mean and sd of x the law that they have under the standard normal
//! prior, so that blocs describe only the shape of x.
//!
//! Without it a bloc that votes as one gains by moving away without limit. With the blocs' centre
//! and unit free, the factor is s^(N − 1) · exp(−Σx²/2), where s is the sd of x. One more term
//! ties the unit to s, so that the slab and the floor of σ are relative to the spread of x.

use serde::{Deserialize, Serialize};

use super::Scales;

/// The sd of the log of the ratio of the blocs' unit to the sd of x.
const TIE: f64 = 0.1;

/// Given the log of the unit over the sd of x.
#[inline(always)]
pub fn log_tie(log_ratio: f64) -> f64 {
    -(log_ratio / TIE).powi(2) / 2.0
}

/// N, Σx and Σx². In the literal model, which has no factor, N is zero.
#[derive(Debug, Clone, Copy)]
pub struct Moments {
    count: f64,
    pub sum: f64,
    pub squares: f64,
    log_unit: f64,
}

impl Moments {
    pub fn of(scales: &Scales, x: &[f64]) -> Self {
        let count = if scales.prior.literal {
            0.0
        } else {
            x.len() as f64
        };
        Self {
            count,
            log_unit: scales.unit.ln(),
            sum: x.iter().sum(),
            squares: x.iter().map(|x| x * x).sum(),
        }
    }

    /// After one x has gone from `old` to `new`.
    #[inline(always)]
    pub fn moved(self, old: f64, new: f64) -> Self {
        Self {
            sum: self.sum + (new - old),
            squares: self.squares + (new - old) * (new + old),
            ..self
        }
    }

    #[inline(always)]
    pub fn variance(self) -> f64 {
        self.squares / self.count - (self.sum / self.count).powi(2)
    }

    #[inline(always)]
    pub fn log_factor(self) -> f64 {
        if self.count == 0.0 {
            return 0.0;
        }
        let log_sd = self.variance().ln() / 2.0;
        (self.count - 1.0) * log_sd - self.squares / 2.0 + log_tie(self.log_unit - log_sd)
    }

    /// The factor's tangent in (Σx, Σx²), but for the tie.
    pub fn tilt(self) -> Tilt {
        if self.count == 0.0 {
            return Tilt::default();
        }
        let inverse = (self.count - 1.0) / (self.count * self.variance());
        Tilt {
            linear: -inverse * self.sum / self.count,
            square: (inverse - 1.0) / 2.0,
        }
    }

    /// Adds the factor's curvature along some directions to a `Newton`'s precision, as `add` takes
    /// it. `sums` has each direction's change in Σx and in Σx²/2.
    pub fn curvature(self, sums: &[[f64; 2]], mut add: impl FnMut(&[(usize, f64)])) {
        if self.count > 0.0 {
            let (mean, variance) = (self.sum / self.count, self.variance());
            let root = (self.count * variance).sqrt().recip();
            add(&Vec::from_iter(
                sums.iter().map(|sums| sums[0] * root).enumerate(),
            ));
            add(&Vec::from_iter(
                sums.iter()
                    .map(|sums| (sums[1] - mean * sums[0]) * root * (2.0 / variance).sqrt())
                    .enumerate(),
            ));
        }
    }
}

/// The log density `linear` · x + `square` · x², for each member.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tilt {
    pub linear: f64,
    pub square: f64,
}

impl Tilt {
    #[inline(always)]
    pub fn at(self, x: f64) -> f64 {
        x * (self.linear + self.square * x)
    }

    #[inline(always)]
    pub fn slope(self, x: f64) -> f64 {
        self.linear + 2.0 * self.square * x
    }

    /// Keeps a running mean of the tangents, which can shape proposals since it is not the state's.
    pub fn follow(&mut self, latest: Self) {
        self.linear += 0.05 * (latest.linear - self.linear);
        self.square += 0.05 * (latest.square - self.square);
    }
}
