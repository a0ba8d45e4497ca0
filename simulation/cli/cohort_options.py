"""The options that describe a cohort or a stream, and the command line that repeats a run."""

import argparse
import shlex
from dataclasses import fields
from typing import Any

from vowelstream.simulation.cli.source_options import to_arguments
from vowelstream.simulation.settings import (
    DEFAULT_TOKENS,
    LEARNER_NAMES,
    MAX_WORKERS,
    Settings,
    require_between,
)
from vowelstream.streams.options import SourceOptions

DEFAULT_BROKER = "mqtt://127.0.0.1:1883"


def add_cohort_arguments(parser: argparse.ArgumentParser, tokens: str = f"{DEFAULT_TOKENS:,}") -> None:
    """`tokens` says what --tokens is when left out."""
    group, usual = parser.add_argument_group("the cohort"), Settings()

    def add(name: str, text: str, **details: Any) -> None:
        group.add_argument(
            f"--{name}", default=getattr(usual, name), help=f"{text} (default: %(default)s)", **details
        )

    group.add_argument(
        "--learners",
        type=lambda text: tuple(name.strip() for name in text.split(",")),
        metavar="NAME,...",
        help=f"any of {', '.join(LEARNER_NAMES)} (default: {','.join(usual.learners)})",
    )
    add("infants", "how many to raise", type=int, metavar="N")
    group.add_argument(
        "--tokens", type=int, metavar="N", help=f"how many each infant is given (default: {tokens})"
    )
    add("seed", "decides every random choice", type=int, metavar="N")
    add("shifts", "whether a context may move each phoneme in its own way", choices=("free", "shared"))
    add("sensitivity", "above 1, categories split more readily", type=float, metavar="X")
    add("attention", "the chance that an infant takes in a token", type=float, metavar="P")
    add("checkpoints", "for each tenfold rise in tokens; 0 scores only the end", type=int, metavar="N")
    group.add_argument(
        "--workers", type=int, metavar="N", help="threads to learn in (default: one for each core)"
    )


def add_stream_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stream", required=True, metavar="NAME", help="letters, digits, dots, hyphens and underscores"
    )
    parser.add_argument(
        "--broker",
        default=DEFAULT_BROKER,
        metavar="URL",
        help="mqtt://HOST:PORT, or mqtts:// for TLS. The login comes from VOWELSTREAM_MQTT_USERNAME and "
        "VOWELSTREAM_MQTT_PASSWORD (default: %(default)s)",
    )


def settings_from_args(args: argparse.Namespace) -> Settings:
    if getattr(args, "workers", None) is not None:
        require_between("--workers", args.workers, 1, MAX_WORKERS)
    given = {field.name: getattr(args, field.name, None) for field in fields(Settings)}
    return Settings(**{name: value for name, value in given.items() if value is not None})


def command_line(source: str, options: SourceOptions, settings: Settings, out: str = "runs/repeat") -> str:
    """The `run` command that gives these results."""
    return shlex.join(
        ["vowelstream", "run", source, *to_arguments(options), *settings.arguments(), "--out", out]
    )
