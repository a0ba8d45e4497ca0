"""Trials: rival accounts of a few categories, which learn in their shadow and are scored by prediction.

A trial replaces its parents with its children and keeps the rest of the live model. Before it learns
from a token it adds its log-likelihood ratio against the live model to its evidence, less its costs.
"""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.hearing import NEGLIGIBLE
from vowelstream.learner.kernels.jit import inlined, kernel
from vowelstream.learner.kernels.linalg import blend, copy, scale
from vowelstream.learner.kernels.parts import (
    absorb,
    distinct_tokens,
    evaluate,
    forget,
    is_number,
    memory,
    part_of,
    separation,
    set_height,
    slot_unit,
    solve,
    weight_of,
)
from vowelstream.learner.kernels.state import BACKGROUND, BIRTH, FILL, NONE, SKEW_SPLIT, State

LEAST_COVER = 0.02  # a trial skips a token of which its parents take less
MOST_RATIO = 50.0  # no single token counts for more than this
ALLOPHONIC = 0.92  # halves whose shares of a context differ by more are variants of one category
LEAST_TOKENS = 8.0  # behind a new category


@kernel
def side_chance(s: State, p: int, slot: int) -> float:
    """How likely the token's value of one slot is under a child, up to a factor common to its siblings."""
    value, mean = 0.0, s.parts[p]["side"]
    for a in range(1, s.clock[0]["n_active"]):
        if s.active[a] == 1 + slot:
            value = s.token[s.world.shape[1] + a]
    if is_number(s, slot):
        # A normal density with half the variance that the number has over all tokens.
        return math.exp(-min((value - mean) ** 2 / slot_unit(s, slot), 50.0))
    return min(max(mean if value else 1.0 - mean, 1e-3), 1.0 - 1e-3)


@inlined
def hear_trial(s: State, t: int, density: float) -> None:
    """Score one trial on the token in hand, whose live density is `density`, and then let it learn."""
    trial = s.trials[t]
    cover = prior = squares = 0.0
    for n in range(trial["n_parents"]):
        seat = s.seats[trial["parents"][n]]
        cover += seat["share"]
        prior += seat["prior"]
        squares += seat["share"] * seat["share"]
    if trial["kind"] == BIRTH:
        cover = prior = s.parts[trial["first"]]["weight"]
    elif cover < LEAST_COVER:
        return
    first = max(trial["first"], 0)
    stop = first + trial["n_children"]
    leans = joint = 0.0
    for p in range(first, stop):
        part = s.parts[p]
        lean = part["weight"]
        if trial["slot"] != NONE:
            lean *= side_chance(s, p, trial["slot"])
        elif trial["n_parents"] > 1:
            lean *= s.seats[part["heir"]]["prior"] / weight_of(s, part["heir"])
        part["density"] = lean * evaluate(s, p)
        leans += lean
        joint += part["density"]
    factor = prior / (leans * density + 1e-300)
    ratio = max(1.0 - cover, 0.0) + joint * factor + 1e-12
    trial["ratio"] *= min(ratio, MOST_RATIO)
    taken = child_squares = 0.0
    for p in range(first, stop):
        share = s.parts[p]["density"] * factor / ratio
        taken += share
        child_squares += share * share
        if share > NEGLIGIBLE:
            absorb(s, p, share)
            trial["stale"] |= s.parts[p]["fresh"] >= s.parts[p]["due"]
    trial["covered"] += taken if trial["kind"] == BIRTH else cover
    trial["overlap"] += taken * taken - child_squares - (cover * cover - squares) * (trial["kind"] != BIRTH)


@inlined
def hear_drops(s: State) -> None:
    """Score, for each category, the live model without it."""
    for n in range(1, s.clock[0]["n_live"]):
        seat = s.seats[s.live[n]]
        seat["drop_ratio"] *= min((1.0 + 1e-12 - seat["share"]) / (1.0 + 1e-9 - seat["prior"]), MOST_RATIO)


@kernel
def parents_weight(s: State, t: int) -> float:
    trial = s.trials[t]
    total = 1.0 if trial["kind"] == BIRTH else 0.0
    for n in range(trial["n_parents"]):
        total += weight_of(s, trial["parents"][n])
    return total


@kernel
def child_memory(age: float, weight: float) -> float:
    """Short while a child explores, so that EM moves quickly, and then long, so that it is scored fairly."""
    settled = max(0.0, age - weight * defaults.EXPLORATION)
    return min(memory(age - settled) + defaults.CHILD_GROWTH * settled, defaults.MEMORY_CAP)


@kernel
def refresh_trial(s: State, t: int) -> None:
    """The M-step of a trial's children."""
    trial, d = s.trials[t], s.world.shape[1]
    first, stop = trial["first"], trial["first"] + trial["n_children"]
    trial["stale"] = False
    mass = age = 0.0
    for p in range(first, stop):
        forget(s, p, child_memory(s.parts[p]["age"], s.parts[p]["weight"]))
        mass += s.parts[p]["mass"]
        if trial["slot"] != NONE:
            s.parts[p]["side"] = s.scatter[p, d + 1 + trial["slot"], d] / s.scatter[p, d, d]
        age += s.parts[p]["age"]
    if trial["kind"] == BIRTH:
        # A newborn's first token is taken to stand for up to 200 of the stream.
        heard = s.clock[0]["tokens"] - trial["started"] + 0.1 * s.clock[0]["changed"] + 20.0
        s.parts[first]["weight"] = min(
            mass / min(heard, s.clock[0]["tokens"] - trial["started"] + 200.0), 0.9
        )
    else:
        kept = min(1.0, child_memory(age, 1.0) / mass)
        for p in range(first, stop):
            s.parts[p]["weight"] = s.parts[p]["mass"] / mass
            s.parts[p]["mass"] *= kept
    target, pull = s.matrices[0], defaults.POOLING
    copy(target, s.pooled)
    if trial["kind"] <= SKEW_SPLIT:
        scale(target, 0.0)
        for p in range(first, stop):
            blend(target, 1.0, s.cov[p], s.parts[p]["weight"])
        pull = defaults.SIBLING_POOLING
    elif trial["kind"] == BIRTH:
        pull = defaults.SIBLING_POOLING
    weight = parents_weight(s, t)
    for p in range(first, stop):
        solve(s, p, distinct_tokens(s, p, weight * s.parts[p]["weight"]), target, pull)


@kernel
def set_category_cost(s: State) -> None:
    """What one more category costs on each token. A replayed token is no new evidence."""
    clock, d = s.clock[0], s.world.shape[1]
    tokens = max(min(float(clock["tokens"]), clock["distinct"], defaults.HORIZON), 2.0)
    cost = max(defaults.COST, defaults.PARAMETER_COST * (d + 1) * (d + 2) / 2)
    clock["category_cost"] = cost / tokens / clock["sensitivity"]


@kernel
def weight_at_stake(s: State, t: int) -> float:
    """The weight of the category that a trial would add or remove: the lighter of the two that it parts."""
    trial, first = s.trials[t], s.trials[t]["first"]
    if trial["n_children"] < trial["n_parents"]:
        return min(weight_of(s, trial["parents"][0]), weight_of(s, trial["parents"][1]))
    second = first if trial["kind"] == BIRTH else first + 1
    return parents_weight(s, t) * min(s.parts[first]["weight"], s.parts[second]["weight"])


@kernel
def weigh_trial(s: State, t: int, tokens: int) -> None:
    """Add the last `tokens` tokens to a trial's evidence, which never falls below zero."""
    trial, clock = s.trials[t], s.clock[0]
    tail = max(clock["tail"], 0.0)
    toll = (defaults.TOLL + defaults.TAIL_TOLL * tail) * weight_at_stake(s, t) * tokens / clock["sensitivity"]
    added = 0.5 if trial["kind"] == FILL else trial["n_children"] - trial["n_parents"]
    cost = added * (clock["category_cost"] * tokens + toll)
    cost += defaults.TAIL_OVERLAP_TOLL * tail / clock["sensitivity"] * trial["overlap"]
    trial["evidence"] = max(0.0, trial["evidence"] + math.log(trial["ratio"] + 1e-300) - cost)
    trial["patience"] -= tokens * 0.1 if trial["kind"] == BIRTH else max(trial["covered"], 0.01 * tokens)
    trial["ratio"], trial["covered"], trial["overlap"] = 1.0, 0.0, 0.0
    for p in range(trial["first"], trial["first"] + trial["n_children"]):
        set_height(s, p)


@kernel
def weigh_drop(s: State, k: int, tokens: int) -> None:
    seat = s.seats[k]
    gain = math.log(seat["drop_ratio"] + 1e-300) + s.clock[0]["category_cost"] * tokens
    seat["drop_evidence"], seat["drop_ratio"] = max(0.0, seat["drop_evidence"] + gain), 1.0


@kernel
def children_are_categories(s: State, t: int) -> bool:
    """Whether the children of a trial that adds a category are far enough apart, and heard often enough."""
    trial, least = s.trials[t], defaults.SEPARATION
    first, stop = trial["first"], trial["first"] + trial["n_children"]
    weight = parents_weight(s, t)
    if trial["kind"] != BIRTH and not s.parts[first]["held"]:
        least = defaults.FREE_SEPARATION  # nearer halves may only fit allophones of unequal spread
    by_level = trial["slot"] != NONE and not is_number(s, trial["slot"])
    if by_level and abs(s.parts[first]["side"] - s.parts[first + 1]["side"]) > ALLOPHONIC:
        return False
    for p in range(first, stop):
        if min(s.parts[p]["age"], weight * s.parts[p]["weight"] * s.clock[0]["distinct"]) < LEAST_TOKENS:
            return False
        for q in range(first, p):
            if separation(s, p, q) < least:
                return False
    if trial["kind"] == BIRTH:
        if s.parts[first]["weight"] < 0.2 * min(weight_of(s, BACKGROUND), 0.1):
            return False  # it may be a mere lump in the background
        for n in range(1, s.clock[0]["n_live"]):
            if separation(s, first, part_of(s.live[n])) < least:
                return False
    return True
