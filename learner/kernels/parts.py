"""One Student-t regression: its density, its E-step sums and its M-step."""

import math

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels.jit import inlined, kernel
from vowelstream.learner.kernels.linalg import blend, copy, invert_factor, power, scale, sweep
from vowelstream.learner.kernels.state import (
    NUMBER,
    OFF,
    OWN,
    PARTS_PER_SEAT,
    SHARED,
    UNIT,
    Floats,
    State,
)

RIDGE = 0.02  # tokens' worth of pull toward no shift, which keeps an unheard slot solvable
LEAST_VARIANCE = 1e-6  # as a share of the variance of all tokens


@inlined
def part_of(seat: int) -> int:
    return seat * PARTS_PER_SEAT


@inlined
def weight_of(s: State, seat: int) -> float:
    return s.parts[seat * PARTS_PER_SEAT]["weight"]


@inlined
def memory(age: float, stretch: float = 1.0) -> float:
    return min(defaults.MEMORY_FLOOR + defaults.MEMORY_GROWTH * age, stretch * defaults.MEMORY_CAP)


@inlined
def evaluate(s: State, p: int) -> float:
    """The density of the token in hand under part `p`. Leaves its residual in `vectors[0]`."""
    clock, d = s.clock[0], s.world.shape[1]
    length = 0.0
    for i in range(d):
        s.vectors[0, i] = s.token[i] - s.coef[p, 0, i]
    for a in range(1, clock["n_active"]):
        for i in range(d):
            s.vectors[0, i] -= s.token[d + a] * s.coef[p, s.active[a], i]
    for i in range(d):
        along = 0.0
        for j in range(i + 1):
            along += s.white[p, i, j] * s.vectors[0, j]
        length += along * along
    part = s.parts[p]
    part["pull"] = pull = clock["dof"] / (clock["dof"] + length)
    part["density"] = density = part["height"] * power(pull, clock["exponent"])
    return density


@inlined
def absorb(s: State, p: int, share: float) -> float:
    """Add the token in hand to the statistics of `p`, once evaluated. Returns the weight that it got."""
    clock, part, d = s.clock[0], s.parts[p], s.world.shape[1]
    weight = share * part["pull"] * (1.0 + d / clock["dof"])
    for i in range(d):
        weighted = weight * s.token[i]
        for j in range(i + 1):
            s.scatter[p, i, j] += weighted * s.token[j]
    for a in range(clock["n_active"]):
        row, weighted = d + s.active[a], weight * s.token[d + a]
        for j in range(d):
            s.scatter[p, row, j] += weighted * s.token[j]
        for b in range(a + 1):
            s.scatter[p, row, d + s.active[b]] += weighted * s.token[d + b]
    part["fresh"] += share
    part["mass"] += share
    return weight


@inlined
def is_number(s: State, slot: int) -> bool:
    column = s.slots[slot]["column"]
    return column >= 0 and s.columns[column]["kind"] == NUMBER


@kernel
def slot_unit(s: State, slot: int) -> float:
    """The variance of a slot's number, or 1 for levels: what makes information comparable to tokens."""
    return s.columns[s.slots[slot]["column"]]["variance"] + 1e-300 if is_number(s, slot) else 1.0


@kernel
def ridge(s: State, slot: int) -> float:
    return RIDGE * slot_unit(s, slot)


@inlined
def is_free(s: State, p: int, slot: int) -> bool:
    return s.mode[p, slot] == OWN and not s.parts[p]["held"]


@inlined
def given_shift(s: State, p: int, slot: int, i: int) -> float:
    """A shift that `p` does not fit: none, the shared one, or, for the half of a split, its parent's."""
    if s.mode[p, slot] == OWN:
        return s.coef[part_of(s.parts[p]["heir"]), 1 + slot, i]
    return s.shared[slot, i] if s.mode[p, slot] == SHARED else 0.0


@kernel
def regress(s: State, p: int) -> None:
    """Leave in `swept` the scatter of `p`, less its given shifts, regressed on its free slots."""
    d, slots, a = s.world.shape[1], s.clock[0]["n_slots"], s.swept
    size = d + 1 + slots
    for i in range(size):
        for j in range(i + 1):
            a[i, j] = a[j, i] = s.scatter[p, i, j]
    a[d, d] += 1e-300
    for slot in range(slots):
        row = d + 1 + slot
        if s.mode[p, slot] != OFF and not is_free(s, p, slot):
            for i in range(d):
                shift = given_shift(s, p, slot, i)
                for j in range(size):
                    a[i, j] -= shift * a[row, j]
                for j in range(size):
                    a[j, i] -= shift * a[j, row]
    sweep(a, size, d)
    for slot in range(slots):
        row = d + 1 + slot
        a[row, row] += ridge(s, slot)
        if is_free(s, p, slot):
            sweep(a, size, row)


@kernel
def distinct_tokens(s: State, p: int, weight: float) -> float:
    """How many different tokens lie behind the statistics of `p`, which takes `weight` of the stream."""
    d = s.world.shape[1]
    return min(s.scatter[p, d, d], weight * s.clock[0]["distinct"])


@kernel
def solve(s: State, p: int, tokens: float, target: Floats, pull: float) -> None:
    """The M-step: set the parameters of `p`, with `pull` tokens' worth of the covariance `target`."""
    d = s.world.shape[1]
    regress(s, p)
    for i in range(d):
        s.coef[p, 0, i] = s.swept[d, i]
        for slot in range(s.clock[0]["n_slots"]):
            free = is_free(s, p, slot)
            s.coef[p, 1 + slot, i] = s.swept[d + 1 + slot, i] if free else given_shift(s, p, slot, i)
    own = tokens / (tokens + pull + 1e-300)
    for i in range(d):
        for j in range(d):
            s.cov[p, i, j] = own * s.swept[i, j] / (s.scatter[p, d, d] + 1e-300) + (1.0 - own) * target[i, j]
        s.cov[p, i, i] += LEAST_VARIANCE * s.world[UNIT, i] ** 2
    factorise(s, p)


@kernel
def factorise(s: State, p: int) -> None:
    """Derive what `evaluate` needs from the covariance of `p`."""
    for i in range(s.world.shape[1]):
        s.cov[p, i, i] = max(s.cov[p, i, i], LEAST_VARIANCE * s.world[UNIT, i] ** 2)
    if not invert_factor(s.cov[p], s.white[p]):
        # Sums that were edited, not heard, can be impossible. Go on hearing, so that they wash out.
        scale(s.cov[p], 0.0)
        for i in range(s.world.shape[1]):
            s.cov[p, i, i] = 0.1 * s.world[UNIT, i] ** 2
        invert_factor(s.cov[p], s.white[p])
    set_height(s, p)


@kernel
def set_height(s: State, p: int) -> None:
    """Densities are taken in units of the tokens' spread, so that the caller's units cannot overflow them."""
    height = s.clock[0]["peak"]
    for i in range(s.world.shape[1]):
        height *= s.white[p, i, i] * s.world[UNIT, i]
    s.parts[p]["height"] = height


@kernel
def forget(s: State, p: int, span: float) -> float:
    """Age `p` by its fresh tokens and fade its statistics to its memory. Returns the share kept."""
    part, d = s.parts[p], s.world.shape[1]
    part["age"] += part["fresh"]
    part["fresh"] = 0.0
    kept = min(1.0, span / (s.scatter[p, d, d] + 1e-300))
    if kept < 1.0:
        scale(s.scatter[p], kept)
    part["due"] = max(defaults.LEAST_DUE, defaults.DUE * s.scatter[p, d, d])
    return kept


@kernel
def restate(s: State, p: int, tokens: float) -> None:
    """Rewrite the statistics of `p` as `tokens` tokens that its parameters fit exactly."""
    d, rows, a = s.world.shape[1], 1 + s.clock[0]["n_slots"], s.scatter[p]
    scale(a, tokens / (a[d, d] + 1e-300))
    for r in range(rows):
        for i in range(d):
            total = 0.0
            for q in range(rows):
                total += a[d + max(r, q), d + min(r, q)] * s.coef[p, q, i]
            a[d + r, i] = total
    for i in range(d):
        for j in range(i + 1):
            total = tokens * s.cov[p, i, j]
            for r in range(rows):
                total += s.coef[p, r, i] * a[d + r, j]
            a[i, j] = total
    factorise(s, p)


@kernel
def copy_part(s: State, target: int, source: int) -> None:
    s.parts[target] = s.parts[source]
    copy(s.scatter[target], s.scatter[source])
    copy(s.coef[target], s.coef[source])
    copy(s.cov[target], s.cov[source])
    copy(s.white[target], s.white[source])
    for slot in range(s.mode.shape[1]):
        s.mode[target, slot] = s.mode[source, slot]


@kernel
def pool_parts(s: State, target: int, other: int) -> None:
    """Make `target` hold the tokens of both parts, in proportion to their weights."""
    d = s.world.shape[1]
    mine, theirs = s.scatter[target, d, d] + 1e-300, s.scatter[other, d, d] + 1e-300
    share = s.parts[other]["weight"] / (s.parts[target]["weight"] + s.parts[other]["weight"])
    tokens = min(mine / max(1.0 - share, 1e-9), theirs / max(share, 1e-9))
    blend(s.scatter[target], tokens * (1.0 - share) / mine, s.scatter[other], tokens * share / theirs)
    blend(s.cov[target], 1.0 - share, s.cov[other], share)
    s.parts[target]["weight"] += s.parts[other]["weight"]
    s.parts[target]["mass"] += s.parts[other]["mass"]
    factorise(s, target)


@kernel
def separation(s: State, p: int, q: int) -> float:
    """The root mean square distance between two parts over the contexts that they occur in."""
    d, rows = s.world.shape[1], 1 + s.clock[0]["n_slots"]
    cov, white = s.matrices[0], s.matrices[1]
    copy(cov, s.cov[p])
    blend(cov, 0.5, s.cov[q], 0.5)
    invert_factor(cov, white)
    total = 0.0
    for i in range(d):
        along = s.swept[0]
        for r in range(rows):
            along[r] = 0.0
            for j in range(i + 1):
                along[r] += white[i, j] * (s.coef[p, r, j] - s.coef[q, r, j])
            for c in range(r + 1):
                moment = s.scatter[p, d + r, d + c] + s.scatter[q, d + r, d + c]
                total += (1.0 if c == r else 2.0) * moment * along[r] * along[c]
    return math.sqrt(max(total, 0.0) / (s.scatter[p, d, d] + s.scatter[q, d, d] + 1e-300))


@kernel
def side_share(s: State, k: int, slot: int, side: int) -> float:
    """The share of the tokens of category `k` for which a slot is on (side 1) or off (side 0)."""
    d, a = s.world.shape[1], s.scatter[part_of(k)]
    share = a[d + 1 + slot, d] / (a[d, d] + 1e-300)
    return share if side else 1.0 - share
