"""Reads of the engine's state. They run on a copy, so they never change what is learned next."""

import math

from vowelstream.learner.kernels.hearing import share_out, take_token
from vowelstream.learner.kernels.jit import entry, kernel
from vowelstream.learner.kernels.mixture import set_background, set_favours, set_weights, solve_category
from vowelstream.learner.kernels.pairing import allophony
from vowelstream.learner.kernels.parts import part_of
from vowelstream.learner.kernels.rules import gather_shifts
from vowelstream.learner.kernels.state import Floats, State


@entry
def settle(s: State, contrasts: Floats) -> None:
    """Bring every parameter up to the last token, and leave the free shifts in `groups`.

    Fills `contrasts[j, a, b]`, if it has room, with the allophony of two categories in column j.
    """
    set_background(s)
    set_weights(s)
    for n in range(1, s.clock[0]["n_live"]):
        solve_category(s, s.live[n])
    set_favours(s)
    gather_shifts(s)
    for j in range(len(contrasts)):
        for a in range(contrasts.shape[1]):
            for b in range(a):
                contrasts[j, a, b] = contrasts[j, b, a] = allophony(s, s.live[1 + a], s.live[1 + b], j)


@entry
def classify(s: State, features: Floats, context: Floats, shares: Floats, log_density: Floats) -> None:
    """Fill each token's probability of each category, and its log density in the caller's units."""
    if s.world.shape[1] == s.usual.world.shape[1]:
        classify_each(s.usual, features, context, shares, log_density)
    else:
        classify_each(s, features, context, shares, log_density)


@kernel
def classify_each(s: State, features: Floats, context: Floats, shares: Floats, log_density: Floats) -> None:
    clock = s.clock[0]
    for row in range(len(features)):
        take_token(s, features[row], context[row])
        log_density[row] = math.log(share_out(s)) - clock["log_volume"]
        total = 0.0
        for n in range(shares.shape[1]):
            k = s.live[1 + n]
            # So far out that every density underflows, the nearest category still wins.
            shares[row, n] = s.seats[k]["share"] + 1e-200 * s.parts[part_of(k)]["pull"] + 1e-300
            total += shares[row, n]
        by_total = 1.0 / total
        for n in range(shares.shape[1]):
            shares[row, n] *= by_total
