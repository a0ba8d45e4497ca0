"""The second stage: grouping phones that never share a context."""

import numpy as np
from numpy.typing import NDArray

from vowelstream.learner.kernels.state import Floats

FORBIDDEN = 1e12


def peculiarity(contexts: Floats, weights: Floats) -> Floats:
    """The KL divergence of each phone's contexts (a row of probabilities) from those of all phones."""
    overall = weights @ contexts / weights.sum()
    return np.asarray((contexts * np.log((contexts + 1e-300) / (overall + 1e-300))).sum(axis=1))


def group_phones(complementary: NDArray[np.bool_], distance: Floats, peculiar: Floats) -> list[list[int]]:
    """Partition the phones so that all within a group are complementary, least peculiar first.

    Phones are taken in layers, each a set that contrast with one another. A layer is matched to the
    groups so far at the least total distance, because contexts cannot prefer [i]-[e] to [i]-[o].
    """
    waiting, groups = np.argsort(peculiar, kind="stable").tolist(), list[list[int]]()
    while waiting:
        layer: list[int] = []
        for phone in waiting:
            if not complementary[phone, layer].any():
                layer.append(phone)
        waiting = [phone for phone in waiting if phone not in layer]
        matched = _match(layer, groups, complementary, distance) if groups else {}
        for phone in layer:
            if phone in matched:
                groups[matched[phone]].append(phone)
            else:
                groups.append([phone])
    return groups


def _match(
    layer: list[int], groups: list[list[int]], complementary: NDArray[np.bool_], distance: Floats
) -> dict[int, int]:
    from scipy.optimize import linear_sum_assignment

    cost = np.array(
        [
            [
                distance[phone, group[0]] if complementary[phone, group].all() else FORBIDDEN
                for group in groups
            ]
            for phone in layer
        ]
    )
    pairs = zip(*linear_sum_assignment(cost), strict=True)
    return {layer[row]: int(group) for row, group in pairs if cost[row, group] < FORBIDDEN}
