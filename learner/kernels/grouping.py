"""Which levels of a context get a slot, judged from the tallies alone.

The levels of one column are moved between groups, one at a time, to fit each category's tallied
positions at the least cost in rules. Group 0 is the elsewhere form, and group 1 + r is slot r.
"""

import math

from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import scale
from vowelstream.learner.kernels.mixture import column_count
from vowelstream.learner.kernels.parts import part_of, weight_of
from vowelstream.learner.kernels.rules import SHARING_COST, rule_cost
from vowelstream.learner.kernels.state import (
    NONE,
    NUMBER_SUM,
    POSITION,
    RECENT,
    SHARED_ONLY,
    Floats,
    State,
)

TO_JOIN = 4.0  # nats for a level to join a group
TO_LEAVE = 0.5  # nats for a level to go back to the elsewhere form
TO_OPEN = 3.0  # nats for a new slot, beyond the cost of its rules and of choosing among the levels


@kernel
def free_slot(s: State) -> int:
    for slot in range(len(s.slots)):
        if s.slots[slot]["column"] == NONE:
            return slot
    return NONE


@kernel
def opening_cost(s: State) -> float:
    heard = 1
    for level in range(s.clock[0]["n_levels"]):
        heard += s.levels[level]["heard"]
    return TO_OPEN + math.log(heard)


@kernel
def novelty(s: State, k: int, j: int) -> float:
    """The share of the tokens that `k` has tallied in column `j` which are not replays."""
    return min(1.0, weight_of(s, k) * s.clock[0]["distinct"] / (column_count(s, k, j, RECENT) + 1e-300))


@kernel
def add_level(s: State, level: int, group: int, sign: float) -> None:
    """Add a level's count and whitened position to a group, for each category."""
    d, spare = s.world.shape[1], s.groups.shape[1] - 1
    for n in range(1, s.clock[0]["n_live"]):
        k = s.live[n]
        p, factor, count = part_of(k), sign * s.groups[k, spare, 0], s.tally[k, level, RECENT]
        s.groups[k, group, 0] += factor * count
        for i in range(d):
            for j in range(i + 1):
                offset = s.tally[k, level, POSITION + j] - count * s.coef[p, 0, j]
                s.groups[k, group, 1 + i] += factor * s.white[p, i, j] * offset


@kernel
def explained(group: Floats) -> float:
    """The nats that giving a group its own mean gains over a mean of zero."""
    total = 0.0
    for i in range(1, len(group)):
        total += group[i] * group[i]
    return 0.5 * total / group[0] if group[0] > 1e-6 else 0.0


@kernel
def slot_cost(s: State, group: int) -> float:
    """The least that the categories pay for one group: by rules, by one shared rule, or by misfit."""
    d, pooled = s.world.shape[1], s.vectors[3]
    separate = misfits = total = 0.0
    for i in range(d):
        pooled[i] = 0.0
    for n in range(1, s.clock[0]["n_live"]):
        inside, outside = s.groups[s.live[n], group], s.groups[s.live[n], 0]
        if inside[0] > 1e-6 and outside[0] > 1e-6:
            information, misfit = inside[0] * outside[0] / (inside[0] + outside[0]), 0.0
            for i in range(d):
                gap = inside[1 + i] / inside[0] - outside[1 + i] / outside[0]
                misfit += 0.5 * information * gap * gap
                pooled[i] += information * gap
            separate += min(misfit, rule_cost(s, information))
            misfits += misfit
            total += information
    shared = misfits + rule_cost(s, total)
    for i in range(d):
        shared -= 0.5 * pooled[i] * pooled[i] / (total + 1e-300)
    if s.clock[0]["shifts"] == SHARED_ONLY:
        return min(misfits, shared)
    return min(separate, shared + SHARING_COST * (s.clock[0]["n_live"] - 1))


@kernel
def grouping_score(s: State, j: int, opening: int) -> float:
    """The log-likelihood of the groups of column `j`, less their cost, up to a constant."""
    score = 0.0
    for group in range(1 + len(s.slots)):
        if group == 0 or group == 1 + opening or s.slots[group - 1]["column"] == j:
            for n in range(1, s.clock[0]["n_live"]):
                score += explained(s.groups[s.live[n], group])
            if group:
                score -= slot_cost(s, group)
    return score


@kernel
def load_groups(s: State, j: int) -> None:
    for n in range(1, s.clock[0]["n_live"]):
        scale(s.groups[s.live[n]], 0.0)
        s.groups[s.live[n], s.groups.shape[1] - 1, 0] = novelty(s, s.live[n], j)
    level = s.columns[j]["first"]
    while level != NONE:
        add_level(s, level, 1 + s.levels[level]["slot"], 1.0)
        level = s.levels[level]["next"]


@kernel
def members(s: State, slot: int, j: int) -> int:
    count, level = 0, s.columns[j]["first"]
    while level != NONE:
        count += s.levels[level]["slot"] == slot and (slot != NONE or s.levels[level]["heard"] > 0)
        level = s.levels[level]["next"]
    return count


@kernel
def best_move(s: State, level: int, j: int, score: float, to_open: float) -> tuple[int, float]:
    """The slot, or NONE, to which `level` does best to move, and the nats that it gains."""
    home, opening = s.levels[level]["slot"], free_slot(s)
    best, most = home, 0.0
    alone = members(s, home, j) == 1
    add_level(s, level, 1 + home, -1.0)
    for slot in range(NONE, len(s.slots)):
        opens = slot == opening and slot != NONE
        if slot == home or not (slot == NONE or opens or s.slots[slot]["column"] == j):
            continue
        if alone and (home == NONE or opens):
            continue
        add_level(s, level, 1 + slot, 1.0)
        gain = grouping_score(s, j, opening) - score
        add_level(s, level, 1 + slot, -1.0)
        gain -= TO_LEAVE if slot == NONE else to_open if opens else TO_JOIN
        gain += TO_JOIN if alone and slot != NONE else 0.0
        if gain > most:
            best, most = slot, gain
    add_level(s, level, 1 + home, 1.0)
    return best, most


@kernel
def next_move(s: State, j: int) -> tuple[int, int, float]:
    """The level of column `j` that gains most by moving, its new slot, and the gain."""
    load_groups(s, j)
    score, to_open = grouping_score(s, j, NONE), opening_cost(s)
    best_level, best_slot, most = NONE, NONE, 0.0
    level = s.levels[s.columns[j]["first"]]["next"]  # the first, false or not known, never moves
    while level != NONE:
        slot, gain = best_move(s, level, j, score, to_open)
        if gain > most * (1.0 + 1e-6):
            best_level, best_slot, most = level, slot, gain
        level = s.levels[level]["next"]
    return best_level, best_slot, most


@kernel
def tallied_slope(s: State, k: int, j: int, slope: Floats) -> float:
    """Set `slope` by regressing the positions of a number's bins on their means. Returns its information."""
    total = column_count(s, k, j, RECENT) + 1e-300
    mean, squares = column_count(s, k, j, NUMBER_SUM) / total, 1e-300
    for i in range(len(slope)):
        slope[i] = 0.0
    level = s.columns[j]["first"]
    while level != NONE:
        count = s.tally[k, level, RECENT]
        if count > 1e-6:
            offset = s.tally[k, level, NUMBER_SUM] / count - mean
            squares += count * offset * offset
            for i in range(len(slope)):
                slope[i] += offset * (s.tally[k, level, POSITION + i] - count * s.coef[part_of(k), 0, i])
        level = s.levels[level]["next"]
    for i in range(len(slope)):
        slope[i] /= squares + 0.02 * s.columns[j]["variance"]
    return squares
