//! What every move of one sweep needs to know.

use rayon::prelude::*;

use super::params::ItemModel;
use super::votes::Votes;
use crate::chains::Watch;
use crate::error::Result;
use crate::math::newton::Relaxation;
use crate::trace::Phase;

pub struct Context<'a> {
    pub votes: &'a Votes,
    pub model: &'a ItemModel,
    pub phase: Phase,
    pub watch: &'a Watch,
    /// Each row's usual information, once warm-up has measured it; see `likelihood::temper`.
    pub usual_information: &'a [f64],
}

impl Context<'_> {
    /// Runs one job for each part of the votes.
    pub fn each_part<J: Send>(
        &self,
        mut jobs: impl Iterator<Item = J>,
        work: impl Fn(J) -> Result<()> + Sync + Send,
    ) -> Result<()> {
        if self.watch.has_spare_threads() && self.votes.parts.len() > 1 {
            Vec::from_iter(jobs)
                .into_par_iter()
                .with_max_len(1)
                .try_for_each(work)
        } else {
            jobs.try_for_each(work)
        }
    }

    /// In warm-up, tunes a proposal, and says whether to take it for its `gain` in log density alone.
    #[inline(always)]
    pub fn settle(&self, relaxation: &mut Relaxation, a: f64, gain: f64, log_ratio: f64) -> bool {
        if self.phase.is_warmup() && !self.phase.is_settling() {
            relaxation.adapt(a, log_ratio);
        }
        self.phase.is_settling() && gain > 0.0
    }
}
