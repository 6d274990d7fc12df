//! The blocs as a mixture with the labels summed out, and its likelihood in vector lanes.

use std::f32::consts::LOG2_E;
use std::f64::consts::LN_2;
use std::rc::Rc;

use fearless_simd::{dispatch, prelude::*};

use crate::blocs::design::{Block, Design};
use crate::math::simd::lanes::{LANES, Lanes, LogProduct, exp2, level, splat};
use crate::math::simd::pack::{Pack, in_packs, pack};

/// Not a `Chunk`, since aligned memory is slow to allocate.
type Squares = [f32; LANES];

/// One bloc's coefficients, and what they leave unexplained.
#[derive(Debug)]
pub struct Fitted {
    pub gamma: Vec<f64>,
    /// Every member's squared residual; zero in the padding.
    squares: Vec<Squares>,
}

impl Fitted {
    pub fn new(gamma: Vec<f64>, design: &Design, x: &[Block]) -> Rc<Self> {
        let mut squares = Vec::with_capacity(x.len());
        dispatch!(level(), _simd => {
            for (block, x) in x.iter().enumerate() {
                let (means, mut square) = (design.means(block, &gamma), [0.0; LANES]);
                (0..LANES).for_each(|lane| square[lane] = (x[lane] - means[lane]).powi(2) as f32);
                squares.push(square);
            }
        });
        Rc::new(Self { gamma, squares })
    }
}

#[derive(Debug, Clone)]
pub struct Component {
    /// The slot that it came from, to which it returns so that few labels need to change.
    pub slot: Option<usize>,
    pub share: f64,
    pub fitted: Rc<Fitted>,
}

#[derive(Debug, Clone)]
pub struct Mixture {
    pub components: Vec<Component>,
    pub sigma: f64,
}

impl Mixture {
    /// Σ_i log Σ_g share_g · N(x_i; mean_gi, σ²), up to a constant.
    pub fn log_likelihood(&self, members: usize) -> f64 {
        let terms = Vec::from_iter(
            self.components
                .iter()
                .map(|c| (c.share.log2() as f32, &c.fitted.squares[..])),
        );
        let slope = -LOG2_E * (0.5 / self.sigma.powi(2)) as f32;
        dispatch!(level(), simd => log_sum(simd, &terms, slope)) - members as f64 * self.sigma.ln()
    }
}

/// The shares sum to one, so a lane of padding adds nothing.
#[inline(always)]
fn log_sum<S: Simd>(simd: S, terms: &[(f32, &[Squares])], slope: f32) -> f64 {
    let (mut product, mut tops) = (LogProduct::new(simd), splat(simd, 0.0));
    in_packs!(S, true, terms[0].1.len(), first, N => {
        let (mut top, mut sum) = (Pack([splat(simd, f32::MIN); N]), Pack([splat(simd, 0.0); N]));
        for &(log_share, squares) in terms {
            top = top.max(load::<S, N>(simd, &squares[first..]).mul_add(slope, log_share));
        }
        // Whole numbers add up without rounding.
        top = pack!(n => top.0[n].round_ties_even());
        top.add_to(&mut tops);
        for &(log_share, squares) in terms {
            let exponent = load::<S, N>(simd, &squares[first..]).mul_add(slope, log_share) - top;
            sum = sum + pack!(n => exp2(exponent.0[n]));
        }
        for n in 0..N {
            product.push(sum.0[n]);
        }
    });
    product.total().iter().sum::<f64>() + LN_2 * tops.to_array().map(f64::from).iter().sum::<f64>()
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, squares: &[Squares]) -> Pack<S, N> {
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
            let (design, sigma) = (Design::new(&[], x.len()), 10f64.powf(power));
            let parts = [(share, means[0]), (1.0 - share, means[1])];
            let components = parts.map(|(share, mean)| {
                Component { slot: None, share, fitted: Fitted::new(vec![mean], &design, &padded(&x)) }
            });
            let fast = Mixture { components: components.into(), sigma }.log_likelihood(x.len());
            let exact: f64 = x.iter().map(|x| {
                let [a, b] = parts.map(|(share, mean)| share.ln() - ((x - mean) / sigma).powi(2) / 2.0);
                a.max(b) + (-(a - b).abs()).exp().ln_1p()
            }).sum();
            let error = fast + x.len() as f64 * sigma.ln() - exact;
            prop_assert!(error.abs() < 3e-7 * (exact.abs() + (x.len() + LANES) as f64));
        }
    }
}
