"""The file of stop measurements that `devoicing` reads. docs/papers.md gives its format."""

from importlib import resources
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from vowelstream.streams.errors import InputError
from vowelstream.streams.language.model import Part
from vowelstream.streams.origin import Upload
from vowelstream.streams.toml_files import read_toml

Pair = Annotated[list[Annotated[float, Meta(ge=-1e9, le=1e9)]], Meta(min_length=2, max_length=2)]
Spreads = Annotated[list[Annotated[float, Meta(ge=1e-6, le=1e9)]], Meta(min_length=2, max_length=2)]


class Summary(Part, frozen=True):
    mean: Pair
    sd: Spreads


class Speaker(Part, frozen=True):
    voiced: Summary
    voiceless: Summary


class Stops(Part, frozen=True, kw_only=True):
    """`features` maps each of the two features to its unit."""

    version: Literal[1]
    illustrative: bool = False
    note: str = ""
    features: Annotated[dict[str, str], Meta(min_length=2, max_length=2)]
    speakers: Annotated[dict[str, Speaker], Meta(min_length=1, max_length=1000)]


def load_stops(path: Path | None) -> Stops:
    """A user's figures, or the illustrative ones."""
    file = path or Upload("stops.toml", resources.files(__package__).joinpath("stops.toml").read_bytes())
    try:
        return msgspec.convert(read_toml(file, version=1), Stops)
    except msgspec.ValidationError as error:
        raise InputError(f"{file.name}: {error}. docs/papers.md shows the format.") from None
