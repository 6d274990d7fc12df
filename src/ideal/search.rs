//! Searches for the posterior's best modes before the chains start.
//!
//! Where parties vote as one, several orders of them can each be a local mode, and no sampler that
//! moves in small steps leaves a poor one. The votes' leading singular vectors often lie in one. So
//! short runs start from many different mixtures of the first few vectors, and those that fit worst
//! drop out in rounds (successive halving). This chooses starts alone, so exactness is untouched.

use nalgebra::DMatrix;

use super::context::Context;
use super::params::Params;
use super::{Ideal, Paths, PointPrior, singular_vectors};
use crate::error::Result;
use crate::math::draw;
use crate::math::rng::{Rng, shared_stream, substream};
use crate::run::{Chain, Phase, Watch, each};

/// Starts mix this many more singular vectors than there are dimensions.
const SPARE_VECTORS: usize = 3;

/// The sd of the noise added to each start, where x has sd 1.
const DISPERSION: f64 = 0.5;

/// On a line, if half of the first scouts fit like the best, no more are sent.
const FIRST_SCOUTS: usize = 10;
const ALL_SCOUTS: usize = 40;

/// How many scouts take part in a round, their sweeps of warm-up, and the sweeps that are scored.
type Round = [usize; 3];
const FIRST_ROUND: Round = [ALL_SCOUTS, 18, 6];
const SHORT_SEARCH: &[Round] = &[[4, 20, 20]];
const LONG_SEARCH: &[Round] = &[[14, 30, 15], [7, 40, 60]];

struct Scout {
    chain: Chain<Ideal<Paths>>,
    /// The mean log likelihood, given the selection of items.
    score: f64,
}

/// States from every mode that fits about as well as the best. Any few of the first ones span them.
pub fn best_starts(model: &Ideal<Paths>, seed: u64, watch: &Watch) -> Result<Vec<Params>> {
    let (member, dims) = (model.points.row_members(), model.items.dims);
    let count = (dims + SPARE_VECTORS)
        .min(member[member.len() - 1])
        .max(dims);
    let vectors = singular_vectors(&model.votes, &member, count, watch)?;
    let vectors = DMatrix::from_vec(count, vectors.len() / count, vectors);
    let mut shared = shared_stream(seed);
    let mut send = |indices: std::ops::Range<usize>| {
        let jobs = indices.map(|index| (index, substream(&mut shared)));
        each(jobs, watch, |(index, mut rng)| {
            let own = mixture(&vectors, dims, index % 5 > 0, &mut rng);
            let x = member
                .iter()
                .flat_map(|&i| own.column(i).data.into_slice())
                .copied()
                .collect();
            Scout::run(
                model,
                model.chain_at(model.items_fitted_to(x, watch)?, index, rng),
                FIRST_ROUND,
                watch,
            )
        })
    };
    // About the sd of the log likelihood within one mode.
    let noise = ((member.len() * dims + model.votes.items() * (dims + 1)) as f64 / 2.0).sqrt();
    let mut scouts = send(0..FIRST_SCOUTS)?;
    rank(&mut scouts);
    let is_clear = dims == 1 && scouts[0].score - scouts[FIRST_SCOUTS / 2 - 1].score < 4.0 * noise;
    if !is_clear {
        scouts.extend(send(FIRST_SCOUTS..ALL_SCOUTS)?);
    }
    for &round in if is_clear { SHORT_SEARCH } else { LONG_SEARCH } {
        rank(&mut scouts);
        scouts.truncate(round[0]);
        scouts = each(scouts, watch, |scout| {
            Scout::run(model, scout.chain, round, watch)
        })?;
    }
    rank(&mut scouts);
    let least = scouts[0].score - noise;
    scouts.retain(|scout| scout.score >= least);
    let from_both_ends = (0..scouts.len()).map(|k| {
        if k % 2 == 0 {
            k / 2
        } else {
            scouts.len() - 1 - k / 2
        }
    });
    Ok(from_both_ends
        .map(|k| scouts[k].chain.state.position.params().clone())
        .collect())
}

/// The leading `dims` of `vectors`, or as many orthogonal mixtures of them all, with noise.
fn mixture(vectors: &DMatrix<f64>, dims: usize, is_random: bool, rng: &mut Rng) -> DMatrix<f64> {
    let weights = match is_random {
        true => DMatrix::from_fn(vectors.nrows(), dims, |_, _| draw::normal(rng))
            .qr()
            .q(),
        false => DMatrix::identity(vectors.nrows(), dims),
    };
    weights
        .tr_mul(vectors)
        .map(|x| x + DISPERSION * draw::normal(rng))
}

/// Mirrors whole periods, so that those who stay on face as they did before. The likelihood hardly
/// tells a mirrored run of periods from the right one, and no chain turns it back.
fn align_periods(model: &Ideal<Paths>, params: &mut Params) {
    let (paths, member) = (&model.points, model.points.row_members());
    let mut periods = vec![Vec::new(); paths.era.len()];
    (0..member.len()).for_each(|row| periods[paths.row_period[row]].push(row));
    // Each member's recent positions, with more weight on the later ones.
    let mut recent: Vec<Option<f64>> = vec![None; paths.rows.len()];
    let (mut sign, mut signs) = (1.0, Vec::new());
    for rows in periods {
        let pairs = rows
            .iter()
            .filter_map(|&row| Some((recent[member[row]]?, params.x[row])));
        let [n, a, b, ab] = pairs.fold([0.0; 4], |[n, sa, sb, sab], (a, b)| {
            [n + 1.0, sa + a, sb + b, sab + a * b]
        });
        if n >= 3.0 {
            sign = (n * ab - a * b).signum();
        }
        for row in rows {
            params.x[row] *= sign;
            let own = &mut recent[member[row]];
            *own = Some(own.map_or(params.x[row], |before| (before + params.x[row]) / 2.0));
        }
        signs.push(sign);
    }
    let sources = Vec::from_iter(params.sources());
    for (item, theta) in sources.into_iter().zip(params.each_item_mut()) {
        theta[1] *= signs[paths.item_periods[model.votes.order[item] as usize][0]];
    }
}

fn rank(scouts: &mut [Scout]) {
    scouts.sort_by(|a, b| b.score.total_cmp(&a.score));
}

impl Scout {
    fn run(
        model: &Ideal<Paths>,
        mut chain: Chain<Ideal<Paths>>,
        [_, warmup, sweeps]: Round,
        watch: &Watch,
    ) -> Result<Self> {
        if model.points.era.len() > 1 && model.items.dims == 1 {
            align_periods(model, chain.state.position.params_mut());
        }
        chain.warm_up(model, warmup, watch)?;
        let (mut fit, mut drawn, items) = (0.0, 0.0, model.votes.items() as f64);
        for _ in 0..sweeps {
            chain.sweep(model, Phase::Sampling, watch)?;
            let context = Context {
                usual_information: &chain.state.usual_information,
                ..Context::plain(&model.votes, &model.items, watch)
            };
            let (params, likelihood) = chain.state.position.evaluated(&context)?;
            fit += likelihood.of_votes_cast(&model.votes) / sweeps as f64;
            drawn += params.each_item().len() as f64 / sweeps as f64;
        }
        // The items drawn for each one kept estimate 1/P(contested | x).
        Ok(Self {
            chain,
            score: fit + items * (drawn / items).ln(),
        })
    }
}
