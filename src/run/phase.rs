//! The warm-up schedule. Moves ask it when to tune, and keep no calendar of their own.

/// A snapshot window takes this many states, this many sweeps apart.
const SNAPSHOTS: usize = 10;
const SPACING: usize = 4;

/// How far a run has come. Tuning changes only in warm-up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    Warmup { sweep: usize, of: usize },
    Sampling,
}

impl Phase {
    /// Each sweep of a warm-up.
    pub fn warmup(of: usize) -> impl Iterator<Item = Self> {
        (0..of).map(move |sweep| Self::Warmup { sweep, of })
    }

    pub fn is_warmup(self) -> bool {
        self != Self::Sampling
    }

    /// The first sweeps of warm-up, in which the start may be too far out for Metropolis's rule.
    pub fn is_settling(self) -> bool {
        matches!(self, Self::Warmup { sweep, of } if sweep < (of / 4).min(20))
    }

    /// A warm-up as long as that of chains that have mixed badly. It brings in costly moves.
    pub fn is_long_warmup(self) -> bool {
        matches!(self, Self::Warmup { of, .. } if of >= 1000)
    }

    /// The first third of a warm-up.
    pub fn is_early(self) -> bool {
        matches!(self, Self::Warmup { sweep, of } if sweep < of / 3)
    }

    pub fn starts_warmup(self) -> bool {
        matches!(self, Self::Warmup { sweep: 0, .. })
    }

    pub fn starts_second_half(self) -> bool {
        matches!(self, Self::Warmup { sweep, of } if sweep == of.div_ceil(2))
    }

    pub fn ends_warmup(self) -> bool {
        matches!(self, Self::Warmup { sweep, of } if sweep + 1 == of)
    }

    /// The end of one of the windows, each twice as long as the last, over which moments are taken.
    pub fn ends_window(self) -> bool {
        matches!(self, Self::Warmup { sweep, of }
            if sweep >= 4 && [32, 16, 8, 4, 2, 1].iter().any(|part| of / part == sweep + 1))
    }

    /// For tuning that needs whole states: if this one is to be kept, whether it is the last of its
    /// set. Sets end a third and two thirds of the way through a warm-up that has room for them.
    pub fn snapshot(self) -> Option<bool> {
        let Self::Warmup { sweep, of } = self else {
            return None;
        };
        let wait = [of / 3, 2 * of / 3]
            .into_iter()
            .find_map(|due| due.checked_sub(sweep))?;
        let is_due = wait % SPACING == 0 && wait / SPACING < SNAPSHOTS;
        (is_due && of >= 3 * SNAPSHOTS * SPACING).then_some(wait == 0)
    }
}
