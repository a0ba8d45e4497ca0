"""The engine's defaults. docs/model.md gives the reason for each."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Memory, in tokens: a floor, plus a share of the age, up to a cap.
    memory_floor: float = 20.0
    memory_growth: float = 0.15
    memory_cap: float = 3000.0
    # Tokens' worth of pull on a covariance: toward the pooled one, and toward a sibling's in a trial.
    pooling: float = 15.0
    sibling_pooling: float = 30.0
    # Evidence, in nats, at which a trial takes over.
    to_grow: float = 10.0
    to_shrink: float = 6.0
    # What a category costs: a share of its BIC penalty, spread over at most `horizon` tokens.
    cost: float = 8.0
    feature_cost: float = 0.7
    hold: float = 0.3
    horizon: float = 10000.0
    # What a split costs for each token that it covers: a base, and more when tails are heavy.
    toll: float = 0.008
    tail_toll: float = 0.5
    overlap_toll: float = 0.0
    tail_overlap_toll: float = 0.5
    # The least distance between two categories, in standard deviations.
    separation: float = 1.6
    free_separation: float = 2.7
    child_growth: float = 0.5
    seed_tokens: float = 30.0
    promise: float = 2.0
    far_shift: float = 4.5
    twin: float = 3.0
    tail_pooling: float = 0.0
    exploration: float = 400.0
    give_up: float = 1.1
    least_patience: float = 100.0
    tail_gain: float = 1.0
    background: float = 2.0
    weight_stretch: float = 1.0
    tail_separation: float = 0.0
    slight: float = 1.2
    nearly: float = 2.6
    first_tail: float = 0.04
    tie: float = 0.0
    # Covered tokens that a trial is given, as a share of the tokens that its parents have heard.
    patience: float = 0.7
    # Trials begin to rest between attempts when nothing has changed for this many tokens.
    rest: float = 20000.0
    # What a rule costs in nats, and the least shift worth one, in standard deviations.
    rule_cost: float = 6.0
    least_shift: float = 0.15
    # The share of the choice between two sounds that context must explain for them to be allophones.
    complementarity: float = 0.74

    def at_sensitivity(self, sensitivity: float) -> "Tuning":
        """Divide what a category costs by `sensitivity`."""
        costs = ("cost", "feature_cost", "toll", "tail_toll", "overlap_toll", "tail_overlap_toll")
        return self._replace(**{name: getattr(self, name) / sensitivity for name in costs})
