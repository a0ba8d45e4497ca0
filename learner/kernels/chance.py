"""Random numbers from one stored integer (SplitMix64), so that a saved learner repeats itself."""

import math

import numpy as np

from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.state import Records


@kernel
def uniform(clock: Records) -> float:
    """A number in (0, 1). `clock[0]["random"]` is the generator's state."""
    bits = np.uint64(clock[0]["random"]) + np.uint64(0x9E3779B97F4A7C15)
    clock[0]["random"] = np.int64(bits)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (float((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def normal(clock: Records) -> float:
    return math.sqrt(-2.0 * math.log(uniform(clock))) * math.cos(2.0 * math.pi * uniform(clock))
