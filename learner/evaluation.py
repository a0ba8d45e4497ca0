"""Marking a learner on test tokens whose answers it never sees."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from vowelstream.learner.base import UNTRAINED, Learner
from vowelstream.learner.batch import Batch
from vowelstream.learner.kernels.state import Ints
from vowelstream.learner.scores import Agreement, agreement, contingency
from vowelstream.learner.two_stage import TwoStage

FailedStage = Literal["phones missed", "phones wrongly grouped"]


@dataclass(frozen=True)
class Marks:
    """The tables have a row for each label of the key, and a column for each of `ids`.

    Attributes:
        log_likelihood: the mean log density of a test token, in nats.
        names: each category's commonest phoneme, for those that took any token.
        failed_stage: why a two-stage learner does not have the phonemes, if it does not.
    """

    log_likelihood: float
    ids: list[int]
    phonemes: Agreement | None
    phones: Agreement | None
    phoneme_table: Ints | None
    phone_table: Ints | None
    names: dict[int, str]
    failed_stage: FailedStage | None


class _Key:
    """One answer key. Tokens whose label is missing are left out of its scores."""

    def __init__(self, answers: Any) -> None:
        categorical = pd.Categorical(answers)
        self.labels: list[str] = [str(label) for label in categorical.categories]
        self.rows = np.asarray(categorical.codes, np.int64) + 1
        self.present = int(np.count_nonzero(np.bincount(self.rows)[1:]))

    def table(self, columns: Ints, width: int) -> Ints:
        return contingency(self.rows, columns, (len(self.labels) + 1, width))[1:]


class Exam:
    """Test tokens with their answer keys, prepared once for any number of learners."""

    def __init__(self, batch: Batch, phonemes: Any = None, phones: Any = None) -> None:
        self.batch = batch
        keys = [None if answers is None else _Key(answers) for answers in (phonemes, phones)]
        self._phonemes, self._phones = (key if key and key.present else None for key in keys)
        self.phoneme_labels = self._phonemes.labels if self._phonemes else []
        self.phone_labels = self._phones.labels if self._phones else []

    def mark(self, learner: Learner) -> Marks:
        if isinstance(learner, TwoStage):
            found, log_density, phones = learner.perceive_phones(self.batch)
        else:
            found, log_density = learner.perceive(self.batch)
        ids = np.sort(learner._ids()) if learner.n_tokens else np.array([UNTRAINED])
        columns = np.searchsorted(ids, found)
        phoneme_table = self._phonemes.table(columns, len(ids)) if self._phonemes else None
        phone_table = self._phones.table(columns, len(ids)) if self._phones else None
        names, failed = {}, None
        if phoneme_table is not None:
            commonest = zip(
                ids.tolist(), phoneme_table.argmax(axis=0), phoneme_table.sum(axis=0), strict=True
            )
            names = {id: self.phoneme_labels[row] for id, row, heard in commonest if heard}
            if isinstance(learner, TwoStage) and learner.n_tokens:
                failed = self._failed_stage(learner.groups, phones)
        return Marks(
            log_likelihood=float(log_density.mean()) if len(found) else float("nan"),
            ids=ids.tolist(),
            phonemes=None if phoneme_table is None else agreement(phoneme_table),
            phones=None if phone_table is None else agreement(phone_table),
            phoneme_table=phoneme_table,
            phone_table=phone_table,
            names=names,
            failed_stage=failed,
        )

    def _failed_stage(self, groups: dict[int, tuple[int, ...]], found: Ints) -> FailedStage | None:
        """Stage two is to blame only if the phones found are distinct true ones that cover the phonemes."""
        assert self._phonemes
        present = self._phonemes.present
        ids = np.sort([phone for group in groups.values() for phone in group])
        columns = np.searchsorted(ids, found)
        phoneme_of = dict(
            zip(ids.tolist(), self._phonemes.table(columns, len(ids)).argmax(axis=0), strict=True)
        )
        covered = len(set(phoneme_of.values())) == present
        pure = all(len({phoneme_of[phone] for phone in group}) == 1 for group in groups.values())
        if covered and pure and len(groups) == present:
            return None
        phones = (self._phones or self._phonemes).table(columns, len(ids)).argmax(axis=0)
        distinct = len(set(phones.tolist())) == len(ids) or not (self._phones or pure)
        return "phones wrongly grouped" if covered and distinct else "phones missed"
