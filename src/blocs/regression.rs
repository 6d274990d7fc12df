//! The second level alone, on an observed response.

use super::moves;
use super::{BlocModel, Blocs, HasBlocs};
use crate::error::Result;
use crate::run::schema::{Schema, Trace};
use crate::run::{Chain, Chains, Model, Moves, Watch};

pub struct Regression {
    pub response: Vec<f64>,
    pub blocs: BlocModel,
}

impl Regression {
    pub fn start(self, seed: u64, chains: usize, watch: &Watch) -> Result<Chains<Self>> {
        Chains::start(self, seed, chains, watch, |model, index, mut rng| {
            let blocs = Blocs::dispersed(&model.blocs, &model.response, index, &mut rng);
            Ok(Chain::new(blocs, model.moves(), rng))
        })
    }
}

impl Model for Regression {
    type State = Blocs;

    fn schema(&self) -> Schema {
        self.blocs.schema()
    }

    fn moves(&self) -> Moves<Self> {
        moves::all(self)
    }

    fn record(&self, blocs: &mut Blocs, trace: &mut Trace<'_>, _: &Watch) -> Result<()> {
        blocs.record(trace);
        Ok(())
    }

    fn attach(&self, blocs: &mut Blocs) {
        blocs.attach(&self.blocs);
    }
}

impl HasBlocs for Regression {
    const IS_LATENT: bool = false;

    fn bloc_model(&self) -> &BlocModel {
        &self.blocs
    }

    fn blocs<'a>(&'a self, blocs: &'a mut Blocs) -> (&'a mut Blocs, &'a [f64]) {
        (blocs, &self.response)
    }
}
