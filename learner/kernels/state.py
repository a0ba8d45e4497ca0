"""The engine's state: named arrays whose size does not depend on the number of tokens heard.

A *part* is one Student-t regression with its sufficient statistics. Each *seat* holds one live category,
which is the seat's first part, and the trials that it runs, which own the seat's other parts. Seat 0
holds the background. A *slot* is one regressor: a group of levels that act alike, or a number.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vowelstream.learner.kernels.block import Block, Layout

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Records = NDArray[Any]

BACKGROUND = 0
MAX_SEATS = 65
MAX_SLOTS = 24
MAX_EVENTS = 256
MOST_MOVES = 12  # of levels, in one review
MOST_SWITCHES = 3  # of one category's modes, in one review
EVENTS_PER_SEAT = MOST_MOVES + MOST_SWITCHES  # the most that one review logs
NONE = -1

TAG, LEVELS, NUMBER = range(3)  # kinds of context
BINS = 8  # a number is also counted as one of this many levels

OFF, SHARED, OWN = range(3)  # how a part uses a slot
BLIND, SHARED_ONLY, FREE = range(3)  # which shifts a learner may use

# Kinds of trial, as parents to children: two splits (1 to 2), a merge (2 to 1), a squeeze (3 to 2) and a
# spread (2 to 3) in each seat; births (0 to 1) in the background's; and a fill (2 to 2) in a squeeze's place.
SPLIT, SKEW_SPLIT, MERGE, SQUEEZE, SPREAD, BIRTH, FILL = range(7)
TRIALS_PER_SEAT = 5
FIRST_CHILD = (1, 3, 5, 6, 8)  # where each of a seat's trials keeps its children
PARTS_PER_SEAT = 11

BORN, DIVIDED, MERGED, DROPPED, RULED, UNRULED, REPAIRED = range(7)  # kinds of event

# Columns of `State.tally`: all tokens; then, since the last reset, tokens, numbers and positions.
COUNT, RECENT, NUMBER_SUM, POSITION = range(4)
# Rows of `State.world`.
ORIGIN, CENTRE, VARIANCE, UNIT = range(4)


def _record(floats: str = "", ints: str = "", triples: str = "") -> np.dtype[Any]:
    fields: list[tuple[Any, ...]] = [(name, "f8") for name in floats.split()]
    fields += [(name, "i8") for name in ints.split()]
    return np.dtype(fields + [(name, "i4", (3,)) for name in triples.split()], align=True)


CLOCK = _record(
    floats="""sensitivity distinct dof peak far nearest log_volume category_cost
    tail tail_mass tail_sum tail_squares doubt doubt_sum caution""",
    ints="""tokens random exponent shifts taught next_review last_review next_rule_review changed next_id
    n_live n_running n_columns n_levels n_slots n_active n_events reviews dropping""",
)
PART = _record(floats="age fresh due height mass weight side density pull", ints="heir held")
SEAT = _record(floats="prior share lagging_weight drop_ratio drop_evidence", ints="id")
TRIAL = _record(
    floats="ratio overlap evidence covered patience",
    ints="kind n_parents n_children slot first started wake stale",
    triples="parents",
)
COLUMN = _record(floats="origin seen mean variance value", ints="kind first heard")
LEVEL = np.dtype([("column", "i4"), ("next", "i4"), ("slot", "i4"), ("heard", "i4")])
SLOT = _record(floats="information", ints="column")
EVENT = np.dtype(
    [("token", "i8"), ("kind", "i2"), ("level", "i2"), ("before", "i4", (3,)), ("after", "i4", (3,))]
)


FLOAT, INDEX = np.dtype(np.float64), np.dtype(np.uint32)  # numba checks a signed index for being negative

# Each array's dtype and lengths. With d features, z = (1, the slots' values) are a token's regressors.
ARRAYS: Layout = {
    "clock": (CLOCK, (1,)),  # counters and global estimates
    "world": (FLOAT, (4, "d")),  # the scale of all tokens, whatever their category
    "pooled": (FLOAT, ("d", "d")),  # the categories' average scale matrix
    "seats": (SEAT, ("seats",)),
    "live": (INDEX, ("seats",)),  # the first `n_live` are the seats in use, background first
    "parts": (PART, ("parts",)),
    "scatter": (FLOAT, ("parts", "xz", "xz")),  # weighted sums of products of (x, z), lower triangle
    "coef": (FLOAT, ("parts", "z", "d")),  # the mean, then each slot's shift
    "cov": (FLOAT, ("parts", "d", "d")),  # scale matrices
    "white": (FLOAT, ("parts", "d", "d")),  # inverses of their Cholesky factors
    "mode": (np.dtype(np.int8), ("parts", "slots")),  # OFF, SHARED or OWN
    "lagging": (FLOAT, ("seats", "xz", "xz")),  # each category's moments, some time ago
    "skew": (FLOAT, ("seats", "d")),  # sums of residuals, weighted toward the far ones
    "trials": (TRIAL, ("trials",)),
    "running": (INDEX, ("trials",)),  # the first `n_running` are the trials under way
    "columns": (COLUMN, ("columns",)),
    "levels": (LEVEL, ("levels",)),
    "tally": (FLOAT, ("seats", "levels", "tally")),  # what each category has heard at each level
    "favour": (FLOAT, ("levels", "seats")),  # P(level | category) / P(level)
    "slots": (SLOT, ("slots",)),
    "shared": (FLOAT, ("slots", "d")),  # each slot's shared shift
    "events": (EVENT, ("events",)),  # grows to MAX_EVENTS, and is then a ring
}
SCRATCH: Layout = {
    "token": (FLOAT, ("xz",)),  # the token in hand as (x, z), listing only its active slots
    "active": (INDEX, ("z",)),  # the rows of `coef` that it switches on
    "vectors": (FLOAT, (4, "d")),
    "matrices": (FLOAT, (2, "d", "d")),
    "swept": (FLOAT, ("xz", "xz")),
    "groups": (FLOAT, ("seats", "groups", "sum")),  # a count and a vector for each group of levels
}


class State(Block):
    LAYOUT: ClassVar = ARRAYS | SCRATCH
    USUAL: ClassVar = {"d": 2, "tally": POSITION + 2, "sum": 3}  # F1 and F2


class Size(NamedTuple):
    """How much room a state has."""

    features: int
    seats: int = 5
    slots: int = 1
    columns: int = 0
    levels: int = 0
    events: int = 96


def seats_of(s: State) -> Ints:
    """The seats of the live categories, without the background."""
    return np.array(s.live[1 : s.clock["n_live"][0]], np.int64)


def size_of(s: State) -> Size:
    return Size(s.world.shape[1], len(s.seats), len(s.slots), len(s.columns), len(s.levels), len(s.events))


def allocate(size: Size) -> State:
    d, seats, slots = size[:3]
    s = State.zeros(
        size._asdict()
        | {"d": d, "z": 1 + slots, "xz": d + 1 + slots, "tally": POSITION + d, "sum": 1 + d}
        | {"parts": seats * PARTS_PER_SEAT, "trials": seats * TRIALS_PER_SEAT, "groups": 2 + slots}
    )
    s.seats["id"] = s.slots["column"] = s.levels["next"] = s.levels["slot"] = NONE
    s.favour[...] = 1.0
    return s


def resized(s: State, size: Size) -> State:
    """The same state with more room."""
    larger = allocate(size)
    for name in ARRAYS:
        old = getattr(s, name)
        getattr(larger, name)[tuple(map(slice, old.shape))] = old
    return larger


def roomier(s: State) -> Size:
    """A size with a spare seat, a spare slot and room in the log, as far as the limits allow."""
    size = size_of(s)
    seats = max(size.seats, min(int(s.clock["n_live"][0]) + 1, MAX_SEATS))
    slots = max(size.slots, min(int(np.count_nonzero(s.slots["column"] != NONE)) + 1, MAX_SLOTS))
    needed = int(s.clock["n_events"][0]) + EVENTS_PER_SEAT * seats
    events = size.events if needed <= size.events else min(needed + 16, MAX_EVENTS)
    return size._replace(seats=seats, slots=slots, events=events)
