"""A sweep's tables: a run's, with the cell's number and every parameter before each row."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from vowelstream.simulation.output.tables import tables
from vowelstream.simulation.results import frames
from vowelstream.simulation.results.history import History
from vowelstream.simulation.storage.records import Details, Record
from vowelstream.simulation.sweep.plan import Cell
from vowelstream.streams.source import SourceInfo

NAMES = ("infants", "curves", "categories", "rules", "summary")

Tables = dict[str, pd.DataFrame]


def cell_tables(cell: Cell, records: Sequence[Record]) -> Tables:
    """As in a run folder, categories and rules are those at the end."""
    manifest = cell.manifest()
    last = [details for _, details in records if details.tokens == manifest.total]
    history = History(
        manifest, frames.curves([scores for scores, _ in records], cell.settings.seed), last, None
    )
    own = tables(history)
    found = pd.Series([has_phonemes(details, cell.source.info) for details in last], dtype="boolean")
    own["infants"] = own["infants"].assign(found=found)
    shares = found.astype(float).groupby(history.infants["learner"]).mean()
    own["summary"] = own["summary"].assign(found=own["summary"]["learner"].map(shares))
    front = {"cell": cell.number} | cell.parameters
    return {name: pd.concat([pd.DataFrame(front, own[name].index), own[name]], axis=1) for name in NAMES}


def has_phonemes(details: Details, source: SourceInfo) -> bool | None:
    """Whether it has a category for each phoneme and no more, and every phone mostly goes to its phoneme's.

    The count alone would pass a learner that has joined one vowel's allophone to another vowel.
    """
    if not source.phonemes:
        return None
    return len(details.categories) == len(source.phonemes) and all(_well_placed(details, source))


def joined(cells: Mapping[int, Tables]) -> Tables:
    """In grid order, whatever the order in which the cells finished."""
    return {name: pd.concat([cells[n][name] for n in sorted(cells)], ignore_index=True) for name in NAMES}


def _well_placed(details: Details, source: SourceInfo) -> Iterator[bool]:
    for table in details.confusions:
        for label, counts in zip(table.labels, np.array(table.counts), strict=True):
            if counts.any():
                phoneme = source.phones[label] if table.key == "phone" else label
                yield details.names.get(table.categories[counts.argmax()]) == phoneme
