"""What the benchmarks share: a stopwatch, tables and a way to choose among them."""

import sys
import time


def seconds(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def best_of(repeats, action, *arguments, **options):
    """The quickest of several runs, which is the one least disturbed by other work."""
    return min(seconds(action, *arguments, **options) for _ in range(repeats))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def run_chosen(*benchmarks):
    """Run those named on the command line, or all."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    for name in sys.argv[1:] or by_name:
        print(f"\n{name}: {by_name[name].__doc__}\n", flush=True)
        by_name[name]()
