"""Gets the learners' kernels compiled or loaded before a run, so that no pace or clock counts the wait."""

import functools

import numpy as np
import pandas as pd

from vowelstream.learner import Batch, Supervised, create
from vowelstream.learner.evaluation import Exam
from vowelstream.simulation.raising.infant import newborn
from vowelstream.simulation.raising.observation import observe
from vowelstream.simulation.settings import Settings

TOKENS = 300


def get_ready(settings: Settings) -> None:
    """Refuse settings that the learners would, before any token is waited for, and rehearse each learner."""
    newborn(settings, 0, None)
    for name in settings.learners:
        rehearse(name)


@functools.cache
def rehearse(name: str) -> None:
    """Raise and score a throwaway learner of this kind."""
    vowel, tag = np.arange(TOKENS) % 2, np.arange(TOKENS) % 3 == 0
    first, second = np.random.default_rng(0).normal(8 * vowel + 4 * tag, size=(2, TOKENS))
    batch, phonemes = Batch.of({"x": first, "y": second}, {"tag": tag}), pd.Categorical(vowel.astype(str))
    learner = create(name, seed=0)
    if isinstance(learner, Supervised):
        learner.teach_many(batch, phonemes)
    else:
        learner.learn_many(batch)
    observe(learner, Exam(batch, phonemes), name=name, infant=0, tokens=TOKENS, logged=0)
