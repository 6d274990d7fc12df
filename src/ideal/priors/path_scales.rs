//! Draws the scales of all periods under a normal prior on x.

use super::ScaleTerm;
use crate::math::rng::Rng;
use crate::mcmc::newton::{Newton, Rule};
use crate::mcmc::slice::slice;

/// In log s the scales have the log density points(s − 1) + Σ (rows · log s + the items' terms).
pub struct ScaleDensity<'a> {
    pub points: Newton,
    pub rows: Vec<f64>,
    pub items: &'a [ScaleTerm],
}

impl ScaleDensity<'_> {
    /// The derivative of `points` in one period's scale.
    fn score(&self, scales: &[f64], period: usize) -> f64 {
        let q = &self.points.precision;
        let left = q
            .left_of(period)
            .chain([period])
            .map(|k| q.at(period, k) * (scales[k] - 1.0));
        let right = q.below(period).map(|k| q.at(k, period) * (scales[k] - 1.0));
        self.points.gradient[period] - left.chain(right).sum::<f64>()
    }

    /// The value, and an expansion in log s whose precision is kept positive definite.
    fn expand(&self, scales: &[f64]) -> (f64, Newton) {
        let (mut value, mut newton) = (0.0, self.points.clone());
        for (t, &s) in scales.iter().enumerate() {
            let (score, items) = (self.score(scales, t), self.items[t]);
            value += (s - 1.0) * (self.points.gradient[t] + score) / 2.0
                + self.rows[t] * s.ln()
                + items.log_density(s.ln());
            newton.gradient[t] = s * score + self.rows[t] + items.score(s);
            for k in newton.precision.left_of(t).chain([t]) {
                *newton.precision.at_mut(t, k) *= s * scales[k];
            }
            let squares = items.squares / (s * s);
            *newton.precision.at_mut(t, t) +=
                (2.0 * squares - items.products / s - s * score).max(squares);
        }
        (value, newton)
    }

    /// A slice step for each period, then a Metropolis step for all of them together.
    pub fn draw(&self, rng: &mut Rng) -> Vec<f64> {
        let mut scales = vec![1.0; self.rows.len()];
        for (t, (rows, items)) in self.rows.iter().zip(self.items).enumerate() {
            let (score, curvature) = (self.score(&scales, t), self.points.precision.at(t, t));
            let log_density = |log: f64| {
                let growth = log.exp_m1();
                growth * (score - curvature * growth / 2.0) + rows * log + items.log_density(log)
            };
            scales[t] = slice(rng, 2.0 / (rows + items.items).sqrt(), log_density).exp();
        }
        if scales.len() == 1 {
            return scales;
        }
        let mut steps = vec![0.0; scales.len()];
        let (value, mut newton) = self.expand(&scales);
        let proposal = newton.propose(value, 0.0, &mut steps, rng);
        let proposed = Vec::from_iter(scales.iter().zip(&steps).map(|(s, step)| s * step.exp()));
        let (value, mut newton) = self.expand(&proposed);
        match proposal.accept(value, &mut newton, &steps, Rule::Metropolis, rng) {
            true => proposed,
            false => scales,
        }
    }
}
