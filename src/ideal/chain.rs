//! One chain of the ideal-point sampler: its start and its sweep.

use std::sync::Arc;

use super::axes::{Window, each_expansion};
use super::carried::{Carried, Uncentred};
use super::clustered::Clustered;
use super::context::Context;
use super::gaussian::Gaussian;
use super::items::Items;
use super::likelihood::Expansions;
use super::params::{ItemModel, Params};
use super::paths::Paths;
use super::votes::Votes;
use super::warp::Warp;
use super::{bloc_gauge, gauge, start};
use crate::blocs::{self, Blocs, Design, Schedule};
use crate::chains::{Rng, Watch, each, streams};
use crate::error::{Error, Result};
use crate::math::draw;
use crate::trace::{Chain, Draw, Layout, Phase};

/// The sd of the noise added to each chain's start, where x has sd 1.
const DISPERSION: f64 = 0.5;

pub enum PointPrior {
    Gaussian(Arc<Paths>),
    Blocs(blocs::Prior, Arc<Design>, Schedule),
}

pub struct Model {
    pub votes: Votes,
    pub items: ItemModel,
    pub points: PointPrior,
}

#[derive(Debug, Clone)]
enum Level {
    Gaussian(Gaussian),
    Clustered(Box<Clustered>),
}

pub struct IdealChain {
    pub(super) model: Arc<Model>,
    pub(super) params: Params,
    /// The orientation of x in which the items' axes are kept.
    reference: Vec<f64>,
    pub(super) items: Items,
    window: Window,
    level: Level,
    usual_information: Vec<f64>,
    warp: Warp,
    uncentred: Uncentred,
    likelihood: Expansions,
    rng: Rng,
}

impl IdealChain {
    pub fn start(model: Model, seed: u64, chains: usize, watch: &Watch) -> Result<Vec<Self>> {
        let member = match &model.points {
            PointPrior::Gaussian(paths) => paths
                .rows
                .iter()
                .enumerate()
                .flat_map(|(i, rows)| vec![i; rows.len()])
                .collect(),
            PointPrior::Blocs(..) => Vec::from_iter(0..model.votes.rows),
        };
        let dims = model.items.dims;
        let centre = start::singular_vectors(&model.votes, &member, dims, watch)?;
        let model = Arc::new(model);
        each(
            streams(seed, chains).into_iter().enumerate(),
            watch,
            |(index, mut rng)| {
                let own = Vec::from_iter(
                    centre
                        .iter()
                        .map(|x| x + DISPERSION * draw::normal(&mut rng)),
                );
                let x = member
                    .iter()
                    .flat_map(|i| &own[i * dims..][..dims])
                    .copied()
                    .collect();
                Self::new(model.clone(), x, index, rng, watch)
            },
        )
    }

    fn new(
        model: Arc<Model>,
        x: Vec<f64>,
        index: usize,
        mut rng: Rng,
        watch: &Watch,
    ) -> Result<Self> {
        let (votes, dims) = (&model.votes, model.items.dims);
        let context = Context {
            votes,
            model: &model.items,
            phase: Phase::Sampling,
            watch,
            usual_information: &[],
        };
        let mut params = Params {
            dims,
            x,
            items: vec![0.0; votes.items() * (dims + 1)],
        };
        for _ in 0..6 {
            each_expansion(
                &context,
                &params.clone(),
                &mut params.items,
                |theta, newton| {
                    theta
                        .iter_mut()
                        .zip(newton.step())
                        .for_each(|(value, step)| *value += step);
                },
            )?;
        }
        let (mut items, mut window) = (Items::new(votes, dims, &mut rng), Window::new(&params));
        window.observe(&context, &params)?;
        window.set_axes(&mut items, &mut rng);
        let level = match &model.points {
            PointPrior::Gaussian(paths) => Level::Gaussian(Gaussian::new(paths.clone())),
            PointPrior::Blocs(prior, design, schedule) => {
                let count = Blocs::dispersed_count(prior, index);
                let blocs = Blocs::new(
                    *prior,
                    design.clone(),
                    *schedule,
                    &params.x,
                    count,
                    &mut rng,
                );
                Level::Clustered(Box::new(Clustered::new(blocs, votes)))
            }
        };
        Ok(Self {
            reference: params.x.clone(),
            window: Window::new(&params),
            likelihood: Expansions::default(),
            usual_information: Vec::new(),
            warp: Warp::default(),
            uncentred: Uncentred::default(),
            model,
            params,
            items,
            level,
            rng,
        })
    }

    /// The items flow in the reference's orientation. That depends on x alone, which the flow
    /// leaves alone, so it is exact; and the axes stay apt however x rotates.
    fn flow_items(&mut self, context: &Context<'_>) -> Result<()> {
        let rotation = self.params.rotation_to(&self.reference);
        rotation
            .iter()
            .for_each(|rotation| self.params.rotate(rotation));
        self.items.flow(context, &mut self.params)?;
        if let Phase::Warmup { sweep, of } = context.phase {
            self.window.observe(context, &self.params)?;
            if [32, 16, 8, 4, 2, 1]
                .iter()
                .any(|part| of / part == sweep + 1 && sweep >= 4)
            {
                self.window.set_axes(&mut self.items, &mut self.rng);
                self.window = Window::new(&self.params);
                self.reference.clone_from(&self.params.x);
            }
        }
        rotation
            .iter()
            .for_each(|rotation| self.params.rotate(&rotation.transpose()));
        Ok(())
    }
}

impl Chain for IdealChain {
    fn layout(&self) -> Layout {
        let (items, dims) = (self.model.votes.items(), self.params.dims);
        let second = match &self.level {
            Level::Gaussian(_) => Layout::default(),
            Level::Clustered(level) => level.blocs.layout(),
        };
        Layout {
            x: self.params.x.len(),
            alpha: items,
            beta: items * dims,
            ..second
        }
    }

    fn useful_threads(&self) -> usize {
        self.model.votes.parts.len()
    }

    fn sweep(&mut self, phase: Phase, watch: &Watch) -> Result<()> {
        let model = self.model.clone();
        let usual_information = self.usual_information.clone();
        let context = &Context {
            votes: &model.votes,
            model: &model.items,
            phase,
            watch,
            usual_information: &usual_information,
        };
        self.flow_items(context)?;
        let (params, likelihood, rng) = (&mut self.params, &mut self.likelihood, &mut self.rng);
        likelihood.evaluate(context, &params.x, &params.items, self.warp.is_ready())?;
        // The kernels can take a NaN for a vote that is certain, so the state is checked as well.
        if !(likelihood.total() + params.items.iter().chain(&params.x).sum::<f64>()).is_finite() {
            return Err(Error::Numerical(
                "the likelihood overflowed; are the priors' scales extreme?".into(),
            ));
        }
        if phase.is_warmup() && !phase.is_settling() {
            likelihood.track_information(&mut self.usual_information);
        }
        match &mut self.level {
            Level::Gaussian(level) => {
                // Over several periods the warp gains no more than it costs.
                if level.paths.periods == 1 {
                    self.warp
                        .update(context, params, likelihood, &*level.paths, rng)?;
                }
                level.update_points(context, params, likelihood, rng)?;
                gauge::update(context, &level.paths, params, rng);
            }
            Level::Clustered(level) => {
                level.blocs.update(&params.x, rng, watch)?;
                let carried = Carried::new(&mut level.blocs);
                self.warp
                    .update(context, params, likelihood, carried, rng)?;
                let carried = Carried::new(&mut level.blocs);
                self.uncentred
                    .update(context, params, likelihood, carried, rng)?;
                level.update_points(context, params, likelihood, rng)?;
                bloc_gauge::update(context.model, &mut level.blocs, params, rng);
            }
        }
        Ok(())
    }

    fn record(&self, draw: Draw<'_>) {
        let dims = self.params.dims;
        draw.x.copy_from_slice(&self.params.x);
        for (theta, &item) in self.params.each_item().zip(&self.model.votes.order) {
            draw.alpha[item as usize] = theta[0] as f32;
            (0..dims).for_each(|k| draw.beta[item as usize * dims + k] = theta[k + 1] as f32);
        }
        if let Level::Clustered(level) = &self.level {
            level.blocs.record(draw);
        }
    }
}
