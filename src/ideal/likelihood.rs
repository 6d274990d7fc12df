//! Each row's log likelihood, with its gradient and curvature in x, given the items.

use fearless_simd::{dispatch, prelude::*};

use super::chain::Context;
use super::kernels::{size, specialise};
use super::votes::{MAX_SLAB_ITEMS, Slab};
use crate::error::Result;
use crate::math::lanes::{Chunk, LANES, LogProduct, level, splat, sum_pair};
use crate::math::link::Link;

/// The sums over one part of the votes.
#[derive(Debug, Clone, Default)]
struct Sums {
    /// For each row: the log likelihood up to a constant, its gradient, and the lower triangle of
    /// minus its Hessian.
    rows: Vec<f64>,
    /// For each of the part's items, if asked for: the gradient in α and in the first β.
    items: Vec<[f32; 2]>,
}

#[derive(Debug, Clone, Default)]
pub struct Expansions {
    dims: usize,
    /// The first part's `rows` end up with the total.
    parts: Vec<Sums>,
}

/// One row of `Expansions`.
#[derive(Debug, Clone, Copy)]
pub struct Expansion<'a> {
    pub value: f64,
    pub gradient: &'a [f64],
    pub information: &'a [f64],
}

#[inline(always)]
fn stride(dims: usize) -> usize {
    1 + dims + dims * (dims + 1) / 2
}

#[inline(always)]
fn trace(triangle: &[f64], dims: usize) -> f64 {
    (0..dims).map(|k| triangle[k * (k + 3) / 2]).sum()
}

impl Expansions {
    /// One pass over the votes, which also takes the items' gradients if `with_items`.
    ///
    /// The information is the geometric mean of its value here and its usual one, where that is
    /// known: about the mean curvature on the way to the mode, so that proposals from an
    /// extremist's flat side do not overshoot.
    pub fn evaluate(
        &mut self,
        context: &Context<'_>,
        x: &[f64],
        items: &[f64],
        with_items: bool,
    ) -> Result<()> {
        let (votes, model) = (context.votes, context.model);
        self.dims = model.dims;
        self.parts.resize(votes.parts.len(), Sums::default());
        context.each_part(votes.parts.iter().zip(&mut self.parts), |(part, sums)| {
            sums.items.clear();
            sums.rows.clear();
            sums.rows.resize(votes.rows * stride(model.dims), 0.0);
            let (mut lanes, mut thetas) = (Vec::new(), Vec::new());
            let mut pulls = [[Chunk::default(); 2]; MAX_SLAB_ITEMS];
            for slab in &votes.slabs[part.clone()] {
                context.watch.check()?;
                let own = slab.items.start * (model.dims + 1)..slab.items.end * (model.dims + 1);
                thetas.clear();
                thetas.extend(items[own].iter().map(|&value| value as f32));
                let pulls = &mut pulls[..slab.items.len() * usize::from(with_items)];
                specialise!(model, L, K => dispatch!(level(), simd => {
                    let dims = size::<K>(model.dims) - 1;
                    slab.gather(x, dims, &mut lanes);
                    add_slab::<_, L, K>(simd, slab, dims, (&lanes, &thetas), pulls, sums)
                }));
            }
            Ok(())
        })?;
        let (total, others) = self.parts.split_first_mut().expect("there is a part");
        for other in others {
            total
                .rows
                .iter_mut()
                .zip(&other.rows)
                .for_each(|(sum, value)| *sum += value);
        }
        let rows = total.rows.chunks_exact_mut(stride(model.dims));
        for (sums, usual) in rows.zip(context.usual_information) {
            let information = &mut sums[1 + model.dims..];
            let factor = (usual / (trace(information, model.dims) + 1e-30)).sqrt();
            information.iter_mut().for_each(|value| *value *= factor);
        }
        Ok(())
    }

    /// Updates a running mean of the trace of each row's information.
    pub fn track_information(&self, usual: &mut Vec<f64>) {
        let rows = self.parts[0].rows.chunks_exact(stride(self.dims));
        let latest = rows.map(|sums| trace(&sums[1 + self.dims..], self.dims));
        if usual.is_empty() {
            usual.extend(latest);
        } else {
            usual
                .iter_mut()
                .zip(latest)
                .for_each(|(usual, latest)| *usual += 0.05 * (latest - *usual));
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Expansion<'_> {
        let sums = &self.parts[0].rows[row * stride(self.dims)..][..stride(self.dims)];
        let (gradient, information) = sums[1..].split_at(self.dims);
        Expansion {
            value: sums[0],
            gradient,
            information,
        }
    }

    pub fn total(&self) -> f64 {
        self.parts[0].rows.iter().step_by(stride(self.dims)).sum()
    }

    /// As of the last `evaluate`; `copy_row` does not keep them.
    #[inline(always)]
    pub fn item_gradients(&self) -> impl Iterator<Item = &[f32; 2]> {
        self.parts.iter().flat_map(|part| &part.items)
    }

    /// Takes a row from `other`, as when a proposal for it is accepted.
    #[inline(always)]
    pub fn copy_row(&mut self, row: usize, other: &Self) {
        let cells = row * stride(self.dims)..(row + 1) * stride(self.dims);
        self.parts[0].rows[cells.clone()].copy_from_slice(&other.parts[0].rows[cells]);
    }
}

/// `pulls` is zeroed room for the items' gradients, or empty if they are not wanted.
#[inline(always)]
fn add_slab<S: Simd, L: Link, const K: usize>(
    simd: S,
    slab: &Slab,
    dims: usize,
    (x, thetas): (&[Chunk], &[f32]),
    pulls: &mut [[Chunk; 2]],
    sums: &mut Sums,
) {
    let (zero, width) = (splat(simd, 0.0), slab.width());
    for (chunk, (rows, x)) in slab
        .roster
        .chunks(LANES)
        .zip(x.chunks_exact(dims))
        .enumerate()
    {
        let (mut offset, mut product) = (zero, LogProduct::new(simd));
        let (mut gradient, mut information) = ([zero; K], [[zero; K]; K]);
        let mut factors = splat(simd, 1.0);
        for (index, theta) in thetas.chunks_exact(dims + 1).enumerate() {
            let mut linear = splat(simd, theta[0]);
            for k in 0..dims {
                linear = x[k].load(simd).mul_add(theta[k + 1], linear);
            }
            let sign = slab.signs[index * width + chunk].load(simd);
            let terms = L::terms(sign * linear);
            offset += terms.offset;
            // A factor is about 1/|t| at least, so four underflow only where t²/2 dwarfs them.
            factors *= terms.factor;
            if index % 4 == 3 {
                product.push(std::mem::replace(&mut factors, splat(simd, 1.0)));
            }
            let pull = terms.slope * sign;
            let weight = L::curvature(linear, pull);
            for k in 0..dims {
                gradient[k] = pull.mul_add(theta[k + 1], gradient[k]);
                for l in 0..k + 1 {
                    information[k][l] =
                        weight.mul_add(theta[k + 1] * theta[l + 1], information[k][l]);
                }
            }
            if let Some([alpha, beta]) = pulls.get_mut(index) {
                alpha.store(alpha.load(simd) + pull);
                beta.store(pull.mul_add(x[0].load(simd), beta.load(simd)));
            }
        }
        product.push(factors);
        for (k, row) in information[..dims].iter_mut().enumerate() {
            row[k] = row[k].max(0.0);
        }
        let (logs, offset) = (product.total(), offset.to_array());
        for (lane, &row) in rows.iter().enumerate() {
            let sums = &mut sums.rows[row as usize * stride(dims)..][..stride(dims)];
            sums[0] += logs[lane] + f64::from(offset[lane]);
            for k in 0..dims {
                sums[1 + k] += f64::from(gradient[k][lane]);
                for l in 0..k + 1 {
                    sums[1 + dims + k * (k + 1) / 2 + l] += f64::from(information[k][l][lane]);
                }
            }
        }
    }
    for pull in pulls {
        let [alpha, beta] = std::mem::take(pull);
        sums.items.push(sum_pair(alpha.load(simd), beta.load(simd)));
    }
}
