//! Vote storage whose size follows the votes cast.
//!
//! Items with nearly the same voters share a slab: a small dense table over one roster of rows.

use std::ops::Range;

use crate::error::{Result, require};
use crate::math::lanes::{Chunk, LANES};

/// A slab's sums over items are taken in `f32`, so it holds few of them.
pub const MAX_SLAB_ITEMS: usize = 64;

/// Gathering and scattering a roster costs about as much as this many items.
const ROSTER_COST: usize = 4;

/// How many unfilled slabs a new item is tried against, the latest first.
const OPEN_SLABS: usize = 8;

/// Work is cut into parts of at least this many chunks, by the data alone, so that the draws do
/// not depend on the number of threads.
const PART_CHUNKS: usize = 2_500;
const MAX_PARTS: usize = 32;

/// The votes cast, sorted by item and then by row.
#[derive(Debug, Clone, Copy)]
pub struct Cast<'a> {
    pub row: &'a [i32],
    pub item: &'a [i32],
    pub yea: &'a [bool],
}

impl Cast<'_> {
    /// Checks the votes, and gives each item's stretch of them.
    pub fn by_item(&self, rows: usize, items: usize) -> Result<Vec<Range<usize>>> {
        let count = self.yea.len();
        require(
            self.row.len() == count && self.item.len() == count,
            "the vote arrays differ in length",
        )?;
        let within = |values: &[i32], len: usize| values.iter().all(|&v| (v as usize) < len);
        require(
            within(self.row, rows) && within(self.item, items),
            "a vote's index is out of range",
        )?;
        let sorted = self.item.iter().zip(self.row).is_sorted_by(|a, b| a < b);
        require(
            sorted,
            "votes must be sorted by item and row, without repeats",
        )?;
        let start = |item: usize| self.item.partition_point(|&j| (j as usize) < item);
        Ok((0..items)
            .map(|item| start(item)..start(item + 1))
            .collect())
    }
}

#[derive(Debug)]
pub struct Slab {
    pub roster: Vec<u32>,
    /// Its items, as places in `Votes::order`.
    pub items: Range<usize>,
    /// For each item, `width` chunks of +1 (yea), −1 (nay) and 0 (no vote, or padding).
    pub signs: Vec<Chunk>,
}

impl Slab {
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.roster.len().div_ceil(LANES)
    }

    /// The signs of the slab's `index`th item.
    #[inline(always)]
    pub fn signs_of(&self, index: usize) -> &[Chunk] {
        &self.signs[index * self.width()..][..self.width()]
    }

    /// Copies the roster's ideal points into lanes, laid out as (chunk, dimension).
    #[inline(always)]
    pub fn gather(&self, x: &[f64], dims: usize, lanes: &mut Vec<Chunk>) {
        lanes.clear();
        lanes.resize(self.width() * dims, Chunk::default());
        for (rows, lanes) in self.roster.chunks(LANES).zip(lanes.chunks_exact_mut(dims)) {
            for (dim, chunk) in lanes.iter_mut().enumerate() {
                for (lane, &row) in chunk.0.iter_mut().zip(rows) {
                    *lane = x[row as usize * dims + dim] as f32;
                }
            }
        }
    }
}

#[derive(Debug)]
pub struct Votes {
    pub rows: usize,
    /// The caller's index of each item, in the order in which the sampler holds them.
    pub order: Vec<u32>,
    pub slabs: Vec<Slab>,
    /// Runs of slabs that may be worked on in parallel.
    pub parts: Vec<Range<usize>>,
}

/// A slab that is still taking items.
struct Draft {
    roster: Vec<u32>,
    items: Vec<u32>,
}

impl Draft {
    /// Takes an item if that costs less than a slab of its own would.
    fn offer(&mut self, item: u32, voters: &[i32]) -> bool {
        let mut known = self.roster.iter().peekable();
        let newcomers = Vec::from_iter(voters.iter().map(|&row| row as u32).filter(|row| {
            while known.next_if(|&other| other < row).is_some() {}
            known.peek() != Some(&row)
        }));
        let (count, width) = (self.items.len(), self.roster.len().div_ceil(LANES));
        let wider = (self.roster.len() + newcomers.len()).div_ceil(LANES);
        let cost = |items: usize, width: usize| (items + ROSTER_COST) * width;
        let fits =
            cost(count + 1, wider) - cost(count, width) <= cost(1, voters.len().div_ceil(LANES));
        if fits {
            self.items.push(item);
            self.roster.extend(newcomers);
            self.roster.sort();
        }
        fits
    }
}

impl Votes {
    pub fn new(cast: Cast<'_>, rows: usize, items: usize) -> Result<Self> {
        require(rows > 0 && items > 0, "there must be a member and an item")?;
        let spans = cast.by_item(rows, items)?;
        let mut drafts: Vec<Draft> = Vec::new();
        for (item, span) in (0..).zip(&spans) {
            let voters = &cast.row[span.clone()];
            let recent = drafts.iter_mut().rev().take(OPEN_SLABS);
            if !recent
                .filter(|d| d.items.len() < MAX_SLAB_ITEMS)
                .any(|d| d.offer(item, voters))
            {
                drafts.push(Draft {
                    roster: voters.iter().map(|&row| row as u32).collect(),
                    items: vec![item],
                });
            }
        }
        let (mut order, mut slabs, mut place) = (Vec::new(), Vec::new(), vec![0; rows]);
        for Draft { roster, items } in drafts {
            let width = roster.len().div_ceil(LANES);
            let mut signs = vec![Chunk::default(); width * items.len()];
            roster
                .iter()
                .enumerate()
                .for_each(|(index, &row)| place[row as usize] = index);
            for (index, &item) in items.iter().enumerate() {
                for vote in spans[item as usize].clone() {
                    let place = place[cast.row[vote] as usize];
                    signs[index * width + place / LANES].0[place % LANES] =
                        if cast.yea[vote] { 1.0 } else { -1.0 };
                }
            }
            slabs.push(Slab {
                roster,
                items: order.len()..order.len() + items.len(),
                signs,
            });
            order.extend(items);
        }
        Ok(Self {
            rows,
            order,
            parts: cut_into_parts(&slabs, rows),
            slabs,
        })
    }

    /// The votes of some rows alone. Each keeps its slabs, empty cells and all, so its log
    /// likelihood has the same constant here as in the whole.
    pub fn restricted_to(&self, rows: &[u32]) -> Self {
        let restrict = |slab: &Slab| {
            let places = Vec::from_iter(
                rows.iter()
                    .filter_map(|row| slab.roster.binary_search(row).ok()),
            );
            let mut signs = Vec::new();
            for index in 0..slab.items.len() {
                let mut own = Chunk::zeros(places.len());
                Chunk::fill(
                    &mut own,
                    places
                        .iter()
                        .map(|&place| Chunk::at(slab.signs_of(index), place).into()),
                );
                signs.extend(own);
            }
            Slab {
                roster: places.iter().map(|&place| slab.roster[place]).collect(),
                items: slab.items.clone(),
                signs,
            }
        };
        let slabs = Vec::from_iter(
            self.slabs
                .iter()
                .map(restrict)
                .filter(|slab| !slab.roster.is_empty()),
        );
        Self {
            rows: self.rows,
            order: self.order.clone(),
            parts: std::iter::once(0..slabs.len()).collect(),
            slabs,
        }
    }

    pub fn items(&self) -> usize {
        self.order.len()
    }

    /// The items of a part.
    pub fn items_of(&self, part: &Range<usize>) -> Range<usize> {
        self.slabs[part.start].items.start..self.slabs[part.end - 1].items.end
    }
}

fn cut_into_parts(slabs: &[Slab], rows: usize) -> Vec<Range<usize>> {
    let total: usize = slabs.iter().map(|slab| slab.signs.len()).sum();
    // Each part keeps sums for every row, which must stay small beside its votes.
    let target = PART_CHUNKS.max(total / MAX_PARTS).max(2 * rows);
    let (mut parts, mut start, mut size) = (Vec::new(), 0, 0);
    for (index, slab) in slabs.iter().enumerate() {
        size += slab.signs.len();
        if size >= target || index + 1 == slabs.len() {
            parts.push(start..index + 1);
            (start, size) = (index + 1, 0);
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chains::streams;
    use crate::math::{draw, lanes::testing::seeded};

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn slabs_hold_every_vote_once_in_little_room(
            rows in 1..300usize, items in 1..200usize, fill in 0.01..1.0, tenure in 5..400usize, seed: u64,
        ) {
            let rng = &mut streams(seed, 1)[0];
            let (mut row, mut item, mut yea) = (Vec::new(), Vec::new(), Vec::new());
            for (j, i) in (0..items).flat_map(|j| (0..rows).map(move |i| (j, i))) {
                if i.abs_diff(j) < tenure && draw::uniform(rng) < fill {
                    row.push(i as i32);
                    item.push(j as i32);
                    yea.push(draw::coin(rng));
                }
            }
            let votes = Votes::new(Cast { row: &row, item: &item, yea: &yea }, rows, items).unwrap();
            let mut found = Vec::new();
            for slab in votes.parts.iter().flat_map(|part| &votes.slabs[part.clone()]) {
                for (index, &j) in votes.order[slab.items.clone()].iter().enumerate() {
                    for (place, &i) in slab.roster.iter().enumerate() {
                        let sign = Chunk::at(slab.signs_of(index), place);
                        found.extend((sign != 0.0).then_some((j as i32, i as i32, sign > 0.0)));
                    }
                }
            }
            found.sort();
            let few = votes.restricted_to(&[rows as u32 - 1]);
            let signs = few.slabs.iter().flat_map(|slab| &slab.signs).map(|chunk| chunk.0[0]);
            let own = (0..yea.len()).filter(|&v| row[v] == rows as i32 - 1);
            prop_assert_eq!(signs.sum::<f32>(), own.map(|v| if yea[v] { 1.0 } else { -1.0 }).sum::<f32>());
            prop_assert_eq!(found, Vec::from_iter((0..yea.len()).map(|v| (item[v], row[v], yea[v]))));
            let cells: usize = votes.slabs.iter().map(|slab| slab.signs.len() * LANES).sum();
            prop_assert!(cells <= (1 + ROSTER_COST) * (yea.len() + LANES * items));
        }
    }
}
