"""What happens to every token: it is taken in hand, shared among the categories, and counted."""

import math

from vowelstream.learner.kernels.jit import inlined
from vowelstream.learner.kernels.parts import absorb, evaluate, part_of, weight_of
from vowelstream.learner.kernels.state import (
    BINS,
    BLIND,
    CENTRE,
    COUNT,
    NONE,
    NUMBER,
    NUMBER_SUM,
    ORIGIN,
    POSITION,
    RECENT,
    VARIANCE,
    Floats,
    State,
)

NEGLIGIBLE = 1e-3  # a smaller share of a token is not worth adding to anything
BIN_WIDTH = 0.5  # in standard deviations
WARM_UP = 24  # tokens that go wholly to the first category, to find the scale
WORLD_MEMORY = 2000.0


@inlined
def take_token(s: State, features: Floats, context: Floats) -> None:
    """Put a token in hand. `context` holds a level's index or a number for each column, or NaN.

    A column's first level stands for NaN: an absent tag is false, and an absent level is the elsewhere one.
    """
    clock, d = s.clock[0], s.world.shape[1]
    for i in range(d):
        s.token[i] = features[i] - s.world[ORIGIN, i]
    s.token[d], count = 1.0, 1
    for j in range(len(context)):
        column, value = s.columns[j], context[j]
        if column["kind"] == NUMBER:
            level, value = _bin_number(s, j, value)
            slot = s.levels[column["first"]]["slot"]
        elif column["seen"] == 0:
            level = slot = NONE
        else:
            level, value = column["first"] if math.isnan(value) else int(value), 1.0
            slot = s.levels[level]["slot"]
        column["heard"], column["value"] = level, value
        if slot > NONE:
            at = count  # slots stay in order, so that sums fall in the lower triangle
            while s.active[at - 1] > 1 + slot:
                s.active[at], s.token[d + at] = s.active[at - 1], s.token[d + at - 1]
                at -= 1
            s.active[at], s.token[d + at] = 1 + slot, value
            count += 1
    clock["n_active"] = count


@inlined
def _bin_number(s: State, j: int, number: float) -> tuple[int, float]:
    """A number's level and its distance from the origin. An unknown number is the average one."""
    column = s.columns[j]
    if math.isnan(number) or column["seen"] == 0:
        return NONE, column["mean"]
    value = number - column["origin"]
    place = (value - column["mean"]) / (BIN_WIDTH * math.sqrt(column["variance"]) + 1e-300) + BINS / 2
    return column["first"] + int(min(max(place, 0.0), BINS - 1.0)), value


@inlined
def track_scale(s: State, features: Floats, context: Floats) -> None:
    """Follow the centre and spread of all tokens, which no single wild one may move far."""
    heard = s.clock[0]["tokens"]
    rate = 1.0 / min(heard + 1.0, WORLD_MEMORY)
    for i in range(s.world.shape[1]):
        if heard == 0:
            s.world[ORIGIN, i] = features[i]
        step, variance = features[i] - s.world[ORIGIN, i] - s.world[CENTRE, i], s.world[VARIANCE, i]
        if step * step > 100.0 * variance > 0.0 and heard > 4:
            step = math.copysign(10.0 * math.sqrt(variance), step)
        s.world[CENTRE, i] += rate * step
        s.world[VARIANCE, i] = (1.0 - rate) * (variance + rate * step * step)
    for j in range(len(context)):
        column = s.columns[j]
        if math.isnan(context[j]):
            s.levels[column["first"]]["heard"] |= column["seen"] > 0 and column["kind"] != NUMBER
        elif column["kind"] != NUMBER:
            s.levels[int(context[j])]["heard"], column["seen"] = True, 1.0
        else:
            if column["seen"] == 0:
                column["origin"] = context[j]
            column["seen"] += 1
            rate, step = 1.0 / column["seen"], context[j] - column["origin"] - column["mean"]
            column["mean"] += rate * step
            column["variance"] = (1.0 - rate) * (column["variance"] + rate * step * step)


@inlined
def context_favour(s: State, seat: int) -> float:
    """How much likelier the context in hand is under this category than under all."""
    favour = 1.0
    for j in range(s.clock[0]["n_columns"]):
        level = s.columns[j]["heard"]
        if level > NONE:
            favour *= s.favour[level, seat]
    return favour


@inlined
def share_out(s: State) -> float:
    """The E-step: set each seat's prior and share, and return the token's density given its context."""
    clock = s.clock[0]
    priors = total = nearest = 0.0
    for n in range(clock["n_live"]):
        k = s.live[n]
        prior = weight_of(s, k)
        if clock["shifts"] != BLIND:
            prior *= context_favour(s, k)
        joint = prior * evaluate(s, part_of(k)) + (1e-300 if n == 0 else 0.0)
        s.seats[k]["prior"], s.seats[k]["share"] = prior, joint
        priors += prior
        total += joint
        nearest = max(nearest, s.parts[part_of(k)]["pull"] * (n > 0))
    clock["nearest"] = nearest
    by_priors, by_total = 1.0 / priors, 1.0 / total
    for n in range(clock["n_live"]):
        seat = s.seats[s.live[n]]
        seat["prior"] *= by_priors
        seat["share"] *= by_total
    return total * by_priors


@inlined
def give_wholly(s: State, k: int) -> None:
    """Overrule the E-step: the token belongs to seat `k`."""
    for n in range(s.clock[0]["n_live"]):
        s.seats[s.live[n]]["share"] = 0.0
    s.seats[k]["share"] = 1.0
    if s.parts[part_of(k)]["age"] + s.parts[part_of(k)]["fresh"] < WARM_UP:
        s.parts[part_of(k)]["pull"] = 1.0 / (1.0 + s.world.shape[1] / s.clock[0]["dof"])


@inlined
def learn_share(s: State, k: int) -> None:
    """Add a category's share of the token to its statistics, its shape and its tally of contexts."""
    clock, d, p, share = s.clock[0], s.world.shape[1], part_of(k), s.seats[k]["share"]
    weight = absorb(s, p, share)
    slack = 1.0 - s.parts[p]["pull"]
    clock["tail_mass"] += share
    clock["doubt_sum"] += share * (1.0 - share)
    clock["tail_sum"] += share * slack
    clock["tail_squares"] += share * slack * slack
    for i in range(d):
        position = s.token[i]
        for a in range(1, clock["n_active"]):
            position -= s.token[d + a] * s.coef[p, s.active[a], i]
        s.vectors[0, i] = position
        s.skew[k, i] += weight * slack * (position - s.coef[p, 0, i])
    if clock["shifts"] != BLIND:
        _tally(s, k, share, weight)


@inlined
def _tally(s: State, k: int, share: float, weight: float) -> None:
    """A level's position is the token less the shifts of every other column."""
    p = part_of(k)
    for j in range(s.clock[0]["n_columns"]):
        level, value = s.columns[j]["heard"], s.columns[j]["value"]
        if level > NONE:
            slot = s.levels[level]["slot"]
            s.tally[k, level, COUNT] += share
            s.tally[k, level, RECENT] += weight
            s.tally[k, level, NUMBER_SUM] += weight * value
            for i in range(s.world.shape[1]):
                shift = value * s.coef[p, 1 + slot, i] if slot > NONE else 0.0
                s.tally[k, level, POSITION + i] += weight * (s.vectors[0, i] + shift)


@inlined
def count_contexts(s: State) -> None:
    """For a learner deaf to context: estimate P(context | category) by an EM of its own.

    Counting with the acoustic shares alone would blur the contexts of any phones that overlap.
    """
    clock = s.clock[0]
    total = s.seats[0]["share"]
    for n in range(1, clock["n_live"]):
        seat = s.seats[s.live[n]]
        seat["prior"] = seat["share"] * context_favour(s, s.live[n]) if seat["share"] > NEGLIGIBLE else 0.0
        total += seat["prior"]
    for n in range(1, clock["n_live"]):
        k = s.live[n]
        if s.seats[k]["prior"] > 0.0:
            for j in range(clock["n_columns"]):
                level, share = s.columns[j]["heard"], s.seats[k]["prior"] / total
                if level > NONE:
                    s.tally[k, level, COUNT] += share
                    s.tally[k, level, RECENT] += share
                    s.tally[k, level, NUMBER_SUM] += share * s.columns[j]["value"]
