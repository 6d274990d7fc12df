"""A model as plain arrays: what the Rust sampler and the reference sampler are both given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.priors import Blocs, SpikeSlab

if TYPE_CHECKING:
    from bayesideal_rs._core import Parameter

Draws = dict[str, NDArray[Any]]
# Called with each number of sweeps done.
Progress = Callable[[int], object] | None


@dataclass(frozen=True)
class VotesSpec:
    """The votes cast, sorted by item and then by row. A row is one position in x.

    `answer` is a vote's rank among its item's answers: 0 for a nay, and 1 for a yea.

    `least_minority` has, for each item, the fewest votes against its commonest answer with which it
    would have been kept, and the likelihood is conditional on that. With None it is not. The last
    `outsiders` rows had no part in that selection.
    """

    row: NDArray[np.int32]
    item: NDArray[np.int32]
    answer: NDArray[np.uint8]
    n_rows: int
    n_items: int
    least_minority: NDArray[np.int32] | None = None
    outsiders: int = 0


@dataclass(frozen=True)
class ItemSpec:
    """The likelihood and the items' prior.

    `laws` is (item, parameter, mean or sd), α first. With None the means are 0, and the sds these.
    """

    link: str
    dims: int
    alpha_sd: float
    beta_sd: float
    laws: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class PathSpec:
    """A normal prior on x. Rows come by member and then by period.

    A member's first row is normal about the member's `mean`, and each later row about the one
    before, with the row's `precision`. `Normal()` is the case of one period. `mean` and
    `precision` may have a last axis for the dimensions.

    Attributes:
        item_period, item_last: each item's first period and, if any recurs, its last.
        persistence: for each later row, the share of the last row's distance from the `mean` that
            it keeps. Without it, all of that. It needs given steps, and no drift.
        step: "given"; or else an estimated step, "shared" or "by_member", multiplies the sds of
            the later rows.
        drift: row × group. The steps from one period to another have the means `drift` · δ, with a
            δ of their own, whose entries are normal with one estimated sd. So do the first rows of
            each period, with an sd of 1.
        scaled_items: the items whose sd for β is multiplied by an estimated scale, that of their
            first period.
        covariates: row × covariate. A regression on them takes the place of `mean` and `precision`.
    """

    member: NDArray[np.int32]
    row_period: NDArray[np.int32]
    item_period: NDArray[np.int32]
    mean: NDArray[np.float64]
    precision: NDArray[np.float64]
    item_last: NDArray[np.int32] | None = None
    step: str = "given"
    drift: NDArray[np.float64] | None = None
    scaled_items: NDArray[np.bool_] | None = None
    covariates: NDArray[np.float64] | None = None
    persistence: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class Schedule:
    """How much of each move the second level makes in a sweep. No choice changes the posterior.

    The exactness tests use it to switch off moves that would mask a fault in the flow.
    """

    duration: float
    refresh_rate: float
    jump_rate: float
    redraw_coefficients: bool
    reshapes: int


@dataclass(frozen=True)
class BlocSpec:
    """The bloc prior, with member × covariate `covariates` that have no intercept.

    `prior.sigma_min` must be a number. `literal` asks for the prior as its source states it. `term`
    numbers each covariate's formula term, from 0; with None, each covariate is a term of its own.
    `levels` is member × factor, and numbers the levels of all factors together. Each level has an
    extra spread.
    """

    prior: Blocs
    covariates: NDArray[np.float64]
    schedule: Schedule | None = None
    literal: bool = True
    term: NDArray[np.int32] | None = None
    levels: NDArray[np.int32] | None = None


@dataclass(frozen=True)
class RegressionSpec:
    """A probit's rows: each one's outcome, counted from 0, and how often it was seen, if not once.

    With no `cutpoints` there are two outcomes, and an intercept is a column of `x`.
    """

    y: NDArray[np.uint8]
    x: NDArray[np.float64]
    counts: NDArray[np.float64] | None
    offset: NDArray[np.float64] | None
    cutpoints: int


@dataclass(frozen=True)
class NormalSpec:
    """The prior on β and then any cutpoints. `root`'`root` is its precision, and where that is
    positive definite, `log_determinant` is that of `root`."""

    mean: list[float]
    root: NDArray[np.float64]
    log_determinant: float


class Parameters(NamedTuple):
    """Pooled draws to predict votes from, with an axis for the dimensions on `x` and `beta`."""

    x: NDArray[np.float64]
    alpha: NDArray[np.float32]
    beta: NDArray[np.float32]
    link: str
    gaps: NDArray[np.float32] | None = None


class Chains(Protocol):
    """Markov chains that keep their state between calls."""

    @property
    def schema(self) -> Sequence[tuple["Parameter", tuple[int, ...]]]:
        """Each parameter that `sample` returns, with the shape of one draw."""

    def warm_up(self, sweeps: int, progress: Progress) -> None: ...

    def sample(self, draws: int, thin: int, progress: Progress) -> Draws:
        """Raw draws, each shaped (chain, draw, ...).

        `bloc` holds labels below `max_blocs`, and `gamma` has a row for each label, of zeros if
        that bloc does not exist.
        """

    def state(self) -> bytes:
        """What an engine needs, beside the model, to go on with these chains."""

    def stats(self) -> list[tuple[int, str, int, int, float]]:
        """Chain, move, tries, accepted and seconds, since warm-up."""


class ProbitChains(Chains, Protocol):
    def marginal(self) -> tuple[float, float, float | None] | None:
        """Under a proper prior: the log marginal likelihood, its error, and Chib's estimate."""


class Engine(Protocol):
    """What starts chains, or resumes those of `state`: `_core.Sampler`, or the reference."""

    def ideal(
        self,
        votes: VotesSpec,
        items: ItemSpec,
        points: PathSpec | BlocSpec,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Chains: ...

    def bloc_regression(
        self,
        response: NDArray[np.float64],
        blocs: BlocSpec,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Chains: ...

    def probit(
        self,
        rows: RegressionSpec,
        prior: NormalSpec,
        accelerate: bool,
        exists: bool,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> ProbitChains | NDArray[np.float64]:
        """Unless `exists`, the result may be a β that casts doubt on there being a posterior."""

    def selection(
        self,
        rows: RegressionSpec,
        prior: SpikeSlab,
        spiked: list[bool],
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Chains: ...
