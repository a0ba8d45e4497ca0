"""A named run of bytes: a file, an upload or standard input."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from vowelstream.streams.errors import InputError
from vowelstream.streams.limits import MAX_BYTES


@dataclass(frozen=True)
class Upload:
    """A file held in memory. The name is only shown, and never opened."""

    name: str
    data: bytes = field(repr=False)

    def check_size(self, limit: int = MAX_BYTES) -> None:
        check_size(self.name, len(self.data), limit)


def read_file(path: Path, limit: int = MAX_BYTES) -> Upload:
    try:
        check_size(path.name, path.stat().st_size, limit)
        with path.open("rb") as file:
            return Upload(path.name, file.read() if path.is_file() else file.read(limit + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name and permissions.") from error


def read_standard_input() -> Upload:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError(
            "SOURCE is -, but nothing is piped to standard input. Pipe a table in, or name a file."
        )
    return Upload("standard input", sys.stdin.buffer.read(MAX_BYTES + 1))


def check_size(name: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"{name} is over the limit of {limit // 10**6:,} MB. Keep only the part that you need."
        )
