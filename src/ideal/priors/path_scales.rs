//! Draws the scales of all eras under a normal prior on x.

use super::ScaleTerm;
use crate::math::rng::Rng;
use crate::mcmc::newton::{Newton, Rule};
use crate::mcmc::slice::slice;

/// In log s the scales have the log density
/// points(s − 1) + logs(log s) + Σ (rows · log s + the items' terms).
pub struct ScaleDensity<'a> {
    pub points: Newton,
    /// With the band of `points`.
    pub logs: Newton,
    pub rows: Vec<f64>,
    pub items: &'a [ScaleTerm],
}

/// The derivative of a quadratic in one coordinate, at the point whose coordinates `at` gives.
fn score(form: &Newton, era: usize, at: impl Fn(usize) -> f64) -> f64 {
    let q = &form.precision;
    let left = q.left_of(era).chain([era]).map(|k| q.at(era, k) * at(k));
    let right = q.below(era).map(|k| q.at(k, era) * at(k));
    form.gradient[era] - left.chain(right).sum::<f64>()
}

impl ScaleDensity<'_> {
    /// The derivatives of `points` and of `logs` in one era.
    fn scores(&self, scales: &[f64], logs: &[f64], era: usize) -> [f64; 2] {
        [
            score(&self.points, era, |k| scales[k] - 1.0),
            score(&self.logs, era, |k| logs[k]),
        ]
    }

    /// The value, and an expansion in log s whose precision is kept positive definite.
    fn expand(&self, scales: &[f64]) -> (f64, Newton) {
        let (mut value, mut newton) = (0.0, self.points.clone());
        let logs = Vec::from_iter(scales.iter().map(|s| s.ln()));
        for (t, &s) in scales.iter().enumerate() {
            let ([score, log_score], items) = (self.scores(scales, &logs, t), self.items[t]);
            value += (s - 1.0) * (self.points.gradient[t] + score) / 2.0
                + logs[t] * ((self.logs.gradient[t] + log_score) / 2.0 + self.rows[t])
                + items.log_density(logs[t]);
            newton.gradient[t] = s * score + log_score + self.rows[t] + items.score(s);
            for k in newton.precision.left_of(t).chain([t]) {
                let cell = newton.precision.at_mut(t, k);
                *cell = *cell * s * scales[k] + self.logs.precision.at(t, k);
            }
            // At the mode, −s · score is about the number of rows.
            let squares = items.squares / (s * s);
            *newton.precision.at_mut(t, t) += match items.items > 0.0 {
                true => (2.0 * squares - items.products / s - s * score).max(squares),
                false => self.rows[t],
            };
        }
        (value, newton)
    }

    /// A slice step for each era, then a Metropolis step for all of them together.
    pub fn draw(&self, rng: &mut Rng) -> Vec<f64> {
        let mut scales = vec![1.0; self.rows.len()];
        let mut logs = vec![0.0; scales.len()];
        for (t, (rows, items)) in self.rows.iter().zip(self.items).enumerate() {
            let [score, log_score] = self.scores(&scales, &logs, t);
            let [curvature, log_curvature] =
                [&self.points, &self.logs].map(|form| form.precision.at(t, t));
            let log_density = |log: f64| {
                let growth = log.exp_m1();
                growth * (score - curvature * growth / 2.0)
                    + log * (rows + log_score - log_curvature * log / 2.0)
                    + items.log_density(log)
            };
            logs[t] = slice(rng, 2.0 / (rows + items.items).sqrt(), log_density);
            scales[t] = logs[t].exp();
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
