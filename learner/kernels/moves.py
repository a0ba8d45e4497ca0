"""Changes to the set of live categories."""

from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import blend, copy, scale
from vowelstream.learner.kernels.mixture import tallied
from vowelstream.learner.kernels.parts import copy_part, part_of, weight_of
from vowelstream.learner.kernels.state import (
    BIRTH,
    BORN,
    DIVIDED,
    MERGED,
    NONE,
    RECENT,
    REPAIRED,
    TRIALS_PER_SEAT,
    State,
)

INHERITED_TOKENS = 5.0  # how firmly a new category holds its parent's taste in contexts


@kernel
def open_seat(s: State) -> int:
    """Seat a new category under a new id. The caller has made sure of room."""
    clock, k = s.clock[0], 1
    while s.seats[k]["id"] != NONE:
        k += 1
    s.seats[k]["id"] = clock["next_id"]
    clock["next_id"] += 1
    s.live[clock["n_live"]] = k
    clock["n_live"] += 1
    scale(s.tally[k], 0.0)
    unsettle(s, k)
    return k


@kernel
def close_seat(s: State, k: int) -> None:
    clock, kept = s.clock[0], 0
    for n in range(clock["n_live"]):
        if s.live[n] != k:
            s.live[kept] = s.live[n]
            kept += 1
    clock["n_live"], s.seats[k]["id"] = kept, NONE
    unsettle(s, k)


@kernel
def unsettle(s: State, k: int) -> None:
    """Category `k` has changed, so every trial about it starts again."""
    s.clock[0]["changed"] = s.clock[0]["tokens"]
    s.seats[k]["lagging_weight"] = 0.0
    s.seats[k]["drop_ratio"], s.seats[k]["drop_evidence"] = 1.0, 0.0
    for i in range(s.world.shape[1]):
        s.skew[k, i] = 0.0
    for t in range(len(s.trials)):
        trial = s.trials[t]
        concerned = t // TRIALS_PER_SEAT == k
        for n in range(trial["n_parents"]):
            concerned |= trial["parents"][n] == k
        if concerned:
            trial["n_children"] = trial["n_parents"] = trial["wake"] = 0
        trial["evidence"] *= 0.5


@kernel
def forget_positions(s: State, k: int, column: int, others: bool) -> None:
    """Clear what `k` has tallied of where the levels of one column, or of all others, put it."""
    for level in range(s.clock[0]["n_levels"]):
        if (s.levels[level]["column"] == column) != others:
            for field in range(RECENT, s.tally.shape[2]):
                s.tally[k, level, field] = 0.0


@kernel
def pool_tallies(s: State, k: int, other: int) -> None:
    """Add the tally of `other` to that of `k`, in proportion to their weights."""
    mine, theirs = tallied(s, k) / weight_of(s, k), tallied(s, other) / weight_of(s, other)
    tokens = min(mine, theirs) if min(mine, theirs) > 1.0 else max(mine, theirs)
    blend(s.tally[k], tokens / max(mine, tokens), s.tally[other], tokens / max(theirs, tokens))


@kernel
def adopt(s: State, t: int) -> None:
    """Let a trial's children replace its parents. Each parent's id goes to its heavier child."""
    trial = s.trials[t]
    first, count, parents, n_parents = (
        trial["first"],
        trial["n_children"],
        trial["parents"],
        trial["n_parents"],
    )
    kind = (
        BORN
        if trial["kind"] == BIRTH
        else DIVIDED
        if count > n_parents
        else MERGED
        if count < n_parents
        else REPAIRED
    )
    event = s.events[log_event(s, kind, NONE, NONE)]
    mass = 0.0
    for n in range(n_parents):
        event["before"][n] = s.seats[parents[n]]["id"]
        mass += s.parts[part_of(parents[n])]["mass"]
    if kind == BORN:
        for n in range(s.clock[0]["n_live"]):
            mass += s.parts[part_of(s.live[n])]["mass"]
    elif count == 1:
        light = 1 if weight_of(s, parents[1]) < weight_of(s, parents[0]) else 0
        s.parts[first]["heir"] = parents[1 - light]
        pool_tallies(s, parents[1 - light], parents[light])
    newcomer = NONE
    if count > n_parents:
        newcomer = (
            first if count == 1 or s.parts[first]["weight"] < s.parts[first + 1]["weight"] else first + 1
        )
    for p in range(first, first + count):
        k = heir = s.parts[p]["heir"]
        if p == newcomer:
            k = open_seat(s)
            copy(s.tally[k], s.tally[heir])
        copy_part(s, part_of(k), p)
        s.parts[part_of(k)]["mass"], s.parts[part_of(k)]["held"] = mass * s.parts[p]["weight"], False
        event["after"][p - first] = s.seats[k]["id"]
        forget_positions(s, k, NONE, True)
        if count > 1:
            scale(s.tally[k], min(1.0, INHERITED_TOKENS / tallied(s, k)))
    for n in range(n_parents):
        survives = False
        for m in range(count):
            survives |= event["after"][m] == event["before"][n]
        if survives:
            unsettle(s, parents[n])
        else:
            close_seat(s, parents[n])
    trial["n_children"] = 0
