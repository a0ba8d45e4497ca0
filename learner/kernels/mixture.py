"""The live mixture's M-step: categories, weights, favoured contexts, tails and background."""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.linalg import blend, scale
from vowelstream.learner.kernels.parts import (
    distinct_tokens,
    factorise,
    forget,
    memory,
    part_of,
    set_height,
    solve,
    weight_of,
)
from vowelstream.learner.kernels.state import BACKGROUND, CENTRE, COUNT, NONE, UNIT, VARIANCE, State

BACKGROUND_TOKENS = 0.2  # its weight never falls below this many tokens
FAVOUR_TOKENS = 0.5  # added to each level's count, on average, in the proportions of all categories
TALLY_STRETCH = 3.0  # a tally's memory is longer than a category's, since each level gets only a part
LIGHTEST_TAIL, HEAVIEST_TAIL = 1 / 100, 1 / 5  # as 1 / degrees of freedom


@kernel
def solve_category(s: State, k: int) -> None:
    p = part_of(k)
    pull = defaults.POOLING if s.clock[0]["n_live"] > 2 else 0.0
    solve(s, p, max(distinct_tokens(s, p, weight_of(s, k)), 1e-9), s.pooled, pull)


@kernel
def refresh_category(s: State, k: int) -> None:
    kept = forget(s, part_of(k), memory(s.parts[part_of(k)]["age"]))
    for i in range(s.world.shape[1]):
        s.skew[k, i] *= kept
    solve_category(s, k)


@kernel
def set_background(s: State) -> None:
    """Take the unit of each feature, and the background, from the spread of all tokens."""
    clock, d = s.clock[0], s.world.shape[1]
    clock["log_volume"] = 0.0
    for i in range(d):
        s.world[UNIT, i] = math.sqrt(s.world[VARIANCE, i]) if s.world[VARIANCE, i] > 0.0 else 1.0
        clock["log_volume"] += math.log(s.world[UNIT, i])
        s.coef[BACKGROUND, 0, i] = s.world[CENTRE, i]
        s.cov[BACKGROUND, i, i] = defaults.BACKGROUND * s.world[VARIANCE, i]
    factorise(s, BACKGROUND)
    for n in range(1, clock["n_live"]):
        set_height(s, part_of(s.live[n]))


@kernel
def set_weights(s: State) -> None:
    """Fade the categories' masses on the stream's own clock, and pool their covariances."""
    clock = s.clock[0]
    total = 0.0
    for n in range(clock["n_live"]):
        total += s.parts[part_of(s.live[n])]["mass"]
    kept = min(1.0, memory(float(clock["tokens"])) / (total + 1e-300))
    scale(s.pooled, 0.0)
    pooled_weight = 0.0
    for n in range(clock["n_live"]):
        part = s.parts[part_of(s.live[n])]
        part["mass"] *= kept
        least = BACKGROUND_TOKENS if n == 0 else 1e-3
        part["weight"] = max(part["mass"], least) / (total * kept + 1e-300)
        if n > 0:
            blend(s.pooled, 1.0, s.cov[part_of(s.live[n])], part["weight"])
            pooled_weight += part["weight"]
    scale(s.pooled, 1.0 / (pooled_weight + 1e-300))


@kernel
def column_count(s: State, k: int, j: int, field: int) -> float:
    total, level = 0.0, s.columns[j]["first"]
    while level != NONE:
        total += s.tally[k, level, field]
        level = s.levels[level]["next"]
    return total


@kernel
def tallied(s: State, k: int) -> float:
    most = 1e-300
    for j in range(s.clock[0]["n_columns"]):
        most = max(most, column_count(s, k, j, COUNT))
    return most


@kernel
def set_favours(s: State) -> None:
    """Estimate P(level | category) / P(level), after fading each tally to its memory."""
    clock, totals = s.clock[0], s.groups[:, 0, 0]
    for n in range(1, clock["n_live"]):
        k = s.live[n]
        most = tallied(s, k)
        span = memory(s.parts[part_of(k)]["age"], TALLY_STRETCH)
        if most > 1.05 * span:
            scale(s.tally[k], span / most)
    for j in range(clock["n_columns"]):
        for n in range(1, clock["n_live"]):
            totals[n] = column_count(s, s.live[n], j, COUNT) + 1e-300
        level = s.columns[j]["first"]
        while level != NONE:
            overall = 1e-300
            for n in range(1, clock["n_live"]):
                overall += weight_of(s, s.live[n]) * s.tally[s.live[n], level, COUNT] / totals[n]
            for n in range(1, clock["n_live"]):
                expected = totals[n] * overall
                extra = FAVOUR_TOKENS + defaults.TEMPER * clock["caution"] * expected
                s.favour[level, s.live[n]] = (s.tally[s.live[n], level, COUNT] + extra) / (expected + extra)
            level = s.levels[level]["next"]


@kernel
def set_tails(s: State) -> None:
    """Move the degrees of freedom toward those under which the tokens' slack has the spread that it has.

    Doubt, the share of a token that its likeliest rivals take, is followed on the same clock.
    Slack is q / (dof + q) for squared distance q, and is Beta(d / 2, dof / 2) if the model is right.
    """
    clock, d = s.clock[0], s.world.shape[1]
    if clock["tokens"] == 0:
        clock["tail"] = defaults.FIRST_TAIL
    elif clock["tail_mass"] > 200.0:
        mean = clock["tail_sum"] / clock["tail_mass"]
        spread = clock["tail_squares"] / clock["tail_mass"] / (mean * mean + 1e-300) - 1.0
        expected = clock["dof"] / d / (clock["exponent"] + 1.0)
        estimate = 1.0 / clock["dof"] + (spread / expected - 1.0) / (2.0 + 0.5 * d)
        rate = min(0.5, clock["tail_mass"] / memory(float(clock["tokens"])))
        clock["tail"] += rate * (min(max(estimate, -0.3), 0.5) - clock["tail"])
        clock["doubt"] += rate * (clock["doubt_sum"] / clock["tail_mass"] - clock["doubt"])
        clock["caution"] = clock["doubt"] ** 2 * min(
            1.0, defaults.CAUTIOUS_TOKENS / min(clock["tokens"], clock["distinct"])
        )
        clock["tail_mass"] = clock["doubt_sum"] = clock["tail_sum"] = clock["tail_squares"] = 0.0
    exponent = math.ceil(
        (1.0 / min(max(defaults.TAIL_GAIN * clock["tail"], LIGHTEST_TAIL), HEAVIEST_TAIL) + d) / 2
    )
    if exponent != clock["exponent"]:
        clock["exponent"], clock["dof"] = exponent, 2.0 * exponent - d
        log_peak = (
            math.lgamma(exponent) - math.lgamma(clock["dof"] / 2) - d / 2 * math.log(clock["dof"] * math.pi)
        )
        clock["far"] = clock["dof"] / (clock["dof"] + (math.sqrt(d) + 2.2) ** 2)
        clock["peak"] = math.exp(log_peak)
        for p in range(len(s.parts)):
            set_height(s, p)
