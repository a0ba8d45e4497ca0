"""Reading the engine's slots as rules, each measured from its category's elsewhere form."""

from typing import NamedTuple

import numpy as np

from vowelstream.learner.kernels import defaults
from vowelstream.learner.kernels import state as layout
from vowelstream.learner.kernels.state import NONE, Floats, State
from vowelstream.learner.knowledge import Rule
from vowelstream.learner.vocabulary import Vocabulary


class Form(NamedTuple):
    """The levels of one context under which a category sounds alike.

    `doubt` is the variance of `shift`, as a multiple of the category's scale matrix.
    """

    levels: list[int]
    shift: Floats
    doubt: float


def read_rules(s: State, vocabulary: Vocabulary) -> tuple[Floats, list[Rule]]:
    """Each live category's elsewhere form, and all the rules, from a settled state."""
    seats = layout.seats_of(s)
    parts = seats * layout.PARTS_PER_SEAT
    means = s.coef[parts, 0] + s.world[layout.ORIGIN]
    rules = []
    for j in sorted(set(s.slots["column"].tolist()) - {NONE}):
        name, kind = list(vocabulary.kinds.items())[j]
        levels = vocabulary.levels_of(j)
        counts = s.tally[seats][:, levels, layout.COUNT]
        frequency = np.zeros(len(s.levels))
        frequency[levels] = s.parts["weight"][parts] / (counts.sum(axis=1) + 1e-300) @ counts
        for mean, seat, p in zip(means, seats.tolist(), parts.tolist(), strict=True):
            forms = _forms(s, seat, levels)
            elsewhere = forms[0]
            named_forms = [form for form in forms if kind == layout.NUMBER or form.levels != levels[:1]]
            if kind == layout.LEVELS and len(named_forms) > 1:
                elsewhere = max(named_forms, key=lambda form: frequency[form.levels].sum())
                mean += elsewhere.shift
            for group, form in enumerate(
                form for form in named_forms if form is not elsewhere and form.levels
            ):
                if kind == layout.NUMBER:
                    mean += form.shift * s.columns["mean"][j]
                shift = (form.shift - elsewhere.shift).tolist()
                error = np.sqrt((form.doubt + elsewhere.doubt) * s.cov[p].diagonal()).tolist()
                values = [
                    vocabulary.levels[level].value for level in sorted(form.levels) if level != levels[0]
                ]
                for value in [None] if kind == layout.NUMBER else values:
                    named = [dict(zip(vocabulary.features, vector, strict=True)) for vector in (shift, error)]
                    rules.append(Rule(int(s.seats["id"][seat]), name, value, named[0], named[1], group))
    return means, rules


def _forms(s: State, seat: int, levels: list[int]) -> list[Form]:
    """A category's distinct forms in one context. The first is the one with no shift."""
    p = seat * layout.PARTS_PER_SEAT
    by_slot: dict[int, list[int]] = {NONE: []}
    for level, slot in zip(levels, s.levels["slot"][levels].tolist(), strict=True):
        by_slot.setdefault(slot if slot != NONE and s.mode[p, slot] != layout.OFF else NONE, []).append(level)
    forms = [Form(by_slot.pop(NONE), np.zeros(s.world.shape[1]), 0.0)]
    for slot, members in by_slot.items():
        information = s.groups[seat, slot, 0]
        if s.mode[p, slot] == layout.SHARED:
            information = max(information, s.slots["information"][slot])
        form = Form(members, s.coef[p, 1 + slot].copy(), 1.0 / information)
        twin = next((other for other in forms[1:] if _alike(s, p, form, other)), None)
        if twin is None:
            forms.append(form)
        else:
            twin.levels.extend(members)
            twin.shift[...] = (twin.shift / twin.doubt + form.shift / form.doubt) / (
                1 / twin.doubt + 1 / form.doubt
            )
    return forms


def _alike(s: State, p: int, one: Form, other: Form) -> bool:
    """Whether the difference between two forms would not pay for a rule."""
    gap = s.white[p] @ (one.shift - other.shift)
    return bool(0.5 * gap @ gap / (one.doubt + other.doubt) < defaults.RULE_COST + len(gap))
