"""Following a run from a terminal: its progress, then its results."""

import contextlib
from typing import TYPE_CHECKING

from vowelstream.simulation import terminal

if TYPE_CHECKING:
    from vowelstream.simulation.raising.controller import Controller


def follow(controller: "Controller") -> None:
    """Play a run to its end behind a progress bar. If interrupted, save it and say how to carry on."""
    store = controller.store
    was_finished = bool(store.manifest and store.manifest.finished)
    if store.rewound_from:
        terminal.say(f"A learner in {store.folder} cannot be saved, so all hear their tokens again.")
    elif controller.tokens and not was_finished:
        terminal.say(f"Resuming the run in {store.folder} after {controller.tokens:,} tokens.")
    try:
        _show_progress(controller.start())
    except KeyboardInterrupt:
        controller.stop()
        controller.wait(0)
        terminal.say(f"Stopped after {controller.tokens:,} tokens. The same command carries on from there.")
        raise
    if was_finished:  # said last, as the input might have been refused
        terminal.say(f"The run in {store.folder} is already finished. Only missing files are written.")


def _show_progress(controller: "Controller") -> None:
    with contextlib.ExitStack() as stack:
        bar, first, over = None, controller.tokens, False
        while not over:
            over = controller.wait(0.05)
            if bar is None and controller.tokens > first and (manifest := controller.store.manifest):
                bar = stack.enter_context(
                    terminal.bar(
                        "", manifest.total, True, initial=first, unit=" tokens", unit_scale=True, miniters=0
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
    terminal.show(f"{verdict(read_history(folder, at='last'))}\nThe tables and report.html are in {folder}.")
