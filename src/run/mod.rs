//! Runs the chains of any model: a chain is a state and a list of moves.

mod chain;
mod driver;
mod phase;
pub mod schema;
mod threads;

pub use chain::{Chain, Model, Move, Moves, Report, Sweep};
pub use driver::{Chains, MoveStats, Sampler};
pub use phase::Phase;
pub use threads::{Watch, each, supervise};
