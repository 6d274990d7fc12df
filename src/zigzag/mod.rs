//! The Zig-Zag process (Bierkens, Fearnhead and Roberts 2019): event times and thinning here, and
//! sticking in `sticky`. Knows no model.

mod spike_slab;
mod sticky;

pub use spike_slab::{SpikeSlab, ln_beta};
pub use sticky::{Sticky, StickyTarget};

use fearless_simd::prelude::*;

use crate::error::{Error, Result};
use crate::math::simd::lanes::Lanes;

/// The event rate (`intercept` + `slope` · τ)₊, with `slope` ≥ 0.
#[derive(Debug, Clone, Copy, Default)]
pub struct LinearRate {
    pub intercept: f64,
    pub slope: f64,
}

impl LinearRate {
    #[inline(always)]
    pub fn at(self, time: f64) -> f64 {
        self.intercept + self.slope * time
    }

    /// When the integrated rate reaches `exponential`: the first event, given an Exp(1) variate.
    #[inline(always)]
    pub fn first_event(self, exponential: f64) -> f64 {
        let (now, deficit) = (self.intercept.max(0.0), (-self.intercept).max(0.0));
        // The root of now · τ + slope · τ²/2 = exponential, in the form that cannot cancel.
        let root = 2.0 * exponential / (now + (now * now + 2.0 * self.slope * exponential).sqrt());
        root + deficit / self.slope.max(f64::MIN_POSITIVE)
    }
}

/// `LinearRate::first_event` in each lane, and the rate at that time. Rates must be under
/// 1e19, or their squares overflow.
#[inline(always)]
pub fn first_events<S: Simd>(
    intercept: Lanes<S>,
    slope: Lanes<S>,
    exponential: Lanes<S>,
) -> (Lanes<S>, Lanes<S>) {
    let (now, twice) = (intercept.max(0.0), exponential + exponential);
    let then = slope.mul_add(twice, now * now).sqrt();
    (
        twice / (now + then) + (now - intercept) / slope.max(f32::MIN_POSITIVE),
        then,
    )
}

/// Fails unless `rate` is within `bound`, give or take what `rounding` says is rounding.
#[inline(always)]
pub fn check_bound(
    what: &'static str,
    rate: f64,
    bound: f64,
    rounding: impl FnOnce() -> f64,
) -> Result<()> {
    if rate <= bound || rate <= bound + rounding() {
        Ok(())
    } else {
        Err(Error::BoundViolated { what, rate, bound })
    }
}

/// When a coordinate reaches zero; never, if it is there already or is moving away.
#[inline(always)]
pub fn time_to_zero(position: f64, velocity: f64) -> f64 {
    if position * velocity < 0.0 {
        -position / velocity
    } else {
        f64::INFINITY
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::math::simd::lanes::{levels, splat};
    use crate::math::testing::seeded;

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn the_first_event_inverts_the_integrated_rate(
            intercept in -50.0..50.0f64, power in -3.0..6.0f64, exponential in 1e-3..20.0,
        ) {
            let rate = LinearRate { intercept, slope: 10f64.powf(power) };
            let time = rate.first_event(exponential);
            let start = (-intercept / rate.slope).max(0.0);
            let integral = (time - start) * (intercept.max(0.0) + rate.at(time)) / 2.0;
            prop_assert!((integral / exponential - 1.0).abs() < 1e-8);
            for (name, level) in levels() {
                let fast = dispatch!(level, simd => {
                    let lanes = |value: f64| splat(simd, value as f32);
                    let (time, rate) = first_events(lanes(intercept), lanes(rate.slope), lanes(exponential));
                    [time[0], rate[0]].map(f64::from)
                });
                prop_assert!((fast[0] / time - 1.0).abs() < 1e-6, "{name}");
                prop_assert!((fast[1] / rate.at(time) - 1.0).abs() < 1e-6, "{name}");
            }
        }
    }

    #[test]
    fn a_rate_that_stays_at_zero_never_fires() {
        for intercept in [0.0, -1.0] {
            let rate = LinearRate {
                intercept,
                slope: 0.0,
            };
            assert_eq!(rate.first_event(1.0), f64::INFINITY);
        }
    }

    #[test]
    fn a_violated_or_undefined_bound_is_an_error() {
        assert!(check_bound("x", 1.05, 1.0, || 0.1).is_ok());
        assert!(check_bound("x", 1.2, 1.0, || 0.1).is_err());
        assert!(check_bound("x", f64::NAN, 1.0, || 0.1).is_err());
    }
}
