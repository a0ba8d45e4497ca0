"""Write a language file from a labelled corpus, to resample it without end.

The language has the corpus's phonemes, frequencies, contexts and shifts, pooled or for each speaker.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from vowelstream.simulation.cli.source_options import add_source_arguments, source_options
from vowelstream.streams.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE.toml", help="a new file (default: standard output)")
    parser.add_argument(
        "--per-speaker",
        action="store_true",
        help="fit each speaker's own vowels (by default not normalised); each infant hears one speaker",
    )
    add_source_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from vowelstream.streams.inspection import reading_lines
    from vowelstream.streams.language.files import to_toml
    from vowelstream.streams.language.fitting import fit_language
    from vowelstream.streams.opening import open_corpus

    if args.out and args.out.suffix.lower() != ".toml":
        raise InputError(f"--out is {args.out}, but a language file is known by its ending. End it in .toml.")
    options = source_options(args)
    if options.shuffle_context or options.corpus_size:
        raise InputError(
            "--shuffle-context and --corpus-size do not change a fit. Give them when you run it."
        )
    if args.per_speaker and options.normalize == "auto":
        options = replace(options, normalize="none")
    corpus = open_corpus(args.source, options)
    print(*reading_lines(corpus), sep="\n", file=sys.stderr)
    language = fit_language(corpus, per_speaker=args.per_speaker)
    text = to_toml(language).encode()
    if args.out is None:
        sys.stdout.buffer.write(text)
        return
    try:
        with args.out.open("xb") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {args.out}: {error.strerror}. Choose another --out.") from error
    print(
        f"Wrote {args.out}: {len(language.phonemes)} phonemes, {len(language.rules)} rules", file=sys.stderr
    )
