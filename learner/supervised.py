"""The ceiling: the single-stage model, told each token's phoneme."""

from typing import Any

import numpy as np

from vowelstream.learner.batch import Batch, Frame
from vowelstream.learner.engine import NO_ANSWERS, EngineLearner
from vowelstream.learner.kernels.state import FREE, MAX_SEATS, Floats, Ints, Records


class Supervised(EngineLearner):
    """The model of `SingleStage` with the answers given, through `teach_many` alone.

    It still has to find out which contexts matter. Category n is `phonemes[n]`.
    """

    kind = "supervised"

    def __init__(self, seed: int = 0, corpus_size: int | None = None) -> None:
        super().__init__(seed, corpus_size, 1.0, FREE)
        self.phonemes: list[str] = []
        self._answers = NO_ANSWERS

    def teach_many(self, features: Frame, phonemes: Any, context: Frame | None = None) -> None:
        """Learn from tokens whose phonemes are given. Tokens with a missing phoneme are passed over."""
        import pandas as pd

        batch = Batch.of(features, context)
        codes, names = pd.factorize(phonemes if hasattr(phonemes, "isna") else np.asarray(phonemes, object))
        if len(codes) != len(batch):
            raise ValueError(f"There are {len(batch)} tokens but {len(codes)} phonemes.")
        known = list(dict.fromkeys([*self.phonemes, *map(str, names)]))
        if len(known) >= MAX_SEATS:
            raise ValueError(f"There are {len(known)} phonemes, and a learner holds at most {MAX_SEATS - 1}.")
        if not len(names):
            return
        if codes.min() < 0:
            batch, codes = batch[codes >= 0], codes[codes >= 0]
        encoded = self._encode_new(batch)
        self.phonemes = known
        self._answers = np.array([known.index(str(name)) for name in names], np.int64)[codes]
        self._feed(*encoded)
        self._answers = NO_ANSWERS

    def _learn(self, features: Floats, cells: Floats, answers: Ints = NO_ANSWERS) -> None:
        self._state.clock["taught"] = True
        super()._learn(features, cells, self._answers)

    def learn_one(self, x: Any, context: Any = None) -> None:
        raise TypeError("The supervised learner needs each token's phoneme. Use teach_many.")

    def learn_many(self, features: Frame, context: Frame | None = None) -> None:
        self.learn_one(features, context)

    def _arrays(self) -> dict[str, Records]:
        return super()._arrays() | {"phonemes": np.array(self.phonemes, str)}

    def _restore(self, arrays: dict[str, Records]) -> None:
        self.phonemes = arrays["phonemes"].tolist()
        super()._restore(arrays)
