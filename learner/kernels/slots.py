"""Opening, changing and closing slots, and bringing every part's statistics into line."""

from vowelstream.learner.kernels.grouping import (
    free_slot,
    members,
    next_move,
    novelty,
    opening_cost,
    tallied_slope,
)
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import narrow, squared_length
from vowelstream.learner.kernels.mixture import column_count
from vowelstream.learner.kernels.moves import forget_positions
from vowelstream.learner.kernels.parts import factorise, part_of, restate
from vowelstream.learner.kernels.rules import log_move, rule_cost
from vowelstream.learner.kernels.state import (
    BACKGROUND,
    COUNT,
    MOST_MOVES,
    NONE,
    NUMBER,
    NUMBER_SUM,
    OFF,
    POSITION,
    RECENT,
    Floats,
    State,
)


@kernel
def open_slot(s: State, slot: int, j: int) -> None:
    s.slots[slot]["column"], s.slots[slot]["information"] = j, 0.0
    s.clock[0]["n_slots"] = max(s.clock[0]["n_slots"], slot + 1)
    for n in range(1, s.clock[0]["n_live"]):
        forget_positions(s, s.live[n], j, True)  # another column may only have been standing in for this one


@kernel
def close_slot(s: State, slot: int) -> None:
    row = s.world.shape[1] + 1 + slot
    for t in range(len(s.trials)):
        if s.trials[t]["slot"] == slot:
            s.trials[t]["slot"] = NONE
    for level in range(s.clock[0]["n_levels"]):
        if s.levels[level]["slot"] == slot:
            s.levels[level]["slot"] = NONE
    for k in range(len(s.seats)):
        s.seats[k]["lagging_weight"] = 0.0
    for p in range(len(s.parts)):
        s.mode[p, slot] = OFF
        for i in range(s.scatter.shape[1]):
            s.scatter[p, row, i] = s.scatter[p, i, row] = 0.0
        for i in range(s.world.shape[1]):
            s.coef[p, 1 + slot, i] = s.shared[slot, i] = 0.0
    s.slots[slot]["column"] = NONE


@kernel
def group_position(s: State, k: int, j: int, slot: int, position: Floats) -> float:
    """Set `position` to where the levels of a slot put `k`, and return their tallied count."""
    count, level = 0.0, s.columns[j]["first"]
    for i in range(len(position)):
        position[i] = 0.0
    while level != NONE:
        if s.levels[level]["slot"] == slot:
            count += s.tally[k, level, RECENT]
            for i in range(len(position)):
                position[i] += s.tally[k, level, POSITION + i]
        level = s.levels[level]["next"]
    for i in range(len(position)):
        position[i] /= count + 1e-300
    return count


@kernel
def slot_moments(s: State, k: int, slot: int) -> tuple[float, float]:
    """The mean and the mean square of a slot's regressor among the tokens of `k`."""
    j = s.slots[slot]["column"]
    if s.columns[j]["kind"] == NUMBER:
        recent = column_count(s, k, j, RECENT)
        mean = (column_count(s, k, j, NUMBER_SUM) + s.columns[j]["mean"]) / (recent + 1.0)
        return mean, mean * mean + s.columns[j]["variance"]
    count, level = 0.0, s.columns[j]["first"]
    while level != NONE:
        count += s.tally[k, level, COUNT] * (s.levels[level]["slot"] == slot)
        level = s.levels[level]["next"]
    share = count / (column_count(s, k, j, COUNT) + 1e-300)
    return share, share


@kernel
def set_design(s: State, p: int, k: int, j: int) -> None:
    """Rewrite how often `p` meets each slot of column `j`, from the tally of `k`, as if independent."""
    d, slots, a = s.world.shape[1], s.clock[0]["n_slots"], s.scatter[p]
    for slot in range(slots):
        if s.slots[slot]["column"] == j:
            row = d + 1 + slot
            mean, square = slot_moments(s, k, slot)
            a[row, d] = a[d, d] * mean
            for other in range(slots):
                rival, at = s.slots[other]["column"] == j, d + 1 + other
                a[max(row, at), min(row, at)] = 0.0 if rival else mean * a[at, d]
            a[row, row] = a[d, d] * square


@kernel
def refit(s: State, p: int, k: int, j: int, narrowing: bool) -> None:
    """Give `p` the shifts for column `j` that the tally of `k` shows, about the same overall mean.

    With `narrowing`, what the new shifts explain is taken out of the covariance.
    """
    d, shift, elsewhere = s.world.shape[1], s.vectors[1], s.vectors[2]
    tokens = s.scatter[p, d, d] + 1e-300
    factorise(s, p)
    set_design(s, p, k, j)
    rest = group_position(s, k, j, NONE, elsewhere)
    for slot in range(s.clock[0]["n_slots"]):
        if s.slots[slot]["column"] != j:
            continue
        if s.columns[j]["kind"] == NUMBER:
            known = tallied_slope(s, k, j, shift) > 1e-200
        else:
            known = min(group_position(s, k, j, slot, shift), rest) > 1.0
            for i in range(d):
                shift[i] -= elsewhere[i]
        if known:
            for i in range(d):
                s.coef[p, 1 + slot, i], shift[i] = shift[i], shift[i] - s.coef[p, 1 + slot, i]
            mean, square = slot_moments(s, k, slot)
            if narrowing:
                narrow(s.cov[p], s.white[p], shift, square - mean * mean)
    for i in range(d):
        s.coef[p, 0, i] = s.scatter[p, d, i] / tokens
        for slot in range(s.clock[0]["n_slots"]):
            s.coef[p, 0, i] -= s.scatter[p, d + 1 + slot, d] / tokens * s.coef[p, 1 + slot, i]
    restate(s, p, min(tokens, column_count(s, k, j, RECENT) + 5.0))


@kernel
def refit_all(s: State, j: int) -> None:
    """Bring every category and child into line with the slots of column `j`."""
    for slot in range(s.clock[0]["n_slots"]):
        if s.slots[slot]["column"] == j and members(s, slot, j) == 0:
            close_slot(s, slot)
    for n in range(1, s.clock[0]["n_live"]):
        refit(s, part_of(s.live[n]), s.live[n], j, True)
        s.seats[s.live[n]]["lagging_weight"] = 0.0
    for t in range(len(s.trials)):
        trial = s.trials[t]
        trial["evidence"] = 0.0
        for p in range(trial["first"], trial["first"] + trial["n_children"]):
            heir = s.parts[p]["heir"]
            if heir == BACKGROUND or trial["n_children"] == 1 or trial["slot"] != NONE:
                trial["n_children"] = trial["wake"] = 0
            else:
                refit(s, p, heir, j, True)


@kernel
def slope_gain(s: State, j: int) -> float:
    """The nats that slopes on the number in column `j` would gain, less their cost."""
    gain = pooled = total = 0.0
    for n in range(1, s.clock[0]["n_live"]):
        k = s.live[n]
        information = tallied_slope(s, k, j, s.vectors[1]) * novelty(s, k, j)
        fit = 0.5 * information * squared_length(s.white[part_of(k)], s.vectors[1])
        tokens = information / (s.columns[j]["variance"] + 1e-300)
        gain += max(0.0, fit - rule_cost(s, tokens))
        pooled += fit - 0.5 * s.world.shape[1]
        total += tokens
    return max(gain, pooled - rule_cost(s, total) - 2.0 * s.clock[0]["n_live"]) - opening_cost(s)


@kernel
def regroup(s: State, j: int) -> bool:
    """Make the moves of levels that pay in column `j`, and say whether there were any."""
    moved = False
    for _ in range(MOST_MOVES):
        level, slot, _ = next_move(s, j)
        if level == NONE:
            break
        if slot != NONE and s.slots[slot]["column"] == NONE:
            open_slot(s, slot, j)
        log_move(s, level, slot)
        s.levels[level]["slot"], moved = slot, True
    return moved


@kernel
def review_slots(s: State) -> bool:
    """Change the slots of the one column that gains most by it, and say whether any did."""
    best, most = NONE, 0.0
    for j in range(s.clock[0]["n_columns"]):
        if s.columns[j]["kind"] != NUMBER:
            gain = next_move(s, j)[2]
        elif s.levels[s.columns[j]["first"]]["slot"] == NONE and free_slot(s) != NONE:
            gain = slope_gain(s, j)
        else:
            continue
        if gain > most:
            best, most = j, gain
    if best == NONE:
        return False
    if s.columns[best]["kind"] == NUMBER:
        slot, level = free_slot(s), s.columns[best]["first"]
        open_slot(s, slot, best)
        while level != NONE:
            s.levels[level]["slot"], level = slot, s.levels[level]["next"]
    else:
        regroup(s, best)
    refit_all(s, best)
    return True
