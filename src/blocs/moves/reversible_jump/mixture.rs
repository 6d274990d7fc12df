//! The blocs as a mixture with the labels summed out, and its likelihood in vector lanes.

use std::f64::consts::LN_2;
use std::rc::Rc;

use fearless_simd::{dispatch, prelude::*};

use crate::blocs::Membership;
use crate::blocs::design::{Block, Design};
use crate::math::simd::lanes::{Chunk, LANES, Lanes, LogProduct, exp2, level, splat};
use crate::math::simd::pack::{Pack, in_packs, pack};

/// Sixteen members' values. Not a `Chunk`, since aligned memory is slow to allocate.
pub type Row = [f32; LANES];

/// How likely each member is in a bloc.
pub trait Evidence {
    /// Whether members follow their bloc, so that it may move far at once.
    const FOLLOWS: bool;

    /// For each member a deviance, and in the padding zero.
    fn deviances(&self, gamma: &[f64], sigma: f64) -> Vec<Row>;

    /// Writes those of `members` alone, whose means these are.
    fn some_deviances(
        &self,
        members: &[usize],
        means: impl Iterator<Item = f64>,
        sigma: f64,
        deviances: &mut [f32],
    );

    /// The log likelihood is a + b · deviance, with this (a, b). Unless members follow, the deviances
    /// do not depend on σ.
    fn line(sigma: f64) -> [f64; 2];
}

/// Members who stay at their x.
pub struct Response<'a> {
    pub design: &'a Design,
    pub x: Vec<Block>,
    pub weights: Vec<Block>,
}

impl Evidence for Response<'_> {
    const FOLLOWS: bool = false;

    fn deviances(&self, gamma: &[f64], _: f64) -> Vec<Row> {
        let mut squares = Vec::with_capacity(self.x.len());
        dispatch!(level(), _simd => {
            for (block, (x, weights)) in self.x.iter().zip(&self.weights).enumerate() {
                let (means, mut square) = (self.design.means(block, gamma), [0.0; LANES]);
                (0..LANES).for_each(|lane| square[lane] = (weights[lane] * (x[lane] - means[lane]).powi(2)) as f32);
                squares.push(square);
            }
        });
        squares
    }

    fn some_deviances(
        &self,
        members: &[usize],
        means: impl Iterator<Item = f64>,
        _: f64,
        deviances: &mut [f32],
    ) {
        for ((deviance, &member), mean) in deviances.iter_mut().zip(members).zip(means) {
            let [x, weight] = [&self.x, &self.weights].map(|own| own.as_flattened()[member]);
            *deviance = (weight * (x - mean).powi(2)) as f32;
        }
    }

    fn line(sigma: f64) -> [f64; 2] {
        [-sigma.ln(), -0.5 / (sigma * sigma)]
    }
}

/// One bloc's coefficients, and what they leave unexplained.
#[derive(Debug)]
pub struct Fitted {
    pub gamma: Vec<f64>,
    pub deviances: Vec<Row>,
}

#[derive(Debug, Clone)]
pub struct Component {
    /// The slot that it came from, to which it returns so that few labels need to change.
    pub slot: Option<usize>,
    pub share: f64,
    pub sigma: f64,
    pub fitted: Rc<Fitted>,
}

impl Component {
    pub fn new(evidence: &impl Evidence, share: f64, gamma: Vec<f64>, sigma: f64) -> Self {
        let fitted = Rc::new(Fitted {
            deviances: evidence.deviances(&gamma, sigma),
            gamma,
        });
        Self {
            slot: None,
            share,
            sigma,
            fitted,
        }
    }

    pub fn set_sigma<E: Evidence>(&mut self, evidence: &E, sigma: f64) {
        if E::FOLLOWS && sigma != self.sigma {
            self.fitted = Self::new(evidence, self.share, self.fitted.gamma.clone(), sigma).fitted;
        }
        self.sigma = sigma;
    }
}

pub type Mixture = Vec<Component>;

/// Each component's log₂ of share · likelihood, as offset + slope · deviance.
pub fn line<E: Evidence>(component: &Component) -> [f32; 2] {
    let [offset, slope] = E::line(component.sigma);
    [offset + component.share.ln(), slope].map(|value| (value / LN_2) as f32)
}

fn terms<E: Evidence>(mixture: &[Component]) -> Vec<([f32; 2], &[Row])> {
    mixture
        .iter()
        .map(|c| (line::<E>(c), &c.fitted.deviances[..]))
        .collect()
}

/// Σ_i log Σ_g share_g · likelihood_gi, up to a constant.
pub fn log_likelihood<E: Evidence>(mixture: &[Component], members: usize) -> f64 {
    let terms = terms::<E>(mixture);
    let of_padding = terms
        .iter()
        .map(|term| f64::from(term.0[0]).exp2())
        .sum::<f64>()
        .ln();
    sum_of_logs(&terms) - (members.next_multiple_of(LANES) - members) as f64 * of_padding
}

/// Each member's chances of being in each component.
pub fn membership<E: Evidence>(mixture: &[Component]) -> Membership {
    let terms = terms::<E>(mixture);
    let logs = (0..terms[0].1.len()).flat_map(|block| {
        terms.iter().map(move |([offset, slope], rows)| {
            Chunk(rows[block].map(|value| offset + slope * value))
        })
    });
    Membership::of_logs(logs.collect(), terms.len())
}

pub fn sum_of_logs(terms: &[([f32; 2], &[Row])]) -> f64 {
    dispatch!(level(), simd => log_sum(simd, terms))
}

#[inline(always)]
fn log_sum<S: Simd>(simd: S, terms: &[([f32; 2], &[Row])]) -> f64 {
    let (mut product, mut tops) = (LogProduct::new(simd), splat(simd, 0.0));
    in_packs!(S, true, terms[0].1.len(), first, N => {
        let (mut top, mut sum) = (Pack([splat(simd, f32::MIN); N]), Pack([splat(simd, 0.0); N]));
        for &([offset, slope], squares) in terms {
            top = top.max(load::<S, N>(simd, &squares[first..]).mul_add(slope, offset));
        }
        // Whole numbers add up without rounding.
        top = pack!(n => top.0[n].round_ties_even());
        top.add_to(&mut tops);
        for &([offset, slope], squares) in terms {
            let exponent = load::<S, N>(simd, &squares[first..]).mul_add(slope, offset) - top;
            sum = sum + pack!(n => exp2(exponent.0[n]));
        }
        for n in 0..N {
            product.push(sum.0[n]);
        }
    });
    product.total().iter().sum::<f64>() + LN_2 * tops.to_array().map(f64::from).iter().sum::<f64>()
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, squares: &[Row]) -> Pack<S, N> {
    let squares = &squares[..N];
    pack!(n => Lanes::load_array_ref(simd, &squares[n]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::blocs::design::padded;
    use crate::math::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn the_likelihood_matches_f64(
            x in prop::collection::vec(-3.0..3.0f64, 1..70),
            means in [-3.0..3.0f64, -300.0..300.0f64], share in 1e-6..1.0f64, power in -3.0..2.0f64,
        ) {
            let (design, sigma) = (Design::new(&[], Default::default(), x.len()), 10f64.powf(power));
            let parts = [(share, means[0], sigma), (1.0 - share, means[1], 3.0 * sigma)];
            let response = Response { design: &design, x: padded(&x), weights: padded(&vec![1.0; x.len()]) };
            let mixture = parts.map(|(share, mean, sigma)| Component::new(&response, share, vec![mean], sigma));
            let exact: f64 = x.iter().map(|x| {
                let [a, b] = parts.map(|(share, mean, sigma)| (share / sigma).ln() - ((x - mean) / sigma).powi(2) / 2.0);
                a.max(b) + (-(a - b).abs()).exp().ln_1p()
            }).sum();
            let error = log_likelihood::<Response>(&mixture, x.len()) - exact;
            // Each member's terms are rounded at their own size, which the log of σ adds to.
            prop_assert!(error.abs() < 3e-7 * (exact.abs() + (x.len() + LANES) as f64 * (1.0 + sigma.ln().abs())));
        }
    }
}
