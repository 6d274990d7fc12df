//! The exact moves of variable selection.

mod flow;
mod jumps;
mod newton;
mod rescale;
mod shear;

pub use flow::StickyZigZag;
pub use jumps::{AddDelete, Swap};
pub use rescale::Rescale;
pub use shear::Shear;
