"""Keeping Ctrl-C alive during a long call into a library that ignores it."""

import threading
from collections.abc import Callable
from typing import Any


def interruptibly(work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The result of `work`, run on a thread that the caller can walk away from."""
    results, errors = [], []

    def run() -> None:
        try:
            results.append(work(*arguments, **options))
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.1)
    if errors:
        raise errors[0]
    return results[0]
