//! The priors on points and on items. Each supplies its own terms to the moves.

mod blocs;
pub mod carried;
mod cells;
pub mod drift;
pub mod hyper;
mod items;
mod path_moves;
mod path_scales;
mod paths;

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(feature = "hooks")]
pub use blocs::log_scale_density;
pub use items::{ItemPrior, Normal, ScaleTerm, ShearTerm};
pub use paths::Paths;

use super::Ideal;
use super::moves::Companion;
use super::params::Params;
use crate::math::rng::Rng;
use crate::run::Moves;
use crate::run::schema::{Schema, Trace};

/// A prior on x. Its rows and the items are grouped into eras, and no vote joins two eras.
pub trait PointPrior: Sized + Send + Sync + 'static {
    /// Its own parameters.
    type State: Serialize + DeserializeOwned + Send + Sync;

    /// The moves of x and of its own parameters.
    fn moves(model: &Ideal<Self>) -> Moves<Ideal<Self>>;

    fn start(&self, x: &[f64], chain: usize, rng: &mut Rng) -> Self::State;

    /// The normal prior under which starts are searched for.
    fn for_search(&self, items: usize) -> Paths;

    /// Each row's member. Rows come by member.
    fn row_members(&self) -> Vec<usize>;

    fn schema(&self) -> Schema {
        Schema::new()
    }

    fn record(_: &Self::State, _: &mut Trace<'_>) {}

    fn attach(&self, _: &mut Self::State) {}

    fn eras(&self) -> usize {
        1
    }

    fn row_era(&self, _row: usize) -> usize {
        0
    }

    /// `item` is the caller's index.
    fn item_era(&self, _item: usize) -> usize {
        0
    }

    /// Empty, or for each item in the caller's order the estimated scale that its β has, if any.
    fn scaled_items(&self) -> &[Option<usize>] {
        &[]
    }

    /// The logs of those scales. Each multiplies a prior sd.
    fn log_item_scales(_: &Self::State) -> &[f64] {
        &[]
    }

    /// Draws, for each era, the c by which x in dimension `dim` gains c · x in dimension `along`,
    /// or c itself if there is none. Moves its own parameters to match.
    fn draw_shears(
        &self,
        state: &mut Self::State,
        params: &Params,
        dim: usize,
        along: Option<usize>,
        items: &[ShearTerm],
        rng: &mut Rng,
    ) -> Vec<f64>;

    /// Likewise the s by which x in dimension `dim` is multiplied. `items` leaves out those
    /// with an estimated scale, which follows them.
    fn draw_scales(
        &self,
        state: &mut Self::State,
        params: &Params,
        dim: usize,
        items: &[ScaleTerm],
        rng: &mut Rng,
    ) -> Vec<f64>;

    /// Its terms in the warp.
    fn companion<'a>(&'a self, state: &'a mut Self::State) -> impl Companion + 'a;
}
