"""Where each kind of trial starts."""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.chance import uniform
from vowelstream.learner.kernels.children import (
    add_child,
    add_ends,
    add_halves,
    add_variants,
    set_side_share,
)
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import copy, scale
from vowelstream.learner.kernels.parts import copy_part, is_number, part_of, pool_parts, restate, separation
from vowelstream.learner.kernels.rules import choose_modes
from vowelstream.learner.kernels.sides import is_gap
from vowelstream.learner.kernels.state import (
    BACKGROUND,
    BIRTH,
    FILL,
    FIRST_CHILD,
    FREE,
    MERGE,
    NONE,
    NUMBER,
    OFF,
    OWN,
    SKEW_SPLIT,
    SPLIT,
    SPREAD,
    SQUEEZE,
    TRIALS_PER_SEAT,
    VARIANCE,
    State,
)
from vowelstream.learner.kernels.trials import parents_weight, refresh_trial

NEIGHBOURHOOD = 6.0  # categories further apart, in standard deviations, are not tried together


@kernel
def neighbour(s: State, k: int, but: int) -> int:
    """A category near `k`: usually the nearest, sometimes the next."""
    best, least = NONE, math.inf
    for n in range(1, s.clock[0]["n_live"]):
        other = s.live[n]
        if other != k and other != but:
            distance = separation(s, part_of(k), part_of(other))
            blurred = distance * (1.0 + 0.5 * uniform(s.clock))
            if distance < NEIGHBOURHOOD and blurred < least:
                best, least = other, blurred
    return best


@kernel
def ruling_slot(s: State, k: int) -> int:
    """One of the slots for which `k` has a shift, at random, or NONE."""
    chosen, count = NONE, 0
    for slot in range(s.clock[0]["n_slots"]):
        if s.mode[part_of(k), slot] != OFF:
            count += 1
            chosen = slot if uniform(s.clock) * count < 1.0 else chosen
    return chosen


@kernel
def seed_fill(s: State, t: int, k: int) -> bool:
    """If `k` is never heard in some context, try giving it part of its neighbour's sound there."""
    trial, d = s.trials[t], s.world.shape[1]
    other = neighbour(s, k, k)
    for slot in range(s.clock[0]["n_slots"] if other != NONE else 0):
        j = s.slots[slot]["column"]
        if (
            j != NONE
            and s.columns[j]["kind"] != NUMBER
            and is_gap(s, k, slot, 1)
            and not is_gap(s, other, slot, 1)
        ):
            trial["kind"], trial["slot"], trial["n_parents"], trial["parents"][1] = FILL, slot, 2, other
            p, q = (
                add_child(s, t, k, defaults.SEED_TOKENS),
                add_child(s, t, other, defaults.SEED_TOKENS),
            )
            set_side_share(s, p, slot, 0.25)
            s.mode[p, slot] = s.mode[q, slot] = OWN
            for i in range(d):
                s.coef[p, 1 + slot, i] = 0.65 * (s.coef[q, 0, i] + s.coef[q, 1 + slot, i] - s.coef[p, 0, i])
            restate(s, p, defaults.SEED_TOKENS)
            return True
    return False


@kernel
def seed_split(s: State, t: int, k: int) -> None:
    """Some halves hold their parent's shifts. Others fit their own, and their own share of one context,
    and so can part two sounds that meet in that context alone.
    """
    trial, slot = s.trials[t], ruling_slot(s, k)
    by_skew = trial["kind"] == SKEW_SPLIT or (trial["kind"] == SPREAD and uniform(s.clock) < 0.5)
    held = slot == NONE or trial["kind"] == SPREAD or uniform(s.clock) < defaults.HOLD
    if not held:
        trial["slot"] = slot
    if trial["slot"] != NONE and not by_skew and uniform(s.clock) < 0.5:
        if is_number(s, slot):
            add_ends(s, t, k, slot)
        else:
            add_variants(s, t, k, slot)
    else:
        add_halves(s, t, k, by_skew, held)


@kernel
def seed_merge(s: State, t: int, k: int, other: int) -> None:
    d, clock = s.world.shape[1], s.clock[0]
    p = add_child(s, t, k, s.scatter[part_of(k), d, d])
    s.parts[p]["weight"] = s.parts[part_of(k)]["weight"]
    pool_parts(s, p, part_of(other))
    s.parts[p]["age"] = s.parts[part_of(k)]["age"] + s.parts[part_of(other)]["age"]
    s.parts[p]["mass"] = defaults.SEED_TOKENS
    for _ in range(clock["n_slots"]):
        choose_modes(s, p, parents_weight(s, t))


@kernel
def seed_birth(s: State, t: int) -> None:
    """Start a category of the usual size on the token in hand."""
    trial, d = s.trials[t], s.world.shape[1]
    p = trial["first"]
    trial["kind"], trial["n_parents"], trial["n_children"] = BIRTH, 0, 1
    copy_part(s, p, part_of(s.live[1]))
    copy(s.cov[p], s.pooled)
    scale(s.coef[p], 0.0)
    for i in range(d):
        s.coef[p, 0, i] = s.token[i]
        s.cov[p, i, i] = max(s.cov[p, i, i], 0.01 * s.world[VARIANCE, i])
    for slot in range(s.mode.shape[1]):
        s.mode[p, slot] = OFF
    part = s.parts[p]
    part["heir"], part["fresh"], part["age"], part["mass"] = BACKGROUND, 0.0, 1.0, 1.0
    restate(s, p, 1.0)


@kernel
def seed_trial(s: State, t: int) -> None:
    """Start trial `t` afresh, or leave it without children if its seat has no neighbours to try."""
    trial, clock = s.trials[t], s.clock[0]
    k, kind = t // TRIALS_PER_SEAT, t % TRIALS_PER_SEAT
    trial["kind"], trial["first"], trial["n_children"] = kind, part_of(k) + FIRST_CHILD[kind], 0
    trial["ratio"], trial["evidence"], trial["covered"], trial["overlap"] = 1.0, 0.0, 0.0, 0.0
    trial["started"], trial["slot"], parents = clock["tokens"], NONE, trial["parents"]
    trial["n_parents"] = 1 if kind <= SKEW_SPLIT else 3 if kind == SQUEEZE else 2
    parents[0] = parents[1] = k
    if kind == SQUEEZE and clock["n_live"] < 4 and (clock["n_live"] < 3 or uniform(s.clock) < 0.5):
        trial["kind"], trial["n_parents"], kind = SPLIT, 1, SPLIT
    filling = kind == SQUEEZE and clock["shifts"] == FREE and uniform(s.clock) < 0.6 and seed_fill(s, t, k)
    if k != BACKGROUND and not filling:
        for n in range(1, trial["n_parents"]):
            parents[n] = neighbour(s, k, parents[n - 1])
            if parents[n] == NONE:
                return
    if k == BACKGROUND:
        seed_birth(s, t)
    elif kind == MERGE:
        seed_merge(s, t, k, parents[1])
    elif kind == SQUEEZE:
        for n in range(1, 1 if filling else 3):
            add_child(s, t, parents[n], 2 * defaults.SEED_TOKENS)
    else:
        seed_split(s, t, k)
        if kind == SPREAD:
            add_child(s, t, parents[1], 2 * defaults.SEED_TOKENS)
    heard = min(float(clock["tokens"]), defaults.HORIZON) * parents_weight(s, t)
    trial["patience"] = 150.0 if k == BACKGROUND else defaults.LEAST_PATIENCE + heard
    refresh_trial(s, t)
