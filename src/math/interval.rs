//! The log probability of an ordered answer, log P with P = F(a) − F(b), and its derivatives, in
//! `f32` lanes.
//!
//! An interval is given as its upper end a and its gap a − b, so that a narrow one loses nothing to
//! rounding. A gap of `OPEN` makes it F(a), the lowest answer; the highest is F(−b).
//!
//! For |a| ≤ 1e12 and gaps from `MIN_GAP` to `OPEN`, the loss and the slopes are within
//! 2e-6 · max(1, |value|) of the truth.

use std::f32::consts::LOG2_E;

use fearless_simd::{dispatch, prelude::*};

use super::link::{Link, Logit, PEAK, Probit, scaled_tail};
use super::simd::lanes::{LANES, Lanes, exp2, level, ln};
use super::simd::pack::{Pack, pack};

pub const MIN_GAP: f32 = 1e-12;
pub const OPEN: f32 = 1e18;

/// Whatever a caller does not read is not computed.
#[derive(Clone, Copy)]
pub struct Terms<S: Simd, const N: usize> {
    /// −log P.
    pub loss: Pack<S, N>,
    /// ∂log P/∂a = f(a)/P.
    pub upper: Pack<S, N>,
    /// −∂log P/∂b = f(b)/P, which is also the derivative in the gap while a stays.
    pub lower: Pack<S, N>,
    /// The derivative as both ends move together: `upper` − `lower`, without the cancellation.
    pub slope: Pack<S, N>,
    /// Minus the derivative of `slope`, to within 5e-3 while both ends, unless open, are within 50
    /// of zero. It shapes proposals only.
    pub curvature: Pack<S, N>,
}

pub trait Interval: Link {
    /// The greatest curvature of any interval.
    const STEEPEST: f32;

    fn interval<S: Simd, const N: usize>(upper: Pack<S, N>, gap: Pack<S, N>) -> Terms<S, N>;

    /// An upper bound on the curvature while the upper end is between `from` and `to`: the sum of
    /// the two ends' own bounds.
    #[inline(always)]
    fn interval_curvature_bound<S: Simd, const N: usize>(
        from: Pack<S, N>,
        to: Pack<S, N>,
        gap: Pack<S, N>,
    ) -> Pack<S, N> {
        (Self::curvature_bound(from, to) + Self::curvature_bound(gap - from, gap - to))
            .min(Self::STEEPEST)
    }
}

/// e^−x and 1 − e^−x, for x ≥ 0. The first is zero where `exp2` would hold it at its floor.
#[inline(always)]
fn decay<S: Simd, const N: usize>(x: Pack<S, N>) -> (Pack<S, N>, Pack<S, N>) {
    const SERIES: [f32; 8] = [
        -1.0 / 40320.0,
        1.0 / 5040.0,
        -1.0 / 720.0,
        1.0 / 120.0,
        -1.0 / 24.0,
        1.0 / 6.0,
        -0.5,
        1.0,
    ];
    let left = x.if_under(41.0, pack!(n => exp2(x.0[n] * -LOG2_E)), 0.0);
    (left, x.if_under(0.6, x * x.horner(SERIES), -left + 1.0))
}

/// The interval is reflected so that its centre is not positive. Then P = e^(−m²/2) · factor, where
/// m is the centre if the gap is narrow, and otherwise the interval's nearest point to zero.
impl Interval for Probit {
    const STEEPEST: f32 = 1.000_01;

    #[inline(always)]
    fn interval<S: Simd, const N: usize>(upper: Pack<S, N>, gap: Pack<S, N>) -> Terms<S, N> {
        let (near, half) = (upper.min(gap - upper), gap * 0.5);
        let centre = near - half;
        // φ(far end)/φ(near end).
        let (ratio, rest) = decay(gap * -centre);

        // Φ(c + h) − Φ(c − h) = 2h φ(c) Σ He₂ₖ(c) h²ᵏ/(2k + 1)!, by Hermite's recurrence.
        let (u, v) = ((centre * half).max(-1.0), half.min(1.0));
        let (u, v) = (u * u, v * v);
        let second = u - v;
        let fourth = v.mul_add(-5.0, u).mul_add(second, v * v * -2.0);
        let sixth = v.mul_add(-9.0, u).mul_add(fourth, v * v * second * -12.0);
        let series = sixth.mul_add(
            1.0 / 5040.0,
            fourth.mul_add(1.0 / 120.0, second * (1.0 / 6.0)),
        );
        let (width, narrow) = (u + v, 0.16);

        let inside = near.max(0.0);
        let anchor = width.if_under(narrow, centre, near.min(0.0));
        let fall = width.if_under(narrow, half * (near + centre), inside * inside);
        let bell = pack!(n => exp2(fall.0[n] * (-0.5 * LOG2_E)));
        let near_tail = pack!(n => scaled_tail(near.0[n].abs()));
        let far_tail = pack!(n => scaled_tail(gap.0[n] - near.0[n])) * ratio;
        let straddling = (near_tail + far_tail).mul_add(-bell, 1.0);
        let wide = near.if_under(0.0, near_tail - far_tail, straddling);
        let factor = width.if_under(narrow, (series + 1.0) * gap * PEAK, wide);

        let at_near = bell * PEAK / factor;
        let (at_far, slope, reflected) = (at_near * ratio, at_near * rest, half - upper);
        Terms {
            loss: (anchor * 0.5).mul_add(anchor, pack!(n => -ln(factor.0[n]))),
            upper: reflected.if_under(0.0, at_far, at_near),
            lower: reflected.if_under(0.0, at_near, at_far),
            slope: reflected.if_under(0.0, -slope, slope),
            curvature: slope.mul_add(slope + near, gap * at_far),
        }
    }
}

/// P = F(a) · F(−b) · (1 − e^−gap).
impl Interval for Logit {
    const STEEPEST: f32 = 0.500_01;

    #[inline(always)]
    fn interval<S: Simd, const N: usize>(upper: Pack<S, N>, gap: Pack<S, N>) -> Terms<S, N> {
        let ((above, up), (below, down)) = (Self::loss(upper), Self::loss(gap - upper));
        let (left, rest) = decay(gap);
        let barrier = left / rest;
        Terms {
            loss: above + below - pack!(n => ln(rest.0[n])),
            upper: up + barrier,
            lower: down + barrier,
            slope: up - down,
            curvature: Self::curvature(upper, up) + Self::curvature(upper, down),
        }
    }
}

/// Replaces each upper end by the log probability of its interval. With no gaps, all are open.
pub fn log_probabilities<L: Interval>(values: &mut [f32], gaps: Option<&[f32]>) {
    let (whole, rest) = values.as_chunks_mut::<LANES>();
    let mut last = [0.0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(level(), simd => for (index, values) in whole.iter_mut().chain([&mut last]).enumerate() {
        let upper = Pack([Lanes::load_array_ref(simd, values)]);
        let loss = match gaps {
            None => L::loss(upper).0,
            Some(gaps) => {
                let mut own = [OPEN; LANES];
                own.iter_mut().zip(&gaps[index * LANES..]).for_each(|(own, gap)| *own = *gap);
                let gap = Pack([Lanes::load_array(simd, own)]);
                L::interval(upper, gap.max(MIN_GAP).min(OPEN)).loss
            }
        };
        (-loss.0[0]).store_array(values);
    });
    rest.copy_from_slice(&last[..rest.len()]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::normal;
    use crate::math::simd::lanes::{levels, splat};
    use crate::math::testing::seeded;

    /// Loss, upper, lower, slope and curvature.
    type Exact = fn(f64, f64) -> [f64; 5];

    /// A narrow interval is integrated by Simpson's rule, relative to its upper end.
    fn probit(a: f64, gap: f64) -> [f64; 5] {
        let fall = gap * (a - gap / 2.0);
        let [log, upper, lower] = if gap * a.abs().max(1.0) < 0.01 {
            let at = |s: f64| (s * (a - s / 2.0)).exp();
            let mass = gap * (1.0 + 4.0 * at(gap / 2.0) + at(gap)) / 6.0;
            [normal::log_pdf(a) + mass.ln(), 1.0 / mass, at(gap) / mass]
        } else {
            normal::interval(a, gap)
        };
        let slope = upper.max(lower) * -(-fall.abs()).exp_m1() * -fall.signum();
        let curvature = slope * (slope + a) + gap * lower;
        [-log, upper, lower, slope, curvature]
    }

    fn logit(a: f64, gap: f64) -> [f64; 5] {
        let loss = |t: f64| (-t.abs()).exp().ln_1p() - t.min(0.0);
        let [up, down] = [a, gap - a].map(|t| 1.0 / (1.0 + t.exp()));
        [
            loss(a) + loss(gap - a) - (-(-gap).exp_m1()).ln(),
            up + 1.0 / gap.exp_m1(),
            down + 1.0 / gap.exp_m1(),
            up - down,
            up * (1.0 - up) + down * (1.0 - down),
        ]
    }

    fn check_terms<L: Interval>(a: f32, gap: f32, exact: Exact) {
        let exact = exact(a.into(), gap.into());
        for (name, level) in levels() {
            let fast = dispatch!(level, simd => {
                let t = L::interval(Pack([splat(simd, a)]), Pack([splat(simd, gap)]));
                [t.loss, t.upper, t.lower, t.slope, t.curvature].map(|pack| f64::from(pack.0[0][0]))
            });
            for k in 0..4 {
                let error = (fast[k] - exact[k]).abs() / exact[k].abs().max(1.0);
                assert!(error <= 2e-6, "{name} term {k} at {a}, {gap}: {error}");
            }
            let is_near = a.abs() < 50.0 && (gap == OPEN || gap - a < 50.0 && a - gap < 50.0);
            assert!(!is_near || (fast[4] - exact[4]).abs() < 5e-3, "{a}, {gap}");
        }
    }

    fn least_bound<L: Interval>(from: f32, to: f32, gap: f32) -> f64 {
        let bounds = levels().into_iter().map(|(_, level)| {
            dispatch!(level, simd => {
                let [from, to, gap] = [from, to, gap].map(|value| Pack([splat(simd, value)]));
                L::interval_curvature_bound(from, to, gap).0[0][0]
            })
        });
        bounds.fold(f32::INFINITY, f32::min).into()
    }

    /// The curvature is 1 less the variance of the truncated normal, which grows with the interval.
    /// So it falls as either end moves out, as does the bound, and comparing the curvature at the
    /// inner corner of each cell with the bound at its outer corner covers the cell. Outside the
    /// grid one end's own bound is 1, or the other end has no effect.
    #[test]
    fn the_probit_envelope_holds_everywhere() {
        const STEP: f32 = 1.0 / 256.0;
        for near in (-512..2304).map(|cell| cell as f32 * STEP) {
            for far in (0..2304)
                .map(|cell| cell as f32 * STEP)
                .filter(|far| *far >= near.abs())
            {
                let gap = f64::from(near + far);
                let inner = if gap > 0.0 {
                    probit(near.into(), gap)[4]
                } else {
                    1.0
                };
                let outer =
                    least_bound::<Probit>(near + STEP, near + STEP, near + far + 2.0 * STEP);
                assert!(inner < outer, "{near}, {far}");
            }
        }
    }

    fn power(range: std::ops::Range<f32>) -> impl Strategy<Value = f32> {
        range.prop_map(|power| 10f32.powf(power))
    }

    fn ends() -> impl Strategy<Value = f32> {
        prop_oneof![
            -3f32..3.0,
            -9f32..9.0,
            -60f32..60.0,
            power(-9.0..12.0),
            power(-9.0..12.0).prop_map(|a| -a)
        ]
    }

    fn gaps() -> impl Strategy<Value = f32> {
        prop_oneof![0.01f32..1.5, 0.1f32..20.0, power(-12.0..18.0), Just(OPEN)]
    }

    proptest! {
        #![proptest_config(seeded(100_000))]

        #[test]
        fn terms_match_f64(a in ends(), gap in gaps()) {
            check_terms::<Probit>(a, gap, probit);
            check_terms::<Logit>(a, gap, logit);
        }

        #[test]
        fn bounds_cover_the_segment(from in -30f32..30.0, to in -30f32..30.0, gap in gaps(), share in 0.0..1.0) {
            let a = f64::from(from) * (1.0 - share) + f64::from(to) * share;
            prop_assert!(probit(a, gap.into())[4] <= least_bound::<Probit>(from, to, gap) + 1e-16);
            prop_assert!(logit(a, gap.into())[4] <= least_bound::<Logit>(from, to, gap));
        }
    }
}
