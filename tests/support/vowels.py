"""Small synthetic languages with known answers, for testing learners without the streams package."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics.cluster import pair_confusion_matrix

SEVEN = np.array(
    [[290, 2350], [420, 2000], [600, 1780], [780, 1350], [590, 980], [430, 780], [300, 1500]], float
)
THREE = SEVEN[[0, 3, 5]]
SPREAD = np.array([30.0, 85.0])


@dataclass(frozen=True)
class Heard:
    features: pd.DataFrame
    context: pd.DataFrame | None
    phoneme: np.ndarray

    def __getitem__(self, rows):
        context = None if self.context is None else self.context.iloc[rows]
        return Heard(self.features.iloc[rows], context, self.phoneme[rows])


def speak(means, phoneme, rng, shift=0.0, spread=SPREAD, **context):
    x = rng.normal(means[phoneme] + shift, spread)
    return Heard(pd.DataFrame(x, columns=["F1", "F2"]), pd.DataFrame(context) if context else None, phoneme)


def lowering(n, seed=0, by=(140, -290)):
    """Three phonemes, all lowered by one tag."""
    rng = np.random.default_rng(seed)
    uvular = rng.random(n) < 0.35
    return speak(THREE, rng.integers(3, size=n), rng, np.outer(uvular, by), uvular=uvular)


def every_context(n, seed=0):
    """A tag, a level and a number that act, with a level and a context that turn up late, and gaps."""
    rng = np.random.default_rng(seed)
    following = rng.choice(np.array(["t", "q", "ʁ", "n", None], object), n)
    following[: n // 2][following[: n // 2] == "n"] = "t"
    nasal, rate = rng.random(n) < 0.3, rng.normal(5, 1, n)
    late = np.where(np.arange(n) > n // 3, rng.choice(np.array(["x", "y"], object), n), None)
    shift = np.outer(np.isin(following, ["q", "ʁ"]), [120, -250]) + np.outer(nasal, [-60, 0])
    shift = shift + np.outer(rate - 5, [0, 60])
    rate[rng.random(n) < 0.05] = np.nan
    return speak(
        THREE, rng.integers(3, size=n), rng, shift, late=late, following=following, nasal=nasal, rate=rate
    )


def raised(learner, heard):
    learner.learn_many(heard.features, context=heard.context)
    return learner


def pairwise_f(learner, heard):
    pairs = pair_confusion_matrix(heard.phoneme, learner.predict_many(heard.features, context=heard.context))
    return 2 * pairs[1, 1] / (2 * pairs[1, 1] + pairs[0, 1] + pairs[1, 0])


def category_of(learner, mean):
    """The id of the category nearest to a mean."""
    return min(learner.categories, key=lambda c: np.linalg.norm((list(c.mean.values()) - mean) / SPREAD)).id
