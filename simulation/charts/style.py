"""The colours and type of every chart."""

from collections.abc import Sequence
from typing import Any

import altair as alt

# After Okabe and Ito's palette for colour-blind readers, shaded to show on both white and near-black.
LEARNER_COLOURS = {
    "single-stage": "#1580d0",
    "two-stage": "#d95a00",
    "mixture": "#009e60",
    "pooled": "#a03d78",
    "ome": "#dcb900",
    "supervised": "#a4a9b1",
}
# For greyscale print.
LEARNER_SHAPES = dict(
    zip(
        LEARNER_COLOURS,
        ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"],
        strict=True,
    )
)

INK = "currentColor"  # the text colour of the page around the chart, so one chart suits both themes
FONT = "Arial, Liberation Sans, Helvetica, sans-serif"  # these have the IPA letters
SOLID, DASHED = (1, 0), (5, 4)

CONFIG: dict[str, Any] = {
    "font": FONT,
    "aria": True,
    "mark": {"aria": False, "tooltip": None},  # by default, both are expressions that quote the titles
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 13},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 16,
        "offset": 12,
        "subtitleColor": INK,
        "subtitleFontSize": 11,
    },
    "axis": {
        "domainColor": INK,
        "domainOpacity": 0.4,
        "gridColor": INK,
        "gridOpacity": 0.08,
        "labelColor": INK,
        "labelFontSize": 13,
        "labelOpacity": 0.8,
        "labelOverlap": True,
        "labelSeparation": 6,
        "tickColor": INK,
        "tickOpacity": 0.4,
        "titleColor": INK,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
    },
    "legend": {
        "columnPadding": 12,
        "labelColor": INK,
        "labelFontSize": 13,
        "labelLimit": 190,
        "offset": 8,
        "orient": "bottom",
        "symbolBaseFillColor": INK,
        "symbolBaseStrokeColor": INK,
        "titleColor": INK,
    },
}


def learner_colour(learners: Sequence[str], field: str = "learner") -> alt.Color:
    """The colour channel for a column of learners' names."""
    scale = alt.Scale(domain=list(learners), range=[LEARNER_COLOURS[name] for name in learners])
    return alt.Color(field=field, type="nominal", scale=scale, title=None)
