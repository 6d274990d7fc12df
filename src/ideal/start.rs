//! A starting point: the leading singular vectors of the votes, by alternating least squares.
//!
//! Pooled chambers are nearly empty, and fitting them all at once can leave eras mirrored against
//! each other. So the fit begins with one roster and spreads in waves through shared members.

use nalgebra::DMatrix;

use super::votes::{Slab, Votes};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::streams;
use crate::math::simd::lanes::Chunk;
use crate::run::Watch;

/// Rounds on the first roster, and again on everything at the end.
const ROUNDS: usize = 8;

/// From this many waves on, every slab that touches a placed member joins.
const CAREFUL_WAVES: usize = 200;

/// Positions as (member, dimension), whitened. `member` gives each row's member.
pub fn singular_vectors(
    votes: &Votes,
    member: &[usize],
    dims: usize,
    watch: &Watch,
) -> Result<Vec<f64>> {
    let members = member.iter().max().map_or(0, |last| last + 1);
    let rng = &mut streams(0, 1)[0];
    let mut fit = Fit {
        votes,
        member,
        x: DMatrix::from_fn(dims, members, |_, _| draw::normal(rng)),
        placed: vec![false; members],
    };
    if let Some(largest) = votes.slabs.iter().max_by_key(|slab| slab.signs.len()) {
        largest
            .roster
            .iter()
            .for_each(|&row| fit.placed[member[row as usize]] = true);
    }
    let mut joined = vec![false; votes.slabs.len()];
    for wave in 0.. {
        let known = Vec::from_iter(votes.slabs.iter().map(|slab| fit.share_placed(slab)));
        let waiting = known.iter().zip(&joined).filter(|(_, joined)| !**joined);
        let best = waiting.fold(0.0, |best: f64, (&share, _)| best.max(share));
        if best == 0.0 {
            break;
        }
        let enough = if wave < CAREFUL_WAVES {
            0.5 * best
        } else {
            f64::MIN_POSITIVE
        };
        joined
            .iter_mut()
            .zip(known)
            .for_each(|(joined, share)| *joined |= share >= enough);
        if wave == 0 {
            (1..ROUNDS).try_for_each(|_| fit.round(&joined, watch))?;
        }
        fit.round(&joined, watch)?;
    }
    (0..ROUNDS / 2).try_for_each(|_| fit.round(&joined, watch))?;
    Ok(fit.x.data.into())
}

struct Fit<'a> {
    votes: &'a Votes,
    member: &'a [usize],
    x: DMatrix<f64>,
    placed: Vec<bool>,
}

impl Fit<'_> {
    fn share_placed(&self, slab: &Slab) -> f64 {
        let placed = slab
            .roster
            .iter()
            .filter(|&&row| self.placed[self.member[row as usize]]);
        placed.count() as f64 / slab.roster.len().max(1) as f64
    }

    /// Regresses the joined slabs' items on the placed members, and then members on those items.
    /// The dimensions are kept uncorrelated, so each is regressed on its own.
    fn round(&mut self, joined: &[bool], watch: &Watch) -> Result<()> {
        let mut sums = DMatrix::<f64>::zeros(self.x.nrows(), self.x.ncols());
        let mut weights = sums.clone();
        for (slab, _) in self
            .votes
            .slabs
            .iter()
            .zip(joined)
            .filter(|(_, joined)| **joined)
        {
            watch.check()?;
            let roster = Vec::from_iter(slab.roster.iter().map(|&row| self.member[row as usize]));
            let placed = Vec::from_iter(roster.iter().map(|&i| f64::from(self.placed[i])));
            for dim in 0..self.x.nrows() {
                let x = Vec::from_iter(roster.iter().map(|&i| self.x[(dim, i)]));
                let mut totals = vec![[0.0; 2]; roster.len()];
                for index in 0..slab.items.len() {
                    // An answer's score, from −1 to 1, and whether it was given.
                    let step = 2.0 / (self.votes.categories(slab.items.start + index) - 1) as f64;
                    let answer = |place| {
                        let cell = f64::from(Chunk::at(slab.signs_of(index), place));
                        let given = f64::from(cell != 0.0);
                        (cell.max(0.0) * step - given, given)
                    };
                    let [mut n, mut sx, mut sxx, mut sy, mut sxy] = [1e-9; 5];
                    for (place, (x, placed)) in x.iter().zip(&placed).enumerate() {
                        let (y, given) = answer(place);
                        let (y, given) = (y * placed, given * placed);
                        (n, sx, sxx) = (n + given, sx + given * x, sxx + given * x * x);
                        (sy, sxy) = (sy + y, sxy + x * y);
                    }
                    let slope = (sxy - sx * sy / n) / (sxx - sx * sx / n + 0.1);
                    let level = (sy - slope * sx) / n;
                    for (place, [sum, weight]) in totals.iter_mut().enumerate() {
                        let (y, given) = answer(place);
                        *sum += slope * (y - given * level);
                        *weight += given * slope * slope;
                    }
                }
                for (&i, [sum, weight]) in roster.iter().zip(totals) {
                    sums[(dim, i)] += sum;
                    weights[(dim, i)] += weight;
                }
            }
        }
        for i in (0..self.x.ncols()).filter(|&i| weights[(0, i)] > 0.0) {
            self.placed[i] = true;
            (0..self.x.nrows())
                .for_each(|dim| self.x[(dim, i)] = sums[(dim, i)] / (weights[(dim, i)] + 0.1));
        }
        self.whiten();
        Ok(())
    }

    /// Gram–Schmidt over the placed members, after centring.
    fn whiten(&mut self) {
        let placed = Vec::from_iter((0..self.x.ncols()).filter(|&i| self.placed[i]));
        let mean = |f: &dyn Fn(usize) -> f64| {
            placed.iter().map(|&i| f(i)).sum::<f64>() / placed.len() as f64
        };
        let x = &mut self.x;
        for dim in 0..x.nrows() {
            let centre = mean(&|i| x[(dim, i)]);
            placed.iter().for_each(|&i| x[(dim, i)] -= centre);
            for earlier in 0..dim {
                let overlap = mean(&|i| x[(dim, i)] * x[(earlier, i)]);
                placed
                    .iter()
                    .for_each(|&i| x[(dim, i)] -= overlap * x[(earlier, i)]);
            }
            let sd = mean(&|i| x[(dim, i)].powi(2)).sqrt().max(1e-6);
            placed.iter().for_each(|&i| x[(dim, i)] /= sd);
        }
    }
}
