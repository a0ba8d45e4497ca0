"""The log of changes of structure."""

from vowelstream.learner.kernels.jit import kernel
from vowelstream.learner.kernels.state import NONE, State


@kernel
def log_event(s: State, kind: int, before: int, after: int) -> int:
    """Log an event with one category id, or NONE, on each side. Returns its row, for adding more."""
    clock = s.clock[0]
    row = clock["n_events"] % len(s.events)
    clock["n_events"] += 1
    event = s.events[row]
    event["token"], event["kind"], event["level"] = clock["tokens"], kind, NONE
    for n in range(3):
        event["before"][n] = before if n == 0 else NONE
        event["after"][n] = after if n == 0 else NONE
    return row
