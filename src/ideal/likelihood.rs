//! Each row's log likelihood, with its gradient and curvature in x, given the items.

use fearless_simd::{dispatch, prelude::*};

use super::chain::Context;
use super::kernels::{size, specialise};
use super::params::Params;
use super::votes::Slab;
use crate::error::Result;
use crate::math::lanes::{Chunk, LANES, LogProduct, level, splat};
use crate::math::link::Link;

/// For each row: the log likelihood up to a constant, its gradient, and the lower triangle of
/// minus its Hessian.
#[derive(Debug, Clone, Default)]
pub struct Expansions {
    dims: usize,
    /// The sums of each part of the votes. The first ends up with the total.
    parts: Vec<Vec<f64>>,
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

impl Expansions {
    pub fn evaluate(&mut self, context: &Context<'_>, x: &[f64], items: &[f64]) -> Result<()> {
        let (votes, model) = (context.votes, context.model);
        self.dims = model.dims;
        self.parts.resize(votes.parts.len(), Vec::new());
        context.each_part(votes.parts.iter().zip(&mut self.parts), |(part, sums)| {
            sums.clear();
            sums.resize(votes.rows * stride(model.dims), 0.0);
            let (mut lanes, mut thetas) = (Vec::new(), Vec::new());
            for slab in &votes.slabs[part.clone()] {
                context.watch.check()?;
                let own = slab.items.start * (model.dims + 1)..slab.items.end * (model.dims + 1);
                thetas.clear();
                thetas.extend(items[own].iter().map(|&value| value as f32));
                specialise!(model, L, K => dispatch!(level(), simd => {
                    let dims = size::<K>(model.dims) - 1;
                    slab.gather(x, dims, &mut lanes);
                    add_slab::<_, L, K>(simd, slab, dims, &lanes, &thetas, sums)
                }));
            }
            Ok(())
        })?;
        let (total, others) = self.parts.split_first_mut().expect("there is a part");
        for other in others {
            total
                .iter_mut()
                .zip(other)
                .for_each(|(sum, value)| *sum += *value);
        }
        Ok(())
    }

    pub fn at(context: &Context<'_>, params: &Params) -> Result<Self> {
        let mut expansions = Self::default();
        expansions.evaluate(context, &params.x, &params.items)?;
        Ok(expansions)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Expansion<'_> {
        let sums = &self.parts[0][row * stride(self.dims)..][..stride(self.dims)];
        let (gradient, information) = sums[1..].split_at(self.dims);
        Expansion {
            value: sums[0],
            gradient,
            information,
        }
    }

    pub fn total(&self) -> f64 {
        self.parts[0].iter().step_by(stride(self.dims)).sum()
    }

    /// Takes a row from `other`, as when a proposal for it is accepted.
    #[inline(always)]
    pub fn copy_row(&mut self, row: usize, other: &Self) {
        let cells = row * stride(self.dims)..(row + 1) * stride(self.dims);
        self.parts[0][cells.clone()].copy_from_slice(&other.parts[0][cells]);
    }
}

#[inline(always)]
fn add_slab<S: Simd, L: Link, const K: usize>(
    simd: S,
    slab: &Slab,
    dims: usize,
    x: &[Chunk],
    thetas: &[f32],
    sums: &mut [f64],
) {
    let (zero, width) = (splat(simd, 0.0), slab.width());
    for (chunk, (rows, x)) in slab
        .roster
        .chunks(LANES)
        .zip(x.chunks_exact(dims))
        .enumerate()
    {
        let (mut offset, mut product) = (zero, LogProduct::new(simd));
        let (mut gradient, mut information, mut slopes) = ([zero; K], [[zero; K]; K], [zero; K]);
        for (index, theta) in thetas.chunks_exact(dims + 1).enumerate() {
            let sign = slab.signs[index * width + chunk].load(simd);
            let mut t = sign * theta[0];
            for k in 0..dims {
                slopes[k] = sign * theta[k + 1];
                t = slopes[k].mul_add(x[k].load(simd), t);
            }
            let terms = L::terms(t);
            offset += terms.offset;
            product.push(terms.factor);
            for k in 0..dims {
                gradient[k] = terms.slope.mul_add(slopes[k], gradient[k]);
                let weighted = terms.curvature * slopes[k];
                for l in 0..k + 1 {
                    information[k][l] = weighted.mul_add(slopes[l], information[k][l]);
                }
            }
        }
        let (logs, offset) = (product.total(), offset.to_array());
        for (lane, &row) in rows.iter().enumerate() {
            let sums = &mut sums[row as usize * stride(dims)..][..stride(dims)];
            sums[0] += logs[lane] + f64::from(offset[lane]);
            for k in 0..dims {
                sums[1 + k] += f64::from(gradient[k][lane]);
                for l in 0..k + 1 {
                    sums[1 + dims + k * (k + 1) / 2 + l] += f64::from(information[k][l][lane]);
                }
            }
        }
    }
}
