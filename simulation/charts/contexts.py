"""Sorts recent tokens into a few kinds by their context, to mark them on a vowel chart."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vowelstream.streams.text import printable

PREFIX = "context_"
ELSEWHERE = "elsewhere"
MOST_MARKS = 3  # besides elsewhere


def context_names(recent: pd.DataFrame) -> list[str]:
    return [name.removeprefix(PREFIX) for name in recent.columns if name.startswith(PREFIX)]


class Marking(NamedTuple):
    """Each token's mark; the marks in use, plainest first; and their column, if they do not name it."""

    marks: list[str]
    legend: list[str]
    column: str | None = None


def mark_tokens(recent: pd.DataFrame, rules: pd.DataFrame, context: str | None) -> Marking:
    """With no `context` chosen, it is the one with most rules, or else the first. If that is a tag, the
    other tags are marked too.
    """
    names, ruled = context_names(recent), Counter(rules["context"])
    if not names or recent.empty:
        return Marking(["token"] * len(recent), ["token"] * bool(len(recent)))
    ranked = sorted(names, key=lambda name: -ruled[name])
    chosen = context if context in names else ranked[0]
    values = recent[PREFIX + chosen].tolist()
    if _kind(values) is bool:
        tags = [name for name in ranked if _kind(recent[PREFIX + name].tolist()) is bool]
        tags = [chosen] if context in names else sorted(tags[:MOST_MARKS], key=names.index)
        return _first_that_applies({name: recent[PREFIX + name].eq(True).to_numpy(bool) for name in tags})
    if _kind(values) is float:
        numbers = recent[PREFIX + chosen].astype(float)
        high = (numbers > numbers.median()).to_numpy()
        return _first_that_applies({f"high {chosen}": high}, f"low {chosen}")
    with_rules, heard = set(rules["value"][rules["context"] == chosen]), Counter(filter(_known, values))
    levels = [level for level, _ in heard.most_common() if level in with_rules]
    # Until there are rules, go by the alphabet, which does not change as the tokens do.
    levels = sorted(levels[:MOST_MARKS]) or sorted(heard)[:MOST_MARKS]
    cells = np.array(values, object)
    return _first_that_applies({str(level): cells == level for level in levels})._replace(column=chosen)


def _first_that_applies(kinds: dict[str, Any], otherwise: str = ELSEWHERE) -> Marking:
    labels, rest = [printable(name, 24) for name in kinds], printable(otherwise, 24)
    rest = f"({rest})" if rest in labels else rest
    marks = np.select(list(kinds.values()), labels, rest).tolist()
    return Marking(marks, [rest, *labels])


def _kind(values: Sequence[object]) -> type:
    first = next(filter(_known, values), False)
    return bool if isinstance(first, bool) else str if isinstance(first, str) else float


def _known(value: object) -> bool:
    return value is not None and value == value
