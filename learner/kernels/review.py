"""What happens between tokens, on a schedule that depends only on the tokens heard."""

from vowelstream.learner.kernels.dissolving import dissolve_one, pass_one_side
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.mixture import (
    set_background,
    set_favours,
    set_tails,
    set_weights,
    solve_category,
)
from vowelstream.learner.kernels.momentum import push_on
from vowelstream.learner.kernels.moves import forget_positions
from vowelstream.learner.kernels.pairing import uncross, unite_allophones
from vowelstream.learner.kernels.parts import part_of, weight_of
from vowelstream.learner.kernels.rules import choose_modes, gather_shifts, log_switch, share_shift
from vowelstream.learner.kernels.scheduling import schedule_trials
from vowelstream.learner.kernels.slots import close_slot, review_slots
from vowelstream.learner.kernels.state import (
    BLIND,
    FREE,
    MOST_SWITCHES,
    NONE,
    OFF,
    SHARED_ONLY,
    TRIALS_PER_SEAT,
    State,
)
from vowelstream.learner.kernels.trials import (
    parents_weight,
)
from vowelstream.learner.kernels.verdicts import review_trials


@kernel
def review_modes(s: State) -> None:
    """Let every category and child choose its shifts, and close the slots that no category uses."""
    clock = s.clock[0]
    gather_shifts(s)
    for slot in range(clock["n_slots"]):
        if s.slots[slot]["column"] != NONE:
            share_shift(s, slot)
    for n in range(1, clock["n_live"]):
        k = s.live[n]
        for _ in range(MOST_SWITCHES):
            slot = choose_modes(s, part_of(k), weight_of(s, k))
            if slot == NONE:
                break
            log_switch(s, k, slot)
        solve_category(s, k)
    for t in range(TRIALS_PER_SEAT, len(s.trials)):
        trial = s.trials[t]
        for p in range(trial["first"], trial["first"] + trial["n_children"]):
            if s.parts[p]["held"]:
                for slot in range(clock["n_slots"]):
                    s.mode[p, slot] = s.mode[part_of(s.parts[p]["heir"]), slot]
            else:
                choose_modes(s, p, parents_weight(s, t) * s.parts[p]["weight"])
            trial["stale"] = True
    for slot in range(clock["n_slots"]):
        j, used = s.slots[slot]["column"], False
        for n in range(1, clock["n_live"]):
            used |= s.mode[part_of(s.live[n]), slot] != OFF
        if clock["shifts"] == SHARED_ONLY:
            used = s.slots[slot]["information"] > 0.0
        if j != NONE and not used:
            close_slot(s, slot)
            for n in range(1, clock["n_live"]):
                forget_positions(s, s.live[n], j, False)


@kernel
def review_rules(s: State) -> None:
    clock = s.clock[0]
    paired = (
        clock["shifts"] == FREE
        and not clock["taught"]
        and (unite_allophones(s) or dissolve_one(s) or uncross(s) or pass_one_side(s))
    )
    if paired:
        set_weights(s)
    elif review_slots(s):
        clock["changed"] = max(clock["changed"], clock["tokens"] - 1024)
    review_modes(s)


@kernel
def review(s: State) -> None:
    clock = s.clock[0]
    tokens, changed = clock["tokens"], clock["changed"]
    set_background(s)
    set_weights(s)
    set_tails(s)
    if not clock["taught"]:
        review_trials(s, tokens - clock["last_review"])
        if clock["changed"] != changed:
            set_weights(s)
            clock["next_rule_review"] = min(clock["next_rule_review"], tokens + 1)
    if tokens >= clock["next_rule_review"] and clock["shifts"] != BLIND:
        review_rules(s)
        clock["next_rule_review"] = tokens + min(32 + (tokens - clock["changed"]) // 4 + tokens // 64, 2048)
    set_favours(s)
    if not clock["taught"]:
        for n in range(1, clock["n_live"]):
            push_on(s, s.live[n], tokens - clock["last_review"])
        schedule_trials(s)
    clock["last_review"] = tokens
    clock["reviews"] += 1
    clock["next_review"] = tokens + min(16 + (tokens - clock["changed"]) // 16 + tokens // 256, 256)
