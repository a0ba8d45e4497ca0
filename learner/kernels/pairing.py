"""Which variants belong to one phoneme. Likelihood cannot say, so these moves follow the phonology."""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import squared_length, whiten
from vowelstream.learner.kernels.mixture import column_count
from vowelstream.learner.kernels.moves import close_seat, forget_positions, pool_tallies, unsettle
from vowelstream.learner.kernels.parts import part_of, pool_parts, restate, separation, weight_of
from vowelstream.learner.kernels.slots import refit, refit_all, regroup, set_design, slot_moments
from vowelstream.learner.kernels.state import COUNT, MERGED, NONE, NUMBER, OWN, RECENT, REPAIRED, State

LEAST_HEARD = 15.0  # tokens of each sound before their contexts are compared
LEAST_VARIANT = 0.02  # a rarer variant of a category is a gap, not a sound


@kernel
def complementarity(s: State, a: int, b: int, j: int) -> float:
    """The share of the uncertainty between `a` and `b`, taken as equally likely, that column `j` removes.

    This is the Jensen-Shannon divergence of their contexts in bits, less what chance would give.
    """
    heard_a, heard_b = column_count(s, a, j, COUNT), column_count(s, b, j, COUNT)
    distinct = s.clock[0]["distinct"]
    fewest = min(heard_a, heard_b, weight_of(s, a) * distinct, weight_of(s, b) * distinct)
    if fewest < LEAST_HEARD:
        return 0.0
    doubt, level = 0.0, s.columns[j]["first"]
    while level != NONE:
        p, q = s.tally[a, level, COUNT] / heard_a, s.tally[b, level, COUNT] / heard_b
        doubt += 0.5 * min(p + q, 0.5 / fewest) / math.log(2.0)
        if min(p, q) > 0.0:
            doubt += 0.5 * (p * math.log2((p + q) / p) + q * math.log2((p + q) / q))
        level = s.levels[level]["next"]
    return max(0.0, 1.0 - doubt)


@kernel
def allophony(s: State, a: int, b: int, j: int) -> float:
    """Their complementarity if it is enough to make `a` and `b` allophones, and otherwise 0.

    Less is asked of sounds that overlap, since each takes some tokens of the other.
    Single-stage and two-stage learners share this test.
    """
    contrast = complementarity(s, a, b, j)
    if contrast <= defaults.NEAR_COMPLEMENTARITY:
        return 0.0
    further = separation(s, part_of(a), part_of(b)) - 3.0
    needed = min(defaults.NEAR_COMPLEMENTARITY + defaults.PER_SD * further, defaults.COMPLEMENTARITY)
    return contrast if contrast > needed else 0.0


@kernel
def unite_allophones(s: State) -> bool:
    """Make one category, with a rule, of the nearest two that never share a context."""
    clock = s.clock[0]
    first = second = column = NONE
    least = math.inf
    for n in range(1, clock["n_live"]):
        for m in range(1, n):
            a, b = s.live[n], s.live[m]
            for j in range(clock["n_columns"]):
                ready = min(column_count(s, a, j, RECENT), column_count(s, b, j, RECENT)) >= LEAST_HEARD
                if ready and s.columns[j]["kind"] != NUMBER and allophony(s, a, b, j) > 0.0:
                    distance = separation(s, part_of(a), part_of(b))
                    if distance < least:
                        first, second, column, least = a, b, j, distance
    if column == NONE:
        return False
    if weight_of(s, second) > weight_of(s, first):
        first, second = second, first
    event = s.events[log_event(s, MERGED, s.seats[first]["id"], s.seats[first]["id"])]
    event["before"][1] = s.seats[second]["id"]
    pool_tallies(s, first, second)
    pool_parts(s, part_of(first), part_of(second))
    close_seat(s, second)
    unsettle(s, first)
    moved = regroup(s, column)
    refit(s, part_of(first), first, column, False)
    if moved:
        refit_all(s, column)
    forget_positions(s, first, column, True)
    return True


@kernel
def crossed(s: State, a: int, b: int, slot: int) -> bool:
    """Whether swapping their variants for `slot` would give `a` and `b` clearly smaller shifts."""
    for k in (a, b):
        if not LEAST_VARIANT < slot_moments(s, k, slot)[0] < 1.0 - LEAST_VARIANT:
            return False
    p, q, white = part_of(a), part_of(b), s.matrices[1]
    whiten(s.pooled, white)
    now = swapped = 0.0
    for one, other in ((p, q), (q, p)):
        for i in range(s.world.shape[1]):
            s.vectors[1, i] = s.coef[other, 0, i] + s.coef[other, 1 + slot, i] - s.coef[one, 0, i]
        now += squared_length(white, s.coef[one, 1 + slot])
        swapped += squared_length(white, s.vectors[1])
    return swapped < now - 2.0


@kernel
def swap_variants(s: State, a: int, b: int, slot: int) -> None:
    p, q, d, j = part_of(a), part_of(b), s.world.shape[1], s.slots[slot]["column"]
    for i in range(d):
        gap = s.coef[q, 0, i] - s.coef[p, 0, i]
        s.coef[p, 1 + slot, i], s.coef[q, 1 + slot, i] = (
            s.coef[q, 1 + slot, i] + gap,
            s.coef[p, 1 + slot, i] - gap,
        )
    mass_a, mass_b = s.parts[p]["mass"], s.parts[q]["mass"]
    flow = mass_b * slot_moments(s, b, slot)[0] - mass_a * slot_moments(s, a, slot)[0]
    rate = (column_count(s, a, j, COUNT) / mass_a) / (column_count(s, b, j, COUNT) / mass_b)
    for level in range(s.clock[0]["n_levels"]):
        if s.levels[level]["slot"] == slot:
            mine, theirs = s.tally[a, level, COUNT], s.tally[b, level, COUNT]
            s.tally[a, level, COUNT], s.tally[b, level, COUNT] = theirs * rate, mine / rate
    s.parts[p]["mass"], s.parts[q]["mass"] = mass_a + flow, mass_b - flow
    event = s.events[log_event(s, REPAIRED, s.seats[a]["id"], s.seats[a]["id"])]
    event["before"][1] = event["after"][1] = s.seats[b]["id"]
    for k in (a, b):
        part = part_of(k)
        s.mode[part, slot] = OWN
        s.parts[part]["age"] = min(s.parts[part]["age"], 300.0)
        set_design(s, part, k, j)
        restate(s, part, min(s.scatter[part, d, d], 100.0))
        forget_positions(s, k, NONE, True)
        unsettle(s, k)


@kernel
def uncross(s: State) -> bool:
    """Mend one pair of categories that each hold a variant of the other."""
    clock = s.clock[0]
    for slot in range(clock["n_slots"]):
        j = s.slots[slot]["column"]
        if j != NONE and s.columns[j]["kind"] != NUMBER:
            for n in range(1, clock["n_live"]):
                for m in range(1, n):
                    if crossed(s, s.live[n], s.live[m], slot):
                        swap_variants(s, s.live[n], s.live[m], slot)
                        return True
    return False
