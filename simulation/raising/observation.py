"""Reads a learner into a record. This runs for every learner at every checkpoint, so it avoids pandas."""

from vowelstream.learner import Category, Learner, TwoStage
from vowelstream.learner.evaluation import Exam
from vowelstream.simulation.storage.records import Change, Confusion, Details, Record, Scores, Shape, Shift


def observe(learner: Learner, exam: Exam, *, name: str, infant: int, tokens: int, logged: int) -> Record:
    """Score `learner` and copy what it knows, with the events after its first `logged`."""
    categories, rules, marks = learner.categories, learner.rules, exam.mark(learner)
    phones = None
    if isinstance(learner, TwoStage):
        phoneme_of = {phone: phoneme for phoneme, group in learner.groups.items() for phone in group}
        phones = [_shape(phone, phoneme_of[phone.id]) for phone in learner.phones]
    scores = Scores(
        name,
        infant,
        tokens,
        learner.n_tokens,
        len(categories),
        None if phones is None else len(phones),
        len(rules),
        marks.log_likelihood,
        None if marks.phonemes is None else tuple(marks.phonemes),
        None if marks.phones is None else tuple(marks.phones),
        marks.failed_stage,
    )
    tables = (
        ("phoneme", exam.phoneme_labels, marks.phoneme_table),
        ("phone", exam.phone_labels, marks.phone_table),
    )
    new_events = learner.n_events - logged
    events = learner.events[-new_events:] if new_events else []
    details = Details(
        name,
        infant,
        tokens,
        list(categories[0].mean) if categories else [],
        dict(marks.names),
        [_shape(category, category.id) for category in categories],
        phones or [],
        [Shift(r.category, r.context, r.value, r.shift, r.error, r.group) for r in rules],
        [Change(e.token, e.kind, e.before, e.after, e.context, e.value) for e in events],
        [
            Confusion(key, list(labels), list(marks.ids), table.tolist())
            for key, labels, table in tables
            if table is not None
        ],
    )
    return Record(scores, details)


def counts(learner: Learner) -> tuple[int, int | None]:
    """Its categories, and its phones if it has a stage for them."""
    return learner.n_categories, learner.n_phones if isinstance(learner, TwoStage) else None


def _shape(category: Category, phoneme: int) -> Shape:
    return Shape(
        category.id, phoneme, category.weight, list(category.mean.values()), category.covariance.tolist()
    )
