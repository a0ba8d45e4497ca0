"""Where each kind of trial starts."""

import math

from vowelstream.learner.kernels.chance import normal, uniform
from vowelstream.learner.kernels.dissolving import is_gap
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import copy, narrow, scale, squared_length, whiten
from vowelstream.learner.kernels.parts import copy_part, part_of, pool_parts, restate, separation, side_share
from vowelstream.learner.kernels.rules import choose_modes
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

SEED_TOKENS = 30.0  # how firmly children hold their first guess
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
def add_child(s: State, t: int, k: int, tokens: float) -> int:
    """Give a trial a copy of category `k` that remembers only `tokens` tokens."""
    trial, d = s.trials[t], s.world.shape[1]
    p = trial["first"] + trial["n_children"]
    trial["n_children"] += 1
    copy_part(s, p, part_of(k))
    scale(s.scatter[p], tokens / (s.scatter[p, d, d] + 1e-300))
    part = s.parts[p]
    part["heir"], part["fresh"], part["age"] = k, 0.0, tokens
    part["weight"] /= parents_weight(s, t)
    part["mass"] = s.tuning[0]["seed_tokens"] * part["weight"]
    return p


@kernel
def split_direction(s: State, k: int, by_skew: bool) -> None:
    """Leave in `vectors[1]` a step of one standard deviation along which `k` may hide two categories.

    A rare neighbour shows as skew. An even pair shows as more spread than other categories have.
    """
    d, p, step, work = s.world.shape[1], part_of(k), s.vectors[1], s.vectors[2]
    white = s.matrices[1]
    whiten(s.pooled if s.clock[0]["n_live"] > 2 else s.cov[BACKGROUND], white)
    for i in range(d):
        work[i] = normal(s.clock)
    for rounds in range(1 + int(4 * uniform(s.clock))):
        for i in range(d):  # work = white . step, then step = cov . white' . work
            if rounds:
                work[i] = 0.0
                for j in range(i + 1):
                    work[i] += white[i, j] * step[j]
        for i in range(d):
            step[i] = 0.0
            for j in range(d):
                for m in range(j, d):
                    step[i] += s.cov[p, i, j] * white[m, j] * work[m]
    if by_skew and squared_length(s.white[p], s.skew[k]) > 0.0:
        for i in range(d):
            step[i] = s.skew[k, i]
    length = math.sqrt(squared_length(s.white[p], step)) + 1e-300
    for i in range(d):
        step[i] /= length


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
def add_halves(s: State, t: int, k: int, by_skew: bool, held: bool) -> None:
    """Give a trial two children that together have the mean and covariance of `k`."""
    split_direction(s, k, by_skew)
    minor = 0.15 + 0.15 * uniform(s.clock) if by_skew else 0.5
    gap, step = math.sqrt((0.5 if by_skew else 0.65) / (minor * (1.0 - minor))), s.vectors[1]
    for share, offset in ((1.0 - minor, -minor * gap), (minor, (1.0 - minor) * gap)):
        p = add_child(s, t, k, s.tuning[0]["seed_tokens"] * share)
        s.parts[p]["mass"] *= share
        s.parts[p]["held"] = held
        for i in range(len(step)):
            s.coef[p, 0, i] += offset * step[i]
        narrow(s.cov[p], s.white[p], step, minor * (1.0 - minor) * gap * gap)
        restate(s, p, s.tuning[0]["seed_tokens"] * share)


@kernel
def set_side_share(s: State, p: int, slot: int, share: float) -> None:
    d, a = s.world.shape[1], s.scatter[p]
    row = d + 1 + slot
    for other in range(d, d + 1 + s.clock[0]["n_slots"]):
        a[max(row, other), min(row, other)] = share * a[d if other == row else other, d]


@kernel
def add_variants(s: State, t: int, k: int, slot: int) -> None:
    """Give a trial the two variants of `k` as children with no rule, in case they are a true contrast."""
    d = s.world.shape[1]
    for side in range(2):
        share = min(max(side_share(s, k, slot, side), 0.1), 0.9)
        p = add_child(s, t, k, s.tuning[0]["seed_tokens"] * share)
        s.parts[p]["mass"] *= share
        set_side_share(s, p, slot, 0.97 if side else 0.03)
        for i in range(d):
            s.coef[p, 0, i] += side * s.coef[p, 1 + slot, i]
            s.coef[p, 1 + slot, i] = 0.0
        s.mode[p, slot] = OFF
        restate(s, p, s.scatter[p, d, d])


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
                add_child(s, t, k, s.tuning[0]["seed_tokens"]),
                add_child(s, t, other, s.tuning[0]["seed_tokens"]),
            )
            set_side_share(s, p, slot, 0.25)
            s.mode[p, slot] = s.mode[q, slot] = OWN
            for i in range(d):
                s.coef[p, 1 + slot, i] = 0.65 * (s.coef[q, 0, i] + s.coef[q, 1 + slot, i] - s.coef[p, 0, i])
            restate(s, p, s.tuning[0]["seed_tokens"])
            return True
    return False


@kernel
def seed_split(s: State, t: int, k: int) -> None:
    """Some halves hold their parent's shifts. Others fit their own, and their own share of one context,
    and so can part two sounds that meet in that context alone.
    """
    trial, slot = s.trials[t], ruling_slot(s, k)
    by_skew = trial["kind"] == SKEW_SPLIT or (trial["kind"] == SPREAD and uniform(s.clock) < 0.5)
    held = slot == NONE or trial["kind"] == SPREAD or uniform(s.clock) < s.tuning[0]["hold"]
    if not held and s.columns[s.slots[slot]["column"]]["kind"] != NUMBER:
        trial["slot"] = slot
    if trial["slot"] != NONE and not by_skew and uniform(s.clock) < 0.5:
        add_variants(s, t, k, slot)
    else:
        add_halves(s, t, k, by_skew, held)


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
    trial, clock, d = s.trials[t], s.clock[0], s.world.shape[1]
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
        p = add_child(s, t, k, s.scatter[part_of(k), d, d])
        s.parts[p]["weight"] = s.parts[part_of(k)]["weight"]
        pool_parts(s, p, part_of(parents[1]))
        s.parts[p]["age"] = s.parts[part_of(k)]["age"] + s.parts[part_of(parents[1])]["age"]
        s.parts[p]["mass"] = s.tuning[0]["seed_tokens"]
        for _ in range(clock["n_slots"]):
            choose_modes(s, p, parents_weight(s, t))
    elif kind == SQUEEZE:
        for n in range(1, 1 if filling else 3):
            add_child(s, t, parents[n], 2 * s.tuning[0]["seed_tokens"])
    else:
        seed_split(s, t, k)
        if kind == SPREAD:
            add_child(s, t, parents[1], 2 * s.tuning[0]["seed_tokens"])
    heard = min(float(clock["tokens"]), s.tuning[0]["horizon"]) * parents_weight(s, t)
    trial["patience"] = (
        150.0 if k == BACKGROUND else s.tuning[0]["least_patience"] + s.tuning[0]["patience"] * heard
    )
    refresh_trial(s, t)
