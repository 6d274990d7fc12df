//! Ordered over-relaxation (Neal 1998) for the few members whom the votes place most vaguely.
//!
//! Their conditionals are skewed, so one normal proposal moves them poorly and they would set the
//! worst ESS. Instead a short reversible chain is grown both ways from the member's position, which
//! has a random place in it. Such a chain is as likely from any of its places, so the member may
//! move to the place of opposite rank.

use super::context::Context;
use super::likelihood::{Expansion, temper};
use super::params::Params;
use super::paths::Paths;
use super::voting_record::{ItemLanes, VotingRecord, lowest_rows};
use crate::chains::Rng;
use crate::math::draw;
use crate::math::newton::{Newton, Relaxation};

/// The length of that chain.
const PLACES: usize = 8;

/// The share of the median member's information under which a member counts as vague.
const VAGUE: f64 = 0.2;

/// For each, the index of a path of one row, and that row's votes.
#[derive(Debug, Clone, Default)]
pub struct Laggards(Vec<(usize, VotingRecord)>);

impl Laggards {
    pub fn choose(context: &Context<'_>, paths: &Paths) -> Self {
        let lone = paths
            .rows
            .iter()
            .filter(|rows| rows.len() == 1)
            .map(|rows| rows.start);
        let records = lowest_rows(context.votes, lone, context.usual_information, VAGUE);
        let path =
            |record: &VotingRecord| paths.rows.partition_point(|rows| rows.start < record.row);
        Self(
            records
                .into_iter()
                .map(|record| (path(&record), record))
                .collect(),
        )
    }

    pub fn contains(&self, path: usize) -> bool {
        self.0.iter().any(|laggard| laggard.0 == path)
    }

    /// `relaxations` has an entry for every path.
    pub fn update(
        &self,
        context: &Context<'_>,
        paths: &Paths,
        relaxations: &[Relaxation],
        params: &mut Params,
        rng: &mut Rng,
    ) {
        if self.0.is_empty() {
            return;
        }
        let (dims, items) = (params.dims, ItemLanes::new(params));
        let (mut newton, mut step) = (Newton::default(), vec![0.0; dims]);
        for &(path, ref record) in &self.0 {
            // A state is x followed by the sums of its expansion.
            let state = |mut x: Vec<f64>| {
                let mut sums = record.expand(context.model, &items, &x);
                temper(&mut sums, dims, context.usual_information[record.row]);
                x.extend(sums);
                x
            };
            let expand = |state: &[f64], newton: &mut Newton| {
                paths.expand(
                    path,
                    &state[..dims],
                    |_| Expansion::new(&state[dims..], dims),
                    newton,
                )
            };
            let mut advance = |from: &Vec<f64>, rng: &mut Rng| {
                let (value, a) = (expand(from, &mut newton), relaxations[path].draw(rng));
                let there = newton.propose(a, &mut step, rng);
                let to = state(from.iter().zip(&step).map(|(x, step)| x + step).collect());
                let log_ratio =
                    expand(&to, &mut newton) - value + newton.log_density_back(a, &step) - there;
                if draw::accept(rng, log_ratio) {
                    to
                } else {
                    from.clone()
                }
            };
            let x = &mut params.x[record.row * dims..][..dims];
            let (place, mut chain) = (draw::index(rng, PLACES), vec![state(x.to_vec())]);
            for _ in 0..place {
                chain.insert(0, advance(&chain[0], rng));
            }
            for last in place..PLACES - 1 {
                chain.push(advance(&chain[last], rng));
            }
            // The sort is stable, so ties fall in one order from whichever place the chain grew.
            let mut order = Vec::from_iter(0..PLACES);
            order.sort_by(|&a, &b| chain[a][0].total_cmp(&chain[b][0]));
            let rank = order
                .iter()
                .position(|&k| k == place)
                .expect("it has a rank");
            x.copy_from_slice(&chain[order[PLACES - 1 - rank]][..dims]);
        }
    }
}
