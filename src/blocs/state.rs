//! The state of the second level.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::widths::Widths;
use super::{
    BLOC, BLOC_SIGMA, BlocModel, Design, EXTRA_SPREAD, GAMMA, Prior, SIGMA, SLAB_SCALE, Scales,
};
use crate::math::draw;
use crate::math::rng::Rng;
use crate::run::schema::Trace;

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// sum ← sum + scale · values.
#[inline(always)]
pub fn add_scaled(sum: &mut [f64], scale: f64, values: &[f64]) {
    sum.iter_mut()
        .zip(values)
        .for_each(|(sum, value)| *sum += scale * value);
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bloc {
    /// The intercept, then the coefficients; exactly zero in the spike.
    pub gamma: Vec<f64>,
    /// In the literal model every slot holds the one σ.
    pub sigma: f64,
    share: f64,
    pub size: usize,
    /// Z'WZ over the bloc's members, as of `Blocs::recount`. W holds their weights, 1/τ².
    gram: Vec<f64>,
}

impl Bloc {
    #[inline(always)]
    pub fn gram_column(&self, k: usize) -> &[f64] {
        &self.gram[k * self.gamma.len()..][..self.gamma.len()]
    }

    /// Counts a member in, or with a negative `weight` out.
    fn count(&mut self, z: &[f64], weight: f64) {
        for (k, value) in z.iter().enumerate() {
            add_scaled(&mut self.gram[k * z.len()..], weight * value, z);
        }
    }
}

/// The number of covariates with a coefficient that is not zero.
pub fn in_slab(gamma: &[f64]) -> usize {
    gamma[1..].iter().filter(|&&value| value != 0.0).count()
}

/// There is a slot for each bloc that could exist, and a label is a slot. No move depends on which
/// slot holds a bloc, so the state is in effect a set of blocs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Blocs {
    pub scales: Scales,
    #[serde(skip)]
    pub design: Arc<Design>,
    pub slots: Vec<Bloc>,
    /// The slots of the G blocs that exist, occupied or not.
    pub alive: Vec<usize>,
    labels: Vec<u8>,
    pub widths: Widths,
    /// The label and weight with which each member was last counted in Z'WZ.
    counted: Vec<(u8, f64)>,
    /// False after a move that integrates the shares out.
    has_shares: bool,
}

impl Blocs {
    /// Starts from `count` blocs that are equal slices of the members in the order of x.
    pub fn new(model: &BlocModel, x: &[f64], count: usize, rng: &mut Rng) -> Self {
        let (prior, design) = (model.prior, model.design.clone());
        let (members, columns) = (design.members, design.columns);
        let count = count.min(members);
        let empty = Bloc {
            gamma: vec![0.0; columns],
            sigma: 0.0,
            share: 1.0 / count as f64,
            size: 0,
            gram: vec![0.0; columns * columns],
        };
        let mut slots = vec![empty; prior.max_blocs];
        let mut order = Vec::from_iter(0..members);
        order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
        let mut labels = vec![0; members];
        for (rank, &member) in order.iter().enumerate() {
            let slot = rank * count / members;
            labels[member] = slot as u8;
            slots[slot].size += 1;
            slots[slot].gamma[0] += x[member];
        }
        for bloc in &mut slots[..count] {
            bloc.gamma[0] = (bloc.gamma[0] + 0.1 * draw::normal(rng)) / bloc.size as f64;
        }
        let square = |(x, &label): (&f64, &u8)| (x - slots[usize::from(label)].gamma[0]).powi(2);
        let scales = Scales::new(prior, &model.term_of);
        let variance = x.iter().zip(&labels).map(square).sum::<f64>() / members as f64;
        slots
            .iter_mut()
            .for_each(|bloc| bloc.sigma = variance.sqrt() + 1.2 * scales.sigma_min());
        let groups = design.groups.members.len();
        Self {
            scales,
            widths: Widths::new(
                &design.groups,
                vec![Widths::usual_log(groups); groups],
                members,
            ),
            counted: vec![(0, 0.0); members],
            alive: (0..count).collect(),
            design,
            has_shares: true,
            slots,
            labels,
        }
    }

    /// A chain's start. Chains are spread from one bloc to the most allowed.
    pub fn dispersed(model: &BlocModel, x: &[f64], chain: usize, rng: &mut Rng) -> Self {
        let count = 1 + (model.prior.max_blocs - 1) * [0, 9, 2, 5][chain % 4] / 9;
        Self::new(model, x, count, rng)
    }

    #[inline(always)]
    pub fn prior(&self) -> &Prior {
        &self.scales.prior
    }

    pub fn attach(&mut self, model: &BlocModel) {
        (self.scales.prior, self.design) = (model.prior, model.design.clone());
    }

    /// For a move that changes the labels or the set of blocs with the shares integrated out.
    pub fn forget_shares(&mut self) {
        self.has_shares = false;
    }

    /// The share of each bloc in `alive`, drawn from their conditional if they were forgotten.
    pub fn shares(&mut self, rng: &mut Rng) -> Vec<f64> {
        if !std::mem::replace(&mut self.has_shares, true) {
            let weights =
                Vec::from_iter(
                    self.blocs()
                        .map(|bloc| match self.prior().has_equal_shares() {
                            true => 1.0,
                            false => {
                                draw::gamma(rng, self.prior().concentration + bloc.size as f64)
                            }
                        }),
                );
            let total: f64 = weights.iter().sum();
            for (&slot, weight) in self.alive.iter().zip(weights) {
                self.slots[slot].share = weight / total;
            }
        }
        self.blocs().map(|bloc| bloc.share).collect()
    }

    pub fn set_share(&mut self, slot: usize, share: f64) {
        self.slots[slot].share = share;
    }

    #[inline(always)]
    pub fn label(&self, member: usize) -> usize {
        self.labels[member].into()
    }

    #[inline]
    pub fn assign(&mut self, member: usize, slot: usize) {
        let from = self.label(member);
        self.slots[from].size -= 1;
        self.slots[slot].size += 1;
        self.labels[member] = slot as u8;
    }

    /// Brings Z'WZ up to date with these members' labels and weights.
    pub fn recount(&mut self, members: impl IntoIterator<Item = usize>) {
        for member in members {
            let (to, new) = (self.labels[member], self.widths.weight(member));
            let (from, old) = std::mem::replace(&mut self.counted[member], (to, new));
            let mut count = |label: u8, weight| {
                self.slots[usize::from(label)].count(self.design.row(member), weight)
            };
            if from != to {
                count(from, -old);
                count(to, new);
            } else if new != old {
                count(to, new - old);
            }
        }
    }

    /// Sets each group's log η.
    pub fn set_extras(&mut self, logs: Vec<f64>) {
        self.widths = Widths::new(&self.design.groups, logs, self.design.members);
    }

    #[inline(always)]
    pub fn mean(&self, member: usize, slot: usize) -> f64 {
        dot(self.design.row(member), &self.slots[slot].gamma)
    }

    /// A member's mean in the bloc that the member is in.
    #[inline(always)]
    pub fn own_mean(&self, member: usize) -> f64 {
        self.mean(member, self.label(member))
    }

    /// A member's sd in the bloc that the member is in.
    #[inline(always)]
    pub fn own_sigma(&self, member: usize) -> f64 {
        self.slots[self.label(member)].sigma * self.widths.of(member)
    }

    /// Which σ a slot has: the first, if all share one.
    #[inline(always)]
    pub fn sigma_index(&self, slot: usize) -> usize {
        if self.prior().literal { 0 } else { slot }
    }

    pub fn set_sigma(&mut self, slot: usize, sigma: f64) {
        match self.prior().literal {
            true => self.slots.iter_mut().for_each(|bloc| bloc.sigma = sigma),
            false => self.slots[slot].sigma = sigma,
        }
    }

    /// Follows the response to `shift` + `scale` · x. Unless the model is literal, so does the prior.
    pub fn transform(&mut self, shift: f64, scale: f64) {
        for bloc in &mut self.slots {
            bloc.sigma *= scale;
        }
        for &slot in &self.alive {
            self.slots[slot]
                .gamma
                .iter_mut()
                .for_each(|value| *value *= scale);
            self.slots[slot].gamma[0] += shift;
        }
        if !self.prior().literal {
            self.scales.centre = shift + scale * self.scales.centre;
            self.scales.unit *= scale;
        }
    }

    /// For each slot, Z'W(Zγ − x) and the weighted sum of squared residuals over its members.
    /// Brings Z'WZ up to date with them.
    pub fn residual_sums(&mut self, x: &[f64]) -> Vec<(Vec<f64>, f64)> {
        self.recount(0..x.len());
        for bloc in self.slots.iter_mut().filter(|bloc| bloc.size == 0) {
            // Sheds the rounding that has gathered.
            if bloc.gram[0] != 0.0 || bloc.gram.last() != Some(&0.0) {
                bloc.gram.fill(0.0);
            }
        }
        let mut sums = vec![(Vec::new(), 0.0); self.slots.len()];
        for &slot in &self.alive {
            sums[slot].0 = vec![0.0; self.design.columns];
        }
        for (member, x) in x.iter().enumerate() {
            let (gradient, squares) = &mut sums[self.label(member)];
            let (excess, weight) = (self.own_mean(member) - x, self.widths.weight(member));
            add_scaled(gradient, weight * excess, self.design.row(member));
            *squares += weight * excess * excess;
        }
        sums
    }

    pub fn blocs(&self) -> impl Iterator<Item = &Bloc> + Clone {
        self.alive.iter().map(|&slot| &self.slots[slot])
    }

    pub fn free_slot(&self) -> Option<usize> {
        (0..self.slots.len()).find(|slot| !self.alive.contains(slot))
    }

    pub fn record(&self, trace: &mut Trace<'_>) {
        let sds = (0..self.design.members).map(|member| self.own_sigma(member));
        let squares: f64 = sds.map(|sd| sd * sd).sum();
        trace.float64(&SIGMA)[0] = (squares / self.design.members as f64).sqrt();
        trace.uint8(&BLOC).copy_from_slice(&self.labels);
        let (gamma, columns) = (trace.float64(&GAMMA), self.design.columns);
        for &slot in &self.alive {
            gamma[slot * columns..][..columns].copy_from_slice(&self.slots[slot].gamma);
        }
        if !self.widths.logs().is_empty() {
            let recorded = trace
                .float64(&EXTRA_SPREAD)
                .iter_mut()
                .zip(self.widths.logs());
            recorded.for_each(|(extra, log)| *extra = log.exp());
        }
        if !self.prior().literal {
            let sigmas = trace.float64(&BLOC_SIGMA);
            self.alive
                .iter()
                .for_each(|&slot| sigmas[slot] = self.slots[slot].sigma);
            if let Scales {
                terms, unit, prior, ..
            } = &self.scales
                && !terms.is_empty()
            {
                let recorded = trace.float64(&SLAB_SCALE).iter_mut().zip(terms);
                recorded
                    .for_each(|(scale, term)| *scale = prior.coefficients.slab_scale * unit * term);
            }
        }
    }
}
