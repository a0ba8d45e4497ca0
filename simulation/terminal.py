"""What the long-running commands show in a terminal, and how they are stopped from one."""

import contextlib
import signal
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vowelstream.simulation.raising.controller import Controller


def say(message: str) -> None:
    """Print to standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


def show(text: str) -> None:
    """Print to standard output, which on Windows may have no way to spell IPA."""
    encoding = sys.stdout.encoding or "utf-8"
    with contextlib.suppress(BrokenPipeError):  # as in `vowelstream run ... | head`
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def stop_on_signals() -> None:
    """Make SIGTERM as orderly as Ctrl-C. A shell's background jobs start with Ctrl-C ignored."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)


def follow(controller: "Controller") -> None:
    """Play a run to its end behind a progress bar. If interrupted, save it and say how to carry on."""
    store = controller.store
    if store.manifest and store.manifest.finished:
        say(f"The run in {store.folder} is already finished, and is left as it is.")
    elif controller.tokens:
        say(f"Resuming the run in {store.folder} after {controller.tokens:,} tokens.")
    try:
        _show_progress(controller.start())
    except KeyboardInterrupt:
        controller.stop()
        controller.wait(0)
        say(f"Stopped after {controller.tokens:,} tokens. The same command carries on from there.")
        raise


def _show_progress(controller: "Controller") -> None:
    from tqdm import tqdm

    every = 0.1 if sys.stderr.isatty() else 30  # in a log file, a line every half minute is enough
    with contextlib.ExitStack() as stack:
        bar, first, over = None, controller.tokens, False
        while not over:
            over = controller.wait(0.05)
            if bar is None and controller.tokens > first and (manifest := controller.store.manifest):
                bar = stack.enter_context(
                    tqdm(
                        total=manifest.total,
                        initial=first,
                        unit=" tokens",
                        unit_scale=True,
                        mininterval=every,
                        maxinterval=every,
                        miniters=0,
                    )
                )
            if bar is not None:
                bar.set_postfix_str(
                    "waiting for tokens" if controller.state == "waiting" else "", refresh=False
                )
                bar.update(controller.tokens - bar.n)


def print_results(controller: "Controller") -> None:
    from vowelstream.simulation.output.verdict import verdict
    from vowelstream.simulation.results.viewer import read_history

    folder = controller.store.folder
    show(f"{verdict(read_history(folder, at='last'))}\nThe tables and report.html are in {folder}.")
