//! Smooth deformations of the ideal-point line that carry the items along.
//!
//! A deformation has the velocity v(x) = Σ ε_k · hat_k(x), piecewise linear between knots. Each
//! row moves by the affine field a + bx that v has on the row's own segment. Each item undoes the
//! affine field that best matches v among the voters near its cut point, so few votes feel the move.

use fearless_simd::{dispatch, prelude::*};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::items::{item_slopes, rejected_sides, stretch, undo_field};
use crate::ideal::context::Context;
use crate::ideal::likelihood::Expansions;
use crate::ideal::params::Params;
use crate::math::simd::lanes::{Chunk, LANES, level, splat, sum_pair};
use crate::mcmc::newton::Newton;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Field {
    /// At most `LANES` of them.
    pub knots: Vec<f64>,
    /// The reciprocal of each segment's length.
    pub(super) steepness: Vec<f64>,
    pub segment: Vec<usize>,
    /// For each of the `classes` of items, its a and its b per unit of each ε.
    pub(super) responses: Vec<[Chunk; 2]>,
    /// The expected curvature in ε that comes from the votes and from the items' prior.
    pub stiffness: Newton,
    /// The combinations of hats that move, one in each column.
    pub modes: DMatrix<f64>,
}

/// Moves y for unit time under the field a + by, by the midpoint rule. Negating a and b undoes it
/// exactly, and it is affine, with derivative `stretch(b)`.
#[inline(always)]
fn carry(y: f64, a: f64, b: f64) -> f64 {
    (y * (2.0 + b) + 2.0 * a) / (2.0 - b)
}

/// Each real item responds in its own way, and then all rejected items that cut the line on one
/// side.
pub(super) fn classes(params: &Params) -> Vec<usize> {
    let real = params.real_len() / 2;
    (0..real)
        .chain(rejected_sides(params).map(|side| real + side))
        .collect()
}

impl Field {
    /// The two hats that move a row, at `x`, times `scale`.
    #[inline(always)]
    pub fn hats(&self, row: usize, x: f64, scale: f64) -> [(usize, f64); 2] {
        let k = self.segment[row];
        let along = (x - self.knots[k]) * self.steepness[k];
        [(k, scale * (1.0 - along)), (k + 1, scale * along)]
    }

    /// The slopes of those two hats, times `scale`.
    pub fn slopes(&self, row: usize, scale: f64) -> [(usize, f64); 2] {
        let k = self.segment[row];
        [
            (k, -scale * self.steepness[k]),
            (k + 1, scale * self.steepness[k]),
        ]
    }

    /// For each segment, how many rows it holds and its hats' slopes.
    pub fn segments(&self) -> impl Iterator<Item = (f64, [(usize, f64); 2])> {
        let mut counts = [0.0; LANES];
        self.segment.iter().for_each(|&k| counts[k] += 1.0);
        (self.steepness.iter().enumerate())
            .map(move |(k, &slope)| (counts[k], [(k, -slope), (k + 1, slope)]))
    }

    /// Deforms `params` by `step`, and returns the log Jacobian. Negating `step` undoes it.
    pub fn deform(&self, step: &[f64], params: &mut Params) -> f64 {
        let slopes = Vec::from_iter(
            step.windows(2)
                .zip(&self.steepness)
                .map(|(e, s)| (e[1] - e[0]) * s),
        );
        for (x, &k) in params.x.iter_mut().zip(&self.segment) {
            *x = carry(*x, step[k] - slopes[k] * self.knots[k], slopes[k]);
        }
        let mut log_jacobian: f64 = self
            .segments()
            .zip(slopes)
            .map(|((rows, _), b)| rows * stretch(b).ln())
            .sum();
        let mut weights = [Chunk::default()];
        Chunk::fill(&mut weights, step.iter().copied());
        let classes = classes(params);
        dispatch!(level(), simd => {
            let weights = weights[0].load(simd);
            for (thetas, classes) in params.items.chunks_mut(2 * LANES).zip(classes.chunks(LANES)) {
                let mut product = 1.0;
                for (theta, &class) in thetas.chunks_exact_mut(2).zip(classes) {
                    let [a, b] = &self.responses[class];
                    let [a, b] = sum_pair(a.load(simd) * weights, b.load(simd) * weights).map(f64::from);
                    product *= undo_field(theta, a, b);
                }
                log_jacobian += product.ln();
            }
        });
        log_jacobian
    }

    /// Adds the gradient in ε of the likelihood, the items' prior and the Jacobian, and returns
    /// the value of the first two.
    pub fn add_gradient(
        &self,
        context: &Context<'_>,
        params: &Params,
        likelihood: &Expansions,
        gradient: &mut [f64],
    ) -> f64 {
        let rows = params
            .x
            .iter()
            .enumerate()
            .flat_map(|(row, &x)| self.hats(row, x, likelihood.row(row).gradient[0]));
        let stretches = self
            .segments()
            .flat_map(|(rows, slopes)| slopes.map(|(k, slope)| (k, rows * slope)));
        rows.chain(stretches)
            .for_each(|(k, value)| gradient[k] += value);
        let mut value = likelihood.total();
        let sums = dispatch!(level(), simd => {
            let mut sums = [splat(simd, 0.0); 2];
            for ((log_prior, along), class) in item_slopes(context, params, likelihood).zip(classes(params)) {
                let [a, b] = &self.responses[class];
                value += log_prior;
                sums[0] = a.load(simd).mul_add(along[0], sums[0]);
                sums[1] = b.load(simd).mul_add(along[1], sums[1]);
            }
            (sums[0] + sums[1]).to_array()
        });
        gradient[..self.knots.len()]
            .iter_mut()
            .zip(sums)
            .for_each(|(total, sum)| *total += f64::from(sum));
        value
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;
    use proptest::prelude::*;

    use super::*;
    use crate::math::rng::streams;
    use crate::math::{draw, testing::seeded};

    proptest! {
        #![proptest_config(seeded(50))]


        #[test]
        fn a_deformation_has_the_stated_inverse_and_jacobian(rows in 3..12usize, items in 1..40usize, seed: u64) {
            let rng = &mut streams(seed, 1)[0];
            let mut normals = |count| Vec::from_iter((0..count).map(|_| draw::normal(rng)));
            let mut responses = vec![[Chunk::default(); 2]; items];
            for response in &mut responses {
                response.iter_mut().for_each(|c| Chunk::fill(std::slice::from_mut(c), normals(3)));
            }
            let field = Field {
                knots: vec![-1.0, 0.0, 2.0],
                steepness: vec![1.0, 0.5],
                segment: (0..rows).map(|row| row % 2).collect(),
                responses,
                stiffness: Newton::default(),
                modes: DMatrix::identity(3, 3),
            };
            let deform = |step: &DVector<f64>, at: &DVector<f64>| {
                let (x, items) = at.as_slice().split_at(rows);
                let mut params = Params::new(1, x.to_vec(), items.to_vec());
                let log_jacobian = field.deform(step.as_slice(), &mut params);
                (DVector::from_vec([params.x, params.items].concat()), log_jacobian)
            };
            let size = rows + 2 * items;
            let (step, start) = (DVector::from_vec(normals(3)) * 0.1, DVector::from_vec(normals(size)));
            let (moved, log_jacobian) = deform(&step, &start);
            prop_assert!((deform(&-&step, &moved).0 - &start).amax() < 1e-12);
            // The map is affine, so unit differences are its exact derivatives.
            let columns = Vec::from_iter((0..size).map(|k| {
                let mut nudged = start.clone();
                nudged[k] += 1.0;
                deform(&step, &nudged).0 - &moved
            }));
            prop_assert!((DMatrix::from_columns(&columns).determinant().ln() - log_jacobian).abs() < 1e-10);
        }
    }
}
