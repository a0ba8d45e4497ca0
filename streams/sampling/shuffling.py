"""Seeded permutations that are computed place by place, so that none is ever stored.

A shuffled order of ten million tokens would otherwise cost each infant 80 MB. Each permutation is a
Feistel network on a near-square grid; the few places past the end are sent through it again.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vowelstream.streams.sampling.arrays import Integers

Words = NDArray[np.uint64]

_ROUNDS = 4
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_HALF = np.uint64(32)


def shuffled(places: Integers, size: ArrayLike, key: ArrayLike) -> Integers:
    """Where the permutation of `range(size)` named by `key` sends each place.

    `size` and `key` are single numbers, or arrays with an entry for each place.
    """
    sizes, keys = np.asarray(size, np.uint64), np.asarray(key, np.uint64)
    moved = _network(places.astype(np.uint64), sizes, keys)
    outside = np.flatnonzero(moved >= sizes)
    while len(outside):
        own_sizes, own_keys = (each[outside] if each.ndim else each for each in (sizes, keys))
        moved[outside] = again = _network(moved[outside], own_sizes, own_keys)
        outside = outside[again >= own_sizes]
    return moved.astype(np.intp)


def subkeys(key: ArrayLike, numbers: Integers) -> Words:
    """An unrelated key for each number."""
    return _scramble(_scramble(numbers.astype(np.uint64) + np.asarray(key, np.uint64)))


def _scramble(words: Words) -> Words:
    words *= _GOLDEN
    words ^= words >> _HALF
    words *= _MIXER
    return words


def _network(places: Words, sizes: Words, keys: Words) -> Words:
    width = np.ceil(np.sqrt(sizes)).astype(np.uint64)
    height = (sizes + width - np.uint64(1)) // width
    left = places // width
    right = places - left * width
    for step in range(_ROUNDS):
        mixed = right + np.uint64(step << 32)
        mixed ^= keys
        mixed = _scramble(mixed)
        mixed >>= _HALF
        mixed *= height
        mixed >>= _HALF
        mixed += left
        left, right = right, np.minimum(mixed, mixed - height)  # unsigned, so this is `mixed % height`
        width, height = height, width
    result: Words = left * width + right
    return result
