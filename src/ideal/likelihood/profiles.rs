//! Each row's log likelihood along the whole line, at the knots of a grid. One dimension only.
//!
//! All rows share the knots, so each item's two curves are worked out once, and a vote costs only
//! the addition of one of them.

use fearless_simd::{dispatch, prelude::*};

use crate::error::Result;
use crate::ideal::context::Context;
use crate::ideal::params::{LinkKind, Params};
use crate::ideal::votes::MAX_SLAB_ITEMS;
use crate::math::link::{Link, Logit, Probit};
use crate::math::simd::lanes::{Chunk, level};
use crate::math::simd::pack::Pack;
use crate::mcmc::griddy::{CHUNKS, Grid, Values};

#[derive(Debug, Default)]
pub struct Profiles(Vec<Values>);

impl Profiles {
    /// Works out those of the `chosen` rows.
    pub fn evaluate(
        &mut self,
        context: &Context<'_>,
        params: &Params,
        grid: Grid,
        chosen: &[bool],
    ) -> Result<()> {
        self.0.clear();
        self.0.resize(chosen.len(), Values::default());
        match context.model.link {
            LinkKind::Probit => {
                dispatch!(level(), simd => self.add::<_, Probit>(simd, context, params, grid, chosen))
            }
            LinkKind::Logit => {
                dispatch!(level(), simd => self.add::<_, Logit>(simd, context, params, grid, chosen))
            }
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &Values {
        &self.0[row]
    }

    #[inline(always)]
    fn add<S: Simd, L: Link>(
        &mut self,
        simd: S,
        context: &Context<'_>,
        params: &Params,
        grid: Grid,
        chosen: &[bool],
    ) -> Result<()> {
        let knots = Pack::<S, CHUNKS>::load(simd, &grid.knots(), 1);
        // For each item: its signs, and the losses of a nay, of no vote and of a yea.
        let (mut signs, mut losses) = (Vec::new(), vec![[Values::default(); 3]; MAX_SLAB_ITEMS]);
        for (index, slab) in context.votes.slabs.iter().enumerate() {
            let rows = slab
                .roster
                .iter()
                .enumerate()
                .filter(|(_, row)| chosen[**row as usize]);
            let mut items = slab
                .each_item()
                .chain(params.rejected.of_slab(index, slab))
                .peekable();
            while items.peek().is_some() && rows.clone().next().is_some() {
                context.watch.check()?;
                signs.clear();
                for (losses, (item, own)) in losses.iter_mut().zip(&mut items) {
                    let t = knots.mul_add(
                        params.items[2 * item + 1] as f32,
                        params.items[2 * item] as f32,
                    );
                    for (answer, t) in [(0, -t), (2, t)] {
                        L::loss(t).0.store(&mut losses[answer], 1);
                    }
                    signs.push(own);
                }
                for (place, &row) in rows.clone() {
                    let mut sum = Pack::<S, CHUNKS>::load(simd, &self.0[row as usize], 1);
                    for (signs, losses) in signs.iter().zip(&losses) {
                        let sign = Chunk::at(signs, place);
                        sum = sum
                            - Pack::<S, CHUNKS>::load(
                                simd,
                                &losses[usize::from(sign >= 0.0) + usize::from(sign > 0.0)],
                                1,
                            );
                    }
                    sum.store(&mut self.0[row as usize], 1);
                }
            }
        }
        Ok(())
    }
}
