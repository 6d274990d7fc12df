//! Sixteen random streams side by side.

use fearless_simd::{i32x16, prelude::*, u32x16};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::lanes::{LANES, Lanes, ln};
use crate::math::rng::Rng;

/// xoshiro128++ (Blackman and Vigna 2021) in each lane. The bits do not depend on the instruction
/// set.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LaneRng([[u32; LANES]; 4]);

impl LaneRng {
    pub fn new(rng: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| rng.random()))
    }

    /// 32 random bits per lane.
    #[inline(always)]
    pub fn bits<S: Simd>(&mut self, simd: S) -> i32x16<S> {
        let a = u32x16::load_array_ref(simd, &self.0[0]);
        let b = u32x16::load_array_ref(simd, &self.0[1]);
        let c = u32x16::load_array_ref(simd, &self.0[2]) ^ a;
        let d = u32x16::load_array_ref(simd, &self.0[3]);
        let output = rotate(a + d, 7) + a;
        let d = d ^ b;
        (a ^ d).store_array(&mut self.0[0]);
        (b ^ c).store_array(&mut self.0[1]);
        (c ^ (b << 9)).store_array(&mut self.0[2]);
        rotate(d, 11).store_array(&mut self.0[3]);
        output.bitcast()
    }

    /// Uniform on [2⁻³², 1].
    #[inline(always)]
    pub fn uniform<S: Simd>(&mut self, simd: S) -> Lanes<S> {
        const STEP: f32 = 1.0 / (1u32 << 31) as f32;
        (self.bits(simd) & i32::MAX)
            .to_float::<Lanes<S>>()
            .mul_add(STEP, STEP / 2.0)
    }

    /// Exp(1), and never rounded to zero.
    #[inline(always)]
    pub fn exponential<S: Simd>(&mut self, simd: S) -> Lanes<S> {
        (-ln(self.uniform(simd))).max(1e-8)
    }
}

#[inline(always)]
fn rotate<S: Simd>(x: u32x16<S>, by: u32) -> u32x16<S> {
    (x << by) | (x >> (32 - by))
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro128PlusPlus;

    use super::*;
    use crate::math::simd::lanes::levels;

    #[test]
    fn each_lane_is_the_published_generator() {
        for (name, level) in levels() {
            let mut lanes = LaneRng::new(&mut Rng::seed_from_u64(1));
            let mut scalars = Vec::from_iter((0..LANES).map(|lane| {
                let seed = std::array::from_fn(|i| lanes.0[i / 4][lane].to_le_bytes()[i % 4]);
                Xoshiro128PlusPlus::from_seed(seed)
            }));
            for _ in 0..100 {
                let bits = dispatch!(level, simd => lanes.bits(simd).to_array());
                let expected = scalars.iter_mut().map(|rng| rng.random::<u32>() as i32);
                assert!(expected.eq(bits), "{name}");
            }
        }
    }
}
