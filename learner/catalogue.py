"""The learners by name."""

import inspect

from vowelstream.learner.base import Learner
from vowelstream.learner.mixture import Mixture
from vowelstream.learner.ome import OME
from vowelstream.learner.pooled import Pooled
from vowelstream.learner.single_stage import SingleStage
from vowelstream.learner.supervised import Supervised
from vowelstream.learner.two_stage import TwoStage

LEARNERS: dict[str, type[Learner]] = {
    each.kind: each for each in (SingleStage, TwoStage, Mixture, Pooled, OME, Supervised)
}
_SETTINGS = {name: set(inspect.signature(each).parameters) for name, each in LEARNERS.items()}


def create(
    name: str,
    *,
    seed: int = 0,
    corpus_size: int | None = None,
    sensitivity: float = 1.0,
    shifts: str = "free",
) -> Learner:
    """A learner of the named kind, with those of the settings that it has."""
    if name not in LEARNERS:
        raise ValueError(f"There is no learner called {name!r}. Choose from {', '.join(LEARNERS)}.")
    settings = {"sensitivity": sensitivity, "shifts": shifts}
    return LEARNERS[name](
        seed, corpus_size, **{key: settings[key] for key in settings.keys() & _SETTINGS[name]}
    )
