use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::*;
use crate::math::normal;
use crate::math::rng::Rng;
use crate::math::testing::seeded;

/// Rows (o, w) with two columns, and their packed form.
fn pack(plain: &[[f64; 3]]) -> Rows {
    let mut rows = Rows::with_capacity(plain.len(), 2);
    for &[o, a, b] in plain {
        rows.push(o, a * a + b * b, [a, b].into_iter());
    }
    rows
}

/// The log likelihood by each kernel and in `f64`; then the gradient by the kernel and in `f64`.
fn evaluate(rows: &Rows, plain: &[[f64; 3]], theta: [f64; 2]) -> ([f64; 3], [DVector<f64>; 2]) {
    let (mut exact, mut gradients) = (0.0, [DVector::zeros(2), DVector::zeros(2)]);
    for &[o, a, b] in plain {
        let t = o + a * theta[0] + b * theta[1];
        exact += normal::log_cdf(t);
        gradients[1] += DVector::from_vec(vec![a, b]) * normal::slope_and_curvature(t).0;
    }
    let single = rows.climb(&DVector::from_row_slice(&theta), &mut gradients[0]);
    let batch = DMatrix::from_fn(2, LANES, |i, j| if j == 5 { theta[i] } else { 0.0 });
    let batched = rows.log_likelihoods(&batch, &Watch::default()).unwrap()[5];
    ([single, batched, exact], gradients)
}

/// An acceptance ratio compares either kernel with either, at two different points.
/// With no spread all rows are alike, which is the worst case.
#[test]
fn rounding_does_not_add_up_over_a_million_rows() {
    let rng = &mut Rng::seed_from_u64(3);
    for (centre, spread, weight) in [
        (0.0, 1.0, 1e-3),
        (3.5, 0.5, 0.02),
        (0.0, 0.0, 1e-3),
        (0.7, 0.0, 1e-3),
        (3.0, 0.0, 8e-3),
        (4.2, 0.0, 0.05),
    ] {
        let plain = Vec::from_iter((0..1_000_000).map(|_| {
            let [x, w, e]: [f64; 3] = std::array::from_fn(|_| rng.sample(StandardNormal));
            let t = centre + spread * x;
            [t, weight, weight * w * spread].map(|value| value * (t + e).signum())
        }));
        let rows = pack(&plain);
        let errors = [[0.0, 0.0], [2.0, -1.0], [-3.0, 0.5], [0.3, 3.0]].map(|theta| {
            let ([single, batched, exact], _) = evaluate(&rows, &plain, theta);
            [single - exact, batched - exact]
        });
        let errors = DVector::from_row_slice(errors.as_flattened());
        assert!(
            errors.max() - errors.min() < if spread > 0.0 { 0.002 } else { 0.01 },
            "{centre} {spread}: {errors}"
        );
    }
}

fn wide(powers: std::ops::Range<f64>) -> impl Strategy<Value = f64> {
    (powers, -1.0..1.0).prop_map(|(power, share): (f64, f64)| share * 10f64.powf(power))
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn kernels_match_f64_for_any_mix_of_rows(
        plain in prop::collection::vec([wide(0.0..2.0), wide(-3.0..0.5), wide(-3.0..0.5)], 1..600),
        extreme in prop::collection::vec([wide(7.0..9.0), wide(0.0..6.0), wide(0.0..6.0)], 0..2),
        theta in [-4.0..4.0, -4.0..4.0],
    ) {
        let plain = [plain, extreme].concat();
        let ([single, batched, exact], [fast, slow]) = evaluate(&pack(&plain), &plain, theta);
        let tolerance = 1e-6 * (plain.len() as f64 + exact.abs());
        prop_assert!((single - exact).abs() < tolerance && (batched - exact).abs() < tolerance);
        prop_assert!((fast - &slow).amax() < 1e-5 * (plain.len() as f64 + slow.amax()));
    }
}

#[test]
fn padding_adds_no_latent_variable() {
    let (rows, rng) = (pack(&[[50.0, 0.0, 0.0]; 3]), &mut Rng::seed_from_u64(4));
    let (lanes, zero) = (&mut LaneRng::new(rng), DVector::zeros(2));
    let draws = (0..10_000).map(|_| rows.draw_latent(&zero, &mut zero.clone(), lanes, rng));
    // Each is χ² with 3 degrees of freedom, whose variance is 6.
    assert!((draws.sum::<f64>() / 1e4 - 3.0).abs() < 4.0 * 6e-4f64.sqrt());
}
