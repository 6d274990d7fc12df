//! The Newton–Metropolis step for each member's whole path, under a normal prior.

use serde::{Deserialize, Serialize};

use super::ordered_overrelaxation::vague_paths;
use crate::error::Result;
use crate::ideal::state::{Position, State};
use crate::ideal::{Ideal, Paths};
use crate::mcmc::newton::Newton;
use crate::run::{Move, Report, Sweep};

#[derive(Default, Serialize, Deserialize)]
pub struct Points {
    /// The paths that are left to ordered over-relaxation.
    vague: Vec<usize>,
    #[serde(skip)]
    proposed: Position,
}

impl Move<Ideal<Paths>> for Points {
    fn name(&self) -> &'static str {
        "points"
    }

    fn apply(
        &mut self,
        model: &Ideal<Paths>,
        state: &mut State<()>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let context = &model.context(&state.usual_information, sweep);
        let (paths, dims, rng) = (&model.points, model.items.dims, &mut *sweep.rng);
        if sweep.phase.is_warmup() {
            self.vague.clear();
        }
        let (params, current) = state.position.evaluated(context)?;
        let cells = |path: usize| paths.rows[path].start * dims..paths.rows[path].end * dims;
        let (mut newton, mut steps) = (Newton::default(), vec![0.0; params.x.len()]);
        let moving = (0..paths.rows.len()).filter(|path| !self.vague.contains(path));
        let proposals = Vec::from_iter(moving.map(|path| {
            let value = paths.expand(
                path,
                &params.x[cells(path)],
                |row| current.row(row),
                &mut newton,
            );
            let a = state.relaxations[path].draw(rng);
            (path, newton.propose(value, a, &mut steps[cells(path)], rng))
        }));
        self.proposed
            .set(params)
            .x
            .iter_mut()
            .zip(&steps)
            .for_each(|(x, step)| *x += step);
        let (moved, likelihood) = self.proposed.evaluated(context)?;
        let (x, mut report) = (&mut state.position.params_mut().x, Report::default());
        for (path, proposal) in proposals {
            let value = paths.expand(
                path,
                &moved.x[cells(path)],
                |row| likelihood.row(row),
                &mut newton,
            );
            let rule = state.relaxations[path].climbing_rule(sweep.phase);
            if report.count(proposal.accept(value, &mut newton, &steps[cells(path)], rule, rng)) {
                x[cells(path)].copy_from_slice(&moved.x[cells(path)]);
            }
        }
        if sweep.phase.ends_warmup() {
            self.vague = vague_paths(paths, context.usual_information);
        }
        Ok(report)
    }
}
