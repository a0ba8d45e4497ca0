"""When a trial takes over, or a category is dropped."""

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import squared_length
from vowelstream.learner.kernels.moves import adopt, close_seat
from vowelstream.learner.kernels.parts import part_of, separation, weight_of
from vowelstream.learner.kernels.state import (
    DROPPED,
    FILL,
    MERGE,
    NONE,
    NUMBER,
    State,
)
from vowelstream.learner.kernels.trials import (
    children_are_categories,
    set_category_cost,
    weigh_drop,
    weigh_trial,
    weight_at_stake,
)

DROP_EVERY = 4  # reviews


@kernel
def to_remove(s: State, weight: float) -> float:
    """The nats at which a category of this weight goes: fewer if it rests on few tokens."""
    return defaults.TO_SHRINK * min(1.0, 0.25 + weight * s.clock[0]["tokens"] / defaults.FIRM)


@kernel
def too_close(s: State, p: int, q: int) -> bool:
    """Whether two categories must merge whatever the evidence.

    Two that shift differently need more room, or they could live by fitting allophones of unequal spread.
    """
    least, gap = defaults.KEPT_SEPARATION, s.vectors[1]
    for slot in range(s.clock[0]["n_slots"]):
        j = s.slots[slot]["column"]
        for i in range(len(gap)):
            gap[i] = s.coef[p, 1 + slot, i] - s.coef[q, 1 + slot, i]
        if j != NONE and s.columns[j]["kind"] != NUMBER and squared_length(s.white[p], gap) > 0.5:
            least = defaults.KEPT_FREE_SEPARATION
    return separation(s, p, q) < least


@kernel
def margin(s: State, t: int) -> float:
    """By how many nats a trial has won, if it has."""
    trial = s.trials[t]
    if trial["n_children"] > trial["n_parents"]:
        won = trial["evidence"] - defaults.TO_GROW
        room = s.clock[0]["n_live"] < len(s.seats)
        return won if won > 0.0 and room and children_are_categories(s, t) else 0.0
    if trial["kind"] == FILL:
        p, slot = trial["first"], trial["slot"]
        near = (
            slot != NONE and squared_length(s.white[p], s.coef[p, 1 + slot]) < (defaults.FAR_SHIFT + 2) ** 2
        )
        return trial["evidence"] - defaults.TO_GROW if near else 0.0
    if trial["kind"] == MERGE and too_close(s, part_of(trial["parents"][0]), part_of(trial["parents"][1])):
        return 1e-3
    return trial["evidence"] - to_remove(s, weight_at_stake(s, t))


@kernel
def review_trials(s: State, tokens: int) -> None:
    """Weigh every trial, and let the one that has won by most take over."""
    clock = s.clock[0]
    set_category_cost(s)
    best, most = NONE, 0.0
    for n in range(clock["n_running"]):
        t = s.running[n]
        weigh_trial(s, t, tokens)
        won = margin(s, t)
        if won > most:
            best, most = t, won
    if best != NONE:
        adopt(s, best)
    else:
        review_drops(s, tokens)


@kernel
def review_drops(s: State, tokens: int) -> None:
    """Drop a category that the model does better without. Unless one is in doubt, look only now and then."""
    clock = s.clock[0]
    tried, clock["dropping"] = clock["dropping"], clock["reviews"] % DROP_EVERY == 0
    for n in range(1, clock["n_live"] if tried else 0):
        k = s.live[n]
        weigh_drop(s, k, tokens)
        clock["dropping"] |= s.seats[k]["drop_evidence"] > 0.0
        if clock["n_live"] > 2 and s.seats[k]["drop_evidence"] > to_remove(s, weight_of(s, k)):
            log_event(s, DROPPED, s.seats[k]["id"], NONE)
            close_seat(s, k)
            return
