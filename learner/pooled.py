"""The papers' own method, online."""

from dataclasses import replace

import numpy as np

from vowelstream.learner.engine import NO_ANSWERS
from vowelstream.learner.kernels import pooling
from vowelstream.learner.kernels.state import NUMBER, TAG, Floats, Ints, Records
from vowelstream.learner.knowledge import Category, Rule
from vowelstream.learner.mixture import Mixture


class Pooled(Mixture):
    """Subtracts the running mean difference between contexts from every token, and then clusters.

    Every context gets a rule, the same for all categories, whether or not it has a real effect.
    Takes `seed`, `corpus_size` and `sensitivity` as `SingleStage` does.
    """

    kind = "pooled"

    def __init__(self, seed: int = 0, corpus_size: int | None = None, *, sensitivity: float = 1.0) -> None:
        super().__init__(seed, corpus_size, sensitivity=sensitivity)
        self._sums, self._centre = np.zeros((0, 0)), np.zeros(0)

    def _correct(self, features: Floats, cells: Floats, learning: bool) -> Floats:
        d, levels = features.shape[1], len(self._vocabulary.levels)
        if not len(self._centre):
            self._sums, self._centre = np.zeros((0, pooling.EFFECT + d)), np.zeros(1 + d)
        if len(self._sums) < levels:
            self._sums = np.pad(self._sums, ((0, levels - len(self._sums)), (0, 0)))
        columns, corrected = self._state.columns, np.empty_like(features)
        pooling.correct(features, cells, columns, self._sums, self._centre, corrected, learning)
        return corrected

    def _learn(self, features: Floats, cells: Floats, answers: Ints = NO_ANSWERS) -> None:
        super()._learn(self._correct(features, cells, True), cells)

    def _classify(self, features: Floats, cells: Floats) -> tuple[Floats, Floats]:
        return super()._classify(self._correct(features, cells, False), cells)

    def _describe(self) -> tuple[list[Category], list[Rule]]:
        offset = np.zeros(len(self._centre) - 1)
        shifts: list[tuple[str, str | bool | None, Floats]] = []
        for j, (name, kind) in enumerate(self._vocabulary.kinds.items()):
            levels = self._vocabulary.levels_of(j)
            heard, effects = self._sums[levels, pooling.TOKENS], self._sums[levels, pooling.EFFECT :]
            if kind == NUMBER:
                if self._sums[levels[0], pooling.SQUARES] > 0:
                    shifts.append((name, None, effects[0] / self._sums[levels[0], pooling.SQUARES]))
                continue
            elsewhere = 0 if kind == TAG or np.count_nonzero(heard[1:]) < 2 else int(heard.argmax())
            if heard[elsewhere] >= 2:
                offset += effects[elsewhere] - self._centre[1:]
                for n in np.flatnonzero(heard >= 2).tolist():
                    if n not in (0, elsewhere):
                        shifts.append(
                            (name, self._vocabulary.levels[levels[n]].value, effects[n] - effects[elsewhere])
                        )
        categories = [
            replace(each, mean=self._named(np.array(list(each.mean.values())) + offset))
            for each in super()._describe()[0]
        ]
        rules = [
            Rule(each.id, name, value, self._named(shift), group=group)
            for each in categories
            for group, (name, value, shift) in enumerate(shifts)
        ]
        return categories, rules

    def _arrays(self) -> dict[str, Records]:
        return super()._arrays() | {"sums": self._sums, "centre": self._centre}

    def _restore(self, arrays: dict[str, Records]) -> None:
        self._sums, self._centre = arrays["sums"].copy(), arrays["centre"].copy()
        super()._restore(arrays)
