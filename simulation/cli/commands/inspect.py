"""Show how a source is read, and what it holds.

Prints the column mapping, the rows kept and dropped by reason, and the speakers, vowels and contexts.
"""

import argparse
import json

from vowelstream.simulation.cli.source_options import add_source_arguments, source_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    add_source_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from vowelstream.streams.inspection import describe, report_lines
    from vowelstream.streams.opening import open_source

    source = open_source(args.source, source_options(args))
    print(json.dumps(describe(source), indent=2) if args.json else "\n".join(report_lines(source)))
