"""Making a trial's children out of a live category."""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.chance import normal, uniform
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import narrow, scale, squared_length, whiten
from vowelstream.learner.kernels.parts import copy_part, part_of, restate, side_share
from vowelstream.learner.kernels.state import (
    BACKGROUND,
    OFF,
    State,
)
from vowelstream.learner.kernels.trials import parents_weight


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
    part["mass"] = defaults.SEED_TOKENS * part["weight"]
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
def add_halves(s: State, t: int, k: int, by_skew: bool, held: bool) -> None:
    """Give a trial two children that together have the mean and covariance of `k`."""
    split_direction(s, k, by_skew)
    minor = 0.15 + 0.15 * uniform(s.clock) if by_skew else 0.5
    gap, step = math.sqrt((0.5 if by_skew else 0.65) / (minor * (1.0 - minor))), s.vectors[1]
    for share, offset in ((1.0 - minor, -minor * gap), (minor, (1.0 - minor) * gap)):
        p = add_child(s, t, k, defaults.SEED_TOKENS * share)
        s.parts[p]["mass"] *= share
        s.parts[p]["held"] = held
        for i in range(len(step)):
            s.coef[p, 0, i] += offset * step[i]
        narrow(s.cov[p], s.white[p], step, minor * (1.0 - minor) * gap * gap)
        restate(s, p, defaults.SEED_TOKENS * share)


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
        p = add_child(s, t, k, defaults.SEED_TOKENS * share)
        s.parts[p]["mass"] *= share
        set_side_share(s, p, slot, 0.97 if side else 0.03)
        for i in range(d):
            s.coef[p, 0, i] += side * s.coef[p, 1 + slot, i]
            s.coef[p, 1 + slot, i] = 0.0
        s.mode[p, slot] = OFF
        restate(s, p, s.scatter[p, d, d])


@kernel
def add_ends(s: State, t: int, k: int, slot: int) -> None:
    """Give a trial the two ends of a slope of `k` as children with none, in case they are a true contrast."""
    d = s.world.shape[1]
    row, spread = d + 1 + slot, math.sqrt(s.columns[s.slots[slot]["column"]]["variance"])
    for step in (-0.7 * spread, 0.7 * spread):
        p = add_child(s, t, k, defaults.SEED_TOKENS / 2)
        s.parts[p]["mass"] /= 2
        a, mean = s.scatter[p], side_share(s, k, slot, 1)
        set_side_share(s, p, slot, mean + step)
        a[row, row] = a[d, d] * ((mean + step) ** 2 + 0.5 * spread**2)
        for i in range(d):
            s.vectors[1, i] = s.coef[p, 1 + slot, i]
            s.coef[p, 0, i] += (mean + 2.0 * step) * s.coef[p, 1 + slot, i]
            s.coef[p, 1 + slot, i] = 0.0
        narrow(s.cov[p], s.white[p], s.vectors[1], spread**2)
        s.mode[p, slot] = OFF
        restate(s, p, a[d, d])
