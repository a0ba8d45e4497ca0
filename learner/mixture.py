"""The baseline that clusters sounds and ignores their contexts."""

from vowelstream.learner.engine import EngineLearner
from vowelstream.learner.kernels.state import BLIND


class Mixture(EngineLearner):
    """The engine of `SingleStage`, deaf to context: the first stage of `TwoStage` alone.

    Takes `seed`, `corpus_size` and `sensitivity` as `SingleStage` does.
    """

    kind = "mixture"

    def __init__(self, seed: int = 0, corpus_size: int | None = None, *, sensitivity: float = 1.0) -> None:
        super().__init__(seed, corpus_size, sensitivity, BLIND)
