"""What the functions behind `RollCall`'s methods need of it."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.votes.dropped import Step
from bayesideal_rs.votes.history import History
from bayesideal_rs.votes.seats import Seats


class Votes(Protocol):
    """Each attribute and method is described in `RollCall`."""

    yea: NDArray[np.bool_]
    dropped: pd.DataFrame
    notes: tuple[str, ...]
    lopsided: float
    seats_inferred: bool
    _history: History | None
    _seats: Seats
    _other_seats: NDArray[np.intp]

    @property
    def members(self) -> pd.DataFrame: ...
    @property
    def items(self) -> pd.DataFrame: ...
    def votes_cast(self, items: Any = None) -> NDArray[np.intp]: ...
    def tallies(self, members: Any = None) -> tuple[NDArray[np.intp], NDArray[np.intp]]: ...
    def has_role(self, *roles: str) -> NDArray[np.bool_]: ...
    def seats(self, item_position: int) -> int: ...
    def subset(self, members: Any = None, items: Any = None, reason: str = ...) -> Self: ...
    def subset_in_steps(self, steps: Sequence[Step]) -> Self: ...
