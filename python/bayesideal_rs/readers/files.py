"""A file's bytes and text, compressed or not."""

import io
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa

from bayesideal_rs.checks import FilePath, as_path
from bayesideal_rs.readers.options import Options
from bayesideal_rs.text import listing
from bayesideal_rs.votes.limits import MAX_FILE_BYTES, check_size

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz", ".zip": "zip"}
# How files begin that are not delimited text.
_SIGNATURES = {
    rb'\s*(\{\s*"|\[\s*[\[{])': "JSON",
    rb"(?i)\s*<(\?xml|!doctype|html|table|\w[^<>]*>\s*<)": "XML or HTML",
    rb"\|.*\r?\n\|[ :]*---": "a Markdown table",
    rb"(?i)\{\\rtf|@relation |create table |---\r?\n\w+:": "RTF, ARFF, SQL or YAML",
    rb"%PDF-": "PDF",
    rb"SQLite format": "an SQLite database",
    rb"\x89HDF|MATLAB \d": "HDF5 or MATLAB data",
    rb"\x80[\x02-\x05]|\x93NUMPY": "a Python pickle or NumPy array",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7-Zip or RAR archive",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a zip archive, a workbook or an office document",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ": "compressed data",
    rb"\$FL[23]|<stata_dta>|PAR1|ARROW1|RD[XA][23]\n": "SPSS, Stata, Parquet, Feather or R data",
}


@dataclass(frozen=True)
class Source:
    """A file, and the user's options for reading it."""

    name: str
    suffix: str
    content: bytes
    options: Options

    def text(self) -> str:
        for signature, kind in _SIGNATURES.items():
            if re.match(signature, self.content):
                raise ValueError(
                    f"{self.name} is {kind}, which is not read under that name. Give a workbook "
                    "or a data file its usual suffix; save anything else as CSV."
                )
        encoding = self.options.encoding
        advice = "Pass its encoding, such as encoding='cp1252', 'cp932' or 'utf-16'."
        try:
            text = self.content.decode(encoding)
        except (UnicodeError, LookupError) as error:
            raise ValueError(f"{self.name} is not {encoding} text ({error}). {advice}") from error
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ValueError(
                f"{self.name} is not {encoding} text: line {line:,} has a NUL character. "
                f"{advice} If the encoding is right, remove the NULs."
            )
        return text.replace("\ufeff", "")

    def choose(self, names: list[str], what: str) -> str:
        """The one sheet or R object that there is, or the one that `sheet` picks."""
        sheet = self.options.sheet
        if not names:
            raise ValueError(f"{self.name} is empty.")
        if sheet is None and len(names) == 1:
            return names[0]
        if sheet in names or (isinstance(sheet, int) and 0 <= sheet < len(names)):
            return names[sheet] if isinstance(sheet, int) else str(sheet)
        raise ValueError(
            f"{self.name} holds the {what} {listing(names, 20)}. Choose one with sheet=."
        )


def open_source(path: FilePath, options: Options) -> Source:
    """Read a file, undoing the compression that its name shows."""
    file = as_path(path)
    if not file.is_file():
        hint = " Download it first." if "://" in str(path) else ""
        raise ValueError(f"There is no file {str(path)!r}.{hint}")
    check_size(file.stat().st_size, MAX_FILE_BYTES, f"bytes in {file.name}")
    content, inner, suffix = file.read_bytes(), file.name, file.suffix.lower()
    with reading(file.name, f"a {suffix} file"):
        if suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                names = [n for n in archive.namelist() if n[-1] != "/" and "__MACOSX" not in n]
                if len(names) != 1:
                    raise ValueError(f"it holds {listing(names)}; unzip it, and read the folder.")
                content, inner = _drain(archive.open(names[0])), names[0]
        elif suffix in CODECS:
            content, inner = decompress(content, CODECS[suffix]), file.stem
    return Source(file.name, Path(inner).suffix.lower(), content, options)


def decompress(content: bytes, codec: str) -> bytes:
    packed = io.BytesIO(content)
    return _drain(lzma.LZMAFile(packed) if codec == "xz" else pa.input_stream(packed, codec))


def _drain(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    """A stream's bytes, refused as soon as they pass the size limit."""
    with stream, io.BytesIO() as buffer:
        while chunk := stream.read(1 << 22):
            buffer.write(chunk)
            check_size(buffer.tell(), MAX_FILE_BYTES, "bytes or more after decompression")
        return buffer.getvalue()


@contextmanager
def reading(name: str, what: str) -> Iterator[None]:
    """Report a parser's failure, whose type varies from library to library, as bad input."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{name} cannot be read as {what}: {error}") from error
