"""Any measure against tokens heard: a thin line for each infant, under the cohort's median and band."""

import functools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vowelstream.simulation.charts.figure import (
    FRAME,
    Extent,
    Figure,
    Margins,
    Spec,
    drawing,
    frame,
    framed_axis,
    framed_scale,
    layered,
)
from vowelstream.simulation.charts.style import DASHED, INK, LEARNER_COLOURS, LEARNER_SHAPES, SOLID
from vowelstream.simulation.settings import FIRST_CHECKPOINT

BAND = (0.1, 0.9)
KEY = "Thick line: median. Band: middle 80% of infants."
MOST_LINES = 200  # thin ones, for each track
LEGEND_COLUMNS, LEGEND_ROW_PIXELS = 3, 18

Values = Literal["counts", "many counts", "numbers"]


class Series(NamedTuple):
    """An entry in the legend. Its label must be the program's own words."""

    label: str
    learner: str
    dashed: bool = False


class Track(NamedTuple):
    """`values` has a row for each of `tokens` and a column for each infant. `lift` is drawn, not reported."""

    series: Series
    tokens: NDArray[np.int64]
    values: NDArray[np.float64]
    name: str = ""
    lift: float = 0.0


class Note(NamedTuple):
    """A labelled level across the plot, or with `ruled` false a label to its right."""

    y: float
    text: str
    ruled: bool = True


@dataclass(frozen=True)
class Axes:
    """`end` is the last token on the x axis."""

    end: int
    log: bool
    y: Extent
    y_title: str
    values: Values = "numbers"


def track(series: Series, rows: pd.DataFrame, column: str, name: str = "") -> Track:
    """From tidy rows with `tokens` and `infant`."""
    tokens, row = np.unique(rows["tokens"].to_numpy(np.int64), return_inverse=True)
    infants, place = np.unique(rows["infant"].to_numpy(np.int64), return_inverse=True)
    values = np.full((len(tokens), len(infants)), np.nan)
    values[row, place] = rows[column].to_numpy(float, na_value=np.nan)
    known = ~np.isnan(values).all(axis=1)
    return Track(series, tokens[known], values[known], name)


def line_figure(
    title: str,
    caption: str,
    legend: Sequence[Series],
    tracks: Sequence[Track],
    axes: Axes,
    notes: Sequence[Note] = (),
    thin: bool = True,
) -> Figure:
    """The first track is drawn on top."""
    drawn = [(legend.index(one.series), one) for one in reversed(tracks) if len(one.tokens)]
    cohort = [_cohort(line, code, one) for line, (code, one) in enumerate(drawn)]
    infants = [_infants(line, code, one) for line, (code, one) in enumerate(drawn) if thin]
    start = 0 if not axes.log else FIRST_CHECKPOINT if axes.end > 2 * FIRST_CHECKPOINT else 1
    tables = {
        FRAME: frame((start, max(axes.end, 2)), axes.y, "Tokens heard", axes.y_title),
        "infants": _stack(infants),
        "cohort": _stack(cohort),
        "heads": _stack([{name: column[-1:] for name, column in one.items()} for one in cohort]),
        "notes": pd.DataFrame(notes, columns=list(Note._fields)),
    }
    margins = Margins(
        right=12 if all(note.ruled for note in notes) else 118,
        bottom=54 + LEGEND_ROW_PIXELS * math.ceil(len(legend) / LEGEND_COLUMNS),
    )
    return Figure(title, caption, _spec(tuple(legend), axes.log, axes.values), tables, margins)


def round_up(value: float) -> float:
    """The next of a few round numbers, so that an axis that must grow does so seldom."""
    power = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1.0
    return next(step * power for step in (1, 1.5, 2, 3, 5, 7.5, 10) if step * power >= value)


Columns = dict[str, NDArray[np.generic]]


def _cohort(line: int, code: int, one: Track) -> Columns:
    quantile = np.nanquantile if np.isnan(one.values).any() else np.quantile
    low, median, high = quantile(one.values, [BAND[0], 0.5, BAND[1]], axis=1)
    who = f"{one.series.label} {one.name}".strip()
    tips = [
        f"{who} at {tokens:,} tokens: median {m:.4g}, band {a:.4g} to {b:.4g}"
        for tokens, m, a, b in zip(one.tokens.tolist(), median, low, high, strict=True)
    ]
    return {
        "line": np.full(len(tips), line, np.int32),
        "series": np.full(len(tips), code, np.int8),
        "tokens": one.tokens.astype(float),
        "low": low + one.lift,
        "y": median + one.lift,
        "high": high + one.lift,
        "tip": np.array(tips),
    }


def _infants(line: int, code: int, one: Track) -> Columns:
    """Only the corners of each line, since counts stand still for most of a life."""
    values = one.values[:, :MOST_LINES].T
    corner = np.ones(values.shape, bool)
    corner[:, 1:-1] = (values[:, 1:-1] != values[:, :-2]) | (values[:, 1:-1] != values[:, 2:])
    infant, age = np.nonzero(corner & ~np.isnan(values))
    return {
        "line": (line * MOST_LINES + infant).astype(np.int32),
        "series": np.full(len(age), code, np.int8),
        "tokens": one.tokens[age].astype(float),
        "y": values[infant, age] + one.lift,
        "faint": np.full(len(age), min(0.7 / math.sqrt(len(values)), 0.3), np.float32),
    }


def _stack(parts: Sequence[Columns]) -> pd.DataFrame:
    names = parts[0] if parts else ()
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in names})


@functools.lru_cache(maxsize=128)
def _spec(legend: tuple[Series, ...], log: bool, values: Values) -> Spec:
    x, y = _x(log), _y(values)
    codes, labels = list(range(len(legend))), json.dumps([series.label for series in legend])
    key = alt.Legend(
        labelExpr=f"{labels}[datum.value]",
        columns=LEGEND_COLUMNS,
        title=None,
        symbolOpacity=1,
        symbolType="stroke",
        symbolSize=500,
        symbolStrokeWidth=3,
    )

    colours = [LEARNER_COLOURS[series.learner] for series in legend]
    dashes = alt.Scale(domain=codes, range=[list(DASHED if series.dashed else SOLID) for series in legend])
    stroke = alt.Stroke("series:N", scale=alt.Scale(domain=codes, range=colours), legend=key)
    # Bands and heads take their looks with no scale, whose legend would be merged with the lines'.
    shapes = [LEARNER_SHAPES[series.learner] for series in legend]
    looks = {
        name: f"{json.dumps(each)}[datum.series]" for name, each in (("fill", colours), ("shape", shapes))
    }
    fill = alt.Fill("fill:N", scale=None)
    lines: dict[str, Any] = {"x": x, "y": y, "detail": "line:N"}
    notes = drawing("notes").encode(y=y)
    ruled, beside = notes.transform_filter("datum.ruled"), notes.transform_filter("!datum.ruled")
    return layered(
        drawing("cohort")
        .transform_calculate(fill=looks["fill"])
        .mark_area(opacity=0.14, clip=True)
        .encode(x=x, y=alt.Y("low:Q"), y2="high:Q", detail="line:N", fill=fill),
        ruled.mark_rule(color=INK, opacity=0.55, strokeDash=[2, 3]),
        drawing("infants")
        .mark_line(strokeWidth=1, clip=True)
        .encode(**lines, stroke=stroke, opacity=alt.Opacity("faint:Q", scale=None)),
        drawing("cohort")
        .mark_line(strokeWidth=3, strokeJoin="round", clip=True)
        .encode(**lines, stroke=stroke, strokeDash=alt.StrokeDash("series:N", scale=dashes, legend=key)),
        drawing("heads")
        .transform_calculate(fill=looks["fill"], shape=looks["shape"])
        .transform_filter(f"inrange(datum.tokens, pluck(data('{FRAME}'), 'x'))")
        .transform_filter(f"inrange(datum.y, pluck(data('{FRAME}'), 'y'))")
        .mark_point(size=80, opacity=1, strokeWidth=0, aria=True)
        .encode(x=x, y=y, fill=fill, shape=alt.Shape("shape:N", scale=None), description="tip:N"),
        ruled.mark_text(align="left", baseline="bottom", x=6, dy=-4).encode(text="text:N"),
        beside.mark_text(align="left", x="width", dx=10, limit=106).encode(text="text:N"),
        drawing("cohort").mark_circle(size=220, opacity=0, clip=True).encode(x=x, y=y, tooltip="tip:N"),
    )


def _x(log: bool) -> alt.X:
    millions = "datum.value < 1e6 ? format(datum.value, ',') : format(datum.value, '~s')"
    axis = framed_axis("x", labelExpr=millions, labelFlush=True, tickCount=5)
    if log:
        axis.values = [10**power for power in range(13)]
        axis.tickCount = alt.Undefined
    return alt.X("tokens:Q", scale=framed_scale("x", "log" if log else "linear"), axis=axis)


def _y(values: Values) -> alt.Y:
    axis = framed_axis("y", tickCount=6)
    if values == "counts":
        axis.tickMinStep, axis.tickCount, axis.format = 1, 8, "d"
    elif values == "many counts":
        axis.values = [0, *(step * 10**power for power in range(4) for step in (1, 2, 3, 5))]
        axis.tickCount = alt.Undefined
    return alt.Y("y:Q", scale=framed_scale("y", "symlog" if values == "many counts" else "linear"), axis=axis)
