//! Vector kernels, special functions, random variates and small linear algebra. Knows no model.

pub mod draw;
pub mod interval;
pub mod linalg;
pub mod link;
pub mod normal;
pub mod rng;
pub mod simd;
pub mod truncated;

#[cfg(test)]
pub(crate) mod testing {
    use proptest::test_runner::{Config, RngSeed};

    /// Property tests are seeded, so that a failure can be repeated.
    pub fn seeded(cases: u32) -> Config {
        Config {
            cases,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        }
    }
}
