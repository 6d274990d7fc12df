//! One row's votes on their own, with items in the lanes, for steps that move that row alone.

use fearless_simd::{dispatch, prelude::*};

use super::{MAX_SLAB_ITEMS, Votes};
use crate::ideal::likelihood::kernels::{
    expand_votes, expansion_size, finish_expansions, size, specialise,
};
use crate::ideal::params::{ItemModel, Params};
use crate::math::link::Link;
use crate::math::simd::lanes::{Chunk, LANES, level, splat};
use crate::math::simd::pack::Pack;

/// Every item's θ, laid out as (chunk, parameter).
pub struct ItemLanes(Vec<Chunk>);

impl ItemLanes {
    pub fn new(params: &Params) -> Self {
        let size = params.dims + 1;
        let mut lanes = vec![Chunk::default(); params.each_item().len().div_ceil(LANES) * size];
        for (item, theta) in params.each_item().enumerate() {
            for (chunk, &value) in lanes[item / LANES * size..].iter_mut().zip(theta) {
                chunk.0[item % LANES] = value as f32;
            }
        }
        Self(lanes)
    }
}

#[derive(Debug, Clone)]
pub struct VotingRecord {
    /// Each chunk of items in which the row voted, and the signs of those votes.
    votes: Vec<(usize, Chunk)>,
}

impl VotingRecord {
    pub(super) fn new(votes: &Votes, row: usize) -> Self {
        let mut signs = Chunk::zeros(votes.items());
        for (item, sign) in votes.of_row(row) {
            signs[item / LANES].0[item % LANES] = sign;
        }
        let votes = signs
            .into_iter()
            .enumerate()
            .filter(|(_, chunk)| *chunk != Chunk::default());
        Self {
            votes: votes.collect(),
        }
    }

    /// The sums that make an `Expansion` at `x`. The value's constant is not that of `Expansions`.
    pub fn expand(&self, model: &ItemModel, items: &ItemLanes, x: &[f64]) -> Vec<f64> {
        specialise!(model, L, K => dispatch!(level(), simd => self.sum::<_, L, K>(simd, &items.0, x)))
    }

    #[inline(always)]
    fn sum<S: Simd, L: Link, const K: usize>(
        &self,
        simd: S,
        thetas: &[Chunk],
        x: &[f64],
    ) -> Vec<f64> {
        let (dims, zero) = (size::<K>(x.len()) - 1, splat(simd, 0.0));
        let mut totals = vec![0.0; expansion_size(dims)];
        let (mut point, mut theta) = ([Pack([zero]); K], [zero; K]);
        for k in 0..dims {
            point[k] = Pack([splat(simd, x[k] as f32)]);
        }
        // Each lane sums as few votes in `f32` as it would in a slab.
        for votes in self.votes.chunks(MAX_SLAB_ITEMS) {
            let sums = &mut [[Chunk::default(); K]; K];
            let sums = &mut sums.as_flattened_mut()[..expansion_size(dims)];
            for (chunk, signs) in votes {
                for k in 0..dims + 1 {
                    theta[k] = thetas[chunk * (dims + 1) + k].load(simd);
                }
                expand_votes::<S, L, 1, K>(dims, Pack([signs.load(simd)]), (&theta, &point), sums);
            }
            finish_expansions(simd, dims, sums);
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total += sum.0.map(f64::from).iter().sum::<f64>();
            }
        }
        totals
    }
}

/// Up to sixteen of the `candidates`: those whose `amount` is least, and under
/// `share` of the median row's.
pub fn lowest_rows(
    candidates: impl Iterator<Item = usize>,
    amount: &[f64],
    share: f64,
) -> Vec<usize> {
    const MOST: usize = 16;
    let mut sorted = amount.to_vec();
    sorted.sort_by(f64::total_cmp);
    let Some(median) = sorted.get(sorted.len() / 2) else {
        return Vec::new();
    };
    let mut rows = Vec::from_iter(candidates.filter(|&row| amount[row] < share * median));
    rows.sort_by(|&a, &b| amount[a].total_cmp(&amount[b]));
    rows.truncate(MOST);
    rows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ideal::{Cast, ItemPrior, LinkKind, probe};
    use crate::math::rng::streams;
    use crate::math::{draw, testing::seeded};

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn a_record_gives_what_a_pass_over_all_votes_does(
            rows in 1..40usize, items in 1..1500usize, dims in 1..5usize, logit: bool, seed: u64,
        ) {
            let rng = &mut streams(seed, 1)[0];
            let cells = (0..items as i32).flat_map(|j| (0..rows as i32).map(move |i| (i, j)));
            let (row, item): (Vec<_>, Vec<_>) = cells.filter(|&(i, j)| (i + j / 50) % 3 > 0 && draw::coin(rng)).unzip();
            let yea = Vec::from_iter(row.iter().map(|_| draw::coin(rng)));
            let votes = Votes::new(Cast { row: &row, item: &item, yea: &yea }, rows, items).unwrap();
            let link = if logit { LinkKind::Logit } else { LinkKind::Probit };
            let model = ItemModel { link, dims, prior: ItemPrior::centred(items, dims, [1.0; 2]) };
            let mut normals = |count| Vec::from_iter((0..count).map(|_| draw::normal(rng)));
            let (thetas, chosen) = (normals(items * (dims + 1)), rows / 2);
            let ordered = votes.order.iter().flat_map(|&j| &thetas[j as usize * (dims + 1)..][..dims + 1]);
            let lanes = ItemLanes::new(&Params { dims, x: Vec::new(), items: ordered.copied().collect() });
            let gaps = [normals(rows * dims), normals(rows * dims)].map(|x| {
                let whole = &probe::row_expansions(&votes, &model, &x, &thetas).unwrap()[chosen];
                let own = VotingRecord::new(&votes, chosen).expand(&model, &lanes, &x[chosen * dims..][..dims]);
                Vec::from_iter(whole.iter().zip(own).map(|(a, b)| a - b))
            });
            let rounding = 2e-5 * items as f64;
            prop_assert!((gaps[0][0] - gaps[1][0]).abs() < rounding);
            prop_assert!(gaps[0][1..].iter().all(|gap| gap.abs() < rounding));
        }
    }
}
