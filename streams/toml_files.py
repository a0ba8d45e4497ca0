"""Reads the small, versioned TOML files that describe languages and experiments."""

import tomllib
from pathlib import Path
from typing import Any

from vowelstream.streams.errors import InputError
from vowelstream.streams.origin import Upload, read_file
from vowelstream.streams.text import to_utf8

MAX_BYTES = 10**6


def parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}. Correct that line.") from None


def read_toml(source: Path | Upload, version: int) -> dict[str, Any]:
    """A file that states no version is taken to be of this one."""
    file = source if isinstance(source, Upload) else read_file(source, MAX_BYTES)
    document = parse_toml(to_utf8(file.data, file.name).decode(), file.name)
    if document.setdefault("version", version) != version:
        raise InputError(
            f"{file.name} has version {document['version']!r}. This vowelstream reads `version = {version}`."
        )
    return document
