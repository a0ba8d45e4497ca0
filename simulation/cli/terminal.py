"""What the long-running commands show in a terminal, and how they are stopped from one."""

import signal
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vowelstream.simulation.controller import Controller


def say(message: str) -> None:
    """Print to standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


def stop_on_signals() -> None:
    """Make SIGTERM as orderly as Ctrl-C. A shell's background jobs start with Ctrl-C ignored."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)


def follow(controller: "Controller") -> None:
    """Play a run to its end behind a progress bar. If interrupted, save it and say how to carry on."""
    from tqdm import tqdm

    store = controller.store
    if store.manifest and store.manifest.finished:
        say(f"The run in {store.folder} is already finished, and is left as it is.")
    elif controller.tokens:
        say(f"Resuming the run in {store.folder} after {controller.tokens:,} tokens.")
    try:
        controller.start()
        while not controller.wait(0.05) and (store.manifest is None or controller.state == "compiling"):
            pass
        if store.manifest and not store.manifest.finished:
            # In a log file, a line every half minute is enough.
            every = 0.1 if sys.stderr.isatty() else 30
            total = store.manifest.total
            with tqdm(
                total=total,
                initial=controller.tokens,
                unit=" tokens",
                unit_scale=True,
                mininterval=every,
                maxinterval=every,
            ) as bar:
                while not controller.wait(0.1):
                    bar.update(controller.tokens - bar.n)
                bar.update(controller.tokens - bar.n)
        while not controller.wait(0.1):
            pass
    except KeyboardInterrupt:
        controller.stop()
        controller.wait(0)
        say(f"Stopped after {controller.tokens:,} tokens. The same command carries on from there.")
        raise


def print_results(controller: "Controller") -> None:
    from vowelstream.simulation.verdict import verdict
    from vowelstream.simulation.viewer import read_history

    folder = controller.store.folder
    text = f"{verdict(read_history(folder, at='last'))}\nThe tables and report.html are in {folder}."
    # A Windows pipe may have no way to spell IPA.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
