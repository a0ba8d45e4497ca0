"""The loop over tokens, and the reads of the state that it leaves."""

from vowelstream.learner.kernels.chance import uniform
from vowelstream.learner.kernels.events import log_event
from vowelstream.learner.kernels.hearing import (
    NEGLIGIBLE,
    WARM_UP,
    count_contexts,
    give_wholly,
    learn_share,
    share_out,
    take_token,
    track_scale,
)
from vowelstream.learner.kernels.jit import entry, inlined, kernel
from vowelstream.learner.kernels.mixture import refresh_category, set_background, set_tails
from vowelstream.learner.kernels.moves import open_seat
from vowelstream.learner.kernels.parts import part_of
from vowelstream.learner.kernels.review import review
from vowelstream.learner.kernels.scheduling import BIRTHS
from vowelstream.learner.kernels.seeding import seed_trial
from vowelstream.learner.kernels.state import (
    BACKGROUND,
    BLIND,
    BORN,
    EVENTS_PER_SEAT,
    MAX_EVENTS,
    MAX_SEATS,
    MAX_SLOTS,
    NONE,
    Floats,
    Ints,
    State,
)
from vowelstream.learner.kernels.trials import hear_drops, hear_trial, refresh_trial


@kernel
def found_category(s: State) -> None:
    """Seat a category that has heard nothing yet."""
    k = open_seat(s)
    s.parts[part_of(k)]["due"] = 2.0
    s.parts[part_of(k)]["weight"] = 1e-3
    log_event(s, BORN, NONE, s.seats[k]["id"])


@kernel
def offer_birth(s: State) -> None:
    """The token in hand is far from every category, so an idle birth trial may start on it."""
    clock = s.clock[0]
    for t in range(BIRTHS):
        if s.trials[t]["n_children"] == 0 and clock["tokens"] >= s.trials[t]["wake"]:
            if uniform(s.clock) < max(s.seats[BACKGROUND]["share"], 0.3):
                seed_trial(s, t)
                s.running[clock["n_running"]] = t
                clock["n_running"] += 1
            return


@inlined
def hear(s: State, taught: int) -> None:
    """Learn from the token in hand. `taught` is the seat that it is known to belong to, or NONE."""
    clock = s.clock[0]
    density = share_out(s)
    if taught != NONE:
        give_wholly(s, taught)
    else:
        if clock["dropping"]:
            hear_drops(s)
        for n in range(clock["n_running"]):
            t = s.running[n]
            hear_trial(s, t, density)
            if s.trials[t]["stale"]:
                refresh_trial(s, t)
        s.parts[BACKGROUND]["mass"] += s.seats[BACKGROUND]["share"]
        if clock["nearest"] < clock["far"]:
            offer_birth(s.general)
    for n in range(1, clock["n_live"]):
        k = s.live[n]
        if s.seats[k]["share"] > NEGLIGIBLE:
            learn_share(s, k)
            if s.parts[part_of(k)]["fresh"] >= s.parts[part_of(k)]["due"] and clock["tokens"] >= WARM_UP:
                refresh_category(s, k)
    if clock["shifts"] == BLIND and clock["n_columns"]:
        count_contexts(s)


@kernel
def hear_stretch(s: State, features: Floats, context: Floats, answers: Ints, start: int) -> int:
    """Hear tokens from `start` until a review or a new taught category is due, and return the next row."""
    clock = s.clock[0]
    stop = min(len(features), start + clock["next_review"] - clock["tokens"])
    for row in range(max(start, 0), stop):
        taught = 1 + answers[row] if len(answers) else 1 if clock["tokens"] < WARM_UP else NONE
        if taught == clock["n_live"]:
            return row
        track_scale(s, features[row], context[row])
        take_token(s, features[row], context[row])
        clock["tokens"] += 1
        if clock["tokens"] <= WARM_UP:
            set_background(s.general)
        hear(s, taught)
    return stop


@kernel
def has_room(s: State) -> bool:
    """Whether the next review could add all the categories, slots and events that it might want to."""
    clock = s.clock[0]
    free = 0
    for slot in range(len(s.slots)):
        free += s.slots[slot]["column"] == NONE
    slots = free >= 1 or len(s.slots) == MAX_SLOTS
    events = (
        clock["n_events"] + EVENTS_PER_SEAT * len(s.seats) <= len(s.events) or len(s.events) == MAX_EVENTS
    )
    return slots and events and (clock["n_live"] < len(s.seats) or len(s.seats) == MAX_SEATS)


@entry
def learn(s: State, features: Floats, context: Floats, answers: Ints) -> int:
    """Learn from tokens in turn. Returns how many, which is fewer than all if the state needs more room.

    `answers` is empty unless the learner is taught. Then it numbers each token's category from 0, in
    order of first appearance.
    """
    clock = s.clock[0]
    if clock["n_live"] == 0:
        clock["n_live"], clock["next_review"] = 1, WARM_UP
        s.parts[BACKGROUND]["weight"] = 1.0
        set_tails(s)
        found_category(s)
    row = 0
    while row < len(features):
        if len(answers) and 1 + answers[row] == clock["n_live"]:
            if clock["n_live"] == len(s.seats):
                break
            found_category(s)
        if not has_room(s):
            break
        if s.world.shape[1] == s.usual.world.shape[1]:
            row = hear_stretch(s.usual, features, context, answers, row)
        else:
            row = hear_stretch(s, features, context, answers, row)
        if clock["tokens"] >= clock["next_review"]:
            review(s)
    return row
