"""Objects saved by R: data frames, matrices and lists, such as pscl's `rollcall`."""

import struct
from typing import Any

import numpy as np
import pandas as pd
from rdata import conversion, parser
from rdata.parser import _parser, _xdr

from bayesideal_rs.readers.files import Source, decompress, reading
from bayesideal_rs.text import listing

_CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "xz"}
_XDR_OPENINGS = (b"RDX2\nX\n", b"RDX3\nX\n", b"X\n")


def read_r_object(source: Source) -> Any:
    """The file's one object, or the one that `sheet` names."""
    with reading(source.name, "an R data file"):
        content = source.content
        for magic, codec in _CODECS.items():
            content = decompress(content, codec) if content.startswith(magic) else content
        if content.startswith(_XDR_OPENINGS):
            parsed = _Parser(
                memoryview(content)[content.index(b"X\n") + 2 :],
                expand_altrep=True,
                altrep_constructor_dict=parser.DEFAULT_ALTREP_MAP,
            ).parse_all()
        else:
            parsed = parser.parse_data(content, extension=source.suffix)
        objects = _Converter(_AnyClass(), default_encoding=source.options.encoding).convert(
            parsed.object
        )
    if source.suffix == ".rds":
        return objects
    return objects[source.choose([str(name) for name in objects], "objects")]


def r_frame(value: Any, name: str) -> pd.DataFrame:
    """A data frame or a matrix as a frame, indexed by its row names if it has any."""
    if getattr(value, "ndim", None) != 2:
        parts = f" (its parts are {listing(map(str, value))})" if isinstance(value, dict) else ""
        raise ValueError(
            f"{name} holds neither a data frame, a matrix nor a pscl rollcall{parts}. Load it with "
            "rdata.read_rda, and pass its matrix to RollCall(Y, codes=...) or its index lists to "
            "RollCall.from_indices(member_index, item_index, yea, codes=...)."
        )
    frame = value.to_pandas() if hasattr(value, "to_pandas") else pd.DataFrame(value)
    return frame.rename_axis(index=None, columns=None)


class _Parser(_xdr.ParserXDR):
    """rdata's parser, with one object for each distinct string: it builds one for every cell."""

    def _parse_vector_value(self, *context: Any, **named: Any) -> list[parser.RObject]:
        length, data, at = self.parse_int(), self.file.getbuffer(), self.file.tell()
        seen: dict[bytes, parser.RObject] = {}
        values = []
        for _ in range(length):
            flags, size = struct.unpack_from(">ii", data, at) if at + 8 <= len(data) else (0, 0)
            # Type 9 is a string; bit 9 would add attributes to it.
            if flags & 0x2FF != 9:
                self.file.seek(at)
                values.append(self.parse_R_object(*context, **named))
                at = self.file.tell()
                continue
            start, at = at, at + 8 + (size if size > 0 else 0)
            if (written := data[start:at].tobytes()) not in seen:
                info = _parser.parse_r_object_info(flags)
                seen[written] = parser.RObject(info, written[8:] if size >= 0 else None, None)
            values.append(seen[written])
        self.file.seek(at)
        return values


class _Converter(conversion.SimpleConverter):
    """rdata's converter, which would flatten a matrix of text and lose a column's namesake."""

    def _convert_next(self, data: Any) -> Any:
        kind = data.info.type if isinstance(data, parser.RObject) else None
        if kind not in (parser.RObjectType.STR, parser.RObjectType.VEC):
            return super()._convert_next(data)
        attributes = conversion.convert_attrs(data, self._convert_next)
        if "data.frame" in attributes.get("class", ()):
            return _data_frame([self._convert_next(column) for column in data.value], attributes)
        if kind is parser.RObjectType.VEC:
            return super()._convert_next(data)
        distinct = dict(zip(map(id, data.value), data.value, strict=True))
        text = {tag: super(_Converter, self)._convert_next(one) for tag, one in distinct.items()}
        values = np.array([text[tag] for tag in map(id, data.value)], dtype=object)
        if len(attributes.get("dim", ())) != 2:
            return values
        names = attributes.get("dimnames") or [None, None]
        rows, columns = names.values() if isinstance(names, dict) else names
        return pd.DataFrame(values.reshape(attributes["dim"], order="F"), rows, columns)


def _data_frame(columns: list[Any], attributes: Any) -> pd.DataFrame:
    """Row names stay, as numbers if they are, unless they are R's own 1, 2, 3 and so on."""
    frame = pd.DataFrame({at: _column(column) for at, column in enumerate(columns)}, copy=False)
    frame.columns = pd.Index(attributes["names"]).astype(str)
    if np.ma.is_masked(attributes["row.names"]):
        return frame
    rows = pd.Index(np.asarray(attributes["row.names"]))
    if rows.astype(str).str.fullmatch(r"[1-9]\d{0,17}").all():
        rows = rows.astype(np.int64)
    return frame if rows.equals(pd.RangeIndex(1, len(frame) + 1)) else frame.set_axis(rows)


def _column(values: Any) -> Any:
    if isinstance(values, pd.Categorical | pd.Index):
        return values
    if not hasattr(values, "ndim") or values.size != len(values):
        # A list or a matrix within a frame has no single value for a row.
        return [str(row) for row in (np.asarray(values) if hasattr(values, "ndim") else values)]
    if np.ma.is_masked(values):
        masked = pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray
        return masked(values.data.ravel(), values.mask.ravel())
    return np.asarray(values).ravel()


def _floats(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)


def _factor(codes: Any, attributes: Any) -> Any:
    level, levels = pd.factorize(pd.Index(attributes["levels"]))
    positions = np.append(-1, level)[np.nan_to_num(_floats(codes)).astype(np.intp)]
    return pd.Categorical.from_codes(positions, levels, "ordered" in attributes["class"])


def _times(seconds: Any, attributes: Any) -> Any:
    zone = next(iter(attributes.get("tzone", ())), "") or "UTC"
    return pd.to_datetime(_floats(seconds), unit="s", utc=True).tz_convert(zone).tz_localize(None)


def _long_integers(bits: Any, _attributes: Any) -> Any:
    return np.ma.masked_equal(np.asarray(bits).view(np.int64), np.iinfo(np.int64).min)


_CLASSES: dict[Any, Any] = {
    "factor": _factor,
    "Date": lambda days, _: pd.to_datetime(_floats(days), unit="D"),
    "POSIXct": _times,
    "integer64": _long_integers,
}


class _AnyClass(dict[Any, Any]):
    """A constructor for every class, since rdata warns of each that has none, like `rollcall`."""

    def get(self, *_: Any) -> Any:
        return _construct


def _construct(value: Any, attributes: Any) -> Any:
    known = [_CLASSES[name] for name in attributes["class"] if name in _CLASSES]
    return known[0](value, attributes) if known else value
