"""The engine's defaults, one set for every language. docs/model.md gives the reason for each.

Evidence and costs are in nats, distances in standard deviations (sd), and tails in 1 / degrees of freedom.
"""

# Memory, in tokens: a floor, plus a share of the age, up to a cap.
MEMORY_FLOOR = 20.0
MEMORY_GROWTH = 0.13
MEMORY_CAP = 3000.0
EXPLORATION = 400.0  # tokens after which the memory of a trial's children grows faster
CHILD_GROWTH = 0.5
LEAST_DUE = 5.0  # a part is solved again after this many tokens,
DUE = 0.1  # or this share of its memory if that is more
MOMENTUM = 0.7
LAG = 0.6  # of the copy that momentum pushes away from, as a share of the memory
FULL_DOUBT = 0.12  # the overlap at which all of the momentum applies

# The shape of a category.
POOLING = 10.0  # tokens' worth of pull toward the pooled covariance
SIBLING_POOLING = 30.0  # the same, toward a sibling's in a trial
FIRST_TAIL = 0.02
TAIL_GAIN = 1.8  # categories have heavier tails than the tokens show
BACKGROUND = 2.0  # its variance, as a multiple of that of all tokens

# What a category costs. `sensitivity` divides all of these but the horizon.
COST = 11.0
PARAMETER_COST = 0.72  # for each parameter, if that comes to more
HORIZON = 7000.0  # the most tokens over which that is spread
TOLL = 0.005  # for each of its tokens
TAIL_TOLL = 0.28  # the same, times the tail
TAIL_OVERLAP_TOLL = 0.8  # for each token's worth of overlap with its sibling, times the tail

# When a trial takes over.
TO_GROW = 10.0
TO_SHRINK = 15.0
FIRM = 700.0  # a category that rests on fewer tokens goes on less evidence
SEPARATION = 1.6  # the least distance between two categories
FREE_SEPARATION = 2.7  # the same, for halves with shifts of their own
KEPT_SEPARATION = 1.2  # the same two, for categories that already exist
KEPT_FREE_SEPARATION = 2.05

# How trials start and end.
SEED_TOKENS = 30.0  # how firmly children hold their first guess
HOLD = 0.5  # the share of splits whose halves keep their parent's shifts
LEAST_PATIENCE = 100.0  # tokens that a trial is given, plus as many as its parents have heard
PROMISE = 1.3  # evidence that keeps it going after that
GIVE_UP = 1.0  # halves this close have collapsed
REST = 20000.0  # tokens without a change after which trials rest between attempts
QUIET_REST = 4000.0  # the same, for a category that is at least
QUIET = 4.0  # this far from all others

# What a rule costs: this, a nat for each feature, and whatever a shift of the least size would gain.
RULE_COST = 4.0
LEAST_SHIFT = 0.15
DOUBT_SHIFT = 18.0  # added to the least shift, times the caution
TEMPER = 8.0  # pull of a category's contexts toward those of all, times the caution
CAUTIOUS_TOKENS = 4000.0  # caution fades as distinct tokens pass this

# Which variants belong together. Complementarity is the share of the choice that context explains.
COMPLEMENTARITY = 0.76
NEAR_COMPLEMENTARITY = 0.52  # enough for sounds within 3 sd,
PER_SD = 0.08  # and this much more for each further sd
FAR_SHIFT = 4.5  # a longer shift is given up to a nearer category that has the same sound,
TWIN = 3.0  # which means one this close
