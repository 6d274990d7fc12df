//! The votes on items that were drawn and then rejected, for being too lopsided.

use serde::{Deserialize, Serialize};

use super::Slab;
use crate::math::simd::lanes::Chunk;

/// The items are numbered on from the real ones, slab by slab. Each has the voters of the real item
/// that was drawn in its place.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rejected {
    /// Empty, or else one for each slab.
    pub slabs: Vec<RejectedSlab>,
    /// For each item, that real item, and whether its own majority was yea.
    pub origins: Vec<(u32, bool)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RejectedSlab {
    /// The number of its first item.
    pub first: usize,
    /// Laid out as the slab's own.
    pub signs: Vec<Chunk>,
}

impl Rejected {
    /// The number and the signs of each item that goes with `slab`, which is the `index`th.
    #[inline(always)]
    pub fn of_slab(
        &self,
        index: usize,
        slab: &Slab,
    ) -> impl Iterator<Item = (usize, &[Chunk])> + use<'_> {
        let (first, signs) = self
            .slabs
            .get(index)
            .map_or((0, &[][..]), |own| (own.first, &own.signs));
        (first..).zip(signs.chunks_exact(slab.width().max(1)))
    }
}
