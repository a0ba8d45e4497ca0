"""The process in which visitors' cohorts learn, so that drawing and learning never wait for each other."""

import contextlib
import importlib
import multiprocessing
import os
import secrets
import shutil
import tempfile
import threading
from multiprocessing.managers import BaseManager
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

from vowelstream.dashboard.setups import Setup
from vowelstream.simulation.raising.controller import Controller
from vowelstream.simulation.raising.pace import Pace
from vowelstream.simulation.storage.archive import Page, Query, Snapshot, Status
from vowelstream.streams.errors import InputError

GONE = "The process that ran this simulation has stopped. Reset starts it afresh."


class SimulationProcess:
    """Starts its process when first needed, and again if it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cohorts: Any = None

    def ready(self) -> Any:
        with self._lock:
            with contextlib.suppress(OSError, EOFError):
                if self._cohorts is not None and self._cohorts.alive():
                    return self._cohorts
            manager: Any = _Manager(ctx=multiprocessing.get_context("spawn"))
            manager.start(_start_up)
            self._cohorts = manager.Cohorts()
            return self._cohorts

    def start(self, setup: Setup, pace: Pace) -> "Simulation":
        """A new simulation, paused before its first token."""
        try:
            cohorts = self.ready()
            return Simulation(cohorts, *cohorts.add(setup, pace))
        except (OSError, EOFError):
            raise InputError("The simulation could not be started. Try again, or with less data.") from None


class Simulation:
    """A `Controller` in the simulation process. `folder` holds its run until it is closed."""

    def __init__(self, cohorts: Any, key: str, folder: Path) -> None:
        self._cohorts, self._key, self.folder = cohorts, key, folder

    def status(self) -> Status:
        status: Status = self._call("status")
        return status

    def page(self, query: Query) -> Page:
        page: Page = self._call("page", query)
        return page

    def snapshot(self, infant: int) -> Snapshot:
        snapshot: Snapshot = self._call("snapshot", infant)
        return snapshot

    def start(self) -> None:
        self._call("start")

    def pause(self) -> None:
        self._call("pause")

    def step(self, tokens: int = 1) -> None:
        self._call("step", tokens)

    def set_pace(self, pace: Pace) -> None:
        self._call("set_pace", pace)

    def close(self) -> None:
        self._call("close")

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return self._cohorts.call(self._key, method, *arguments)
        except (OSError, EOFError):
            raise TimeoutError(GONE) from None


class _Cohorts:
    """The simulation process's own side."""

    def __init__(self) -> None:
        self._controllers: dict[str, Controller] = {}

    def alive(self) -> bool:
        return True

    def add(self, setup: Setup, pace: Pace) -> tuple[str, Path]:
        controller, key = (
            Controller(setup.open(), setup.settings, pace=pace, command=setup.command),
            secrets.token_hex(),
        )
        self._controllers[key] = controller.pause()
        return key, controller.store.folder

    def call(self, key: str, method: str, *arguments: object) -> object:
        controller = self._controllers.pop(key, None) if method == "close" else self._controllers.get(key)
        if controller is None:
            raise TimeoutError(GONE)
        result = getattr(controller, method)(*arguments)
        return None if result is controller else result


class _Manager(BaseManager):
    pass


_Manager.register("Cohorts", _Cohorts)


def _start_up() -> None:
    """Keep every run in one scratch folder, which goes when the dashboard does, however it ends."""
    scratch = tempfile.tempdir = tempfile.mkdtemp(prefix="vowelstream-")
    # This comes after multiprocessing has removed its own socket from there, which `atexit` does not ensure.
    Finalize(None, shutil.rmtree, (scratch, True), exitpriority=-1000)

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    importlib.import_module("vowelstream.simulation.raising.cohort")
