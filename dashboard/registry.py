"""Every run that this server is showing: visitors' own, the broker's streams, and folders."""

import contextlib
import functools
import secrets
import threading
import time

from vowelstream.dashboard.folders import permitted
from vowelstream.dashboard.launch import Launch
from vowelstream.dashboard.nursery import Nursery, Simulation
from vowelstream.dashboard.recipe import Recipe
from vowelstream.dashboard.watch import Target, Watch
from vowelstream.simulation.archive import FolderArchive
from vowelstream.simulation.pace import Pace
from vowelstream.simulation.service.remote import Switchboard
from vowelstream.streams.errors import InputError
from vowelstream.streams.mqtt.address import Address

MAX_SIMULATIONS = 40
MAX_OTHERS = 16  # streams and folders whose histories are kept
ABANDONED_SECONDS = 600.0
UNWATCHED_SECONDS = 150.0  # a hidden tab still calls once a minute
SWEEP_SECONDS = 15.0
READY_SECONDS = 3.0


class Registry:
    def __init__(self, launch: Launch) -> None:
        self.launch, self.nursery = launch, Nursery()
        self._own: dict[str, Watch] = {}
        self._others: dict[Target, Watch] = {}
        self._lock = threading.RLock()

    def find(self, target: Target) -> Watch:
        """InputError if it is gone, or is not for a visitor to see."""
        with self._lock:
            if target.kind == "run":
                if target.name not in self._own:
                    raise InputError(
                        "This simulation is gone: the dashboard was restarted, or no page had shown it "
                        f"for {ABANDONED_SECONDS / 60:g} minutes. Start another from Set up."
                    )
                return self._own[target.name]
            if target not in self._others:
                self._others[target] = self._open(target)
            if len(self._others) > MAX_OTHERS:
                del self._others[min(self._others, key=lambda each: self._others[each].seen_at)]
            return self._others[target]

    def begin(self, recipe: Recipe, pace: Pace = "growing", replacing: Target | None = None) -> Watch:
        """A new simulation, paused. It takes the place, and the address, of the one that it replaces."""
        name = replacing.name if replacing and replacing.kind == "run" else secrets.token_urlsafe(12)
        if len(self._own) >= MAX_SIMULATIONS:
            self.sweep(UNWATCHED_SECONDS)
        if len(self._own) >= MAX_SIMULATIONS and name not in self._own:
            raise InputError(
                f"This dashboard is running its limit of {MAX_SIMULATIONS} simulations. Try again later."
            )
        watch = Watch(Target("run", name), self.nursery.admit(recipe, pace), recipe, pace)
        deadline = time.monotonic() + READY_SECONDS
        while watch.look().status.state in ("compiling", "waiting") and time.monotonic() < deadline:
            time.sleep(0.03)  # so that the page goes from one set of charts straight to the next
        with self._lock:
            old, self._own[name] = self._own.get(name), watch
        _close(old)
        return watch

    def sweep(self, patience: float = ABANDONED_SECONDS) -> None:
        """Stop and delete the simulations that no page has shown for this long."""
        with self._lock:
            names = [name for name, one in self._own.items() if time.monotonic() - one.seen_at > patience]
            abandoned = [self._own.pop(name) for name in names]
        for watch in abandoned:
            _close(watch)

    def keep_sweeping(self) -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            self.sweep()

    def streams(self) -> list[Target]:
        """Those being served now. Where a stream has several listeners, each is named STREAM/RUN."""
        try:
            services = self._switchboard.services()
        except TimeoutError as error:
            raise InputError(f"{error} The page keeps trying.") from None
        names = [service.stream for service in services]
        return [
            Target("stream", one.stream if names.count(one.stream) == 1 else f"{one.stream}/{one.run}")
            for one in services
        ]

    def _open(self, target: Target) -> Watch:
        if target.kind == "folder":
            return Watch(target, FolderArchive(permitted(target.name, self.launch)))
        stream, _, run = target.name.partition("/")
        command = self.launch.command if target.name == self.launch.stream else None
        return Watch(
            target,
            self._switchboard.open(stream, run or None),
            Recipe.from_command(command) if command else None,
        )

    @functools.cached_property
    def _switchboard(self) -> Switchboard:
        if self.launch.broker is None:
            raise InputError("To watch a stream, start the dashboard with --broker mqtt://HOST:PORT.")
        return Switchboard(Address.parse(self.launch.broker))


def _close(watch: Watch | None) -> None:
    if watch and isinstance(watch.viewer.archive, Simulation):
        with contextlib.suppress(TimeoutError):
            watch.viewer.archive.close()
