"""A binary response, from numbers, booleans or two labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesideal_rs.text import key, listing, plain
from bayesideal_rs.votes.codes import VOTE_WORDS
from bayesideal_rs.votes.record import NAY, YEA

_WORD_PAIRS = [
    *[("0", "1"), ("f", "t"), ("failure", "success"), ("control", "case")],
    *[("negative", "positive"), ("absent", "present")],
]


@dataclass(frozen=True)
class Response:
    """`y` is True where the variable called `name` has the label `event`."""

    y: NDArray[np.bool_]
    name: str
    event: str


def read_response(values: pd.Series, name: str, event: object) -> Response:
    """Code a column that has no missing values."""
    codes, found = pd.factorize(values)
    labels: dict[str, Any] = {}
    for label in found[:1000]:
        labels.setdefault(key(label), plain(label))
    if len(labels) > 2 or len(found) > 1000:
        raise ValueError(
            f"The response {name} must take two values, but it holds {listing(found[:1000])}."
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
