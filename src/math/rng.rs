//! The random number generator, and how a seed is split into streams that never meet.

use rand::SeedableRng;

pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The stream for work that all chains share, such as pilot runs. It is no chain's.
pub fn shared_stream(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

/// One generator per chain, 2^192 draws apart. Chain `c` gets the same one whatever `chains` is.
pub fn streams(seed: u64, chains: usize) -> Vec<Rng> {
    let mut rng = shared_stream(seed);
    (0..chains)
        .map(|_| {
            rng.long_jump();
            rng.clone()
        })
        .collect()
}

/// Splits a generator off a stream, 2^128 draws long.
pub fn substream(rng: &mut Rng) -> Rng {
    let split = rng.clone();
    rng.jump();
    split
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_the_shared_stream_is_a_chains() {
        let (mut shared, chains) = (shared_stream(1), streams(1, 8));
        assert!((0..8).all(|_| !chains.contains(&substream(&mut shared))));
    }
}
