"""The saved format: a ZIP file of a JSON manifest, NumPy arrays and Arrow tables."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]
from pyarrow import feather

from bayesideal_rs.atomic import replacing
from bayesideal_rs.checks import FilePath, as_path

FORMAT_VERSION = 1
_MANIFEST = "bayesideal.json"
# The manifest is the first entry, and a ZIP entry's name follows a header of this many bytes.
_NAME_OFFSET = 30
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, RuntimeError, TypeError)


def write(path: FilePath, kind: str, parts: Mapping[str, Any]) -> None:
    """Save arrays, frames and JSON values. Only an earlier saved fit is ever overwritten."""
    target = as_path(path)
    if target.is_file() and target.stat().st_size and not _is_saved_fit(target):
        raise ValueError(f"{path} exists and is not a saved fit; choose another name.")
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    tables = {name: part for name, part in parts.items() if isinstance(part, pd.DataFrame)}
    manifest = {
        "format": FORMAT_VERSION,
        "kind": kind,
        "arrays": list(arrays),
        "tables": list(tables),
        "values": {name: parts[name] for name in parts if name not in arrays | tables},
    }
    # Draws hardly compress, so entries are stored as they are.
    with replacing(target) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, default=_json_value))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        for name, table in tables.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.arrow"), _arrow_bytes(name, table))


def read(path: FilePath) -> tuple[str, dict[str, Any]]:
    """The kind and the parts of a saved fit, once every entry has passed its checksum."""
    source = as_path(path)
    if not source.is_file():
        raise ValueError(f"There is no file {path}.")
    if not _is_saved_fit(source):
        raise ValueError(f"{path} is not a saved fit, or its beginning is damaged.")
    try:
        with zipfile.ZipFile(source) as archive:
            if (entry := archive.testzip()) is not None:
                raise zipfile.BadZipFile(f"{entry} fails its checksum")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] <= FORMAT_VERSION:
                return manifest["kind"], _read_parts(archive, manifest)
    except (*_DAMAGE, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    raise ValueError(
        f"{path} was saved in format {manifest['format']} by a newer bayesideal_rs, and this one "
        f"reads up to format {FORMAT_VERSION}; upgrade it."
    )


def _read_parts(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> dict[str, Any]:
    parts = dict(manifest["values"])
    for name in manifest["arrays"]:
        with archive.open(f"{name}.npy") as entry:
            parts[name] = np.lib.format.read_array(entry, allow_pickle=False)
    for name in manifest["tables"]:
        parts[name] = feather.read_feather(pa.BufferReader(archive.read(f"{name}.arrow")))
    return parts


def _is_saved_fit(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(_NAME_OFFSET + len(_MANIFEST))[_NAME_OFFSET:] == _MANIFEST.encode()


def _arrow_bytes(name: str, table: pd.DataFrame) -> bytes:
    # Arrow's own format keeps categories of numbers, such as party codes, which Parquet loses.
    sink = pa.BufferOutputStream()
    try:
        feather.write_feather(table, sink)
    except pa.ArrowException as error:
        raise ValueError(f"Cannot save the table {name!r}: {error}") from error
    return bytes(sink.getvalue())


def _json_value(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ValueError(f"Cannot save a value of type {type(value).__name__}.")
