"""The check that a command makes before it spends minutes on results that it could not keep."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from vowelstream.simulation.storage.store import writing
from vowelstream.streams.errors import InputError


def claim(folder: Path, outputs: Iterable[str]) -> None:
    """Make a writable folder in which none of the `outputs` exists yet."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        taken = [name for name in outputs if (folder / name).exists()]
    if taken:
        raise InputError(
            f"{folder} already holds {taken[0]}, which would be overwritten. Choose another --out."
        )
