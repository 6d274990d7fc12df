//! The log likelihood as a sum of quadratics, one in each of its linear forms.

use nalgebra::DVector;

use super::model::Data;
use crate::error::Result;
use crate::math::normal::{interval, log_cdf, slope_and_curvature};
use crate::run::Watch;

/// exp(`shift`·t − `precision`·t²/2), which stands in for one form's part in the likelihood.
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub precision: f64,
    pub shift: f64,
}

impl Site {
    /// The site that matches the mean and variance of Φ(t)·N(t; `mean`, `variance`). With no
    /// variance it is Taylor's expansion of log Φ.
    pub fn matching(mean: f64, variance: f64) -> Self {
        let spread = (1.0 + variance).sqrt();
        let (slope, curvature) = slope_and_curvature(mean / spread);
        let scale = 1.0 / (1.0 + variance * (1.0 - curvature).max(0.0));
        Self {
            precision: curvature * scale,
            shift: (slope * spread + curvature * mean) * scale,
        }
    }

    fn taylor(t: f64, slope: f64, curvature: f64) -> Self {
        Self {
            precision: curvature,
            shift: slope + curvature * t,
        }
    }
}

/// Taylor's expansion of the log likelihood.
pub struct Expansion {
    pub sites: Vec<Site>,
    /// The log posterior, less a constant. It is −∞ if the cutpoints are out of order.
    pub height: f64,
    /// The greatest slope of a middle row's log probability in either end.
    pub steepest: f64,
}

impl Expansion {
    /// A middle row has the probability P = Φ(a) − Φ(b). With A = φ(a)/P, B = φ(b)/P and μ = B − A,
    /// minus the second differential of log P is A(a − μ) da² + B(μ − b) db² + AB (da − db)². Since
    /// μ is the mean of the normal between b and a, each of the three is a site.
    pub fn about(data: &Data, parameters: &DVector<f64>, watch: &Watch) -> Result<Self> {
        let (rows, prior, t) = (&data.rows, &data.prior, data.values(parameters, watch)?);
        let mut found = Self {
            sites: vec![Site::default(); t.len()],
            height: -0.5 * (&prior.root * (parameters - &prior.mean)).norm_squared(),
            steepest: 0.0,
        };
        if t[data.gap_form(1)..].iter().any(|&gap| gap <= 0.0) {
            found.height = f64::NEG_INFINITY;
            return Ok(found);
        }
        let mut other = rows.y.len();
        for (row, &y) in rows.y.iter().enumerate() {
            watch.check()?;
            if y == 0 || usize::from(y) == rows.top() {
                found.sites[row] = Site::matching(t[row], 0.0);
                found.height += rows.count(row) * log_cdf(t[row]);
                continue;
            }
            let gap = data.gap_form(y.into());
            let [log, upper, lower] = interval(t[row], t[gap]);
            for (form, own, rest) in [(row, upper, lower), (other, lower, upper)] {
                let curvature = own * (t[form] + own - rest).max(0.0);
                found.sites[form] = Site::taylor(t[form], own, curvature);
            }
            let curvature = found.sites[gap].precision + rows.count(row) * upper * lower;
            found.sites[gap] = Site::taylor(t[gap], 0.0, curvature);
            found.height += rows.count(row) * log;
            found.steepest = found.steepest.max(upper).max(lower);
            other += 1;
        }
        Ok(found)
    }
}
