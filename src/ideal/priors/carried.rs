//! The bloc parameters that move together with x, in the warp and in the noncentred and Hamiltonian
//! moves: each log σ, the coefficients, and the large groups' log η.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::cells::{Cells, Cloud};
use crate::blocs::moments::Moments;
use crate::blocs::widths::EXTRA_SD;
use crate::blocs::{Blocs, Scales};
use crate::ideal::likelihood::Expansions;
use crate::ideal::moves::{Companion, Field};
use crate::mcmc::newton::Newton;

/// With more non-zero coefficients than this, only the intercepts move. The move changes neither
/// the labels nor which coefficients are zero, so it may depend on them.
const MAX_CARRIED: usize = 30;

/// The η of this many of the largest groups move, if they have this many members.
const MAX_GROUPS: usize = 10;
const LEAST_GROUP: usize = 5;

/// A shift holds each log σ, then the coefficients, and then the log η.
pub struct Carried<'a> {
    blocs: &'a mut Blocs,
    cells: Cells,
    /// The index of each σ that moves.
    sigmas: Vec<usize>,
    /// For each slot, the place of its σ among those.
    sigma_places: Vec<usize>,
    /// The (slot, column) of each coefficient that moves.
    coefficients: Vec<(usize, usize)>,
    /// Each slot's stretch of `coefficients`.
    runs: Vec<Range<usize>>,
    /// The groups whose η moves.
    groups: Vec<usize>,
}

/// A member's normal law after a shift, and its derivatives by the places in the shift.
#[derive(Default)]
struct Law {
    mean: f64,
    sd: f64,
    of_mean: Vec<(usize, f64)>,
    of_log_sd: Vec<(usize, f64)>,
}

/// Each cell's normal law, whose mean is linear in the coefficients that move.
pub struct Regression<'a> {
    pub scales: &'a Scales,
    /// Each member's.
    pub cells: &'a [usize],
    pub means: DVector<f64>,
    pub precisions: Vec<f64>,
    /// Cell × coefficient.
    pub loadings: DMatrix<f64>,
    pub gamma: DVector<f64>,
    /// Each coefficient's column of the design.
    pub columns: Vec<usize>,
}

impl<'a> Carried<'a> {
    pub fn new(blocs: &'a mut Blocs) -> Self {
        let mut coefficients = Vec::new();
        for (slot, bloc) in blocs
            .slots
            .iter()
            .enumerate()
            .filter(|(_, bloc)| bloc.size > 0)
        {
            coefficients.extend(
                (0..bloc.gamma.len())
                    .filter(|&k| bloc.gamma[k] != 0.0)
                    .map(|k| (slot, k)),
            );
        }
        if coefficients.len() > MAX_CARRIED {
            coefficients.retain(|&(_, k)| k == 0);
        }
        let start = |slot| coefficients.partition_point(|&(other, _)| other < slot);
        let runs = (0..blocs.slots.len())
            .map(|slot| start(slot)..start(slot + 1))
            .collect();
        let occupied = (0..blocs.slots.len()).filter(|&slot| blocs.slots[slot].size > 0);
        let mut sigmas = Vec::from_iter(occupied.map(|slot| blocs.sigma_index(slot)));
        sigmas.dedup();
        let place = |slot| sigmas.partition_point(|&index| index < blocs.sigma_index(slot));
        let sizes = &blocs.design.groups.members;
        let mut groups =
            Vec::from_iter((0..sizes.len()).filter(|&l| sizes[l].len() >= LEAST_GROUP));
        groups.sort_by_key(|&group| std::cmp::Reverse(sizes[group].len()));
        groups.truncate(MAX_GROUPS);
        Self {
            cells: Cells::of(blocs),
            sigma_places: (0..blocs.slots.len()).map(place).collect(),
            sigmas,
            blocs,
            coefficients,
            runs,
            groups,
        }
    }

    /// The place in a shift of the first log η.
    fn first_group(&self) -> usize {
        self.sigmas.len() + self.coefficients.len()
    }

    /// Each σ after `shift`.
    fn shifted_sigmas(&self, shift: &[f64]) -> Vec<f64> {
        self.sigmas
            .iter()
            .zip(shift)
            .map(|(&index, log)| self.blocs.slots[index].sigma * log.exp())
            .collect()
    }

    /// Every group's log η after `shift`.
    fn shifted_extras(&self, shift: &[f64]) -> Vec<f64> {
        let mut logs = self.blocs.widths.logs().to_vec();
        let steps = self.groups.iter().zip(&shift[self.first_group()..]);
        steps.for_each(|(&group, step)| logs[group] += step);
        logs
    }

    /// Passes `visit` each cell, with its members' law after `shift`.
    fn each_law(&self, shift: &[f64], mut visit: impl FnMut(usize, &Law)) {
        let (blocs, sigmas, mut law) = (&*self.blocs, self.shifted_sigmas(shift), Law::default());
        let mut extras = self.shifted_extras(shift);
        extras.iter_mut().for_each(|log| *log = (2.0 * *log).exp());
        for (cell, &member) in self.cells.firsts.iter().enumerate() {
            let (slot, z) = (blocs.label(member), blocs.design.row(member));
            let loading = |index: usize| (self.sigmas.len() + index, z[self.coefficients[index].1]);
            law.of_mean.clear();
            law.of_mean.extend(self.runs[slot].clone().map(loading));
            let change: f64 = law.of_mean.iter().map(|&(at, z)| z * shift[at]).sum();
            law.mean = blocs.own_mean(member) + change;
            let (groups, place) = (blocs.design.groups.of(member), self.sigma_places[slot]);
            let square = 1.0 + groups.iter().map(|&group| extras[group]).sum::<f64>();
            law.sd = sigmas[place] * square.sqrt();
            law.of_log_sd.clear();
            law.of_log_sd.push((place, 1.0));
            for (&group, at) in self.groups.iter().zip(self.first_group()..) {
                law.of_log_sd.extend(
                    groups
                        .contains(&group)
                        .then(|| (at, extras[group] / square)),
                );
            }
            visit(cell, &law);
        }
    }

    /// Adds the expansion of the log prior of the shifted parameters, from place `first` on.
    fn expand_prior(&self, shift: &[f64], first: usize, newton: &mut Newton) -> f64 {
        let (scales, mut value, skip) = (&self.blocs.scales, 0.0, self.sigmas.len());
        for (sigma, at) in self.shifted_sigmas(shift).into_iter().zip(first..) {
            let (gradient, curvature) = scales.sigma_gradient(sigma * sigma);
            value += scales.log_sigma(sigma);
            newton.gradient[at] -= gradient;
            *newton.precision.at_mut(at, at) += curvature.max(1.0);
        }
        for ((&(slot, k), shift), at) in self
            .coefficients
            .iter()
            .zip(&shift[skip..])
            .zip(first + skip..)
        {
            let gamma = self.blocs.slots[slot].gamma[k] + shift;
            value += scales.log_slab(k, gamma);
            newton.gradient[at] -= scales.slab_gradient(k, gamma);
            *newton.precision.at_mut(at, at) +=
                scales.slab_gradient(k, gamma) / (scales.standard(k, gamma) * scales.of(k));
        }
        let widths = &self.blocs.widths;
        for (&group, at) in self.groups.iter().zip(self.first_group()..) {
            let standard = widths.standard(widths.logs()[group] + shift[at]);
            value += newton.add_residual(standard, &[(first + at, EXTRA_SD.recip())]);
        }
        value
    }

    /// The prior on x as a function of the coefficients alone.
    pub fn regression(&self) -> Regression<'_> {
        let (cells, skip) = (self.cells.firsts.len(), self.sigmas.len());
        let gamma = (self.coefficients.iter()).map(|&(slot, k)| self.blocs.slots[slot].gamma[k]);
        let mut regression = Regression {
            scales: &self.blocs.scales,
            cells: &self.cells.of_member,
            means: DVector::zeros(cells),
            precisions: vec![0.0; cells],
            loadings: DMatrix::zeros(cells, self.coefficients.len()),
            gamma: DVector::from_vec(gamma.collect()),
            columns: self.coefficients.iter().map(|&(_, k)| k).collect(),
        };
        self.each_law(&vec![0.0; self.size()], |cell, law| {
            (regression.means[cell], regression.precisions[cell]) = (law.mean, law.sd.powi(-2));
            (law.of_mean.iter()).for_each(|&(at, z)| regression.loadings[(cell, at - skip)] = z);
        });
        regression
    }

    /// Takes the `gamma` of that.
    pub fn set_coefficients(&mut self, gamma: &[f64]) {
        for (&(slot, k), &value) in self.coefficients.iter().zip(gamma) {
            self.blocs.slots[slot].gamma[k] = value;
        }
    }

    /// Applies `shift` to x, with the residuals (x − mean)/sd fixed.
    pub fn carry(&self, x: &mut [f64], shift: &[f64]) {
        let mut maps = Vec::new();
        self.each_law(shift, |cell, law| {
            let member = self.cells.firsts[cell];
            let growth = law.sd / self.blocs.own_sigma(member);
            maps.push([self.blocs.own_mean(member), growth, law.mean]);
        });
        for (x, &cell) in x.iter_mut().zip(&self.cells.of_member) {
            let [old, growth, new] = maps[cell];
            *x = new + growth * (*x - old);
        }
    }

    /// The log posterior after `shift`, and its expansion, with the residuals (x − mean)/sd fixed.
    pub fn expand_noncentred(
        &self,
        x: &[f64],
        likelihood: &Expansions,
        shift: &[f64],
    ) -> (f64, Newton) {
        let (mut newton, mut derivatives) = (Newton::default(), Vec::new());
        newton.reset(shift.len(), shift.len() - 1);
        let (moments, mut sums) = (
            Moments::of(&self.blocs.scales, x),
            vec![[0.0; 2]; shift.len()],
        );
        // Each cell's x, weighted by 1, by the slope in x, and by the information.
        let empty = |&first: &usize| [Cloud::about(x[first]); 3];
        let (mut clouds, tilt) = (
            Vec::from_iter(self.cells.firsts.iter().map(empty)),
            moments.tilt(),
        );
        for (member, (&x, &cell)) in x.iter().zip(&self.cells.of_member).enumerate() {
            let votes = likelihood.row(member);
            let weights = [
                1.0,
                votes.gradient[0] + tilt.slope(x),
                votes.information[0] + 1e-18,
            ];
            (clouds[cell].iter_mut().zip(weights)).for_each(|(cloud, weight)| cloud.add(x, weight));
        }
        self.each_law(shift, |cell, law| {
            let [members, slopes, information] = clouds[cell];
            // What a member at x moves by, times `scale`.
            let velocities = |x: f64, scale: f64| {
                let stretch = move |&(at, slope): &(usize, f64)| (at, slope * (x - law.mean));
                let all = law
                    .of_log_sd
                    .iter()
                    .map(stretch)
                    .chain(law.of_mean.iter().copied());
                all.map(move |(at, velocity)| (at, scale * velocity))
            };
            for (x, weight) in information.stand_ins() {
                derivatives.clear();
                derivatives.extend(velocities(x, weight.sqrt()));
                newton.add_residual(0.0, &derivatives);
            }
            for (x, weight) in members.stand_ins() {
                for (at, velocity) in velocities(x, weight) {
                    sums[at] = [sums[at][0] + velocity, sums[at][1] + velocity * x];
                }
            }
            let [total, moment] = [slopes.weight, slopes.sum_about(law.mean)];
            law.of_mean
                .iter()
                .for_each(|&(at, z)| newton.gradient[at] += z * total);
            (law.of_log_sd.iter()).for_each(|&(at, slope)| newton.gradient[at] += slope * moment);
        });
        moments.curvature(&sums, |direction| _ = newton.add_residual(0.0, direction));
        (
            likelihood.total() + moments.log_factor() + self.expand_prior(shift, 0, &mut newton),
            newton,
        )
    }
}

impl Companion for Carried<'_> {
    fn size(&self) -> usize {
        self.first_group() + self.groups.len()
    }

    fn expand(&self, field: &Field, x: &[f64], shift: &[f64], newton: &mut Newton) -> f64 {
        let (first, moments) = (field.knots.len(), Moments::of(&self.blocs.scales, x));
        let mut value = self.expand_prior(shift, first, newton) + moments.log_factor();
        let (mut derivatives, mut sums) = (Vec::new(), vec![[0.0; 2]; first]);
        let (tilt, parts) = (
            moments.tilt(),
            self.cells.parted(x, first, |row| field.segment[row]),
        );
        let mut parts = parts.iter().peekable();
        self.each_law(shift, |cell, law| {
            while let Some(&(member, cloud)) =
                parts.next_if(|part| self.cells.of_member[part.0] == cell)
            {
                for (x, weight) in cloud.stand_ins() {
                    let root = weight.sqrt() / law.sd;
                    let residual = (x - law.mean) * root;
                    derivatives.clear();
                    for (k, hat) in field.hats(member, x, 1.0) {
                        derivatives.push((k, hat * root));
                        newton.gradient[k] += weight * hat * tilt.slope(x);
                        sums[k] = [sums[k][0] + weight * hat, sums[k][1] + weight * hat * x];
                    }
                    derivatives.extend(placed(&law.of_log_sd, first, -residual));
                    derivatives.extend(placed(&law.of_mean, first, -root));
                    value += newton.add_residual(residual, &derivatives);
                }
                value -= cloud.weight * law.sd.ln();
                placed(&law.of_log_sd, first, cloud.weight)
                    .for_each(|(at, slope)| newton.gradient[at] -= slope);
                derivatives.clear();
                derivatives.extend(field.slopes(member, cloud.weight.sqrt()));
                derivatives.extend(placed(&law.of_log_sd, first, -cloud.weight.sqrt()));
                newton.add_residual(0.0, &derivatives);
            }
        });
        moments.curvature(&sums, |direction| _ = newton.add_residual(0.0, direction));
        value
    }

    fn accept(&mut self, shift: &[f64]) {
        for (sigma, &index) in self.shifted_sigmas(shift).into_iter().zip(&self.sigmas) {
            self.blocs.set_sigma(index, sigma);
        }
        for (&(slot, k), shift) in self.coefficients.iter().zip(&shift[self.sigmas.len()..]) {
            self.blocs.slots[slot].gamma[k] += shift;
        }
        if !self.groups.is_empty() {
            self.blocs.set_extras(self.shifted_extras(shift));
        }
    }
}

/// `derivatives` times `scale`, for a shift that begins at place `first`.
fn placed(
    derivatives: &[(usize, f64)],
    first: usize,
    scale: f64,
) -> impl Iterator<Item = (usize, f64)> {
    (derivatives.iter()).map(move |&(at, value)| (first + at, scale * value))
}
