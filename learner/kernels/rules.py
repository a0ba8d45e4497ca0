"""Whether each category has no shift, the shared shift or its own, for each slot."""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import squared_length
from vowelstream.learner.kernels.parts import distinct_tokens, part_of, regress, ridge, slot_unit, weight_of
from vowelstream.learner.kernels.state import (
    NONE,
    OFF,
    OWN,
    RULED,
    SHARED,
    SHARED_ONLY,
    UNRULED,
    Floats,
    State,
)

SHARING_COST = 3.0  # nats for a category to take a shift that others have paid for
INERTIA = 2.0  # nats by which another mode must beat the present one


@kernel
def rule_cost(s: State, information: float) -> float:
    """The nats that a shift must earn, where `information` is its worth in tokens."""
    return (
        defaults.RULE_COST
        + s.world.shape[1]
        + 0.5 * (defaults.LEAST_SHIFT + defaults.DOUBT_SHIFT * s.clock[0]["caution"]) ** 2 * information
    )


@kernel
def free_shift(s: State, p: int, slot: int, weight: float, shift: Floats) -> float:
    """After `regress`: set `shift` as `p` would have it if free, and return its information."""
    d = s.world.shape[1]
    row, mode = d + 1 + slot, s.mode[p, slot]
    information = -1.0 / s.swept[row, row] if mode == OWN else s.swept[row, row]
    information = max(information, ridge(s, slot))
    for i in range(d):
        shift[i] = s.swept[row, i] if mode == OWN else s.swept[row, i] / information
        if mode == SHARED:
            shift[i] += s.shared[slot, i]
    return information * distinct_tokens(s, p, weight) / (s.scatter[p, d, d] + 1e-300)


@kernel
def mode_costs(s: State, p: int, slot: int, shift: Floats, information: float) -> tuple[float, float, float]:
    """The nats lost under OFF, SHARED and OWN."""
    gap = s.vectors[3]
    for i in range(len(gap)):
        gap[i] = shift[i] - s.shared[slot, i]
    cost = rule_cost(s, information / slot_unit(s, slot))
    floor = cost - rule_cost(s, 0.0)
    off = 0.5 * information * squared_length(s.white[p], shift)
    return off, 0.5 * information * squared_length(s.white[p], gap) + SHARING_COST + floor, cost


@kernel
def choose_modes(s: State, p: int, weight: float) -> int:
    """Make the one change of mode that helps `p` most, since slots may stand in for each other.

    Returns the slot that was switched on or off, or NONE.
    """
    regress(s, p)
    best_slot, best_mode, best_gain = NONE, OFF, INERTIA
    for slot in range(s.clock[0]["n_slots"]):
        if s.slots[slot]["column"] == NONE:
            continue
        if s.clock[0]["shifts"] == SHARED_ONLY:
            if s.mode[p, slot] == OFF:
                best_slot, best_mode = slot, SHARED
            continue
        information = free_shift(s, p, slot, weight, s.vectors[2])
        off, shared, own = mode_costs(s, p, slot, s.vectors[2], information)
        costs = (off, shared if s.slots[slot]["information"] > 0.0 else math.inf, own)
        for mode in range(3):
            gain = min(costs[s.mode[p, slot]], 1e300) - costs[mode]
            if gain > best_gain:
                best_slot, best_mode, best_gain = slot, mode, gain
    if best_slot == NONE:
        return NONE
    switched = (s.mode[p, best_slot] == OFF) != (best_mode == OFF)
    s.mode[p, best_slot] = best_mode
    return best_slot if switched else NONE


@kernel
def gather_shifts(s: State) -> None:
    """Leave in `groups[seat, slot]` each category's information and free shift for each slot."""
    for n in range(1, s.clock[0]["n_live"]):
        k = s.live[n]
        regress(s, part_of(k))
        for slot in range(s.clock[0]["n_slots"]):
            if s.slots[slot]["column"] != NONE:
                s.groups[k, slot, 0] = free_shift(s, part_of(k), slot, weight_of(s, k), s.groups[k, slot, 1:])


@kernel
def share_shift(s: State, slot: int) -> bool:
    """After `gather_shifts`: average a slot's shared shift, and say whether it pays for itself."""
    clock = s.clock[0]
    members = 0
    for n in range(1, clock["n_live"]):
        members += s.mode[part_of(s.live[n]), slot] == SHARED
    total = 1e-300
    for n in range(1, clock["n_live"]):
        k = s.live[n]
        if members < 2 or s.mode[part_of(k), slot] == SHARED:
            total += s.groups[k, slot, 0]
            for i in range(s.world.shape[1]):
                s.shared[slot, i] += (
                    s.groups[k, slot, 0] / total * (s.groups[k, slot, 1 + i] - s.shared[slot, i])
                )
    saving = INERTIA if members else -INERTIA
    for n in range(1, clock["n_live"]):
        k = s.live[n]
        off, shared, own = mode_costs(s, part_of(k), slot, s.groups[k, slot, 1:], s.groups[k, slot, 0])
        if clock["shifts"] == SHARED_ONLY:
            saving += off - shared + SHARING_COST
        else:
            saving += max(0.0, min(off, own) - shared)
    pays = saving > rule_cost(s, 0.0)
    s.slots[slot]["information"] = total if pays else 0.0
    return pays


@kernel
def log_rule(s: State, k: int, kind: int, level: int) -> None:
    own_id = s.seats[k]["id"]
    s.events[log_event(s, kind, own_id, own_id)]["level"] = level


@kernel
def log_switch(s: State, k: int, slot: int) -> None:
    """Log that `k` has gained or lost the rule of `slot`, which is named by its first level."""
    level = s.columns[s.slots[slot]["column"]]["first"]
    while level != NONE and s.levels[level]["slot"] != slot:
        level = s.levels[level]["next"]
    log_rule(s, k, UNRULED if s.mode[part_of(k), slot] == OFF else RULED, level)


@kernel
def log_move(s: State, level: int, slot: int) -> None:
    """Log that a level is to move to `slot`, for each category that thereby gains or loses a rule."""
    home = s.levels[level]["slot"]
    for n in range(1, s.clock[0]["n_live"]):
        p = part_of(s.live[n])
        had, has = home != NONE and s.mode[p, home] != OFF, slot != NONE and s.mode[p, slot] != OFF
        if had != has:
            log_rule(s, s.live[n], RULED if has else UNRULED, level)
