"""The most that a learner takes. Input past a limit is refused before anything is learned."""

MAX_FEATURES = 16
MAX_CONTEXTS = 32
MAX_LEVELS = 1024  # over all contexts; a tag or a number counts as one
MAX_MAGNITUDE = 1e100  # squares and their sums must stay finite
