"""The sizes of the commonest rules as they settle."""

import numpy as np
import pandas as pd

from vowelstream.simulation.charts.curves import compared, last_token, sampled
from vowelstream.simulation.charts.figure import Figure
from vowelstream.simulation.charts.geometry import axis_title
from vowelstream.simulation.charts.lines import KEY, Axes, Note, line_figure, round_up
from vowelstream.simulation.charts.tracks import Series, track
from vowelstream.simulation.results.history import History
from vowelstream.streams.text import printable

MOST_RULES = 6
LABEL_GAP = 0.075  # of the y axis
RULE = ["name", "context", "kind", "value"]


def shifts(history: History, feature: str, log: bool = True) -> Figure:
    manifest, column = history.manifest, f"shift_{feature}"
    legend = [Series(name, name) for name in compared(manifest.settings.learners)]
    rules = history.rules[history.rules["learner"].isin([series.learner for series in legend])]
    rules = rules.fillna({"value": ""})
    caption = (
        f"How far a context moves a phoneme, among the infants that have the rule. {KEY}{sampled(history)}"
    )
    if not manifest.source.phonemes and history.details:
        # Without an answer key, one infant's categories cannot be matched with another's.
        infant = history.details[0].infant
        rules = rules[rules["infant"] == infant]
        caption = f"How far a context moves a category, for infant {infant}."
    tracks, labels = [], []
    for rule in _commonest(rules):
        rows = rules[(rules[RULE] == list(rule)).all(axis="columns")]
        label = _label(*rule)
        tracks += [track(one, rows[rows["learner"] == one.learner], column, label) for one in legend]
        labels.append((float(rows[column][rows["tokens"] == rows["tokens"].max()].median()), label))
    sizes = [size for size, _ in labels]
    reach = round_up(1.2 * max(map(abs, sizes), default=0))
    low = -reach if min(sizes, default=-1) < 0 else -0.1 * reach
    high = reach if max(sizes, default=1) > 0 else 0.1 * reach
    title = "Shift in " + axis_title(feature, manifest.source.units[feature])
    axes = Axes(last_token(manifest, manifest.tokens), log, (low, high), title)
    notes = [Note(0, ""), *(_spread(labels, low, high) or [Note(0, "no rules", ruled=False)])]
    return line_figure("Sizes of the rules", caption, legend, tracks, axes, notes)


def _commonest(rules: pd.DataFrame) -> list[tuple[str, str, str, str]]:
    """Of those held last, with one level standing for all that were learned as one shift."""
    latest = rules[rules["tokens"] == rules["tokens"].max()].sort_values(RULE)
    distinct = latest.drop_duplicates(["learner", "infant", "category", "context", "group"])
    counts = distinct.groupby(RULE).size().sort_values(ascending=False, kind="stable")
    return sorted(counts[counts >= counts.max() / 4].index[:MOST_RULES])


def _label(name: str, context: str, kind: str, value: str) -> str:
    where = {"tag": context, "number": f"per {context}"}.get(kind, value)
    return f"/{printable(name, 12)}/ {printable(where, 24)}"


def _spread(labels: list[tuple[float, str]], low: float, high: float) -> list[Note]:
    """Each label as near its line as its neighbours allow."""
    ordered, gap = sorted(labels), LABEL_GAP * (high - low)
    steps = gap * np.arange(len(ordered))
    wanted = np.array([y for y, _ in ordered]) - steps
    pushed = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
    places = np.clip(pushed, low, high - gap * len(ordered)) + steps
    return [Note(float(y), text, ruled=False) for y, (_, text) in zip(places, ordered, strict=True)]
