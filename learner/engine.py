"""The part of a learner that holds the compiled engine's state, gives it room and reads it."""

import math
from typing import get_args

import numpy as np

from vowelstream.learner.base import Learner
from vowelstream.learner.kernels import engine, reading
from vowelstream.learner.kernels import state as layout
from vowelstream.learner.kernels.state import NONE, Floats, Ints, Records, State
from vowelstream.learner.knowledge import Category, Event, EventKind, Rule
from vowelstream.learner.rulebook import read_rules

NO_ANSWERS = np.zeros(0, np.int64)
SENSITIVITIES = (0.1, 10.0)


class EngineLearner(Learner):
    """Online EM over a mixture of regressions whose structure changes as tokens arrive."""

    def __init__(self, seed: int, corpus_size: int | None, sensitivity: float, shifts: int) -> None:
        super().__init__(seed, corpus_size)
        low, high = SENSITIVITIES
        if not isinstance(sensitivity, int | float | np.number) or not low <= sensitivity <= high:
            raise ValueError(f"sensitivity must be a number from {low:g} to {high:g}, not {sensitivity!r}.")
        self.sensitivity = sensitivity
        self._shifts = shifts
        self._stored: State | None = None

    @property
    def _state(self) -> State:
        self._catch_up()
        if self._stored is None:
            size = layout.Size(len(self._vocabulary.features))
            self._stored = layout.allocate(size)
            clock = self._stored.clock
            clock["random"] = np.random.SeedSequence(self.seed).generate_state(1, np.uint64).view(np.int64)
            clock["sensitivity"] = self.sensitivity
            clock["shifts"], clock["distinct"] = self._shifts, self.corpus_size or 1e18
        if len(self._stored.levels) < len(self._vocabulary.levels):
            self._stored = self._with_new_levels(self._stored)
        return self._stored

    def _with_new_levels(self, s: State) -> State:
        kinds, levels = list(self._vocabulary.kinds.values()), self._vocabulary.levels
        s = layout.resized(s, layout.size_of(s)._replace(columns=len(kinds), levels=len(levels)))
        s.clock["n_columns"], s.clock["n_levels"] = len(kinds), len(levels)
        s.columns["kind"], s.levels["column"] = kinds, [level.column for level in levels]
        for j in range(len(kinds)):
            own = np.flatnonzero(s.levels["column"] == j)
            s.columns["first"][j], s.levels["next"][own[:-1]] = own[0], own[1:]
        return s

    def _learn(self, features: Floats, cells: Floats, answers: Ints = NO_ANSWERS) -> None:
        s, done = self._state, 0
        while (done := done + engine.learn(s, features[done:], cells[done:], answers[done:])) < len(features):
            self._stored = s = layout.resized(s, layout.roomier(s))

    def _settle(self, contrasts: Floats | None = None) -> State:
        """A copy of the state whose parameters reflect every token heard."""
        s = self._state.copy()
        reading.settle(s, np.zeros((0, 0, 0)) if contrasts is None else contrasts)
        return s

    @property
    def _settled(self) -> State:
        return self._view("settled", self._settle)

    def _seats(self) -> Ints:
        return self._view("seats", lambda: layout.seats_of(self._state))

    def _ids(self) -> Ints:
        return self._view("ids", lambda: np.asarray(self._state.seats["id"][self._seats()], np.int64))

    def _classify(self, features: Floats, cells: Floats) -> tuple[Floats, Floats]:
        shares, log_density = np.empty((len(features), len(self._seats()))), np.empty(len(features))
        reading.classify(self._settled, features, cells, shares, log_density)
        return shares, log_density

    def _describe(self) -> tuple[list[Category], list[Rule]]:
        s, seats = self._settled, self._seats()
        parts, dof = seats * layout.PARTS_PER_SEAT, float(s.clock["dof"][0])
        weights = s.parts["weight"][parts]
        means, rules = read_rules(s, self._vocabulary)
        rows = zip(
            s.seats["id"][seats].tolist(), (weights / weights.sum()).tolist(), means, parts, strict=True
        )
        return [
            Category(id, w, self._named(mean), s.cov[p] * dof / (dof - 2)) for id, w, mean, p in rows
        ], rules

    def _average(self, column: int) -> float:
        return math.fsum(self._state.columns[column][["origin", "mean"]].item())

    @property
    def n_events(self) -> int:
        return int(self._state.clock["n_events"][0]) if self.n_tokens else 0

    @property
    def events(self) -> list[Event]:
        numbered = range(max(0, self.n_events - layout.MAX_EVENTS), self.n_events)
        return [self._event(*self._state.events[n % layout.MAX_EVENTS].item()) for n in numbered]

    def _event(self, token: int, kind: int, level: int, before: Ints, after: Ints) -> Event:
        context = value = None
        if level != NONE:
            column, value = self._vocabulary.levels[level]
            context = self._vocabulary.contexts[column]
        ids = [tuple(id for id in side.tolist() if id != NONE) for side in (before, after)]
        return Event(max(token, 1), get_args(EventKind)[kind], ids[0], ids[1], context, value)

    def _arrays(self) -> dict[str, Records]:
        return {name: getattr(self._state, name) for name in layout.ARRAYS}

    def _restore(self, arrays: dict[str, Records]) -> None:
        lengths = (len(arrays[name]) for name in ("seats", "slots", "columns", "levels", "events"))
        self._stored = layout.allocate(layout.Size(arrays["world"].shape[1], *lengths))
        for name, array in self._arrays().items():
            array[...] = arrays[name]
