//! The log probability of one vote, log F(t), and its derivatives, in `f32` lanes.
//!
//! For |t| ≤ 1e18 the log probability and the slope are within 5e-7 · max(1, |value|) of the truth.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;

use super::lanes::{Lanes, exp2, horner, splat};

/// log F(t) = `offset` + ln `factor`, split so that a sum of them needs only one logarithm.
/// Whatever a kernel leaves unread is never computed.
#[derive(Clone, Copy)]
pub struct Terms<S: Simd> {
    pub offset: Lanes<S>,
    pub factor: Lanes<S>,
    /// m(t), the derivative of log F.
    pub slope: Lanes<S>,
}

pub trait Link: Copy + Send + Sync + 'static {
    fn terms<S: Simd>(t: Lanes<S>) -> Terms<S>;

    /// The curvature w(t) = −m'(t) of a vote with sign s, from s · t and s · m(t); zero if s is.
    /// It shapes proposals only, and is not to be trusted, even in sign, beyond |t| = 100.
    fn curvature<S: Simd>(linear: Lanes<S>, pull: Lanes<S>) -> Lanes<S>;

    /// An upper bound on the curvature everywhere between `from` and `to`, in either order.
    fn curvature_bound<S: Simd>(from: Lanes<S>, to: Lanes<S>) -> Lanes<S>;
}

#[derive(Debug, Clone, Copy)]
pub struct Probit;

#[derive(Debug, Clone, Copy)]
pub struct Logit;

/// 1/√(2π).
const PEAK: f32 = 0.398_942_3;

/// Φ(−a) · e^(a²/2) for a ≥ 0. The hazard φ(a)/Φ(−a) is
/// a + P(a)/Q(a), a minimax fit good to 7e-8.
#[inline(always)]
pub fn scaled_tail<S: Simd>(a: Lanes<S>) -> Lanes<S> {
    const Q: [f32; 5] = [1.0, 8.682_177, 35.721_447, 78.947_14, 81.573_166];
    const P: [f32; 4] = [0.999_523_46, 8.703_565, 33.348_88, 65.085_97];
    // Past 1e4, P/Q is below the rounding of a, and Q is kept from overflowing.
    let capped = a.min(1e4);
    let q = horner(capped, Q);
    q * PEAK / a.mul_add(q, horner(capped, P))
}

impl Link for Probit {
    #[inline(always)]
    fn terms<S: Simd>(t: Lanes<S>) -> Terms<S> {
        // On the wrong side, Φ = tail · e^(−t²/2) and the exponential cancels from φ/Φ.
        let (wrong, right) = (t.min(0.0), t.max(0.0));
        let tail = scaled_tail(t.abs());
        let bell = exp2(right * (-0.5 * LOG2_E) * right);
        let factor = t.simd_lt(0.0).select(tail, (-tail).mul_add(bell, 1.0));
        Terms {
            offset: wrong * -0.5 * wrong,
            factor,
            slope: bell * PEAK / factor,
        }
    }

    #[inline(always)]
    fn curvature<S: Simd>(linear: Lanes<S>, pull: Lanes<S>) -> Lanes<S> {
        pull * (pull + linear)
    }

    /// The curvature falls from 1 to 0, and stays under (1 − u²)₊⁸ + 1e-5, with
    /// u = (t + 1.66)₊/7.82, and under 1e-16 from u = 1.4 on. A test proves it.
    #[inline(always)]
    fn curvature_bound<S: Simd>(from: Lanes<S>, to: Lanes<S>) -> Lanes<S> {
        let u = from.min(to).mul_add(1.0 / 7.82, 1.66 / 7.82).max(0.0);
        // The floor keeps the eighth power from being subnormal.
        let base = (-u).mul_add(u, 1.0).max(0.01);
        let square = base * base;
        let fourth = square * square;
        // Far votes must cost nothing, however fast they move.
        let floor = u
            .simd_lt(1.4)
            .select(splat(u.simd, 1e-5), splat(u.simd, 0.0));
        fourth.mul_add(fourth, floor)
    }
}

impl Link for Logit {
    #[inline(always)]
    fn terms<S: Simd>(t: Lanes<S>) -> Terms<S> {
        let odds = exp2(t.abs() * -LOG2_E);
        let likelier = splat(t.simd, 1.0) / (odds + 1.0);
        let slope = t.simd_lt(0.0).select(likelier, odds * likelier);
        Terms {
            offset: t.min(0.0),
            factor: likelier,
            slope,
        }
    }

    #[inline(always)]
    fn curvature<S: Simd>(_: Lanes<S>, pull: Lanes<S>) -> Lanes<S> {
        (-pull).mul_add(pull, pull.abs())
    }

    /// The curvature 1/(2 + 2 cosh t) is largest at the point nearest 0, and cutting the series of
    /// cosh short can only raise it.
    #[inline(always)]
    fn curvature_bound<S: Simd>(from: Lanes<S>, to: Lanes<S>) -> Lanes<S> {
        let distance = from.min(to).max(-from.max(to)).max(0.0).min(1e3);
        let series = horner(distance * distance, [1.0 / 360.0, 1.0 / 12.0, 1.0, 4.0]);
        splat(from.simd, 1.000_001) / series
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::math::lanes::{levels, testing::seeded};
    use crate::math::normal;

    fn probit(t: f64) -> [f64; 3] {
        let (slope, curvature) = normal::slope_and_curvature(t);
        [normal::log_cdf(t), slope, curvature]
    }

    fn logit(t: f64) -> [f64; 3] {
        let log_cdf = t.min(0.0) - (-t.abs()).exp().ln_1p();
        [log_cdf, 1.0 / (1.0 + t.exp()), 0.5 / (1.0 + t.cosh())]
    }

    fn real_line() -> impl Strategy<Value = f32> {
        let wide = (-18.0f32..18.0, any::<bool>())
            .prop_map(|(power, left)| 10f32.powf(power) * if left { -1.0 } else { 1.0 });
        prop_oneof![-9.0f32..9.0, -120.0f32..120.0, wide]
    }

    fn check_terms<L: Link>(t: f32, [value, slope, curvature]: [f64; 3]) {
        for (name, level) in levels() {
            let fast = dispatch!(level, simd => {
                let terms = L::terms(splat(simd, t));
                [terms.offset, terms.factor, terms.slope, L::curvature(splat(simd, -t), -terms.slope)].map(|v| v[0])
            })
            .map(f64::from);
            let close = |a: f64, b: f64| (a - b).abs() <= 5e-7 * b.abs().max(1.0);
            assert!(close(fast[0] + fast[1].ln(), value), "{name} value at {t}");
            assert!(close(fast[2], slope), "{name} slope at {t}");
            assert!(t.abs() > 100.0 || (fast[3] - curvature).abs() < 5e-3);
        }
    }

    fn least_bound<L: Link>(from: f32, to: f32) -> f64 {
        let bounds = levels().into_iter().map(|(_, level)| {
            dispatch!(level, simd => L::curvature_bound(splat(simd, from), splat(simd, to))[0])
        });
        bounds.fold(f32::INFINITY, f32::min).into()
    }

    /// Both curves fall, so comparing the curvature at the left of each cell with the bound at its
    /// right covers every real number.
    #[test]
    fn the_probit_envelope_holds_everywhere() {
        assert!(least_bound::<Probit>(-2.0, -2.0) >= 1.0);
        for cell in -2_000..10_000 {
            let (left, right) = (f64::from(cell) / 1e3, (cell + 1) as f32 / 1e3);
            assert!(
                probit(left)[2] < least_bound::<Probit>(right, right),
                "{left}"
            );
        }
        assert!(probit(10.0)[2] < least_bound::<Probit>(f32::MAX, f32::MAX));
    }

    proptest! {
        #![proptest_config(seeded(20_000))]

        #[test]
        fn terms_match_f64(t in real_line()) {
            check_terms::<Probit>(t, probit(t.into()));
            check_terms::<Logit>(t, logit(t.into()));
        }

        #[test]
        fn bounds_cover_the_segment(from in real_line(), to in real_line(), share in 0.0..1.0) {
            let t = f64::from(from) * (1.0 - share) + f64::from(to) * share;
            prop_assert!(probit(t)[2] <= least_bound::<Probit>(from, to));
            prop_assert!(logit(t)[2] <= least_bound::<Logit>(from, to));
        }
    }
}
