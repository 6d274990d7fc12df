"""Writing files so that a failure never leaves half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from bayesideal_rs.checks import FilePath, as_path


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once it is whole and on disk.

    The stream can be read back first. A file that is replaced keeps its permissions.
    """
    target = as_path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is not an ordinary file.")
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {target.parent}.")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("x+b") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
