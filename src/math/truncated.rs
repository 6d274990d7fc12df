//! The truncated normal: e ~ N(0, 1) given t + e > 0, for any t.

use std::f32::consts::LOG2_E;

use fearless_simd::{i32x16, prelude::*};

use super::draw;
use super::link::scaled_tail;
use crate::math::rng::Rng;
use crate::math::simd::lanes::{Lanes, exp2, horner, ln, splat};
use crate::math::simd::random::LaneRng;

/// Below this a lane is drawn by `noise`, since its probabilities near the limits of `f32`.
const FAR: f32 = -6.0;

/// One draw in `f64`, by rejection. It is NaN if `t` is.
pub fn noise(t: f64, rng: &mut Rng) -> f64 {
    if t.is_nan() || t == f64::NEG_INFINITY {
        return -t;
    }
    if t > 0.0 {
        loop {
            let e = draw::normal(rng);
            if t + e > 0.0 {
                return e;
            }
        }
    }
    // Robert (1995): t + e is proposed from Exp(rate), where rate + t = 1/rate.
    let rate = (0.5 * t).hypot(1.0) - 0.5 * t;
    loop {
        let (proposal, slack) = (draw::exponential(rng), draw::exponential(rng));
        if ((proposal - 1.0) / rate).powi(2) <= 2.0 * slack {
            return proposal / rate - t;
        }
    }
}

/// A draw for each lane of `means`, by inversion where t ≥ −6 and by `noise` elsewhere.
#[inline(always)]
pub fn noise_lanes<S: Simd>(
    means: &[Lanes<S>],
    draws: &mut [Lanes<S>],
    lanes: &mut LaneRng,
    rng: &mut Rng,
) {
    // One loop would be a single long chain of dependent steps, which processors overlap poorly.
    for (&t, draw) in means.iter().zip(&mut *draws) {
        *draw = signed_tail(t.max(FAR), lanes.bits(t.simd));
    }
    for draw in &mut *draws {
        *draw = signed_radius(*draw);
    }
    for (&t, draw) in means.iter().zip(draws) {
        *draw = quantile(*draw).max(-t);
        if t.simd_lt(FAR).any_true() {
            redraw_far(&t.to_array(), draw.as_mut_slice(), rng);
        }
    }
}

#[cold]
fn redraw_far(means: &[f32], drawn: &mut [f32], rng: &mut Rng) {
    for (&t, e) in means.iter().zip(drawn).filter(|(t, _)| **t < FAR) {
        *e = noise(t.into(), rng) as f32;
    }
}

/// Φ(−|e|) with the sign of e, where Φ(−e) = u·Φ(t) and u = (`bits` + ½)/2³² modulo 1.
///
/// Whichever of u and 1 − u is small is formed directly, and so is the smaller of Φ(e) and Φ(−e).
/// Both tails then keep all 32 bits, and far from the truncation their errors cancel in the mean.
#[inline(always)]
fn signed_tail<S: Simd>(t: Lanes<S>, bits: i32x16<S>) -> Lanes<S> {
    let one = splat(t.simd, 1.0);
    let signed = (bits.to_float::<Lanes<S>>() + 0.5) * 2f32.powi(-32);
    let flipped = signed.simd_lt(0.0);
    let u = flipped.select(one + signed, signed);
    let rest = flipped.select(-signed, one - signed);

    let distance = t.abs();
    let tail = scaled_tail(distance) * exp2(distance * (-0.5 * LOG2_E) * distance);
    let wrong = t.simd_lt(0.0);
    let kept = wrong.select(tail, one - tail);
    let cut = wrong.select(one - tail, tail);

    let (above, below) = (u * kept, rest.mul_add(kept, cut));
    above.simd_lt(below).select(above, -below)
}

/// r = √(−2 ln q), with the sign that q came with.
#[inline(always)]
fn signed_radius<S: Simd>(q: Lanes<S>) -> Lanes<S> {
    (ln(q.abs()) * -2.0).sqrt().copysign(q)
}

/// −Φ⁻¹(q) = r − P(r)/Q(r) for 1e-20 ≤ q ≤ ½, a minimax fit, with the sign that r came with.
/// The three steps together find e to within 3e-6.
#[inline(always)]
fn quantile<S: Simd>(radius: Lanes<S>) -> Lanes<S> {
    const P: [f32; 4] = [0.066_783_495, 2.149_153, 8.488_803, 3.181_822_3];
    const Q: [f32; 5] = [0.010_553_217_5, 0.569_329_7, 4.086_197_4, 5.265_774_7, 1.0];
    let r = radius.abs();
    (r - horner(r, P) / horner(r, Q)).copysign(radius)
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;
    use rand::SeedableRng;

    use super::*;
    use crate::math::normal::{log_cdf, slope_and_curvature};
    use crate::math::rng::Rng;
    use crate::math::simd::lanes::levels;
    use crate::math::testing::seeded;

    const MEANS: [f32; 13] = [
        1e6, 40.0, 5.0, 1.0, 0.0, -0.3, -2.0, -5.9, -6.1, -8.0, -40.0, -200.0, -1000.0,
    ];
    const COUNT: usize = 1 << 18;

    /// Kolmogorov's test and a test of the mean, each with a false alarm rate under 1e-5.
    /// `rounding` is the relative spacing of the numbers in which the draws were made.
    fn check(mut draws: Vec<f64>, t: f64, rounding: f64, name: &str) {
        draws.sort_by(f64::total_cmp);
        assert!(draws[0] >= -t && draws[COUNT - 1].is_finite());
        let n = COUNT as f64;
        let cdf = |e: f64| -(log_cdf(-e.max(-t)) - log_cdf(t)).exp_m1();
        for (rank, &e) in draws.iter().enumerate().step_by(16) {
            let (share, blur) = (rank as f64 / n, e.abs() * rounding);
            let gap = (cdf(e - blur) - share).max(share - cdf(e + blur));
            assert!(gap * n.sqrt() < 2.5, "{name} at {t}");
        }
        let (mean, curvature) = slope_and_curvature(t);
        let error = draws.iter().map(|e| e - mean).sum::<f64>() / n;
        assert!(
            error.abs() < 4.5 * ((1.0 - curvature) / n).sqrt(),
            "{name} at {t}"
        );
    }

    #[test]
    fn scalar_draws_have_the_right_distribution() {
        let rng = &mut Rng::seed_from_u64(1);
        for t in MEANS.map(f64::from) {
            check((0..COUNT).map(|_| noise(t, rng)).collect(), t, 0.0, "f64");
        }
        assert_eq!(noise(-1e300, rng), 1e300);
    }

    #[test]
    fn lanes_have_the_right_distribution_on_every_instruction_set() {
        let rng = &mut Rng::seed_from_u64(2);
        let lanes = &mut LaneRng::new(rng);
        for (name, level) in levels() {
            let mut draws = vec![Vec::new(); MEANS.len()];
            // Near and far means share each vector, and each mean visits every lane.
            for turn in 0..COUNT {
                let t = std::array::from_fn(|lane| MEANS[(lane + turn) % 16 % MEANS.len()]);
                let e = dispatch!(level, simd => {
                    let mut e = [splat(simd, 0.0)];
                    noise_lanes(&[Lanes::load_array(simd, t)], &mut e, lanes, rng);
                    e[0].to_array()
                });
                for (index, draws) in draws.iter_mut().enumerate() {
                    draws.push(f64::from(e[(index + 16 - turn % 16) % 16]));
                }
            }
            for (draws, t) in draws.into_iter().zip(MEANS) {
                check(draws, t.into(), f64::from(f32::EPSILON) / 2.0, name);
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(50_000))]

        #[test]
        fn inversion_matches_f64(
            t in prop_oneof![FAR..8.0, (0.0f32..18.0).prop_map(|power| 10f32.powf(power))],
            bits in (any::<i32>(), 0..32).prop_map(|(bits, shift)| bits >> shift),
        ) {
            let u = ((f64::from(bits) + 0.5) / 2f64.powi(32)).rem_euclid(1.0);
            let target = u.ln() + log_cdf(t.into());
            for (name, level) in levels() {
                let e = f64::from(dispatch!(level, simd => {
                    let tail = signed_tail(splat(simd, t), i32x16::splat(simd, bits));
                    quantile(signed_radius(tail))[0]
                }));
                prop_assert!(log_cdf(-e - 3e-6) < target && target < log_cdf(-e + 3e-6), "{name}");
            }
        }
    }
}
