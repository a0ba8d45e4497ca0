"""Recognise formant tracks, which have many rows for each token, and find their midpoints."""

import numpy as np
import pandas as pd

from vowelstream.streams.corpus.cells import group_numbers, labels
from vowelstream.streams.corpus.conventions import fold, snake
from vowelstream.streams.corpus.mapping import ColumnMap
from vowelstream.streams.corpus.numbers import NumberReader
from vowelstream.streams.corpus.table import SOURCE_FILE, Table
from vowelstream.streams.errors import InputError
from vowelstream.streams.options import NONE, SourceOptions
from vowelstream.streams.sampling.arrays import Floats, Integers, Mask

_LONGEST_FRAME = 0.026  # seconds; no two vowels' midpoints are this close
_LONGEST_VOWEL = 1.0
_CLOCKS: tuple[str, ...] = ("step", "time")


def midpoints(table: Table, columns: ColumnMap, reader: NumberReader, options: SourceOptions) -> Mask | None:
    """The middle row of each track, or None if every row is a token."""
    roles = columns.roles
    rows = columns.format.rows if options.rows == "auto" else options.rows
    named = options.token_column not in (None, NONE)
    if rows == "tokens" or not (rows == "tracks" or roles.keys() & {"token", "step", "time"}):
        return None
    clocks = {role: reader.read(roles[role]).values for role in _CLOCKS if role in roles}
    clocks = {role: clock for role, clock in clocks.items() if np.isfinite(clock).mean() > 0.9}
    if "time" in clocks and snake(roles["time"]).endswith(("_ms", "_msec")):
        clocks["time"] = clocks["time"] / 1000
    same = _identity(table, columns)

    if "token" in roles and (named or rows == "tracks" or _shares_ids(same, clocks, roles["token"])):
        return _middles(same, next(iter(clocks.values()), np.arange(len(same), dtype=float)))
    for role, clock in clocks.items():
        starts = _restarts(same, clock, role)
        if starts is None and role == "time":
            starts = _breaks(same, clock)
            if starts is not None and "phoneme" not in roles:
                raise InputError(
                    f"{table.name} is a formant track, with no column to say where each vowel is. "
                    "Name one with --token-column, or give the folder of WAV files and TextGrids."
                )
        if starts is not None:
            return _middles(starts.cumsum(), clock)
    if "step" in clocks and (middle := _middle_step(clocks["step"])) is not None:
        if rows == "tracks":
            return middle
        raise InputError(
            f"The column {roles['step']} of {table.name} may count time points within each vowel. "
            "If so, give --rows tracks to keep the middle one. If every row is a token, give --rows tokens."
        )
    if rows == "tracks":
        raise InputError(
            f"No column of {table.name} says which rows form a track. Name it with --token-column."
        )
    return None


def _identity(table: Table, columns: ColumnMap) -> Integers:
    """Rows of one track agree in all of these, though rows that agree may be of several tracks."""
    roles = ("recording", "phoneme", "word", "token")
    names = {*columns.speaker, SOURCE_FILE, *(columns.roles.get(role) for role in roles)}
    parts = [labels(column) for name, column in table.frame.items() if name in names]
    return group_numbers(parts) if parts else np.zeros(len(table.frame), np.intp)


def _shares_ids(same: Integers, clocks: dict[str, Floats], column: str) -> bool:
    """Whether rows with one id are moments of one vowel, and not a speaker's or a word's repetitions."""
    if np.median(np.bincount(same)) < 2:
        return False
    if "step" in clocks:
        return bool(pd.DataFrame({"same": same, "step": clocks["step"]}).duplicated().mean() < 0.01)
    if "time" in clocks:
        times = pd.Series(clocks["time"]).groupby(same)
        in_order = times.size().median() >= 3 and (times.diff().dropna() > 0).mean() > 0.9
        return bool(in_order and (times.max() - times.min()).median() <= _LONGEST_VOWEL)
    return fold(column).endswith("id") and fold(column) != "id" and bool(np.median(np.bincount(same)) < 500)


def _restarts(same: Integers, clock: Floats, role: str) -> Mask | None:
    """The first row of each track, if the clock counts up within each and then starts again."""
    starts: Mask = np.append(True, (np.diff(same) != 0) | ~(np.diff(clock) > 0))
    length = len(starts) / starts.sum()
    alike = pd.Series(clock[starts]).value_counts().max() >= max(0.8 * starts.sum(), 2)
    return starts if (alike and length > 2.5) or (role == "step" and length >= 4) else None


def _breaks(same: Integers, times: Floats) -> Mask | None:
    """The first row of each track, if most rows are a moment after the last."""
    gaps = np.diff(times)
    joined = (np.diff(same) == 0) & (gaps > 0) & (gaps <= 2 * _LONGEST_FRAME)
    if len(gaps) < 2 or joined.mean() < 0.6 or np.median(gaps[joined]) > _LONGEST_FRAME:
        return None
    return np.append(True, ~joined)


def _middle_step(steps: Floats) -> Mask | None:
    """The rows at the middle time point, if a few time points have about as many rows each."""
    points, sizes = np.unique(steps[np.isfinite(steps)], return_counts=True)
    if len(points) < 2 or sizes.min() < max(2, 0.8 * sizes.max()):
        return None
    middle: Mask = steps == points[np.argmin(np.abs(points - (points[0] + points[-1]) / 2))]
    return middle


def _middles(tracks: Integers, clock: Floats) -> Mask:
    moments = pd.Series(clock).groupby(tracks)
    distance = (clock - (moments.transform("min") + moments.transform("max")) / 2).abs().round(9)
    chosen = np.zeros(len(tracks), bool)
    chosen[distance.fillna(np.inf).groupby(tracks).idxmin().to_numpy()] = True
    return chosen
