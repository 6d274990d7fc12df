//! The covariates.

use std::collections::HashMap;

use crate::math::simd::lanes::LANES;

/// Sixteen members' values.
pub type Block = [f64; LANES];

/// `values` in blocks, the last of which is filled out with zeros.
pub fn padded(values: &[f64]) -> Vec<Block> {
    let mut blocks = vec![[0.0; LANES]; values.len().div_ceil(LANES)];
    blocks.as_flattened_mut()[..values.len()].copy_from_slice(values);
    blocks
}

/// A column of ones and then the covariates, held both by member and by block of members.
#[derive(Debug, Default)]
pub struct Design {
    pub members: usize,
    pub columns: usize,
    by_member: Vec<f64>,
    /// (block, column).
    by_block: Vec<Block>,
    pub levels: Vec<Level>,
    pub groups: Groups,
    /// For each member, a number shared by all with the same covariates and groups.
    pub patterns: Vec<usize>,
    pub pattern_count: usize,
}

/// The levels of every factor, the reference levels too.
#[derive(Debug, Default)]
pub struct Groups {
    factors: usize,
    /// (member, factor).
    by_member: Vec<usize>,
    pub members: Vec<Vec<usize>>,
}

impl Groups {
    /// `by_member` is member × factor, and numbers the groups of all factors together.
    pub fn new(by_member: Vec<usize>, factors: usize) -> Self {
        let mut members = vec![Vec::new(); by_member.iter().max().map_or(0, |last| last + 1)];
        for (cell, &group) in by_member.iter().enumerate() {
            members[group].push(cell / factors);
        }
        Self {
            factors,
            by_member,
            members,
        }
    }

    #[inline(always)]
    pub fn of(&self, member: usize) -> &[usize] {
        &self.by_member[member * self.factors..][..self.factors]
    }
}

/// A column with two values, such as a party's dummy.
#[derive(Debug)]
pub struct Level {
    pub column: usize,
    /// Those with the higher value.
    pub members: Vec<usize>,
    pub low: f64,
    pub high: f64,
}

impl Level {
    fn of(column: usize, by_member: &[f64], columns: usize) -> Option<Self> {
        let values = by_member[column..].iter().step_by(columns).copied();
        let (low, high) = (
            values.clone().reduce(f64::min)?,
            values.clone().reduce(f64::max)?,
        );
        let members = values
            .clone()
            .enumerate()
            .filter(|&(_, value)| value == high)
            .map(|(member, _)| member)
            .collect();
        (low < high
            && values
                .into_iter()
                .all(|value| value == low || value == high))
        .then_some(Self {
            column,
            members,
            low,
            high,
        })
    }
}

impl Design {
    /// `covariates` is member × covariate, without the intercept.
    pub fn new(covariates: &[f64], groups: Groups, members: usize) -> Self {
        let columns = covariates.len() / members + 1;
        let mut by_member = Vec::with_capacity(members * columns);
        let mut by_block = vec![[0.0; LANES]; members.div_ceil(LANES) * columns];
        for member in 0..members {
            by_member.push(1.0);
            by_member.extend(&covariates[member * (columns - 1)..][..columns - 1]);
            for (k, &value) in by_member[member * columns..].iter().enumerate() {
                by_block[member / LANES * columns + k][member % LANES] = value;
            }
        }
        let mut numbers = HashMap::new();
        let patterns =
            Vec::from_iter(by_member.chunks(columns).enumerate().map(|(member, row)| {
                let (bits, next) = (
                    Vec::from_iter(row.iter().map(|z| z.to_bits())),
                    numbers.len(),
                );
                *numbers.entry((bits, groups.of(member))).or_insert(next)
            }));
        Self {
            members,
            columns,
            patterns,
            pattern_count: numbers.len(),
            levels: (1..columns)
                .filter_map(|k| Level::of(k, &by_member, columns))
                .collect(),
            by_member,
            by_block,
            groups,
        }
    }

    #[inline(always)]
    pub fn row(&self, member: usize) -> &[f64] {
        &self.by_member[member * self.columns..][..self.columns]
    }

    /// The column, if any, that sets a group apart from everyone else.
    pub fn dummy_of(&self, group: usize) -> Option<&Level> {
        (self.levels.iter()).find(|level| level.members == self.groups.members[group])
    }

    /// A block of members' means under `gamma`; zero in the padding.
    #[inline(always)]
    pub fn means(&self, block: usize, gamma: &[f64]) -> Block {
        let mut means = [0.0; LANES];
        for (column, &value) in self.by_block[block * self.columns..].iter().zip(gamma) {
            if value != 0.0 {
                (0..LANES).for_each(|lane| means[lane] += value * column[lane]);
            }
        }
        means
    }
}
