"""The engine's defaults. docs/model.md gives the reason for each."""

from typing import NamedTuple

import numpy as np

from vowelstream.learner.kernels.state import Records


class Tuning(NamedTuple):
    # Memory, in tokens: a floor, plus a share of the age, up to a cap.
    memory_floor: float = 20.0
    memory_growth: float = 0.3
    memory_cap: float = 3000.0
    # Tokens' worth of pull on a covariance: toward the pooled one, and toward a sibling's in a trial.
    pooling: float = 15.0
    sibling_pooling: float = 100.0
    # Evidence, in nats, at which a trial takes over.
    to_grow: float = 10.0
    to_shrink: float = 6.0
    # What a category costs: a share of its BIC penalty, spread over at most `horizon` tokens.
    bic_share: float = 0.35
    horizon: float = 10000.0
    # What a split costs for each token that it covers: a base, and more when tails are heavy.
    toll: float = 0.003
    tail_toll: float = 0.15
    overlap_toll: float = 0.0
    tail_overlap_toll: float = 0.5
    # The least distance between two categories, in standard deviations.
    separation: float = 1.6
    # Covered tokens that a trial is given, as a share of the tokens that its parents have heard.
    patience: float = 0.5
    # Trials begin to rest between attempts when nothing has changed for this many tokens.
    rest: float = 20000.0
    # What a rule costs in nats, and the least shift worth one, in standard deviations.
    rule_cost: float = 6.0
    least_shift: float = 0.15
    # The share of the choice between two sounds that context must explain for them to be allophones.
    complementarity: float = 0.8

    def at_sensitivity(self, sensitivity: float) -> "Tuning":
        """Divide what a category costs by `sensitivity`."""
        costs = ("bic_share", "toll", "tail_toll", "overlap_toll", "tail_overlap_toll")
        return self._replace(**{name: getattr(self, name) / sensitivity for name in costs})

    def as_record(self) -> Records:
        return np.array([tuple(self)], _RECORD)


_RECORD = np.dtype([(name, "f8") for name in Tuning._fields])
