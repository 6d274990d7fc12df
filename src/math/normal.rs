//! The standard normal distribution in `f64`, accurate over the whole real line.

use std::f64::consts::FRAC_1_SQRT_2;

/// ln √(2π).
pub const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_8;

/// Below this, Φ comes from a continued fraction, since `erfc` soon underflows.
const FAR_TAIL: f64 = -20.0;

pub fn log_pdf(t: f64) -> f64 {
    -0.5 * t * t - LN_SQRT_2PI
}

fn cdf(t: f64) -> f64 {
    0.5 * libm::erfc(-t * FRAC_1_SQRT_2)
}

/// φ(a)/Φ(−a) − a for large a, by Laplace's continued fraction.
fn hazard_excess(a: f64) -> f64 {
    (1..=12)
        .rev()
        .fold(0.0, |tail, k| f64::from(k) / (a + tail))
}

pub fn log_cdf(t: f64) -> f64 {
    if t < FAR_TAIL {
        log_pdf(t) - (hazard_excess(-t) - t).ln()
    } else if t < 0.0 {
        cdf(t).ln()
    } else {
        (-cdf(-t)).ln_1p()
    }
}

/// The slope m = φ/Φ of log Φ at t, and its curvature w = m(m + t) = −m'.
pub fn slope_and_curvature(t: f64) -> (f64, f64) {
    if t < FAR_TAIL {
        let excess = hazard_excess(-t);
        (excess - t, (excess - t) * excess)
    } else {
        let slope = log_pdf(t).exp() / cdf(t);
        (slope, slope * (slope + t))
    }
}

/// log P, φ(a)/P and φ(b)/P, where P = Φ(a) − Φ(b) and `gap` = a − b is positive. The relative
/// error of P is about 1e-15/`gap`.
pub fn interval(a: f64, gap: f64) -> [f64; 3] {
    if gap - a < a {
        let [log, lower, upper] = interval(gap - a, gap);
        return [log, upper, lower];
    }
    let ratio = (gap * (a - gap / 2.0)).exp();
    let slope = slope_and_curvature(a).0;
    let beyond = ratio * slope / slope_and_curvature(a - gap).0;
    let upper = slope / (1.0 - beyond);
    [log_cdf(a) + (-beyond).ln_1p(), upper, upper * ratio]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_the_difference_of_its_ends() {
        for (a, b) in [(0.3, -1.0), (2.0, 1.5), (-3.0, -3.01), (4.0, -0.5)] {
            let mass = cdf(a) - cdf(b);
            let exact = [mass.ln(), log_pdf(a).exp() / mass, log_pdf(b).exp() / mass];
            let errors = interval(a, a - b).into_iter().zip(exact);
            assert!(errors.map(|(x, y)| (x / y - 1.0).abs()).sum::<f64>() < 1e-11);
        }
    }

    #[test]
    fn the_branches_meet() {
        let (left, right) = (FAR_TAIL.next_down(), FAR_TAIL);
        assert!((log_cdf(left) - log_cdf(right)).abs() < 1e-12);
        let (left, right) = (slope_and_curvature(left), slope_and_curvature(right));
        assert!((left.0 - right.0).abs() < 1e-11 && (left.1 - right.1).abs() < 1e-9);
        assert!((log_cdf(0.0) + 2f64.ln()).abs() < 1e-15);
    }
}
