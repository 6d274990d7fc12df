//! Measures each row's usual information, in warm-up.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ideal::state::State;
use crate::ideal::{Ideal, PointPrior};
use crate::run::{Move, Report, Sweep};

#[derive(Serialize, Deserialize)]
pub struct MeasureInformation;

impl<P: PointPrior> Move<Ideal<P>> for MeasureInformation {
    fn name(&self) -> &'static str {
        "likelihood"
    }

    fn apply(
        &mut self,
        model: &Ideal<P>,
        state: &mut State<P::State>,
        sweep: &mut Sweep<'_>,
    ) -> Result<Report> {
        let context = &model.context(&state.usual_information, sweep);
        state.position.check_finite(context)?;
        if sweep.phase.is_warmup() && !sweep.phase.is_settling() {
            state
                .position
                .evaluated(context)?
                .1
                .track_information(&mut state.next_information);
        }
        Ok(Report::drawn(1))
    }
}
