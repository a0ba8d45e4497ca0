"""What a table's column names say: its format, and the column that plays each role."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from vowelstream.streams.corpus.conventions import CONVENTIONS, Format, fold, formant, without_repeat
from vowelstream.streams.errors import InputError
from vowelstream.streams.text import label, listing

FORMANTS = {f"F{number}": number for number in range(6)}
_USUAL_HZ = {"F1": (200, 1100), "F2": (800, 3200)}


class Header:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.names = list(frame.columns)
        self._top = frame.head(100)
        self._folded: dict[str, str] = {}
        for name in self.names:
            self._folded.setdefault(fold(name) or name, name)
        self._formants = {name: found for name in self.names if (found := formant(name))}

    def named(self, name: str) -> str | None:
        """The column spelled this way, or else the first that differs only in case and punctuation."""
        return label(name) if label(name) in self.names else self._folded.get(fold(name))

    def find(self, name: str, option: str) -> str:
        """The column that a user means by a name or a role."""
        column = label(name) if label(name) in self.names else self.role(name) or self.named(name)
        if column is None:
            raise InputError(
                f"{option} names {name!r}, which is not a column. The columns are: {listing(self.names, 80)}."
            )
        return column

    def role(self, role: str) -> str | None:
        """The column for a role of conventions.toml, or for F0 to F5."""
        if role.upper() in FORMANTS:
            column = self._formant(FORMANTS[role.upper()])
            role = role.upper()
        else:
            column = next(iter(self.candidates(role)), None)
        if column is None and role in self.format.positions:
            return self.names[self.format.positions.index(role)]
        return column

    def candidates(self, role: str) -> list[str]:
        return self.present(self.format.columns.get(role, CONVENTIONS.columns.get(role, [])))

    def present(self, names: Iterable[str]) -> list[str]:
        return [column for name in names if (column := self.named(name))]

    def formant_number(self, column: str) -> int | None:
        if column in self._formants:
            return self._formants[column].number
        return FORMANTS.get(dict(zip(self.names, self.format.positions, strict=False)).get(column, ""))

    def is_timed(self, column: str) -> bool:
        """Whether a formant column is one of several time points."""
        found = self._formants.get(column)
        return found is not None and (found.point is not None or column != without_repeat(column))

    @cached_property
    def format(self) -> Format:
        return next(each for each in CONVENTIONS.formats if self._fits(each))

    def _fits(self, format: Format) -> bool:
        if format.positions:
            return self._fits_by_position(format.positions)
        return all(map(self._has, format.has)) and not any(map(self._has, format.lacks))

    def _has(self, name: str) -> bool:
        return bool(self.present(CONVENTIONS.columns[name] if name in ("start", "end") else [name]))

    def _fits_by_position(self, positions: list[str]) -> bool:
        """The width is right; and the formants are in place, judged by name or else by size."""
        if len(self.names) != len(positions):
            return False
        if not self._formants:
            return all(self._holds(positions.index(role), *hertz) for role, hertz in _USUAL_HZ.items())
        first, second = (self._formants.get(self.names[positions.index(role)]) for role in ("F1", "F2"))
        glides = all("gl" in fold(name) or f"f{n}" in fold(name) for n, name in enumerate(self.names[-3:], 1))
        return bool(glides and first and second and (first.number, second.number) == (1, 2))

    def _holds(self, place: int, low: float, high: float) -> bool:
        """Whether a column has a name, and typical values in this range."""
        cells = self._top.iloc[:, place].astype("str").str.replace(",", ".")
        return (
            not fold(self.names[place]).isdigit()
            and low < pd.to_numeric(cells, errors="coerce").median() < high
        )

    def _formant(self, number: int) -> str | None:
        """The plain column, or else the midpoint. Converted columns count only if there are no others."""
        own = {name: found for name, found in self._formants.items() if found.number == number}
        raw = {name: found for name, found in own.items() if found.word in CONVENTIONS.formant_words}
        own = raw or own
        points = {found.point: name for name, found in own.items() if found.point is not None}
        untimed = {name: found.word for name, found in own.items() if found.point is None}
        for word in CONVENTIONS.formant_words + CONVENTIONS.converted_words:
            if word in untimed.values():
                return self._among_repeats([name for name in untimed if untimed[name] == word])
        if points:
            in_percent = max(points) > len(points) + 1
            centre = 50 if in_percent and max(points) >= 20 else (min(points) + max(points)) / 2
            return points[min(sorted(points), key=lambda at: abs(at - centre))]
        return None

    def _among_repeats(self, names: list[str]) -> str:
        """Visible Vowels repeats `time f0 F1 F2 F3` for each time point. Other repeats are ambiguous."""
        if len(names) == 1 or self.format.positions:
            return names[0]
        if sum(fold(without_repeat(name)).startswith("time") for name in self.names) >= len(names):
            return names[(len(names) - 1) // 2]
        raise InputError(f"Several columns could be the same formant: {listing(names)}. Rename all but one.")
