//! The step in x under a normal prior.

use std::sync::Arc;

use super::context::Context;
use super::laggards::Laggards;
use super::likelihood::Expansions;
use super::params::Params;
use super::paths::Paths;
use crate::chains::Rng;
use crate::error::Result;
use crate::math::draw;
use crate::math::newton::{Newton, Relaxation};
use crate::trace::Phase;

#[derive(Debug, Clone)]
pub struct Gaussian {
    pub paths: Arc<Paths>,
    relaxations: Vec<Relaxation>,
    proposed: Expansions,
    laggards: Laggards,
}

impl Gaussian {
    pub fn new(paths: Arc<Paths>) -> Self {
        Self {
            relaxations: vec![Relaxation::default(); paths.rows.len()],
            proposed: Expansions::default(),
            laggards: Laggards::default(),
            paths,
        }
    }

    /// Moves each member's whole path. `current` is left out of date.
    pub fn update_points(
        &mut self,
        context: &Context<'_>,
        params: &mut Params,
        current: &Expansions,
        rng: &mut Rng,
    ) -> Result<()> {
        // Warm-up tunes every member's proposals, and ends by choosing the laggards.
        if context.phase.is_warmup() {
            self.laggards = Laggards::default();
        }
        self.step(context, params, current, rng)?;
        self.laggards
            .update(context, &self.paths, &self.relaxations, params, rng);
        if matches!(context.phase, Phase::Warmup { sweep, of } if sweep + 1 == of) {
            self.laggards = Laggards::choose(context, &self.paths);
        }
        Ok(())
    }

    fn step(
        &mut self,
        context: &Context<'_>,
        params: &mut Params,
        current: &Expansions,
        rng: &mut Rng,
    ) -> Result<()> {
        let (paths, dims) = (&*self.paths, params.dims);
        let cells = |path: usize| paths.rows[path].start * dims..paths.rows[path].end * dims;
        let (mut newton, mut steps) = (Newton::default(), vec![0.0; params.x.len()]);
        let forward = Vec::from_iter(
            (0..paths.rows.len())
                .filter(|&path| !self.laggards.contains(path))
                .map(|path| {
                    let value = paths.expand(
                        path,
                        &params.x[cells(path)],
                        |row| current.row(row),
                        &mut newton,
                    );
                    let a = self.relaxations[path].draw(rng);
                    (
                        path,
                        a,
                        value,
                        newton.propose(a, &mut steps[cells(path)], rng),
                    )
                }),
        );
        let x = Vec::from_iter(params.x.iter().zip(&steps).map(|(x, step)| x + step));
        self.proposed.evaluate(context, &x, &params.items, false)?;
        for (path, a, value, there) in forward {
            let gain = paths.expand(
                path,
                &x[cells(path)],
                |row| self.proposed.row(row),
                &mut newton,
            ) - value;
            let log_ratio = gain + newton.log_density_back(a, &steps[cells(path)]) - there;
            if context.settle(&mut self.relaxations[path], a, gain, log_ratio)
                || draw::accept(rng, log_ratio)
            {
                params.x[cells(path)].copy_from_slice(&x[cells(path)]);
            }
        }
        Ok(())
    }
}
