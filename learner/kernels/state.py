"""The engine's state: named arrays whose size does not depend on the number of tokens heard.

A *part* is one Student-t regression with its sufficient statistics. Each *seat* holds one live category,
which is the seat's first part, and the trials that it runs, which own the seat's other parts. Seat 0
holds the background. A *slot* is one regressor: a group of levels that act alike, or a number.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Records = NDArray[Any]

BACKGROUND = 0
MAX_SEATS = 65
MAX_SLOTS = 24
MAX_EVENTS = 256
NONE = -1

TAG, LEVELS, NUMBER = range(3)  # kinds of context
BINS = 8  # a number is also counted as one of this many levels

OFF, SHARED, OWN = range(3)  # how a part uses a slot
BLIND, SHARED_ONLY, FREE = range(3)  # which shifts a learner may use

SPLIT, SKEW_SPLIT, MERGE, SQUEEZE, SPREAD, BIRTH = range(6)  # kinds of trial; all but BIRTH are in each seat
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
    floats="dof tail tail_mass tail_sum tail_squares distinct log_volume category_cost",
    ints="""tokens random exponent shifts taught next_review last_review next_rule_review changed next_id
    n_live n_running n_columns n_levels n_slots n_active n_events""",
)
PART = _record(floats="age fresh due height log_height mass weight density pull", ints="heir")
SEAT = _record(floats="prior share drop_ratio drop_evidence", ints="id born")
TRIAL = _record(
    floats="ratio overlap evidence covered patience",
    ints="kind n_parents n_children first started wake failures stale",
    triples="parents",
)
COLUMN = _record(floats="origin seen mean variance value", ints="kind first heard")
LEVEL = np.dtype([("column", "i4"), ("next", "i4"), ("slot", "i4"), ("heard", "i4")])
SLOT = _record(floats="information", ints="column")
EVENT = np.dtype(
    [("token", "i8"), ("kind", "i4"), ("level", "i4"), ("before", "i4", (3,)), ("after", "i4", (3,))]
)


class State(NamedTuple):
    """With d features, R slots, and z = (1, the slots' values) as a token's regressors."""

    clock: Records  # (1,) counters and global estimates
    tuning: Records  # (1,) the defaults of `tuning.Tuning`
    world: Floats  # (4, d) the scale of all tokens, whatever their category
    pooled: Floats  # (d, d) the categories' average scale matrix
    seats: Records  # (seats,)
    live: Ints  # (seats,) the first `n_live` are the seats in use, background first
    parts: Records  # (parts,)
    scatter: Floats  # (parts, d+1+R, d+1+R) weighted sums of products of (x, z), lower triangle
    coef: Floats  # (parts, 1+R, d) the mean, then each slot's shift
    cov: Floats  # (parts, d, d) scale matrices
    white: Floats  # (parts, d, d) inverses of their Cholesky factors
    mode: NDArray[np.int8]  # (parts, R) OFF, SHARED or OWN
    skew: Floats  # (seats, d) sums of residuals times their squared lengths
    trials: Records  # (seats * TRIALS_PER_SEAT,)
    running: Ints  # (trials,) the first `n_running` are the trials under way
    columns: Records  # (columns,)
    levels: Records  # (levels,)
    tally: Floats  # (seats, levels, 3+d) what each category has heard at each level
    favour: Floats  # (levels, seats) P(level | category) / P(level)
    slots: Records  # (R,)
    shared: Floats  # (R, d) each slot's shared shift
    events: Records  # (MAX_EVENTS,) a ring
    token: Floats  # (d+1+R,) the token in hand as (x, z), with only its active slots listed
    active: Ints  # (1+R,) the rows of `coef` that the token in hand switches on
    vectors: Floats  # (4, d) scratch
    matrices: Floats  # (2, d, d) scratch
    swept: Floats  # (d+1+R, d+1+R) scratch
    groups: Floats  # (seats, 2+R, 1+d) scratch


SCRATCH = ("token", "active", "vectors", "matrices", "swept", "groups")


class Size(NamedTuple):
    """How much room a state has."""

    features: int
    seats: int = 5
    slots: int = 1
    columns: int = 0
    levels: int = 0


def size_of(s: State) -> Size:
    return Size(s.world.shape[1], len(s.seats), len(s.slots), len(s.columns), len(s.levels))


def allocate(size: Size, tuning: Records) -> State:
    d, seats, slots, columns, levels = size
    parts, trials, width = seats * PARTS_PER_SEAT, seats * TRIALS_PER_SEAT, d + 1 + slots
    s = State(
        clock=np.zeros(1, CLOCK),
        tuning=tuning,
        world=np.zeros((4, d)),
        pooled=np.zeros((d, d)),
        seats=np.zeros(seats, SEAT),
        live=np.zeros(seats, np.int64),
        parts=np.zeros(parts, PART),
        scatter=np.zeros((parts, width, width)),
        coef=np.zeros((parts, 1 + slots, d)),
        cov=np.zeros((parts, d, d)),
        white=np.zeros((parts, d, d)),
        mode=np.zeros((parts, slots), np.int8),
        skew=np.zeros((seats, d)),
        trials=np.zeros(trials, TRIAL),
        running=np.zeros(trials, np.int64),
        columns=np.zeros(columns, COLUMN),
        levels=np.zeros(levels, LEVEL),
        tally=np.zeros((seats, levels, POSITION + d)),
        favour=np.ones((levels, seats)),
        slots=np.zeros(slots, SLOT),
        shared=np.zeros((slots, d)),
        events=np.zeros(MAX_EVENTS, EVENT),
        token=np.zeros(width),
        active=np.zeros(1 + slots, np.int64),
        vectors=np.zeros((4, d)),
        matrices=np.zeros((2, d, d)),
        swept=np.zeros((width, width)),
        groups=np.zeros((seats, 2 + slots, 1 + d)),
    )
    s.seats["id"] = s.slots["column"] = s.levels["next"] = s.levels["slot"] = NONE
    return s


def resized(s: State, size: Size) -> State:
    """The same state with more room."""
    larger = allocate(size, s.tuning)
    for name in State._fields:
        old, new = getattr(s, name), getattr(larger, name)
        new[tuple(map(slice, old.shape))] = old
    return larger


def roomier(s: State) -> Size:
    """A size with a spare seat and a spare slot, as far as the limits allow."""
    size = size_of(s)
    seats = max(size.seats, min(int(s.clock["n_live"][0]) + 1, MAX_SEATS))
    slots = max(size.slots, min(int(np.count_nonzero(s.slots["column"] != NONE)) + 1, MAX_SLOTS))
    return size._replace(seats=seats, slots=slots)
