"""Momentum for the live categories, because EM crawls along the ridges that overlap makes.

Each category keeps a lagging copy of its moments and weight, and is pushed on away from it. A steady
drift is thus sped up several times, while noise, which turns back within the lag, is hardly touched.
"""

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import squared_length
from vowelstream.learner.kernels.parts import part_of
from vowelstream.learner.kernels.state import State

LONGEST_LEAD = 1.0  # in standard deviations. Pushing on after a leap would make variances negative.


@kernel
def push_on(s: State, k: int, tokens: int) -> None:
    """Apply the momentum of category `k` over the last `tokens` tokens."""
    d, p, seat = s.world.shape[1], part_of(k), s.seats[k]
    part, held = s.parts[p], s.scatter[p, d, d] + 1e-300
    rate = min(0.3, tokens * part["weight"] / (defaults.LAG * held))
    push = rate * defaults.MOMENTUM * min(1.0, s.clock[0]["doubt"] / defaults.FULL_DOUBT)
    for i in range(d):
        s.vectors[1, i] = s.scatter[p, d, i] / held - s.lagging[k, d, i]
    if seat["lagging_weight"] == 0.0 or squared_length(s.white[p], s.vectors[1]) > LONGEST_LEAD**2:
        rate, push = 1.0, 0.0
    for i in range(d + 1 + s.clock[0]["n_slots"]):
        for j in range(i + 1):
            lead = s.scatter[p, i, j] / held - s.lagging[k, i, j]
            s.lagging[k, i, j] += rate * lead
            s.scatter[p, i, j] += push * lead * held
    lead = part["weight"] - seat["lagging_weight"]
    seat["lagging_weight"] += rate * lead
    part["mass"] *= max(0.5, 1.0 + push * lead / part["weight"])
