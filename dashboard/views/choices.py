"""The controls that shape the charts. Each keeps its value from page to page."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from vowelstream.simulation.charts import curves
from vowelstream.simulation.charts.catalogue import View, measures
from vowelstream.simulation.charts.geometry import COVERAGE
from vowelstream.simulation.storage.manifest import Manifest
from vowelstream.streams.source import SourceInfo

T = TypeVar("T")

COVERAGES = (0.5, COVERAGE, 0.9, 0.95)


def log_scale() -> bool:
    scale = st.segmented_control(
        "Token axis", ["Log", "Linear"], default="Log", required=True, key="scale", persist_state="session"
    )
    return scale == "Log"


def infant(manifest: Manifest) -> int:
    count = manifest.settings.infants
    key = f"infant of {count}"
    return int(st.number_input("Infant", 0, count - 1, 0, key=key, persist_state="session", width=130))


def vowel_view(manifest: Manifest, contexts: Sequence[str]) -> View:
    """The infant, axes, coverage and context."""
    number, features, plane = infant(manifest), list(manifest.source.units), View().plane(manifest.source)
    x = y = context = None
    coverage = COVERAGE
    if plane.y is not None:
        x, y = _pick("Across", features, plane.x), _pick("Down", features, plane.y)
        coverage = _pick("Ellipses cover", COVERAGES, COVERAGE, "{:.0%}".format)
    if len(contexts) > 1:
        context = _pick("Mark tokens by", ["", *contexts], "", lambda name: name or "what the rules use", 190)
    return View(infant=number, x=x, y=y, coverage=coverage, context=context or None)


def measure(*sources: SourceInfo, label: str = "Score", first: str | None = None) -> str:
    known = measures(*sources)
    return _pick(label, known, first or known[0], curves.MEASURES.__getitem__, 240)


def curve_view(chart: str, source: SourceInfo, log: bool) -> View:
    """The score, the feature or the pair of sounds, whichever this chart takes."""
    match chart:
        case "scores":
            return View(log, measure=measure(source))
        case "shifts":
            return View(log, feature=_pick("Shift in", list(source.units), next(iter(source.units))))
        case "discrimination":
            return View(log, pair=_pair(source))
    return View(log)


def _pair(source: SourceInfo) -> tuple[str, str]:
    sounds, (a, b) = curves.sounds(source), curves.usual_pair(source) or ("", "")
    first = _pick("Tell", sounds, a)
    others = [sound for sound in sounds if sound != first]
    return first, _pick("From", others, b if b in others else others[0])


def _pick(
    label: str, options: Sequence[T], usual: T, show: Callable[[Any], str] = str, width: int = 120
) -> T:
    """The key changes with the options, so that one run's choice is never put to another."""
    key = f"{label} {hash(tuple(options))}"
    chosen = st.selectbox(
        label, options, options.index(usual), show, key, width=width, persist_state="session"
    )
    return usual if chosen is None else chosen
