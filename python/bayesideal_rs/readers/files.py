"""A file's bytes and text, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from bayesideal_rs.checks import FilePath, as_path
from bayesideal_rs.text import listing
from bayesideal_rs.votes.limits import MAX_FILE_BYTES, check_size

_OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Source:
    """A file, and the user's options for reading it."""

    name: str
    suffix: str
    content: bytes
    sheet: str | int | None = None
    header: int | None = None
    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"

    def text(self) -> str:
        advice = "Pass its encoding, such as encoding='cp1252', 'cp932' or 'utf-16'."
        try:
            # Python keeps text at twice the size if it has even one byte-order mark.
            is_utf8 = codecs.lookup(self.encoding).name == "utf-8"
            text = self.content.decode("utf-8-sig" if is_utf8 else self.encoding)
        except (UnicodeError, LookupError) as error:
            raise ValueError(
                f"{self.name} is not {self.encoding} text ({error}). {advice}"
            ) from error
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ValueError(
                f"{self.name} is not {self.encoding} text: line {line:,} has a NUL character. "
                f"{advice} If the encoding is right, remove the NULs."
            )
        return text.replace("\ufeff", "")

    def choose(self, names: list[str], what: str) -> str:
        """The one sheet or R object that there is, or the one that `sheet` picks."""
        if self.sheet is None and len(names) == 1:
            return names[0]
        if isinstance(self.sheet, int) and 0 <= self.sheet < len(names):
            return names[self.sheet]
        if self.sheet in names:
            return str(self.sheet)
        if not names:
            raise ValueError(f"{self.name} is empty.")
        raise ValueError(
            f"{self.name} holds the {what} {listing(names, 20)}. Choose one with sheet=."
        )


def open_source(path: FilePath, **options: Any) -> Source:
    """Read a file, undoing gzip, bzip2, xz or zip compression as its name says."""
    if options.get("decimal") not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {options['decimal']!r}.")
    file = as_path(path)
    if not file.is_file():
        hint = " Download it first." if "://" in str(path) else ""
        raise ValueError(f"There is no file {str(path)!r}.{hint}")
    check_size(file.stat().st_size, MAX_FILE_BYTES, f"bytes in {file.name}")
    suffix = file.suffix.lower()
    with reading(file.name, f"a {suffix} file"):
        if suffix in _OPENERS:
            with _OPENERS[suffix](file) as stream:
                content, inner = _inflate(stream), file.stem
        elif suffix == ".zip":
            content, inner = _unzip(file)
        else:
            content, inner = file.read_bytes(), file.name
    check_size(len(content), MAX_FILE_BYTES, f"bytes or more in {file.name}")
    return Source(file.name, Path(inner).suffix.lower(), content, **options)


def as_paths(paths: Any) -> list[FilePath] | None:
    """One path or several as a list, and None for anything else."""
    if isinstance(paths, str | os.PathLike):
        return [paths]
    if isinstance(paths, list | tuple) and paths and all(map(_names_a_file, paths)):
        return list(paths)
    return None


def _names_a_file(value: object) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isfile(value))


@contextmanager
def reading(name: str, what: str) -> Iterator[None]:
    """Report a parser's failure, whose type varies from library to library, as bad input."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{name} cannot be read as {what}: {error}") from error


def _unzip(file: Path) -> tuple[bytes, str]:
    with zipfile.ZipFile(file) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files ({listing(names)}); unzip it first.")
        with archive.open(names[0]) as stream:
            return _inflate(stream), names[0]


def _inflate(stream: IO[bytes]) -> bytes:
    """The stream's bytes, stopping just past the size limit."""
    buffer = io.BytesIO()
    while buffer.tell() <= MAX_FILE_BYTES and (chunk := stream.read(1 << 24)):
        buffer.write(chunk)
    return buffer.getvalue()
