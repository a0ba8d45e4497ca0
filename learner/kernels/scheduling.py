"""Which trials run: they are started, given time, retired and rested."""

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.parts import part_of, separation
from vowelstream.learner.kernels.seeding import seed_trial
from vowelstream.learner.kernels.state import (
    BACKGROUND,
    BIRTH,
    TRIALS_PER_SEAT,
    State,
)

LONGEST_REST = 31.0  # as a multiple of the attempt
BIRTHS = 2  # trials in the background's seat


@kernel
def has_collapsed(s: State, t: int) -> bool:
    trial = s.trials[t]
    if trial["kind"] == BIRTH or trial["n_children"] <= trial["n_parents"]:
        return False
    return separation(s, trial["first"], trial["first"] + 1) < defaults.GIVE_UP


@kernel
def is_quiet(s: State, k: int) -> bool:
    """Whether a category stands apart from the others, and so is unlikely to be hiding part of one."""
    for n in range(1, s.clock[0]["n_live"] if k != BACKGROUND else 0):
        if s.live[n] != k and separation(s, part_of(k), part_of(s.live[n])) < defaults.QUIET:
            return False
    return True


@kernel
def rest(s: State, k: int, spent: int) -> int:
    """How long a trial waits after an attempt of `spent` tokens: longer, the longer nothing has changed."""
    calm = (s.clock[0]["tokens"] - s.clock[0]["changed"]) / (
        defaults.QUIET_REST if is_quiet(s, k) else defaults.REST
    )
    return int(min(max(calm - 1.0, 0.0), LONGEST_REST) * min(spent, defaults.REST))


@kernel
def schedule_trials(s: State) -> None:
    """Retire the trials that have gone nowhere, start those that are due, and list the running ones."""
    clock = s.clock[0]
    clock["n_running"] = 0
    for n in range(clock["n_live"]):
        k = s.live[n]
        for t in range(k * TRIALS_PER_SEAT, k * TRIALS_PER_SEAT + (BIRTHS if n == 0 else TRIALS_PER_SEAT)):
            trial = s.trials[t]
            promising = defaults.PROMISE < trial["evidence"] < 3.0 * defaults.TO_GROW
            if trial["n_children"] and (trial["patience"] < 0.0 or has_collapsed(s, t)) and not promising:
                trial["n_children"] = 0
                trial["wake"] = clock["tokens"] + rest(s, k, clock["tokens"] - trial["started"])
            if trial["n_children"] == 0 and clock["tokens"] >= trial["wake"] and k != BACKGROUND:
                seed_trial(s, t)
                trial["wake"] = clock["tokens"] + min(clock["tokens"] // 8, 2048)
            if trial["n_children"]:
                s.running[clock["n_running"]] = t
                clock["n_running"] += 1
