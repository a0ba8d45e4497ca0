"""What the infants will hear, before any learning."""

import functools
from collections.abc import Mapping

import pandas as pd

from vowelstream.simulation.charts.figure import FRAME, Extent, Figure, Margins, Spec, drawing, layered
from vowelstream.simulation.charts.plane import Plane, plane_frame, plane_position, token_points
from vowelstream.streams.source import Source
from vowelstream.streams.text import printable

TOKENS = 600


def first_tokens(source: Source, seed: int = 0, infant: int = 0) -> pd.DataFrame:
    """In display units, with the columns of `Knowledge.recent` but for contexts."""
    tokens = source.sample(seed, infant).test_tokens(TOKENS)
    values = {
        f"value_{name}": unit.offset + unit.scale * tokens.features[name]
        for name, unit in source.info.units.items()
    }
    return tokens.keys.assign(**values, token=range(len(tokens))).reset_index(drop=True)


def sample_chart(source: Source, tokens: pd.DataFrame, plane: Plane, extents: Mapping[str, Extent]) -> Figure:
    key = next((name for name in ("phone", "phoneme") if name in tokens), None)
    labels = [printable(str(label), 6) for label in tokens[key].astype(object).fillna("•")] if key else "•"
    tables = {
        FRAME: plane_frame(source.info.units, plane, extents),
        "tokens": token_points(tokens, plane).assign(text=labels),
    }
    caption = f"{len(tokens):,} tokens." + " Learners never see the labels." * bool(key)
    return Figure("A sample", caption, _spec(plane.y is None), tables, Margins(bottom=44))


@functools.cache
def _spec(strip: bool) -> Spec:
    letters = drawing("tokens").mark_text(fontSize=15, opacity=0.6, clip=True)
    return layered(letters.encode(**plane_position(strip), text="text:N"))
