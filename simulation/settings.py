"""What decides a cohort's results, besides its tokens."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Literal

from vowelstream.streams.errors import InputError

if TYPE_CHECKING:
    from vowelstream.streams.source import SourceInfo

LEARNER_NAMES = ("single-stage", "two-stage", "mixture", "pooled", "ome", "supervised")
DEFAULT_TOKENS = 50_000
MAX_INFANTS = 10_000
MAX_TOKENS = 10**12
MAX_SEED = 2**53
MAX_WORKERS = 1024
FIRST_CHECKPOINT = 10


@dataclass(frozen=True)
class Settings:
    """Each field is the command-line option of the same name.

    Attributes:
        learners: each infant is raised once as each of these, on exactly the same tokens.
        tokens: None means 50,000 from a source, or all of a stream.
        shifts: "shared" makes the single-stage learner move every phoneme alike, as the papers do.
        sensitivity: above 1, learners split categories more readily.
        attention: the chance that an infant takes in any one token.
        checkpoints: how many for each tenfold rise in tokens. With 0, only the last token is one.
        same_stream: whether all infants hear the stream that `publish` sends, not a sample each.
    """

    learners: tuple[str, ...] = ("single-stage", "two-stage")
    infants: int = 20
    tokens: int | None = None
    seed: int = 0
    shifts: Literal["free", "shared"] = "free"
    sensitivity: float = 1.0
    attention: float = 1.0
    checkpoints: int = 5
    same_stream: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "learners", tuple(self.learners))
        unknown = [name for name in self.learners if name not in LEARNER_NAMES]
        if unknown or not self.learners or len(set(self.learners)) < len(self.learners):
            cause = f"There is no learner called {unknown[0]!r}. " if unknown else ""
            raise InputError(f"{cause}Give --learners one or more of {', '.join(LEARNER_NAMES)}, each once.")
        require_between("--infants", self.infants, 1, MAX_INFANTS)
        require_between("--tokens", 1 if self.tokens is None else self.tokens, 1, MAX_TOKENS)
        require_between("--seed", self.seed, 0, MAX_SEED)
        require_between("--checkpoints", self.checkpoints, 0, 100)
        if self.shifts not in ("free", "shared"):
            raise InputError(f"--shifts must be free or shared, not {self.shifts!r}.")
        if not 0 < self.sensitivity < math.inf:
            raise InputError(f"--sensitivity must be a number above 0, not {self.sensitivity}.")
        if not 0 < self.attention <= 1:
            raise InputError(f"--attention must be above 0 and at most 1, not {self.attention}.")

    def arguments(self) -> list[str]:
        """The options that give these settings, leaving out the defaults."""
        return [
            word
            for field in fields(self)
            if getattr(self, field.name) != field.default
            for word in self._words(field.name)
        ]

    def differences(self, other: "Settings") -> list[str]:
        """How `other` departs from these settings, such as "--seed 1 (it was --seed 0)"."""

        def said(settings: Settings, name: str) -> str:
            return " ".join(settings._words(name)) or f"no {_option(name)}"

        changed = [
            field.name for field in fields(self) if getattr(self, field.name) != getattr(other, field.name)
        ]
        return [f"{said(other, name)} (it had {said(self, name)})" for name in changed]

    def schedule(self) -> Iterator[int]:
        """The checkpoints of an endless run: evenly spaced on a log scale, to two significant figures."""
        if not self.checkpoints:
            return iter(())
        exact = (FIRST_CHECKPOINT * 10 ** (step / self.checkpoints) for step in itertools.count())
        return (tokens for tokens, _ in itertools.groupby(int(float(f"{x:.2g}")) for x in exact))

    def checkpoints_in(self, start: int, stop: int, total: int | None) -> list[int]:
        """The checkpoints after token `start`, up to `stop`. A run's last token is always one."""
        due = {tokens for tokens in itertools.takewhile(stop.__ge__, self.schedule()) if tokens > start}
        return sorted(due | {stop} if start < stop == total else due)

    def _words(self, name: str) -> list[str]:
        value = getattr(self, name)
        if value is None or isinstance(value, bool):
            return [_option(name)] if value else []
        return [_option(name), ",".join(value) if name == "learners" else str(value)]


def last_test_size(source: "SourceInfo") -> int:
    """How many test tokens the last checkpoint has at most. Most corpora fit whole."""
    return 20_000 if source.corpus_size else 5_000


def require_between(option: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InputError(f"{option} must be from {least} to {most:,}, not {value}.")


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
