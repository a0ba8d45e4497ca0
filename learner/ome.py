"""The online mixture estimation baseline."""

import numpy as np

from vowelstream.learner.base import Learner
from vowelstream.learner.kernels.competition import Field, compete, respond_many
from vowelstream.learner.kernels.state import Floats, Ints, Records
from vowelstream.learner.knowledge import Category, Rule

GAUSSIANS = 1000
VARIANCE = 0.2
COUNTED = 0.01  # the least weight of a Gaussian that counts as a category


class OME(Learner):
    """Online mixture estimation, after Vallabha et al. (2007). It ignores context and `corpus_size`.

    Many small Gaussians start at random on standardised input. Each moves toward a token in proportion to
    its responsibility, only the winner gains weight, and light ones are dropped. It keeps no log of events.
    """

    kind = "ome"

    def __init__(self, seed: int = 0, corpus_size: int | None = None) -> None:
        super().__init__(seed, corpus_size)
        self._field: Field

    def _learn(self, features: Floats, cells: Floats) -> None:
        if not self._heard:
            d = features.shape[1]
            spheres = np.tile(np.eye(d), (GAUSSIANS, 1, 1))
            self._field = Field(
                counts=np.array([0, GAUSSIANS]),
                moments=np.zeros((2, d)),
                ids=np.arange(GAUSSIANS),
                weights=np.full(GAUSSIANS, 1 / GAUSSIANS),
                means=np.random.default_rng(self.seed).standard_normal((GAUSSIANS, d)),
                covs=spheres * VARIANCE,
                whites=spheres / np.sqrt(VARIANCE),
                log_heights=np.full(GAUSSIANS, -d / 2 * np.log(VARIANCE)),
                shares=np.zeros(GAUSSIANS),
                vectors=np.zeros((2, d)),
            )
        compete(self._field, features)

    def _counted(self) -> Ints:
        weights = self._field.weights[: self._field.counts[1]]
        return np.flatnonzero(weights >= min(COUNTED, weights.max()))

    def _ids(self) -> Ints:
        return self._field.ids[self._counted()]

    def _classify(self, features: Floats, cells: Floats) -> tuple[Floats, Floats]:
        counted = self._counted()
        shares, log_density = np.empty((len(features), len(counted))), np.empty(len(features))
        respond_many(self._field, features, counted, shares, log_density)
        return shares, log_density

    def _describe(self) -> tuple[list[Category], list[Rule]]:
        f, counted = self._field, self._counted()
        unit = np.where(f.moments[1] > 0, np.sqrt(f.moments[1]), 1.0)
        total = f.weights[counted].sum()
        return [
            Category(
                int(f.ids[k]),
                float(f.weights[k] / total),
                self._named(f.moments[0] + unit * f.means[k]),
                f.covs[k] * np.outer(unit, unit),
            )
            for k in counted
        ], []

    def _arrays(self) -> dict[str, Records]:
        alive = self._field.counts[1]
        whole = {"counts": self._field.counts, "moments": self._field.moments}
        each = ("ids", "weights", "means", "covs", "whites", "log_heights")
        return whole | {name: getattr(self._field, name)[:alive] for name in each}

    def _restore(self, arrays: dict[str, Records]) -> None:
        scratch = {"shares": np.zeros(len(arrays["ids"])), "vectors": np.zeros_like(arrays["moments"])}
        self._field = Field(**{name: array.copy() for name, array in arrays.items()}, **scratch)
