//! The normal prior on each item's θ = (α, β), and its terms in the moves that transform items.

use crate::ideal::params::Params;

#[derive(Debug, Clone, Copy)]
pub struct Normal {
    pub mean: f64,
    pub precision: f64,
}

impl Normal {
    pub const fn new(mean: f64, sd: f64) -> Self {
        Self {
            mean,
            precision: 1.0 / (sd * sd),
        }
    }

    /// The law whose density is proportional to the product of the two.
    pub fn times(self, other: Self) -> Self {
        let precision = self.precision + other.precision;
        Self {
            mean: (self.score(0.0) + other.score(0.0)) / precision,
            precision,
        }
    }

    /// What the log density gains when `value` gains `change`.
    pub fn gain(self, value: f64, change: f64) -> f64 {
        self.score(value + change / 2.0) * change
    }

    /// The derivative of the log density.
    #[inline(always)]
    pub fn score(self, value: f64) -> f64 {
        self.precision * (self.mean - value)
    }

    /// Up to a constant.
    #[inline(always)]
    pub fn log_density(self, value: f64) -> f64 {
        self.score(value) * (value - self.mean) / 2.0
    }
}

/// Independent normals, as (item, parameter), with the items in the sampler's order.
#[derive(Debug, Clone)]
pub struct ItemPrior {
    size: usize,
    laws: Vec<Normal>,
    /// Whether every rotation of the β leaves it unchanged.
    pub is_isotropic: bool,
}

/// The log density `linear` · c − `precision` · c²/2.
#[derive(Debug, Clone, Copy, Default)]
pub struct ShearTerm {
    pub linear: f64,
    pub precision: f64,
}

/// The terms in s when some items' β, in one dimension, become β/s.
#[derive(Debug, Clone, Copy, Default)]
pub struct ScaleTerm {
    pub items: f64,
    /// Σ precision · β².
    pub squares: f64,
    /// Σ precision · mean · β.
    pub products: f64,
}

impl ScaleTerm {
    /// In `log` = log s, with the Jacobian.
    pub fn log_density(self, log: f64) -> f64 {
        let inverse = (-log).exp();
        inverse * (self.products - inverse * self.squares / 2.0) - self.items * log
    }

    /// The derivative of that.
    pub fn score(self, s: f64) -> f64 {
        (self.squares / s - self.products) / s - self.items
    }
}

impl ItemPrior {
    pub fn new(dims: usize, laws: Vec<Normal>) -> Self {
        let is_isotropic = laws.chunks_exact(dims + 1).all(|laws| {
            laws[1..]
                .iter()
                .all(|law| law.mean == 0.0 && law.precision == laws[1].precision)
        });
        Self {
            size: dims + 1,
            laws,
            is_isotropic,
        }
    }

    /// Mean zero, with these sds for every α and every β.
    pub fn centred(items: usize, dims: usize, sds: [f64; 2]) -> Self {
        let law = |k: usize| Normal {
            mean: 0.0,
            precision: sds[k.min(1)].powi(-2),
        };
        Self::new(dims, (0..items).flat_map(|_| (0..=dims).map(law)).collect())
    }

    #[inline(always)]
    pub fn of(&self, item: usize) -> &[Normal] {
        &self.laws[item * self.size..][..self.size]
    }

    /// The items of `order`, in that order.
    pub fn reordered(&self, order: &[u32]) -> Self {
        let laws = order.iter().flat_map(|&item| self.of(item as usize));
        Self::new(self.size - 1, laws.copied().collect())
    }

    /// Multiplies the precisions of each item's β.
    pub fn sharpen(&mut self, factor: impl Fn(usize) -> f64) {
        for (item, laws) in self.laws.chunks_exact_mut(self.size).enumerate() {
            (laws[1..].iter_mut()).for_each(|law| law.precision *= factor(item));
        }
    }

    /// Sums the `N` terms of each item over each of `groups`. `group` gives an item's.
    fn sums<const N: usize>(
        &self,
        params: &Params,
        (groups, group): (usize, impl Fn(usize) -> usize),
        terms: impl Fn(&[f64], &[Normal]) -> [f64; N],
    ) -> Vec<[f64; N]> {
        let mut sums = vec![[0.0; N]; groups];
        // A run of items from one group is summed in registers.
        let (mut current, mut run) = (0, [0.0; N]);
        for (item, theta) in params.sources().zip(params.each_item()) {
            if groups > 1 && group(item) != current {
                sums[current] = run;
                (current, run) = (group(item), sums[group(item)]);
            }
            let terms = terms(theta, self.of(item));
            run = std::array::from_fn(|n| run[n] + terms[n]);
        }
        sums[current] = run;
        sums
    }

    /// For each group of items, the terms in c when θ_l becomes θ_l − c · θ_k.
    pub fn shear_terms(
        &self,
        params: &Params,
        groups: (usize, impl Fn(usize) -> usize),
        [k, l]: [usize; 2],
    ) -> Vec<ShearTerm> {
        let sums = self.sums(params, groups, |theta, laws| {
            [
                -laws[l].score(theta[l]) * theta[k],
                laws[l].precision * theta[k] * theta[k],
            ]
        });
        sums.into_iter()
            .map(|[linear, precision]| ShearTerm { linear, precision })
            .collect()
    }

    /// For each group of items, the terms in s when θ_k becomes θ_k/s.
    pub fn scale_terms(
        &self,
        params: &Params,
        groups: (usize, impl Fn(usize) -> usize),
        k: usize,
    ) -> Vec<ScaleTerm> {
        let sums = self.sums(params, groups, |theta, laws| {
            let weighted = laws[k].precision * theta[k];
            [1.0, weighted * theta[k], weighted * laws[k].mean]
        });
        sums.into_iter()
            .map(|[items, squares, products]| ScaleTerm {
                items,
                squares,
                products,
            })
            .collect()
    }
}
