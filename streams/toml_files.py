"""Reads the small, versioned TOML files that describe experiments."""

import tomllib
from pathlib import Path
from typing import Any

from vowelstream.streams.errors import InputError
from vowelstream.streams.origin import Upload, read_file
from vowelstream.streams.text import to_utf8

MAX_BYTES = 10**6


def read_toml(source: Path | Upload, version: int) -> dict[str, Any]:
    """A file that states no version is taken to be of this one."""
    file = source if isinstance(source, Upload) else read_file(source, MAX_BYTES)
    text = to_utf8(file.data, file.name).decode()
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid TOML: {error}. Correct that line.") from None
    if document.setdefault("version", version) != version:
        raise InputError(
            f"{file.name} has version {document['version']!r}. This vowelstream reads `version = {version}`."
        )
    return document
