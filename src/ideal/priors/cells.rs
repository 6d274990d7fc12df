//! Members who have one prior, being alike in covariates and bloc, taken together.
//!
//! What such members add to an expansion is quadratic in x, so two points can stand for them all.

use crate::blocs::Blocs;

const UNSEEN: usize = usize::MAX;

pub struct Cells {
    pub of_member: Vec<usize>,
    /// Each cell's first member.
    pub firsts: Vec<usize>,
}

impl Cells {
    pub fn of(blocs: &Blocs) -> Self {
        let (design, mut firsts) = (&blocs.design, Vec::new());
        let slots = blocs.alive.iter().max().map_or(0, |last| last + 1);
        let mut numbers = vec![UNSEEN; design.pattern_count * slots];
        let of_member = Vec::from_iter((0..design.members).map(|member| {
            let number = &mut numbers[design.patterns[member] * slots + blocs.label(member)];
            if *number == UNSEEN {
                *number = firsts.len();
                firsts.push(member);
            }
            *number
        }));
        Self { of_member, firsts }
    }

    /// The cells in order, each divided by `part`, which is under `parts`: a member of each piece,
    /// and the piece's x.
    pub fn parted(
        &self,
        x: &[f64],
        parts: usize,
        part: impl Fn(usize) -> usize,
    ) -> Vec<(usize, Cloud)> {
        let (mut numbers, mut pieces) = (vec![UNSEEN; self.firsts.len() * parts], Vec::new());
        for (member, (&x, &cell)) in x.iter().zip(&self.of_member).enumerate() {
            let number = &mut numbers[cell * parts + part(member)];
            if *number == UNSEEN {
                *number = pieces.len();
                pieces.push((member, Cloud::about(x)));
            }
            pieces[*number].1.add(x, 1.0);
        }
        pieces.sort_by_key(|piece| self.of_member[piece.0]);
        pieces
    }
}

/// Weighted points, as sums about one of them, which keeps a narrow cloud's variance from rounding.
#[derive(Clone, Copy)]
pub struct Cloud {
    origin: f64,
    pub weight: f64,
    sum: f64,
    squares: f64,
}

impl Cloud {
    pub fn about(origin: f64) -> Self {
        Self {
            origin,
            weight: 0.0,
            sum: 0.0,
            squares: 0.0,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, x: f64, weight: f64) {
        let gap = x - self.origin;
        self.weight += weight;
        self.sum += weight * gap;
        self.squares += weight * gap * gap;
    }

    /// Σ weight · (x − `centre`).
    pub fn sum_about(self, centre: f64) -> f64 {
        self.sum + self.weight * (self.origin - centre)
    }

    /// One or two (x, weight) over which any quadratic has the same sum, if the weights are positive.
    #[inline(always)]
    pub fn stand_ins(self) -> impl Iterator<Item = (f64, f64)> {
        let mean = self.sum / self.weight;
        let sd = (self.squares / self.weight - mean * mean).max(0.0).sqrt();
        let sides = if sd > 0.0 { &[-1.0, 1.0][..] } else { &[0.0] };
        let weight = self.weight / sides.len() as f64;
        (sides.iter()).map(move |side| (self.origin + mean + side * sd, weight))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::testing::seeded;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn stand_ins_give_a_quadratic_its_sum(
            points in prop::collection::vec((-1.0..1.0f64, 0.01..9.0f64), 1..9), far in -1e4..1e4f64, root in -2.0..2.0f64,
        ) {
            let mut cloud = Cloud::about(far + points[0].0);
            points.iter().for_each(|&(x, weight)| cloud.add(far + x, weight));
            let exact: f64 = points.iter().map(|(x, weight)| weight * (x - root).powi(2)).sum();
            let found: f64 = cloud.stand_ins().map(|(x, weight)| weight * (x - far - root).powi(2)).sum();
            prop_assert!((found - exact).abs() < 1e-8);
        }
    }
}
