//! The three exact moves of the probit sampler.

mod gibbs;
mod hamiltonian;
mod independence;

pub use gibbs::Gibbs;
pub use hamiltonian::Hamiltonian;
pub use independence::Independence;
