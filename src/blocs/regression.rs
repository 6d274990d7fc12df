//! The second level alone, on an observed response.

use std::sync::Arc;

use super::Blocs;
use crate::chains::{Rng, Watch};
use crate::error::Result;
use crate::trace::{Chain, Draw, Layout, Phase};

pub struct Regression {
    pub response: Arc<[f64]>,
    pub blocs: Blocs,
    pub rng: Rng,
}

impl Chain for Regression {
    fn layout(&self) -> Layout {
        self.blocs.layout()
    }

    fn sweep(&mut self, _: Phase, watch: &Watch) -> Result<()> {
        self.blocs.update(&self.response, &mut self.rng, watch)
    }

    fn record(&self, draw: Draw<'_>) {
        self.blocs.record(draw);
    }
}
