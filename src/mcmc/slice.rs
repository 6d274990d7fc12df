//! The slice sampler (Neal 2003).

use crate::math::draw::{exponential, index, uniform};
use crate::math::rng::Rng;

/// One step from 0, stepping out by `width`.
pub fn slice(rng: &mut Rng, width: f64, mut log_density: impl FnMut(f64) -> f64) -> f64 {
    const STEPS: usize = 32;
    let level = log_density(0.0) - exponential(rng);
    let mut inside = |point| log_density(point) >= level;
    let mut low = -width * uniform(rng);
    let mut high = low + width;
    let leftward = index(rng, STEPS);
    for (end, step, steps) in [
        (&mut low, -width, leftward),
        (&mut high, width, STEPS - 1 - leftward),
    ] {
        for _ in 0..steps {
            if !inside(*end) {
                break;
            }
            *end += step;
        }
    }
    // The interval closes on 0, where the chain already is.
    while high - low > 1e-14 * width {
        let point = low + (high - low) * uniform(rng);
        if inside(point) {
            return point;
        }
        *(if point < 0.0 { &mut low } else { &mut high }) = point;
    }
    0.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::rng::streams;

    #[test]
    fn a_slice_step_preserves_an_exponential_law() {
        let rng = &mut streams(1, 1)[0];
        let count = 100_000;
        let mut sum = 0.0;
        for _ in 0..count {
            let start = exponential(rng);
            let density = |step: f64| {
                if start + step > 0.0 {
                    -step
                } else {
                    f64::NEG_INFINITY
                }
            };
            sum += start + slice(rng, 0.1, density);
        }
        assert!((sum / f64::from(count) - 1.0).abs() < 4.0 / f64::from(count).sqrt());
    }
}
