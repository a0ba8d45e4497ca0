"""Dissolving a category that is only a variant of one phoneme joined by a rule to a variant of another.

A slot gives each category two sides: its tokens with the slot off, and those with it on. A side can be
handed to a host that has the same sound there, or that is never heard there.
"""

import math

from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import scale, squared_length
from vowelstream.learner.kernels.mixture import column_count, solve_category
from vowelstream.learner.kernels.moves import close_seat, forget_positions, tallied, unsettle
from vowelstream.learner.kernels.parts import part_of, side_share, weight_of
from vowelstream.learner.kernels.state import (
    COUNT,
    MERGED,
    NONE,
    NUMBER,
    OFF,
    OWN,
    RECENT,
    REPAIRED,
    Floats,
    State,
)

GAP = 0.1  # a side is a gap when its share of a category is below this much of its share of all tokens
SAME_SOUND = 2.0  # standard deviations within which a side is the same sound as its host's
NEARLY_SAME_SOUND = 2.6  # the same, when the other side fills a gap
LEAST_TOKENS = 20.0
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
def distance_to(s: State, k: int, host: int, slot: int, side: float) -> float:
    """From the mean that `side_mean` left in `swept[0]` to the host's sound on `side`, all else equal."""
    d, mean, gap, p = s.world.shape[1], s.swept[0], s.vectors[1], part_of(host)
    for i in range(d):
        gap[i] = mean[i]
        for row in range(1 + s.clock[0]["n_slots"]):
            gap[i] -= (side if row == 1 + slot else mean[d + row]) * s.coef[p, row, i]
    return math.sqrt(0.5 * (squared_length(s.white[p], gap) + squared_length(s.white[part_of(k)], gap)))


@kernel
def find_hosts(s: State, k: int, slot: int, side: int) -> tuple[int, float, int, float]:
    """For one side of `k`: its twin, the category that sounds most like it there, and the distance;
    then its filler, the nearest category that is never heard there, and the shift that it would need.
    """
    side_mean(s, k, slot, side, s.swept[0])
    twin, filler, to_twin, to_filler = NONE, NONE, math.inf, math.inf
    for n in range(1, s.clock[0]["n_live"]):
        host = s.live[n]
        if host != k:
            empty = is_gap(s, host, slot, side)
            distance = distance_to(s, k, host, slot, float(1 - side if empty else side))
            if empty and distance < to_filler:
                filler, to_filler = host, distance
            elif not empty and distance < to_twin:
                twin, to_twin = host, distance
    return twin, to_twin, filler, to_filler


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
    s.parts[p]["age"], s.mode[p, slot] = min(s.parts[p]["age"], YOUTH / 0.3), mode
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


@kernel
def is_confined(s: State, k: int, slot: int, side: int) -> bool:
    """Whether one side of `k` could lie wholly in some other context that another category lacks."""
    for level in range(s.clock[0]["n_levels"]):
        share = s.tally[k, level, COUNT] / tallied(s, k)
        if s.levels[level]["slot"] != slot and 0.8 < share / side_share(s, k, slot, side) < 1.2:
            for n in range(1, s.clock[0]["n_live"]):
                heard = tallied(s, s.live[n])
                alike = (
                    s.levels[level]["column"] == s.slots[slot]["column"]
                    and side_share(s, s.live[n], slot, side) < GAP
                )
                if (
                    heard > LEAST_TOKENS
                    and s.tally[s.live[n], level, COUNT] < 0.5 * GAP * share * heard
                    and not alike
                ):
                    return True
    return False


@kernel
def better_host(s: State, k: int, slot: int, side: int) -> int:
    """A category with a better claim than `k` to one of its sides, or NONE."""
    twin, to_twin, filler, to_filler = find_hosts(s, k, slot, side)
    shift, tuning = distance_to(s, k, k, slot, 1.0 - side), s.tuning[0]
    if (
        side
        and to_twin < tuning["twin"]
        and shift > max(tuning["far_shift"], distance_to(s, k, twin, slot, 0.0))
    ):
        return twin
    if filler == NONE or recently_heard(s, filler, slot) < 2 * LEAST_TOKENS:
        return NONE
    return filler if to_filler < 0.8 * shift - 0.3 or is_confined(s, k, slot, 1 - side) else NONE


@kernel
def recently_heard(s: State, k: int, slot: int) -> float:
    return column_count(s, k, s.slots[slot]["column"], RECENT)


@kernel
def has_two_sides(s: State, k: int, slot: int) -> bool:
    j = s.slots[slot]["column"]
    if j == NONE or s.columns[j]["kind"] == NUMBER or recently_heard(s, k, slot) < LEAST_TOKENS:
        return False
    return 0.02 < side_share(s, k, slot, 1) < 0.98


@kernel
def pass_one_side(s: State) -> bool:
    """Move one side of a category to a host with a better claim to it, if there is one."""
    for slot in range(s.clock[0]["n_slots"]):
        for n in range(1, s.clock[0]["n_live"]):
            k = s.live[n]
            for side in range(2 if s.mode[part_of(k), slot] != OFF and has_two_sides(s, k, slot) else 0):
                host = better_host(s, k, slot, 1 - side)
                if host != NONE and not is_gap(s, k, slot, side):
                    event = s.events[log_event(s, REPAIRED, s.seats[k]["id"], s.seats[k]["id"])]
                    event["before"][1] = event["after"][1] = s.seats[host]["id"]
                    hand_over(s, k, slot, 1 - side, host)
                    withdraw(s, k, slot, 1 - side)
                    return True
    return False


@kernel
def find_host(s: State, k: int, slot: int, side: int) -> tuple[int, float]:
    """The host for a side of a category that is to go, and how badly it fits (0 for a filler)."""
    twin, to_twin, filler, _ = find_hosts(s, k, slot, side)
    doubt = min(
        1.0, 0.5 + s.tuning[0]["slight"] * side_share(s, k, slot, side)
    )  # a slight side is often just the tails of others
    return (twin, doubt * to_twin) if filler == NONE or to_twin < 1.0 else (filler, 0.0)


@kernel
def dissolve_one(s: State) -> bool:
    """Dissolve the category whose two sides find the closest two hosts, if any does."""
    best, least = (NONE, NONE, NONE, NONE), math.inf
    for slot in range(s.clock[0]["n_slots"]):
        for n in range(1, s.clock[0]["n_live"]):
            k = s.live[n]
            if has_two_sides(s, k, slot):
                (off, to_off), (on, to_on) = find_host(s, k, slot, 0), find_host(s, k, slot, 1)
                limit = s.tuning[0]["nearly"] if min(to_off, to_on) == 0.0 else SAME_SOUND
                if off != on and max(to_off, to_on) < min(limit, least):
                    best, least = (k, slot, off, on), max(to_off, to_on)
    k, slot, off, on = best
    if k == NONE:
        return False
    event = s.events[log_event(s, MERGED, s.seats[k]["id"], NONE)]
    for side, host in enumerate((off, on)):
        event["before"][1 + side] = event["after"][side] = s.seats[host]["id"]
        hand_over(s, k, slot, side, host)
    close_seat(s, k)
    return True
