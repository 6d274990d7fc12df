from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from bayesideal_rs.priors import Blocs, SpikeSlab
from bayesideal_rs.spec import (
    BlocSpec,
    Draws,
    ItemSpec,
    NormalSpec,
    Parameters,
    PathSpec,
    Progress,
    RegressionSpec,
    VotesSpec,
)

SIMD: str
VERSION: str

def diagnose(draws: NDArray[np.float64], threads: int) -> list[NDArray[np.float64]]: ...

@final
class Parameter:
    @property
    def name(self) -> str: ...
    @property
    def axes(self) -> list[str]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def transform(self) -> str: ...
    @property
    def watched(self) -> bool: ...

SCHEMA: dict[str, list[Parameter]]

@final
class Sampler:
    @staticmethod
    def ideal(
        votes: VotesSpec,
        items: ItemSpec,
        points: PathSpec | BlocSpec,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Sampler: ...
    @staticmethod
    def bloc_regression(
        response: NDArray[np.float64],
        blocs: BlocSpec,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Sampler: ...
    @staticmethod
    def probit(
        rows: RegressionSpec,
        prior: NormalSpec,
        accelerate: bool,
        exists: bool,
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Sampler | NDArray[np.float64]: ...
    @staticmethod
    def selection(
        rows: RegressionSpec,
        prior: SpikeSlab,
        spiked: list[bool],
        seed: int,
        chains: int,
        threads: int,
        state: bytes | None = None,
    ) -> Sampler: ...
    @property
    def schema(self) -> list[tuple[Parameter, tuple[int, ...]]]: ...
    def warm_up(self, sweeps: int, progress: Progress) -> None: ...
    def sample(self, draws: int, thin: int, progress: Progress) -> Draws: ...
    def stats(self) -> list[tuple[int, str, int, int, float]]: ...
    def state(self) -> bytes: ...
    def marginal(self) -> tuple[float, float, float | None] | None: ...

def singular_vectors(votes: VotesSpec, dims: int) -> NDArray[np.float64]: ...
def pointwise(
    votes: VotesSpec, parameters: Parameters, threads: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def log_chances(
    values: NDArray[np.float32], gaps: NDArray[np.float32] | None, link: str
) -> None: ...
def tallies(
    votes: VotesSpec, parameters: Parameters, group: NDArray[np.uintp], groups: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

# The rest is in development builds alone, which have the feature `hooks`.
def profile(
    votes: VotesSpec,
    items: ItemSpec,
    points: PathSpec,
    seed: int,
    lengths: Sequence[int],
) -> list[tuple[str, float]]: ...

@final
class Pieces:
    @staticmethod
    def first_event(intercept: float, slope: float, exponential: float) -> float: ...
    @staticmethod
    def item_rates(
        votes: VotesSpec,
        items: ItemSpec,
        x: Sequence[float],
        theta: Sequence[float],
        velocities: Sequence[float],
        horizon: float,
    ) -> list[tuple[float, float]]: ...
    @staticmethod
    def row_expansions(
        votes: VotesSpec, items: ItemSpec, x: Sequence[float], theta: Sequence[float]
    ) -> list[list[float]]: ...
    @staticmethod
    def slab_gradient(prior: Blocs, value: float) -> float: ...
    @staticmethod
    def thaw_rate(prior: Blocs, speed: float, in_slab: int, in_spike: int) -> float: ...
    @staticmethod
    def sigma_gradient(prior: Blocs, members: int, squares: float, log_sigma: float) -> float: ...
    @staticmethod
    def log_jump_ratio(
        prior: Blocs, sizes: Sequence[int], residuals: Sequence[float], sigma: float
    ) -> float: ...
    @staticmethod
    def log_partition(prior: Blocs, count: int, occupied: int, members: int) -> float: ...
    @staticmethod
    def log_scale_density(
        spec: BlocSpec,
        x: Sequence[float],
        gamma: Sequence[Sequence[float]],
        sigma: float,
        items: int,
        slopes: float,
        log: float,
    ) -> float: ...
