"""The axes of a vowel chart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from vowelstream.simulation.charts.figure import Extent, frame, framed_axis, framed_scale
from vowelstream.simulation.charts.geometry import COVERAGE, axis_title, extent_of, is_formant
from vowelstream.streams.source import Unit

STRIP = (-0.3, 1.15)  # the y axis for one feature: tokens below 0, and bells up to 1


@dataclass(frozen=True)
class Plane:
    """What a vowel chart shows. With no `y`, categories are bells over a strip of tokens."""

    x: str
    y: str | None
    coverage: float = COVERAGE
    context: str | None = None

    @property
    def features(self) -> list[str]:
        return [self.x] if self.y is None else [self.x, self.y]


def token_extents(tokens: pd.DataFrame, units: Mapping[str, Unit]) -> dict[str, Extent]:
    return {name: extent_of(tokens[f"value_{name}"]) for name in units} if len(tokens) else {}


def widest(*extents: Mapping[str, Extent]) -> dict[str, Extent]:
    ends = {name: [end for one in extents for end in one.get(name, ())] for each in extents for name in each}
    return {name: (min(values), max(values)) for name, values in ends.items()}


def plane_frame(units: Mapping[str, Unit], plane: Plane, extents: Mapping[str, Extent]) -> pd.DataFrame:
    def ends(feature: str) -> Extent:
        low, high = extents.get(feature, (0, 1))
        return (high, low) if is_formant(feature) else (low, high)

    x_title = axis_title(plane.x, units[plane.x])
    if plane.y is None:
        return frame(ends(plane.x), STRIP, x_title, "")
    return frame(ends(plane.x), ends(plane.y), x_title, axis_title(plane.y, units[plane.y]))


def token_points(tokens: pd.DataFrame, plane: Plane) -> pd.DataFrame:
    scatter = STRIP[0] * (0.15 + 0.75 * (tokens["token"] * 0.618034 % 1))  # even, and fixed for each token
    y = scatter if plane.y is None else tokens[f"value_{plane.y}"]
    return pd.DataFrame({"x": tokens[f"value_{plane.x}"], "y": y})


def plane_position(strip: bool) -> dict[str, Any]:
    """The x and y channels."""
    y_axis = framed_axis("y", tickCount=5, labels=not strip, ticks=not strip, grid=not strip)
    return {
        "x": alt.X("x:Q", scale=framed_scale("x"), axis=framed_axis("x", tickCount=4)),
        "y": alt.Y("y:Q", scale=framed_scale("y"), axis=y_axis),
    }
