"""The names that a learner has met, numbered in the order in which it met them."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from vowelstream.learner.batch import KIND_NAMES, Batch, Column
from vowelstream.learner.kernels.codes import translate
from vowelstream.learner.kernels.state import BINS, LEVELS, NONE, NUMBER, TAG, Floats, Ints
from vowelstream.learner.limits import MAX_CONTEXTS, MAX_LEVELS, MAX_MAGNITUDE

FIRST_LEVELS = {TAG: (False, True), LEVELS: (None,), NUMBER: (None,) * BINS}


class Level(NamedTuple):
    """A string or one side of a tag. None is one bin of a number, or stands for a string not known."""

    column: int
    value: str | bool | None


class _Plan(NamedTuple):
    """The arguments with which `translate` reads the cells of `columns`."""

    columns: tuple[Column, ...]
    targets: Ints
    offsets: Ints
    lookup: Ints
    entries: list[tuple[int, str | bool | None]]


class _Numbers:
    """Stands in for a table of levels, for a context whose every finite number is its own cell."""

    def __getitem__(self, value: float) -> float:
        if value.__class__ in (float, int, np.float64) and -MAX_MAGNITUDE < value < MAX_MAGNITUDE:
            return value
        raise KeyError(value)


Shortcut = Callable[[Any, Any], list[float] | None]


def no_shortcut(x: Any, context: Any) -> None:
    return None


class Vocabulary:
    """Turns batches into arrays in the learner's own order of features, contexts and levels."""

    def __init__(self) -> None:
        self.features: tuple[str, ...] = ()
        self.kinds: dict[str, int] = {}
        self.levels: list[Level] = []
        self._plan: _Plan | None = None
        self._index: dict[Level, int] = {}

    @property
    def contexts(self) -> list[str]:
        return list(self.kinds)

    def levels_of(self, column: int) -> list[int]:
        return [index for index, level in enumerate(self.levels) if level.column == column]

    def add(self, level: Level) -> None:
        self._index.setdefault(level, len(self.levels))
        self.levels.append(level)
        self._plan = None

    def encode(self, batch: Batch, *, learning: bool) -> tuple[Floats, Floats]:
        """Features and context cells. New names are kept if `learning`, and otherwise read as not known."""
        features = self._ordered_features(batch, learning)
        cells, news = self._translate(batch)
        if learning:
            if news:
                self._admit(news)
                cells, _ = self._translate(batch)
            self.features = self.features or batch.names
        return features, cells

    def shortcut(self) -> Shortcut:
        """A quick way to make one row, features then cells, of a sound token whose names are all known."""
        names, d, hypot = self.features, len(self.features), math.hypot
        features_of = itemgetter(*names) if d > 1 else lambda x: (x[names[0]],)
        unknown = (math.nan,) * len(self.kinds)
        columns: dict[str, tuple[int, Any]] = {}
        for j, (name, kind) in enumerate(self.kinds.items()):
            cells = {level.value: float(index) for level, index in self._index.items() if level.column == j}
            columns[name] = d + j, _Numbers() if kind == NUMBER else cells | {None: math.nan}

        def row_of(x: Any, context: Any) -> list[float] | None:
            try:
                values = features_of(x)
                if len(x) != d or not hypot(*values) < MAX_MAGNITUDE:
                    return None
                row = [*values, *unknown]
                if context is not None:
                    for name, value in context.items():
                        at, cells = columns[name]
                        row[at] = cells[value]
            except (LookupError, TypeError, AttributeError, OverflowError):
                return None
            return row

        return row_of

    def _ordered_features(self, batch: Batch, learning: bool) -> Floats:
        if batch.names == self.features or not self.features:
            return batch.features
        expected = ", ".join(map(str, self.features))
        for name in self.features:
            if name not in batch.names:
                raise ValueError(f"Feature {name!r} is missing. Every token needs all of {expected}.")
        for name in batch.names if learning else ():
            if name not in self.features:
                raise ValueError(f"Feature {name!r} is new. Every token needs exactly {expected}.")
        return np.ascontiguousarray(batch.features[:, [batch.names.index(name) for name in self.features]])

    def _translate(self, batch: Batch) -> tuple[Floats, list[tuple[Column, str | bool | None]]]:
        """The cells, and the contexts and levels that are new, in the order in which they turn up."""
        cells = np.empty((len(batch), len(self.kinds)))
        if self._plan is None or self._plan.columns != batch.columns:
            self._plan = self._make_plan(batch.columns)
        plan = self._plan
        rows = np.full(len(plan.lookup), NONE)
        if translate(batch.context, plan.targets, plan.offsets, plan.lookup, cells, rows):
            return cells, []
        entries = [plan.entries[at] for at in np.argsort(rows, kind="stable") if rows[at] != NONE]
        news = [(batch.columns[j], value) for j, value in entries]
        for column, _ in news:
            if self.kinds.get(column.name, column.kind) != column.kind:
                before, now = KIND_NAMES[self.kinds[column.name]], KIND_NAMES[column.kind]
                raise ValueError(f"Context {column.name!r} has been {before}, and cannot become {now}.")
        return cells, news

    def _make_plan(self, columns: tuple[Column, ...]) -> _Plan:
        contexts = self.contexts
        targets, offsets, lookup = [], [], list[int]()
        entries: list[tuple[int, str | bool | None]] = []
        for j, column in enumerate(columns):
            target = contexts.index(column.name) if self.kinds.get(column.name) == column.kind else NONE
            targets.append(target)
            offsets.append(~len(lookup) if column.kind == NUMBER else len(lookup))
            for value in (None,) if column.kind == NUMBER else column.levels:
                lookup.append(self._index.get(Level(target, value), NONE))
                entries.append((j, value))
        return _Plan(
            columns,
            np.array(targets, np.int64),
            np.array(offsets, np.int64),
            np.array(lookup, np.int64),
            entries,
        )

    def _admit(self, news: list[tuple[Column, str | bool | None]]) -> None:
        kinds = self.kinds | {column.name: column.kind for column, _ in news}
        if len(kinds) > MAX_CONTEXTS:
            raise ValueError(
                f"Context {list(kinds)[MAX_CONTEXTS]!r} is one more than the {MAX_CONTEXTS} allowed."
            )
        strings = sum(isinstance(level.value, str) for level in self.levels)
        strings += sum(isinstance(value, str) for _, value in news)
        if strings + sum(kind != LEVELS for kind in kinds.values()) > MAX_LEVELS:
            raise ValueError(
                f"Context {news[-1][0].name!r} takes the levels past the {MAX_LEVELS} allowed. "
                "Group them into classes."
            )
        contexts = list(kinds)
        for column, value in news:
            j = contexts.index(column.name)
            if column.name not in self.kinds:
                self.kinds[column.name] = column.kind
                for each in FIRST_LEVELS[column.kind]:
                    self.add(Level(j, each))
            if column.kind == LEVELS:
                self.add(Level(j, value))
