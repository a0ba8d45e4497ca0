"""The papers' correction, online: subtract each context's running mean effect, whatever the vowel."""

import math

from vowelstream.learner.kernels.jit import entry, inlined
from vowelstream.learner.kernels.state import NUMBER, Floats, Records

# Columns of `sums`. A number keeps all of its sums in the row of its first level.
BEGUN, TOKENS, AVERAGE, SQUARES, EFFECT = range(5)


@inlined
def effect(sums: Floats, centre: Floats, row: int, number: bool, cell: float, i: int) -> float:
    """How far a level, or a number, moves feature `i` from its mean over all tokens."""
    if sums[row, TOKENS] < 2:
        return 0.0
    if number:
        return sums[row, EFFECT + i] / (sums[row, SQUARES] + 1e-300) * (cell - sums[row, AVERAGE])
    return sums[row, EFFECT + i] - centre[1 + i]


@entry
def correct(
    features: Floats,
    cells: Floats,
    columns: Records,
    sums: Floats,
    centre: Floats,
    out: Floats,
    learning: bool,
) -> None:
    """Fill `out` with the tokens less their contexts' effects, and then, if `learning`, update those.

    `centre` is the count and mean of all tokens. Each column's effect is estimated on what the columns
    before it leave.
    """
    d = features.shape[1]
    for n in range(len(features)):
        if learning:
            centre[0] += 1.0
        for i in range(d):
            out[n, i] = features[n, i]
            if learning:
                centre[1 + i] += (features[n, i] - centre[1 + i]) / centre[0]
        for j in range(cells.shape[1]):
            cell, first, number = cells[n, j], columns[j]["first"], columns[j]["kind"] == NUMBER
            if math.isnan(cell) and (number or not sums[first, BEGUN]):
                continue
            row = first if number or math.isnan(cell) else int(cell)
            step = cell - sums[row, AVERAGE] if number else 0.0
            if learning:
                sums[first, BEGUN] = 1.0
                sums[row, TOKENS] += 1.0
                sums[row, AVERAGE] += step / sums[row, TOKENS]
                sums[row, SQUARES] += step * (cell - sums[row, AVERAGE]) if number else 0.0
            for i in range(d):
                if learning and number:
                    sums[row, EFFECT + i] += step * (out[n, i] - centre[1 + i]) * (sums[row, TOKENS] > 1)
                elif learning:
                    sums[row, EFFECT + i] += (out[n, i] - sums[row, EFFECT + i]) / sums[row, TOKENS]
                out[n, i] -= effect(sums, centre, row, number, cell, i)
