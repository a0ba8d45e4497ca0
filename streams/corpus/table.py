"""A table as it was saved, before any column is given a meaning."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from vowelstream.streams.corpus.conventions import unique_names
from vowelstream.streams.errors import InputError
from vowelstream.streams.limits import MAX_COLUMNS, MAX_ROWS

SOURCE_FILE = "source_file"  # the column that says which file of a folder a row came from
HEADER_SEARCH = 100  # how many rows may come before the header


class NoTokensError(InputError):
    """A file is not a table of measurements at all, so in a folder it can be passed over."""


@dataclass(frozen=True)
class Table:
    """`frame` has unique column names and no blank rows. Its index is each row's number in its file."""

    name: str
    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    credit: str = "Measurements supplied by the user."


def check_shape(name: str, rows: int, columns: int = 0) -> None:
    for count, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise InputError(
                f"{name} has {count:,} {what}, over the limit of {limit:,}. Keep those you need."
            )


def tidied(frame: pd.DataFrame, first_row: int = 1) -> pd.DataFrame:
    """Name every column, number the rows, and drop blank rows and nameless blank columns."""
    nameless = [not str(name).strip() for name in frame.columns]
    frame = frame.set_axis(unique_names(frame.columns), axis="columns")
    frame = frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
    frame = frame.astype({name: "str" for name, dtype in frame.dtypes.items() if dtype == np.dtype(object)})
    unused = [
        name for name, bare in zip(frame, nameless, strict=True) if bare and is_blank(frame[name]).all()
    ]
    frame = frame.drop(columns=unused)
    blank = frame.index
    for name in frame:
        column = frame[name] if len(blank) == len(frame) else frame[name].loc[blank]
        blank = blank[is_blank(column).to_numpy()]
    return frame.drop(index=blank) if len(blank) else frame


def is_blank(column: pd.Series) -> "pd.Series[bool]":
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").str.strip().eq("").astype(bool)
    return column.isna()
