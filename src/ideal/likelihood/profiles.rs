//! Each row's log likelihood along the whole line, at the knots of a grid. One dimension only.
//!
//! All rows share the knots, so each item's curves are worked out once, and a vote costs only
//! the addition of one of them.

use fearless_simd::{dispatch, prelude::*};

use super::ordered::vectorised;
use crate::error::Result;
use crate::ideal::context::Context;
use crate::ideal::gaps::{Gaps, gaps_of};
use crate::ideal::params::{LinkKind, Params};
use crate::math::interval::Interval;
use crate::math::link::{Logit, Probit};
use crate::math::simd::lanes::{Chunk, level};
use crate::math::simd::pack::Pack;
use crate::mcmc::griddy::{CHUNKS, Grid, Values};

/// The items whose curves are held at once: few enough to stay in the first cache.
const BATCH: usize = 32;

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
    fn add<S: Simd, L: Interval>(
        &mut self,
        simd: S,
        context: &Context<'_>,
        params: &Params,
        grid: Grid,
        chosen: &[bool],
    ) -> Result<()> {
        let knots = Pack::<S, CHUNKS>::load(simd, &grid.knots(), 1);
        // For each item: its signs, and the losses of a nay, of no vote and of each higher answer.
        let each = context.votes.most_categories() + 1;
        let (mut signs, mut losses) = (Vec::new(), vec![Values::default(); each * BATCH]);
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
                for (losses, (item, own)) in losses.chunks_exact_mut(each).zip(&mut items) {
                    let t = knots.mul_add(
                        params.items[2 * item + 1] as f32,
                        params.items[2 * item] as f32,
                    );
                    if let Some(gaps) = gaps_of(&params.gaps, item) {
                        t.store(&mut losses[0], 1);
                        ordered_losses::<S, L>(simd, gaps, losses);
                    } else {
                        for (answer, t) in [(0, -t), (2, t)] {
                            L::rough_loss(t).store(&mut losses[answer], 1);
                        }
                    }
                    signs.push((own, signs.len() * each));
                }
                for (place, &row) in rows.clone() {
                    let mut sum = Pack::<S, CHUNKS>::load(simd, &self.0[row as usize], 1);
                    for &(signs, first) in &signs {
                        let sign = Chunk::at(signs, place);
                        sum =
                            sum - Pack::<S, CHUNKS>::load(simd, &losses[first + curve_of(sign)], 1);
                    }
                    sum.store(&mut self.0[row as usize], 1);
                }
            }
        }
        Ok(())
    }
}

/// A cell's value plus one. Adding 2²³ leaves that in the low bits, which is faster than a cast.
#[inline(always)]
fn curve_of(cell: f32) -> usize {
    ((cell + 8_388_609.0).to_bits() & 0xf) as usize
}

/// Fills in the curve of each answer, given α + βx in the first.
#[inline(never)]
fn ordered_losses<S: Simd, L: Interval>(simd: S, gaps: &Gaps, losses: &mut [Values]) {
    let linear = losses[0];
    vectorised!(simd, {
        for (answer, &[offset, gap]) in gaps.intervals().iter().enumerate() {
            let (sign, place) = if answer == 0 {
                (-1.0, 0)
            } else {
                (1.0, answer + 1)
            };
            for (loss, t) in losses[place].iter_mut().zip(&linear) {
                let upper = (Pack([t.load(simd)]) + offset) * sign;
                loss.store(L::interval(upper, upper.filled(gap)).loss.0[0]);
            }
        }
    });
}
