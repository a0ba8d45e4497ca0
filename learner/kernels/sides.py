"""The sides of a category: its tokens with a slot off (side 0), and those with it on (side 1).

A side can be handed to a host that has the same sound there, or that is never heard there.
"""

from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import scale
from vowelstream.learner.kernels.mixture import solve_category, tallied
from vowelstream.learner.kernels.moves import forget_positions, unsettle
from vowelstream.learner.kernels.parts import part_of, side_share, weight_of
from vowelstream.learner.kernels.state import (
    COUNT,
    NONE,
    NUMBER,
    OFF,
    OWN,
    Floats,
    State,
)

GAP = 0.1  # a side is a gap when its share of a category is below this much of its share of all tokens
YOUTH = 100.0  # the tokens that a category remembers after gaining or losing a side


@kernel
def is_gap(s: State, k: int, slot: int, side: int) -> bool:
    overall, d = 0.0, s.world.shape[1]
    for n in range(1, s.clock[0]["n_live"]):
        overall += weight_of(s, s.live[n]) * side_share(s, s.live[n], slot, side)
    heard = min(s.scatter[part_of(k), d, d], weight_of(s, k) * s.clock[0]["distinct"])
    return heard * overall > 5.0 and side_share(s, k, slot, side) < GAP * overall


@kernel
def side_mean(s: State, k: int, slot: int, side: int, mean: Floats) -> None:
    """Set `mean` to the average (x, z) of one side of category `k`."""
    d, a = s.world.shape[1], s.scatter[part_of(k)]
    row = d + 1 + slot
    for i in range(d + 1 + s.clock[0]["n_slots"]):
        on = a[max(row, i), min(row, i)]
        mean[i] = (on if side else a[max(d, i), min(d, i)] - on) / (
            a[d, d] * side_share(s, k, slot, side) + 1e-300
        )


@kernel
def add_cloud(s: State, q: int, p: int, tokens: float) -> None:
    """Add to the statistics of `q` a cloud around the mean in `swept[0]`, as wide as part `p`."""
    d, mean = s.world.shape[1], s.swept[0]
    for i in range(d + 1 + s.clock[0]["n_slots"]):
        for j in range(i + 1):
            s.scatter[q, i, j] += tokens * (mean[i] * mean[j] + (s.cov[p, i, j] if i < d else 0.0))
        if i > d and s.slots[i - d - 1]["column"] != NONE:
            column = s.columns[s.slots[i - d - 1]["column"]]
            spread = column["variance"] if column["kind"] == NUMBER else mean[i] * (1.0 - mean[i])
            s.scatter[q, i, i] += tokens * spread


@kernel
def start_over(s: State, k: int, slot: int, mode: int) -> None:
    p = part_of(k)
    s.parts[p]["age"], s.mode[p, slot] = min(s.parts[p]["age"], 3 * YOUTH), mode
    solve_category(s, k)
    forget_positions(s, k, NONE, True)
    unsettle(s, k)


@kernel
def hand_over(s: State, k: int, slot: int, side: int, host: int) -> None:
    """Add one side of `k` to a host."""
    d, p, q, share = s.world.shape[1], part_of(k), part_of(host), side_share(s, k, slot, side)
    if is_gap(s, host, slot, side):
        withdraw(s, host, slot, side)
    mass = s.parts[p]["mass"] * share
    scale(s.scatter[q], min(1.0, YOUTH / s.scatter[q, d, d]))
    side_mean(s, k, slot, side, s.swept[0])
    add_cloud(s, q, p, s.scatter[q, d, d] * mass / s.parts[q]["mass"])
    rate = tallied(s, host) / s.parts[q]["mass"] * s.parts[p]["mass"] / tallied(s, k)
    for level in range(s.clock[0]["n_levels"]):
        same_column = s.levels[level]["column"] == s.slots[slot]["column"]
        moved = 1.0 * ((s.levels[level]["slot"] == slot) == side) if same_column else share
        s.tally[host, level, COUNT] += rate * moved * s.tally[k, level, COUNT]
    s.parts[q]["mass"] += mass
    scale(s.tally[host], min(1.0, 0.3 * YOUTH / tallied(s, host)))
    start_over(s, host, slot, OWN)


@kernel
def withdraw(s: State, k: int, slot: int, side: int) -> None:
    """Leave `k` with its other side alone."""
    d, p, kept = s.world.shape[1], part_of(k), side_share(s, k, slot, 1 - side)
    tokens = min(s.scatter[p, d, d] * kept, YOUTH)
    side_mean(s, k, slot, 1 - side, s.swept[0])
    scale(s.scatter[p], 0.0)
    add_cloud(s, p, p, tokens)
    s.parts[p]["mass"] *= kept
    for level in range(s.clock[0]["n_levels"]):
        if s.levels[level]["column"] != s.slots[slot]["column"]:
            s.tally[k, level, COUNT] *= kept
        elif (s.levels[level]["slot"] == slot) == side:
            s.tally[k, level, COUNT] = 0.0
    scale(s.tally[k], min(1.0, 0.1 * YOUTH / tallied(s, k)))
    start_over(s, k, slot, OFF)
