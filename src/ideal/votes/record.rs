//! One row's votes on their own, with items in the lanes, for steps that move that row alone.

use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};

use super::answers::answer_in;
use super::rejected::Rejected;
use super::{MAX_SLAB_ITEMS, Votes};
use crate::ideal::gaps::Gaps;
use crate::ideal::likelihood::expansions::{expand_votes, finish_expansions};
use crate::ideal::likelihood::kernels::{expansion_size, size, specialise};
use crate::ideal::likelihood::ordered::expand_answers;
use crate::ideal::params::{ItemModel, Params};
use crate::math::interval::{Interval, OPEN};
use crate::math::simd::lanes::{Chunk, LANES, level, splat};
use crate::math::simd::pack::Pack;

/// Each chunk of items in which a row voted, and the signs of those votes.
#[derive(Debug, Clone, Default)]
pub struct VotingRecord(Vec<(usize, Chunk)>);

impl VotingRecord {
    pub(super) fn new(votes: &Votes, row: usize) -> Self {
        let mut record = Self::default();
        for (slab, place) in votes.places(row) {
            record.extend(votes.slabs[slab].each_item(), place);
        }
        record
    }

    /// Adds the votes at `place` of items that come in order.
    fn extend<'a>(&mut self, items: impl Iterator<Item = (usize, &'a [Chunk])>, place: usize) {
        let cells = items.map(|(item, signs)| (item, Chunk::at(signs, place)));
        for (item, sign) in cells.filter(|&(_, sign)| sign != 0.0) {
            if self.0.last().is_none_or(|last| last.0 != item / LANES) {
                self.0.push((item / LANES, Chunk::default()));
            }
            self.0.last_mut().expect("there is a chunk").1.0[item % LANES] = sign;
        }
    }
}

/// The likelihood of any one row, for as long as the items stand still.
pub struct RowLikelihood<'a> {
    votes: &'a Votes,
    model: &'a ItemModel,
    rejected: Arc<Rejected>,
    /// Every item's θ, laid out as (chunk, parameter).
    thetas: Vec<Chunk>,
    /// The chosen row's votes, on real and rejected items.
    record: VotingRecord,
    gaps: Arc<Vec<Gaps>>,
    /// If any item is ordered: the offsets and the gaps of those votes.
    intervals: Vec<[Chunk; 2]>,
    sums: Vec<f64>,
}

impl<'a> RowLikelihood<'a> {
    pub fn new(votes: &'a Votes, model: &'a ItemModel, params: &Params) -> Self {
        let size = params.dims + 1;
        let mut thetas = vec![Chunk::default(); params.each_item().len().div_ceil(LANES) * size];
        for (item, theta) in params.each_item().enumerate() {
            for (chunk, &value) in thetas[item / LANES * size..].iter_mut().zip(theta) {
                chunk.0[item % LANES] = value as f32;
            }
        }
        let (rejected, sums) = (
            params.rejected.clone(),
            vec![0.0; expansion_size(params.dims)],
        );
        Self {
            votes,
            model,
            rejected,
            thetas,
            record: VotingRecord::default(),
            gaps: params.gaps.clone(),
            intervals: Vec::new(),
            sums,
        }
    }

    pub fn choose(&mut self, row: usize) {
        self.record.0.clone_from(&self.votes.record(row).0);
        if !self.rejected.slabs.is_empty() {
            for (slab, place) in self.votes.places(row) {
                self.record
                    .extend(self.rejected.of_slab(slab, &self.votes.slabs[slab]), place);
            }
        }
        self.intervals.clear();
        if !self.gaps.is_empty() {
            for (chunk, cells) in &self.record.0 {
                let (mut offsets, mut widths) = (Chunk::default(), Chunk([OPEN; LANES]));
                for (lane, gaps) in self.gaps[chunk * LANES..].iter().take(LANES).enumerate() {
                    [offsets.0[lane], widths.0[lane]] = gaps.intervals()[answer_in(cells.0[lane])];
                }
                self.intervals.push([offsets, widths]);
            }
        }
    }

    /// The sums that make an `Expansion` at `x`. The value's constant is not that of `Expansions`.
    pub fn expand(&mut self, x: &[f64]) -> &mut [f64] {
        let Self {
            model,
            record,
            thetas,
            sums,
            intervals,
            ..
        } = self;
        specialise!(model, L, K => dispatch!(level(), simd => record.sum::<_, L, K>(simd, (thetas, intervals), x, sums)));
        sums
    }
}

impl VotingRecord {
    #[inline(always)]
    fn sum<S: Simd, L: Interval, const K: usize>(
        &self,
        simd: S,
        (thetas, intervals): (&[Chunk], &[[Chunk; 2]]),
        x: &[f64],
        totals: &mut [f64],
    ) {
        let (dims, zero) = (size::<K>(x.len()) - 1, splat(simd, 0.0));
        totals.fill(0.0);
        let (mut point, mut theta) = ([Pack([zero]); K], [zero; K]);
        for k in 0..dims {
            point[k] = Pack([splat(simd, x[k] as f32)]);
        }
        // Each lane sums as few votes in `f32` as it would in a slab.
        let mut intervals = intervals.iter();
        for votes in self.0.chunks(MAX_SLAB_ITEMS) {
            let sums = &mut [[Chunk::default(); K]; K];
            let sums = &mut sums.as_flattened_mut()[..expansion_size(dims)];
            for (chunk, signs) in votes {
                if let Some(intervals) = intervals.next() {
                    let theta = &thetas[chunk * (dims + 1)..][..dims + 1];
                    expand_answers::<S, L>(simd, (signs, intervals), theta, x, sums);
                    continue;
                }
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
            rows in 1..40usize, items in 1..1500usize, dims in 1..5usize, most in 1..4usize, logit: bool, seed: u64,
        ) {
            let rng = &mut streams(seed, 1)[0];
            let cells = (0..items as i32).flat_map(|j| (0..rows as i32).map(move |i| (i, j)));
            let (row, item): (Vec<_>, Vec<_>) = cells.filter(|&(i, j)| (i + j / 50) % 3 > 0 && draw::coin(rng)).unzip();
            let answer = Vec::from_iter(item.iter().map(|&j| draw::index(rng, 2 + j as usize % most) as u8));
            let votes = Votes::new(Cast { row: &row, item: &item, answer: &answer }, rows, items).unwrap();
            let link = if logit { LinkKind::Logit } else { LinkKind::Probit };
            let model = ItemModel { link, dims, prior: ItemPrior::centred(items, dims, [1.0; 2]), gap_scale: 1.0 };
            let mut normals = |count| Vec::from_iter((0..count).map(|_| draw::normal(rng)));
            let (thetas, chosen) = (normals(items * (dims + 1)), rows / 2);
            let ordered = votes.order.iter().flat_map(|&j| &thetas[j as usize * (dims + 1)..][..dims + 1]);
            let params = Params { gaps: votes.first_gaps.clone().into(), ..Params::new(dims, Vec::new(), ordered.copied().collect()) };
            let mut row = RowLikelihood::new(&votes, &model, &params);
            row.choose(chosen);
            let gaps = [normals(rows * dims), normals(rows * dims)].map(|x| {
                let whole = &probe::row_expansions(&votes, &model, &x, &thetas).unwrap()[chosen];
                let own = row.expand(&x[chosen * dims..][..dims]);
                Vec::from_iter(whole.iter().zip(own).map(|(a, b)| a - *b))
            });
            let rounding = 2e-5 * items as f64;
            prop_assert!((gaps[0][0] - gaps[1][0]).abs() < rounding);
            // Among ordered items a binary one has exact slopes here, and rough ones in the pass.
            let rounding = if most > 1 { 2e-3 * items as f64 } else { rounding };
            prop_assert!(gaps[0][1..].iter().all(|gap| gap.abs() < rounding));
        }
    }
}
