"""The record of what a reader decided, merged or left out."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bayesideal_rs.text import printable

_NOTES: ContextVar[list[str]] = ContextVar("notes")


@contextmanager
def taking_notes() -> Iterator[list[str]]:
    """Collect every `note` made in the block. A block within another adds to the same list."""
    token = _NOTES.set(_NOTES.get([]))
    try:
        yield _NOTES.get()
    finally:
        _NOTES.reset(token)


def note(sentence: str, warn: bool = False) -> None:
    """Record a decision. `warn` is for one that the user may well want to change."""
    notes, sentence = _NOTES.get([]), printable(sentence)
    if sentence not in notes:
        notes.append(sentence)
        if warn:
            warnings.warn(sentence, stacklevel=2)
