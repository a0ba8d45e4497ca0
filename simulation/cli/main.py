"""Parse the command line, run the command, and turn a user's mistake into one message."""

import argparse
import importlib
import inspect
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

from vowelstream.simulation.cli import commands

USER_ERROR = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vowelstream", description="Simulate how infants learn vowels.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        text = inspect.getdoc(module) or ""
        command = subparsers.add_parser(
            found.name.replace("_", "-"), help=text.partition("\n")[0], description=text
        )
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # IPA does not fit the code page of a Windows pipe
    args = build_parser().parse_args(argv)
    from vowelstream.streams.errors import InputError

    try:
        args.command(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except InputError as error:
        print(f"vowelstream: {error}", file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
