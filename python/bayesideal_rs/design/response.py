"""A regression's response: binary, a number of events, or ordered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.arrays import Floats, Positions
from bayesideal_rs.design.counts import MAX_OBSERVATIONS
from bayesideal_rs.design.reals import real_array
from bayesideal_rs.text import key, keys, listing, plain
from bayesideal_rs.votes.codes import VOTE_WORDS
from bayesideal_rs.votes.record import NAY, YEA

_WORD_PAIRS = [
    *[("0", "1"), ("f", "t"), ("failure", "success"), ("control", "case")],
    *[("negative", "positive"), ("absent", "present")],
    # No and yes, in words that may be something else in a table of votes.
    *[("ne", "ano"), ("nem", "igen"), ("hayır", "evet"), ("нет", "да"), ("против", "за")],
    *[("n", "j"), ("noe", "aye"), ("not-content", "content")],
]


MAX_LEVELS = 101


class Reading(NamedTuple):
    """What `probit` was told of its rows. `per_row` has "weights", "trials" and "offset"."""

    event: object = None
    ordered: bool | Sequence[Any] = False
    per_row: Mapping[str, Any] = {}


class Cells(NamedTuple):
    """Each outcome that each row had, counted from 0; and how often, unless that is always once."""

    row: Positions
    outcome: NDArray[np.uint8]
    counts: Floats | None


@dataclass(frozen=True)
class Response:
    """The outcomes of the variable called `name`.

    Attributes:
        y: True where it has the label `event`; or with `levels`, its position among them; or with
            `trials`, the number of events.
        levels: the values of an ordered response, lowest first.
        weights: how many times each row was seen.
    """

    y: NDArray[Any]
    name: str
    event: str
    levels: list[str] | None = None
    trials: Floats | None = None
    weights: Floats | None = None

    @property
    def cutpoints(self) -> int:
        return 0 if self.levels is None else len(self.levels) - 1

    @property
    def cutpoint_names(self) -> list[str]:
        return [f"{below}|{above}" for below, above in pairwise(self.levels or ())]

    @cached_property
    def sizes(self) -> Floats:
        """The number of observations in each row."""
        factors = (values for values in (self.trials, self.weights) if values is not None)
        return reduce(np.multiply, factors, np.ones(len(self.y)))

    @cached_property
    def cells(self) -> Cells:
        if self.trials is None:
            row, outcome, count = np.arange(len(self.y)), self.y, self.sizes
        else:
            counts = np.column_stack([self.trials - self.y, self.y])
            row, outcome = np.nonzero(counts)
            count = counts[row, outcome] * (1 if self.weights is None else self.weights[row])
        return Cells(row, outcome.astype(np.uint8), None if (count == 1).all() else count)


def read_response(
    values: pd.Series, name: str, reading: Reading, per_row: Mapping[str, Floats]
) -> Response:
    """Code a column that has no missing values. `per_row` has any weights and trials."""
    trials, is_ordered = per_row.get("trials"), reading.ordered is not False
    if (trials is not None) + is_ordered + (reading.event is not None) > 1:
        raise ValueError("event, trials and ordered are for different kinds of response; give one.")
    if trials is not None:
        response = Response(_events(values, name, trials), name, "1", trials=trials)
    elif is_ordered:
        response = _ordered(values, name, reading.ordered)
    else:
        response = _binary(values, name, reading.event)
    response = replace(response, weights=per_row.get("weights"))
    if (total := response.sizes.sum()) > MAX_OBSERVATIONS:
        raise ValueError(f"That is {total:g} observations, and the limit is {MAX_OBSERVATIONS:g}.")
    return response


def read_like(fitted: Response, values: pd.Series, per_row: Mapping[str, Floats]) -> Response:
    """New outcomes, coded as the fitted ones were."""
    name, trials = fitted.name, per_row.get("trials")
    if trials is not None and fitted.levels is None:
        y: NDArray[Any] = _events(values, name, trials)
    elif fitted.levels is not None:
        y, trials = _positions(values, name, fitted.levels), None
    else:
        labels, event = keys(values), key(fitted.event)
        # Words for yes stand for one another.
        same = [word for word in labels.unique() if word == event or _is_yes(word) & _is_yes(event)]
        y = labels.isin(same).to_numpy()
        if labels[~y].nunique() > 1:
            raise ValueError(
                f"{name} must hold the event, {fitted.event!r}, and one other value; but it holds "
                f"{listing(values.unique())}."
            )
    return replace(fitted, y=y, trials=trials, weights=per_row.get("weights"))


def _is_yes(word: str) -> bool:
    return word == "1" or VOTE_WORDS.get(word) == YEA


def _events(values: pd.Series, name: str, trials: Floats) -> Floats:
    events = real_array(values, f"With trials, the response {name}", "a number of events")
    if (wrong := ~((events >= 0) & (events <= trials) & (np.floor(events) == events))).any():
        at = wrong.argmax()
        raise ValueError(
            f"With trials, the response {name} counts events, but it is {events[at]:g} in a row of "
            f"{trials[at]:g} trials. If it is a share, multiply it by the trials."
        )
    return events.copy()


def _ordered(values: pd.Series, name: str, order: Any) -> Response:
    """Values that no row has are left out, since the data cannot place their cutpoints."""
    if order is True:
        values = values.infer_objects()
        is_declared = isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered
        if not (is_declared or np.asarray(values).dtype.kind in "biuf"):
            raise ValueError(
                f"The order of {name}'s values, {listing(values.unique())}, is not known. List "
                "them, lowest first, as ordered=[...]."
            )
        order = values.cat.categories if is_declared else np.unique(np.asarray(values))
    elif not pd.api.types.is_list_like(order, allow_sets=False):
        raise ValueError(f"ordered must be True, or the response's values in order, not {order!r}.")
    if not 2 <= values.nunique() <= MAX_LEVELS:
        raise ValueError(
            f"An ordered response takes from 2 to {MAX_LEVELS} values, and {name} has "
            f"{values.nunique():,}."
        )
    labels = [str(plain(level)) for level in order]
    used, y = np.unique(_positions(values, name, labels), return_inverse=True)
    if len(used) < 2:
        raise ValueError(f"The response {name} takes one value only.")
    return Response(y.astype(np.uint8), name, "", [labels[k] for k in used])


def _positions(values: pd.Series, name: str, levels: list[str]) -> Positions:
    known = pd.Index([key(level) for level in levels])
    if not known.is_unique:
        raise ValueError(f"The values of {name} must differ, but they are {listing(levels)}.")
    places: Positions = known.get_indexer(pd.Index(keys(values)))
    if (places < 0).any():
        raise ValueError(
            f"{name} holds {listing(values[places < 0].unique())}, which is not among the ordered "
            f"values {listing(levels)}."
        )
    return places


def _binary(values: pd.Series, name: str, event: object) -> Response:
    codes, found = pd.factorize(values)
    labels: dict[str, Any] = {}
    for label in found[:1000]:
        labels.setdefault(key(label), plain(label))
    if len(labels) > 2 or len(found) > 1000:
        raise ValueError(
            f"The response {name} must take two values, but it holds {listing(found[:1000])}. "
            "If they have an order, pass ordered=True; if they count events, pass trials=. "
            "Multinomial outcomes, which have no order, are out of this library's scope."
        )
    chosen = _default_event(values, labels, name) if event is None else key(event)
    if event is not None and chosen not in labels:
        raise ValueError(f"event is {event!r}, but {name} holds {listing(labels.values())}.")
    y = np.array([key(label) == chosen for label in found])[codes]
    return Response(y, name, str(labels.get(chosen, chosen)))


def _default_event(values: pd.Series, labels: dict[str, Any], name: str) -> str:
    """1, True or a word for a yea; failing those the later label, as in R."""
    meanings = {VOTE_WORDS.get(word): word for word in labels}
    if len(meanings) == len(labels) and meanings.keys() <= {YEA, NAY}:
        return meanings.get(YEA, {"false": "true", "nay": "yea"}.get(meanings.get(NAY, ""), "yes"))
    for other, event in _WORD_PAIRS:
        if labels.keys() <= {other, event}:
            return event
    if len(labels) < 2 or not all(isinstance(label, str) for label in labels.values()):
        raise ValueError(
            f"The response {name} holds {listing(labels.values())}. Code it as 0 and 1, or say "
            "which value is the event with event=."
        )
    if isinstance(values.dtype, pd.CategoricalDtype):
        return [key(label) for label in values.cat.categories if key(label) in labels][-1]
    return max(labels)
