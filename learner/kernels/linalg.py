"""Arithmetic on small matrices, shared by the online and the batch learners."""

import math

from vowelstream.learner.kernels.jit import inlined, kernel
from vowelstream.learner.kernels.state import Floats

LEAST_PIVOT = 1e-9  # a feature keeps this share of its variance, however well the others predict it


@kernel
def whiten(cov: Floats, white: Floats) -> float:
    """Set `white` to the inverse of the Cholesky factor of `cov`, and return its log determinant."""
    invert_factor(cov, white)
    log_determinant = 0.0
    for i in range(len(cov)):
        log_determinant += math.log(white[i, i])
    return log_determinant


@inlined
def invert_factor(cov: Floats, white: Floats) -> bool:
    """Set `white` as `whiten` does, and say whether `cov` is positive definite."""
    d, definite = len(cov), True
    for i in range(d):
        for j in range(i + 1):
            rest = cov[i, j]
            for k in range(j):
                rest -= white[i, k] * white[j, k]
            definite &= j < i or rest > 0.0
            white[i, j] = rest / white[j, j] if j < i else math.sqrt(max(rest, LEAST_PIVOT * cov[i, i]))
    for j in range(d):
        white[j, j] = 1.0 / white[j, j]
        for i in range(j + 1, d):
            rest = 0.0
            for k in range(j, i):
                rest -= white[i, k] * white[k, j]
            white[i, j] = rest / white[i, i]
    return definite


@inlined
def squared_length(white: Floats, vector: Floats) -> float:
    """The squared Mahalanobis length of `vector`."""
    total = 0.0
    for i in range(len(vector)):
        along = 0.0
        for j in range(i + 1):
            along += white[i, j] * vector[j]
        total += along * along
    return total


@kernel
def narrow(cov: Floats, white: Floats, shift: Floats, share: float) -> None:
    """Take the variance `share * shift * shift'` out of `cov`, but never all of it."""
    invert_factor(cov, white)
    share = min(share, 0.85 / max(squared_length(white, shift), 1e-300))
    for i in range(len(shift)):
        for j in range(len(shift)):
            cov[i, j] -= share * shift[i] * shift[j]


@kernel
def sweep(a: Floats, size: int, pivot: int) -> None:
    """Regress the other variables of the symmetric `a[:size, :size]` on `pivot` (Goodnight's sweep)."""
    inverse = 1.0 / a[pivot, pivot]
    for i in range(size):
        if i != pivot:
            factor = a[i, pivot] * inverse
            for j in range(size):
                if j != pivot:
                    a[i, j] -= factor * a[pivot, j]
    for i in range(size):
        a[i, pivot] = a[pivot, i] = a[i, pivot] * inverse
    a[pivot, pivot] = -inverse


@inlined
def power(base: float, exponent: int) -> float:
    """A whole power by repeated squaring, which is much quicker than `pow`."""
    result = 1.0
    while exponent:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


@kernel
def blend(target: Floats, keep: float, source: Floats, add: float) -> None:
    """Set one matrix to `keep * target + add * source`."""
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = keep * target[i, j] + add * source[i, j]


@kernel
def scale(target: Floats, factor: float) -> None:
    """Scale a matrix. Zero clears it, whatever it held."""
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = factor * target[i, j] if factor else 0.0


@kernel
def copy(target: Floats, source: Floats) -> None:
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = source[i, j]
