"""Choose and edit a language, or upload a corpus and confirm its columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from vowelstream.dashboard import display
from vowelstream.dashboard.recipe import Recipe
from vowelstream.simulation.service.dashboard_process import MAX_UPLOAD_MB
from vowelstream.streams.corpus.source import Corpus
from vowelstream.streams.errors import InputError
from vowelstream.streams.language.files import load_language
from vowelstream.streams.opening import SourceOptions, Upload, built_in_languages, list_columns
from vowelstream.streams.options import CHOICES, NONE
from vowelstream.streams.source import Source
from vowelstream.streams.text import printable

LANGUAGE, CORPUS = "A language", "Your own file"
MOST_FREQUENCIES = 12
ROLES = {"gold": "Phoneme (answer key)", "gold_phone": "Phone (answer key)", "speaker": "Speaker"}


def choose(last: Recipe) -> tuple[Recipe, Source] | None:
    """A recipe with the usual settings, and its source, or None until there is a file. Raises InputError."""
    languages = list(built_in_languages())
    built_in = last.source in languages
    kind = st.segmented_control(
        "Source",
        [LANGUAGE, CORPUS],
        default=LANGUAGE if built_in else CORPUS,
        required=True,
        label_visibility="collapsed",
    )
    origin: str | Upload | None
    if kind == LANGUAGE:
        origin = st.selectbox(
            "Language", languages, languages.index(last.name) if built_in else 0, str.capitalize
        )
    else:
        origin = _upload(None if built_in else last)
    if origin is None:
        return None
    recipe = Recipe(origin, last.options if origin == last.source else SourceOptions())
    is_language = kind == LANGUAGE or recipe.name.lower().endswith(".toml")
    recipe = replace(recipe, options=_edits(recipe) if is_language else _columns(recipe))
    return recipe, _opened(recipe)


def _upload(last: Recipe | None) -> str | Upload | None:
    file = st.file_uploader(
        "A table of vowel measurements, or a language file",
        max_upload_size=MAX_UPLOAD_MB,
        help="CSV, TSV, Excel, Parquet or JSON Lines, from FAVE, Praat or elsewhere; or TOML.",
    )
    if file:
        return Upload(file.name, file.getvalue())
    if last:
        display.text(f"Using {printable(last.name)}.", "caption")
    return last.source if last else None


def _edits(recipe: Recipe) -> SourceOptions:
    last, key, language = recipe.options, str(hash(recipe.source)), load_language(recipe.source)

    def multiple(label: str, value: float, least: float, text: str) -> float:
        low, high = min(least, value), max(3.0, value)
        return round(st.slider(label, low, high, float(value), 0.05, "%.2f×", f"{label} {key}", text), 6)

    shift_size = last.shift_size
    if language.rules:
        shift_size = multiple(
            "Shift size", last.shift_size, 0.0, "How far contexts move the vowels. 0 is not at all."
        )
    overlap = multiple("Overlap", last.overlap, 0.25, "A multiple of every vowel's spread.")
    options = replace(last, shift_size=shift_size, overlap=overlap)
    shares = language.frequencies()
    if last.frequency_ratio is not None or last.vowels:
        return options
    display.text("How common each phoneme is", "label")
    weights, columns = {}, st.columns(2 if len(shares) > 4 else 1, gap="medium")
    for place, (name, share) in enumerate(list(shares.items())[:MOST_FREQUENCIES]):
        with (
            columns[place % len(columns)],
            st.container(horizontal=True, wrap=False, vertical_alignment="center"),
        ):
            st.html(display.span(f"/{printable(name, 6)}/", "phoneme"), width=34)
            start = round(100 * last.frequencies.get(name, share))
            label = f"Frequency of phoneme {place + 1}"
            weight = st.slider(
                label, 0, max(100, start), start, key=f"{label} {key}", label_visibility="collapsed"
            )
        if weight != start:
            weights[name] = weight / 100
    return replace(options, frequencies={**last.frequencies, **weights})


def _columns(recipe: Recipe) -> SourceOptions:
    """Only what the visitor changes becomes an option, so the command line stays short."""
    options, key = recipe.options, str(hash(recipe.source))
    if recipe.name.lower().endswith((".xlsx", ".xls", ".ods")):
        sheet = st.text_input(
            "Sheet", options.sheet or "", key=f"sheet {key}", placeholder="The one with vowels"
        )
        options = replace(options, sheet=sheet.strip() or None)
    columns, found = _mapping(replace(recipe, options=options))
    display.text("Check the columns:")
    features = _several("Features", columns, found["features"], key)
    if features != found["features"]:
        options = replace(options, features=features)
        _, found = _mapping(replace(recipe, options=options))
    chosen: dict[str, Any] = {"context": _several("Contexts", columns, found["context"], key)}
    cells = [*st.columns(2), *st.columns(2)]
    for cell, (name, label) in zip(cells, ROLES.items(), strict=False):
        offered = list(dict.fromkeys([found[name], NONE, *columns]))
        chosen[name] = cell.selectbox(label, offered, key=f"{name} {key} {found[name]}")
    methods = CHOICES["normalize"]
    normalize = cells[-1].selectbox(
        "Normalise", methods, methods.index(options.normalize), key=f"normalize {key}"
    )
    changes = {name: value for name, value in chosen.items() if value != found[name]}
    return replace(options, normalize=normalize, **changes)


def _mapping(recipe: Recipe) -> tuple[list[str], dict[str, Any]]:
    """The table's columns and their roles, which are left open if it cannot be read as it stands."""
    try:
        corpus = _opened(recipe)
    except InputError:
        unknown: dict[str, Any] = {"features": (), "context": ()} | dict.fromkeys(ROLES, "auto")
        return list_columns(recipe.source, recipe.options), unknown
    assert isinstance(corpus, Corpus)
    return list(corpus.table.frame.columns), corpus.mapping.as_options()


def _several(label: str, columns: list[str], found: Sequence[str], key: str) -> tuple[str, ...]:
    offered = list(dict.fromkeys([*columns, *found]))
    return tuple(
        st.multiselect(
            label, offered, list(found), key=f"{label} {key} {found}", placeholder="None", wrap=True
        )
    )


def _opened(recipe: Recipe) -> Source:
    """The page is drawn again at every click, so a visitor's last three readings are kept."""
    kept: list[tuple[Recipe, Source]] = st.session_state.setdefault("opened", [])
    source = next((source for each, source in kept if each == recipe), None) or recipe.open()
    kept[:] = [*[entry for entry in kept if entry[0] != recipe][-2:], (recipe, source)]
    return source
