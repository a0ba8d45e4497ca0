"""Mending a category whose rule joins variants of two phonemes, by finding hosts for its sides."""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import squared_length
from vowelstream.learner.kernels.mixture import column_count, tallied
from vowelstream.learner.kernels.moves import close_seat
from vowelstream.learner.kernels.parts import part_of, side_share
from vowelstream.learner.kernels.sides import (
    GAP,
    hand_over,
    is_gap,
    side_mean,
    withdraw,
)
from vowelstream.learner.kernels.state import (
    COUNT,
    MERGED,
    NONE,
    NUMBER,
    OFF,
    RECENT,
    REPAIRED,
    State,
)

SAME_SOUND = 2.0  # standard deviations within which a side is the same sound as its host's
NEARLY_SAME_SOUND = 3.0  # the same, when the other side fills a gap
LEAST_TOKENS = 20.0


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
    shift = distance_to(s, k, k, slot, 1.0 - side)
    if (
        side
        and to_twin < defaults.TWIN
        and shift > max(defaults.FAR_SHIFT, distance_to(s, k, twin, slot, 0.0))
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
    doubt = min(1.0, 0.5 + side_share(s, k, slot, side))  # a slight side is often just the tails of others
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
                limit = NEARLY_SAME_SOUND if min(to_off, to_on) == 0.0 else SAME_SOUND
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
