//! The moves of the ideal-point sampler. Each prior on x lists those that it uses.

mod group_shift;
mod hamiltonian;
mod hyper;
pub mod items;
mod labelled_points;
mod noncentred;
mod noncentred_jump;
mod ordered_overrelaxation;
mod points;
mod realign;
mod rejected_items;
mod shift_scale;
mod slow_modes;
mod stretch;
mod thresholds;
mod warp;
mod widen;
mod wings;

pub use group_shift::GroupShift;
pub use hamiltonian::Hamiltonian;
pub use hyper::{Hyperparameters, JointScale};
pub use items::{ItemFlow, each_expansion};
pub use labelled_points::LabelledPoints;
pub use noncentred::Noncentred;
pub use noncentred_jump::NoncentredJump;
pub use ordered_overrelaxation::OrderedOverrelaxation;
pub use points::Points;
pub use realign::Realign;
pub use rejected_items::RejectedItems;
pub use shift_scale::{Reflection, affine};
pub use slow_modes::SlowModes;
pub use stretch::Stretch;
pub use thresholds::Thresholds;
pub use warp::{Companion, Field, Warp};
pub use widen::Widen;
pub use wings::Wings;
