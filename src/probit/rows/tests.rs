use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::*;
use crate::math::normal;
use crate::math::rng::Rng;
use crate::math::testing::seeded;

/// How often each row counts, and the gap's (o, w) if there is one.
type Kind = (f64, Option<[f64; 3]>);

/// Rows (o, w) with two columns, and their packed form.
fn pack(plain: &[[f64; 3]], (count, gap): Kind) -> Rows {
    let mut rows = Rows::with_capacity(plain.len(), plain.len(), 2);
    if let Some([o, a, b]) = gap {
        rows.set_gap(o, DVector::from_vec(vec![a, b]));
    }
    for &[o, a, b] in plain {
        rows.push(count, o, a * a + b * b, [a, b].into_iter());
    }
    rows
}

/// The log likelihood by each kernel and in `f64`; then the gradient by the kernel and in `f64`.
fn evaluate(
    rows: &Rows,
    plain: &[[f64; 3]],
    (count, gap): Kind,
    theta: [f64; 2],
) -> ([f64; 3], [DVector<f64>; 2]) {
    let (mut exact, mut gradients) = (0.0, [DVector::zeros(2), DVector::zeros(2)]);
    let value = |[o, a, b]: [f64; 3]| o + a * theta[0] + b * theta[1];
    for &row in plain {
        let t = value(row);
        let [log, upper, lower] = match gap {
            Some(gap) => normal::interval(t, value(gap)),
            None => [normal::log_cdf(t), normal::slope_and_curvature(t).0, 0.0],
        };
        exact += count * log;
        for j in 0..2 {
            let of_gap = lower * gap.unwrap_or_default()[j + 1];
            gradients[1][j] += count * ((upper - lower) * row[j + 1] + of_gap);
        }
    }
    let single = rows.climb(&DVector::from_row_slice(&theta), &mut gradients[0]);
    let batch = DMatrix::from_fn(2, LANES, |i, j| if j == 5 { theta[i] } else { 0.0 });
    let mut batched = [0.0; LANES];
    rows.add_log_likelihoods(&batch, &mut batched, &Watch::default())
        .unwrap();
    ([single, batched[5], exact], gradients)
}

/// The range of the kernels' errors over a few points.
fn spread_of_errors(plain: &[[f64; 3]], kind: Kind) -> f64 {
    let rows = pack(plain, kind);
    let errors = [[0.0, 0.0], [2.0, -1.0], [-3.0, 0.5], [0.3, 3.0]].map(|theta| {
        let ([single, batched, exact], _) = evaluate(&rows, plain, kind, theta);
        [single - exact, batched - exact]
    });
    let errors = DVector::from_row_slice(errors.as_flattened());
    errors.max() - errors.min()
}

#[test]
fn neither_counts_nor_a_shared_gap_magnify_rounding() {
    let rng = &mut Rng::seed_from_u64(5);
    for (rows, count, gap) in [
        (200_000, 1.0, Some(0.7)),
        (200_000, 2.0, None),
        (200_000, 8.0, Some(0.3)),
        (2000, 20.0, None),
        (2000, 100.0, None),
        (2000, 100.0, Some(1.3)),
        (50, 200.0, Some(0.4)),
        (2000, 1e6, None),
        (2000, 1e6, Some(1.0)),
        (20, 1e7, None),
        (20, 1e9, Some(1.0)),
    ] {
        let weight = (rows as f64 * count).sqrt().recip();
        let plain = Vec::from_iter((0..rows).map(|_| {
            let [t, w]: [f64; 2] = std::array::from_fn(|_| rng.sample(StandardNormal));
            [0.4 + t, weight * w.signum(), weight * w]
        }));
        let spread = spread_of_errors(&plain, (count, gap.map(|gap| [gap, weight, 0.0])));
        assert!(
            spread < 0.004 + 1e-7 / weight,
            "{rows} {count} {gap:?}: {spread}"
        );
    }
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
        let errors = spread_of_errors(&plain, (1.0, None));
        assert!(
            errors < if spread > 0.0 { 0.002 } else { 0.01 },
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
        count in prop_oneof![Just(1.0), Just(7.0)],
        gap in prop::option::of([0.1..4.0, -0.01..0.01, -0.01..0.01]),
    ) {
        let plain = [plain, extreme].concat();
        let ([single, batched, exact], [fast, slow]) = evaluate(&pack(&plain, (count, gap)), &plain, (count, gap), theta);
        let tolerance = 1e-6 * (count * plain.len() as f64 + exact.abs());
        prop_assert!((single - exact).abs() < tolerance && (batched - exact).abs() < tolerance);
        prop_assert!((fast - &slow).amax() < 1e-5 * (count * plain.len() as f64 + slow.amax()));
    }
}

#[test]
fn padding_adds_no_latent_variable() {
    let (rows, rng) = (
        pack(&[[50.0, 0.0, 0.0]; 3], (1.0, None)),
        &mut Rng::seed_from_u64(4),
    );
    let (lanes, zero) = (&mut LaneRng::new(rng), DVector::zeros(2));
    let draws = (0..10_000).map(|_| rows.draw_latent(&zero, &mut zero.clone(), lanes, rng));
    // Each is χ² with 3 degrees of freedom, whose variance is 6.
    assert!((draws.sum::<f64>() / 1e4 - 3.0).abs() < 4.0 * 6e-4f64.sqrt());
}
