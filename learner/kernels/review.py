"""What happens between tokens, on a schedule that depends only on the tokens heard."""

from vowelstream.learner.kernels.dissolving import dissolve_one, pass_one_side
from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import squared_length
from vowelstream.learner.kernels.mixture import (
    set_background,
    set_favours,
    set_tails,
    set_weights,
    solve_category,
)
from vowelstream.learner.kernels.moves import adopt, close_seat, forget_positions
from vowelstream.learner.kernels.pairing import uncross, unite_allophones
from vowelstream.learner.kernels.parts import part_of, separation, weight_of
from vowelstream.learner.kernels.rules import choose_modes, gather_shifts, log_rule, share_shift
from vowelstream.learner.kernels.seeding import seed_trial
from vowelstream.learner.kernels.slots import close_slot, review_slots
from vowelstream.learner.kernels.state import (
    BACKGROUND,
    BIRTH,
    BLIND,
    DROPPED,
    FILL,
    FREE,
    MERGE,
    NONE,
    OFF,
    SHARED_ONLY,
    TRIALS_PER_SEAT,
    State,
)
from vowelstream.learner.kernels.trials import (
    children_are_categories,
    parents_weight,
    set_category_cost,
    weigh_drop,
    weigh_trial,
)

BIRTHS = 2  # trials in the background's seat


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
        for _ in range(3):
            slot = choose_modes(s, part_of(k), weight_of(s, k))
            if slot == NONE:
                break
            log_rule(s, k, slot)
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
def margin(s: State, t: int) -> float:
    """By how many nats a trial has won, if it has."""
    trial, tuning = s.trials[t], s.tuning[0]
    if trial["n_children"] > trial["n_parents"]:
        won = trial["evidence"] - tuning["to_grow"]
        room = s.clock[0]["n_live"] < len(s.seats)
        return won if won > 0.0 and room and children_are_categories(s, t) else 0.0
    if trial["kind"] == FILL:
        p, slot = trial["first"], trial["slot"]
        near = (
            slot != NONE and squared_length(s.white[p], s.coef[p, 1 + slot]) < (tuning["far_shift"] + 2) ** 2
        )
        return trial["evidence"] - tuning["to_grow"] if near else 0.0
    if trial["kind"] == MERGE:
        distance = separation(s, part_of(trial["parents"][0]), part_of(trial["parents"][1]))
        if distance < 0.75 * tuning["separation"]:
            return 1e-3
    return trial["evidence"] - tuning["to_shrink"]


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
        return
    for n in range(1, clock["n_live"]):
        k = s.live[n]
        weigh_drop(s, k, tokens)
        if clock["n_live"] > 2 and s.seats[k]["drop_evidence"] > s.tuning[0]["to_shrink"]:
            log_event(s, DROPPED, s.seats[k]["id"], NONE)
            close_seat(s, k)
            return


@kernel
def has_collapsed(s: State, t: int) -> bool:
    trial = s.trials[t]
    if trial["kind"] == BIRTH or trial["n_children"] <= trial["n_parents"]:
        return False
    return separation(s, trial["first"], trial["first"] + 1) < s.tuning[0]["give_up"]


@kernel
def schedule_trials(s: State) -> None:
    """Retire the trials that have gone nowhere, start those that are due, and list the running ones."""
    clock = s.clock[0]
    clock["n_running"] = 0
    for n in range(clock["n_live"]):
        k = s.live[n]
        for t in range(k * TRIALS_PER_SEAT, k * TRIALS_PER_SEAT + (BIRTHS if n == 0 else TRIALS_PER_SEAT)):
            trial = s.trials[t]
            spent = clock["tokens"] - trial["started"]
            promising = s.tuning[0]["promise"] < trial["evidence"] < 3.0 * s.tuning[0]["to_grow"]
            if trial["n_children"] and (trial["patience"] < 0.0 or has_collapsed(s, t)) and not promising:
                trial["n_children"] = 0
                trial["failures"] += 1
                rest = max(0.0, min((clock["tokens"] - clock["changed"]) / s.tuning[0]["rest"] - 1.0, 15.0))
                trial["wake"] = clock["tokens"] + int(rest * min(spent, 20000))
            if trial["n_children"] == 0 and clock["tokens"] >= trial["wake"] and k != BACKGROUND:
                seed_trial(s, t)
                trial["wake"] = clock["tokens"] + min(clock["tokens"] // 8, 2048)
            if trial["n_children"]:
                s.running[clock["n_running"]] = t
                clock["n_running"] += 1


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
        schedule_trials(s)
    clock["last_review"] = tokens
    clock["next_review"] = tokens + min(16 + (tokens - clock["changed"]) // 16 + tokens // 256, 256)
