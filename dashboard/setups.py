"""Everything that decides a visitor's simulation."""

import contextlib
import hashlib
import re
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from vowelstream.simulation.cli import shell
from vowelstream.simulation.cli.cohort_options import run_words, settings_from_args
from vowelstream.simulation.cli.main import build_parser
from vowelstream.simulation.cli.source_options import source_options
from vowelstream.simulation.settings import CEILING, DEFAULT_TOKENS, Settings
from vowelstream.simulation.storage.store import writing
from vowelstream.streams.opening import SourceOptions, Upload, list_columns, open_source
from vowelstream.streams.source import Source

MAX_INFANTS = 500
MAX_TOKENS = 10_000_000
UPLOADS, SECOND_UPLOADS = "uploads", "more-uploads"  # the folders that several files are read as

USUAL_SETTINGS = Settings((*Settings().learners, CEILING), tokens=DEFAULT_TOKENS, checkpoints=12)

Origin = str | tuple[Upload, ...]


class Second(NamedTuple):
    """A second source, and the option that takes it: "mix" or "then" with its `amount`, or else "test"."""

    option: str
    origin: Origin
    amount: float = 0

    def added_to(self, options: SourceOptions, origin: object) -> SourceOptions:
        given: dict[str, Any] = {"mix": (), "then": (), "test": None}
        given[self.option] = origin if self.option == "test" else (origin, self.amount)
        return replace(options, **given)


@dataclass(frozen=True)
class Setup:
    """A string `source` may be opened as a path, and `settings` may name code to import.

    So neither ever comes from a visitor, a run folder or a broker.
    """

    source: Origin = "inuktitut"
    options: SourceOptions = field(default_factory=SourceOptions)
    settings: Settings = USUAL_SETTINGS
    second: Second | None = None

    @classmethod
    def from_command(cls, command: str) -> "Setup | None":
        """From a line that `shlex.join` wrote.

        None if it reads standard input, which cannot be read again.
        """
        args = build_parser().parse_args(shlex.split(command)[1:])
        if args.source == "-":
            return None
        return cls(args.source, source_options(args), settings_from_args(args))

    @property
    def uploads(self) -> list[tuple[Upload, ...]]:
        """Each source's, if it has any."""
        origins = [self.source, *([self.second.origin] if self.second else [])]
        return [origin for origin in origins if not isinstance(origin, str)]

    @property
    def command(self) -> str:
        """Its --out differs whenever the results would."""
        name, options = _name(self.source, UPLOADS), self.options
        if self.second:
            options = self.second.added_to(options, _name(self.second.origin, SECOND_UPLOADS))
        words = run_words(name, options, self.settings)
        hashes = [hashlib.sha256(file.data).hexdigest() for files in self.uploads for file in files]
        return shell.joined([*words, "--out", shell.new_folder(name, " ".join(words + hashes))])

    def open(self) -> Source:
        with contextlib.ExitStack() as stack:
            options = self.options
            if self.second:
                other = stack.enter_context(_readable(self.second.origin, SECOND_UPLOADS))
                options = self.second.added_to(options, other)
            return open_source(stack.enter_context(_readable(self.source)), options)

    def columns(self) -> list[str]:
        with _readable(self.source) as origin:
            return list_columns(origin, self.options)


def _name(source: Origin, folder: str) -> str:
    return source if isinstance(source, str) else source[0].name if len(source) == 1 else folder


@contextlib.contextmanager
def _readable(source: Origin, name: str = UPLOADS) -> Iterator[str | Upload | Path]:
    """Several uploads are a folder for as long as it takes to read them."""
    if isinstance(source, str) or len(source) == 1:
        yield source if isinstance(source, str) else source[0]
        return
    with tempfile.TemporaryDirectory(prefix="vowelstream-") as scratch:
        folder = Path(scratch, name)
        with writing(Path(name)):
            folder.mkdir()
            for file in source:
                (folder / re.sub(r'[\\/:*?"<>|\0]', "_", file.name)).write_bytes(file.data)
        yield folder
