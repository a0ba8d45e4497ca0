"""Turning a batch's context cells into a learner's own."""

import math

from vowelstream.learner.kernels.jit import entry
from vowelstream.learner.kernels.state import NONE, Floats, Ints


@entry
def translate(cells: Floats, targets: Ints, offsets: Ints, lookup: Ints, out: Floats, news: Ints) -> bool:
    """Fill `out` with level indices and numbers, or NaN, and say whether the learner knows them all.

    Column j goes to `targets[j]`. Its levels are at `lookup[offsets[j]:]`, or, for a number, its
    one entry is at `~offsets[j]`. `news` gets the first row of each entry that is NONE.
    """
    known = True
    for row in range(len(cells)):
        for j in range(out.shape[1]):
            out[row, j] = math.nan
        for j in range(cells.shape[1]):
            cell = cells[row, j]
            if math.isnan(cell):
                continue
            at = offsets[j] + int(cell) if offsets[j] >= 0 else ~offsets[j]
            if lookup[at] != NONE:
                out[row, targets[j]] = lookup[at] if offsets[j] >= 0 else cell
            elif news[at] == NONE:
                news[at], known = row, False
    return known
