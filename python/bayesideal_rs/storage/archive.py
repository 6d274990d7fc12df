"""The saved format: a ZIP file of a JSON manifest, NumPy arrays, Arrow tables and the chains."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesideal_rs.atomic import replacing
from bayesideal_rs.checks import FilePath, as_path
from bayesideal_rs.machine import require_memory
from bayesideal_rs.sampling.posterior import Posterior
from bayesideal_rs.storage import format1, tables
from bayesideal_rs.storage.records import Parts, from_parts, to_parts

FORMAT_VERSION = 2
_MANIFEST = "bayesideal.json"
# The manifest is the first entry, and a ZIP entry's name follows a header of this many bytes.
_NAME_OFFSET = 30
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError),
    *(KeyError, RuntimeError, TypeError, ValueError),
)


def write(path: FilePath, posterior: Posterior) -> None:
    """Only an earlier saved fit is ever replaced, and only by a file that has been read back."""
    target = as_path(path)
    if target.is_file() and target.stat().st_size and not _is_saved_fit(target):
        raise ValueError(f"{path} exists and is not a saved fit; choose another name.")
    parts = to_parts(posterior)
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    frames = {name: part for name, part in parts.items() if isinstance(part, pd.DataFrame)}
    blobs = {name: part for name, part in parts.items() if isinstance(part, bytes)}
    manifest = {
        "format": FORMAT_VERSION,
        "kind": posterior.kind,
        "arrays": list(arrays),
        "tables": list(frames),
        "bytes": list(blobs),
        "values": {name: parts[name] for name in parts if name not in arrays | frames | blobs},
    }
    with replacing(target) as stream:
        # Draws hardly compress, so entries are stored as they are.
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, default=_json_value))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, array, allow_pickle=False)
            for name, frame in frames.items():
                for file, content in tables.write_table(name, frame):
                    archive.writestr(zipfile.ZipInfo(file), content)
            for name, content in blobs.items():
                archive.writestr(zipfile.ZipInfo(f"{name}.bin"), content)
        try:
            with zipfile.ZipFile(stream) as archive:
                # Checksums vouch for the arrays, which would double the memory if read again.
                from_parts(_read_parts(archive, _manifest(archive) | {"arrays": []}) | arrays)
        except _DAMAGE as error:
            raise ValueError(
                f"The fit could not be read back, so {path} is as it was: {error}"
            ) from error


def read(path: FilePath) -> Posterior:
    """A saved fit of any format so far, once every entry has passed its checksum."""
    source = as_path(path)
    if not source.is_file():
        raise ValueError(f"There is no file {path}.")
    if not _is_saved_fit(source):
        raise ValueError(f"{path} is not a saved fit, or its beginning is damaged.")
    require_memory(source.stat().st_size, f"Opening {path}", "it is read whole")
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _manifest(archive)
            if manifest["format"] <= FORMAT_VERSION:
                return from_parts(_read_parts(archive, manifest))
    except _DAMAGE as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    raise ValueError(
        f"{path} was saved in format {manifest['format']} by a newer bayesideal_rs, and this one "
        f"reads up to format {FORMAT_VERSION}; upgrade it."
    )


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    if (entry := archive.testzip()) is not None:
        raise zipfile.BadZipFile(f"{entry} fails its checksum")
    return dict(json.loads(archive.read(_MANIFEST)))


def _read_parts(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Parts:
    parts, is_first = dict(manifest["values"]), manifest["format"] == 1
    for name in manifest["arrays"]:
        with archive.open(f"{name}.npy") as entry:
            parts[name] = np.lib.format.read_array(entry, allow_pickle=False)
    read_table = format1.read_table if is_first else tables.read_table
    parts |= {name: read_table(name, archive.read) for name in manifest["tables"]}
    if is_first:
        return format1.migrate(manifest["kind"], parts)
    return parts | {name: archive.read(f"{name}.bin") for name in manifest["bytes"]}


def _is_saved_fit(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(_NAME_OFFSET + len(_MANIFEST))[_NAME_OFFSET:] == _MANIFEST.encode()


def _json_value(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ValueError(f"Cannot save a value of type {type(value).__name__}.")
