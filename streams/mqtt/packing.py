"""Tokens as raw little-endian columns, so that every float arrives with the bits it left with."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd

from vowelstream.streams.tokens import Tokens

DTYPES = {"number": "<f8", "tag": "u1", "level": "<i4"}


class Column(msgspec.Struct, array_like=True):
    """A level's data are indices into `levels`, with -1 for "not known"."""

    name: str
    kind: Literal["number", "tag", "level"]
    data: bytes
    levels: list[str] = []


class Packed(msgspec.Struct):
    count: int
    features: list[Column]
    context: list[Column]
    keys: list[Column]


def pack(tokens: Tokens) -> Packed:
    frames = (tokens.features, tokens.context, tokens.keys)
    return Packed(len(tokens), *([_pack_column(frame[name]) for name in frame] for frame in frames))


def unpack(parts: Sequence[Packed]) -> Tokens:
    """Join consecutive parts of one stream. Each must have passed `check`."""
    index = pd.RangeIndex(sum(part.count for part in parts))

    def frame(columns: list[list[Column]]) -> pd.DataFrame:
        return pd.DataFrame({pieces[0].name: _join(pieces) for pieces in zip(*columns, strict=True)}, index)

    return Tokens(
        frame([part.features for part in parts]),
        frame([part.context for part in parts]),
        frame([part.keys for part in parts]),
    )


def skip(packed: Packed, count: int) -> Packed:
    """All but the first `count` tokens."""

    def rest(columns: list[Column]) -> list[Column]:
        return [msgspec.structs.replace(column, data=_values(column)[count:].tobytes()) for column in columns]

    return Packed(packed.count - count, rest(packed.features), rest(packed.context), rest(packed.keys))


def layout(packed: Packed) -> list[list[tuple[str, str]]]:
    """The names and kinds of the columns, which are the same throughout a stream."""
    return [[(c.name, c.kind) for c in columns] for columns in (packed.features, packed.context, packed.keys)]


def check(packed: Packed) -> None:
    """Raise ValueError unless these are whole, finite tokens."""
    if packed.count < 1 or not packed.features:
        raise ValueError("it is empty")
    for columns in (packed.features, packed.context, packed.keys):
        if len({column.name for column in columns}) < len(columns):
            raise ValueError("it repeats a column")
        for column in columns:
            _check_column(column, packed.count)
    if not all(column.kind == "number" and np.isfinite(_values(column)).all() for column in packed.features):
        raise ValueError("a feature is not a finite number")


def _check_column(column: Column, count: int) -> None:
    if len(column.data) != count * np.dtype(DTYPES[column.kind]).itemsize:
        raise ValueError("a column has the wrong length")
    values, levels = _values(column), len(column.levels)
    if column.kind == "number" and np.isinf(values).any():
        raise ValueError("a number is infinite")
    if column.kind == "level" and (
        values.min() < -1 or values.max() >= levels or len(set(column.levels)) < levels
    ):
        raise ValueError("a column's levels do not match its values")


def _pack_column(series: "pd.Series[Any]") -> Column:
    name = str(series.name)
    if isinstance(series.array, pd.Categorical):
        codes = series.array.codes.astype(DTYPES["level"])
        return Column(name, "level", codes.tobytes(), series.array.categories.tolist())
    kind: Literal["tag", "number"] = "tag" if series.dtype == bool else "number"
    return Column(name, kind, series.to_numpy(DTYPES[kind]).tobytes())


def _values(column: Column) -> np.ndarray:
    return np.frombuffer(column.data, DTYPES[column.kind])


def _join(pieces: Sequence[Column]) -> np.ndarray | pd.Categorical:
    if pieces[0].kind != "level":
        joined = np.concatenate([_values(piece) for piece in pieces])
        return joined.astype(bool if pieces[0].kind == "tag" else np.float64)
    levels: dict[str, int] = {}
    codes = []
    for piece in pieces:
        recoded = [levels.setdefault(level, len(levels)) for level in piece.levels]
        codes.append(np.array([*recoded, -1])[_values(piece)])
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(list(levels), dtype="str"))
