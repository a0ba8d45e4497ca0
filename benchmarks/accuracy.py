"""Pairwise F against other clusterers, on the built-in languages and on any folder of labelled corpora.

uv run python -m benchmarks.accuracy [FOLDER]

Every method clusters the same tokens and is scored on them. A language gives 2,500. Online learners hear
them replayed to 50,000, and their scores are means over eight infants.
mclust and flexmix run where R has them.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.timing import header, row
from vowelstream.learner import Batch, create
from vowelstream.learner.evaluation import Exam
from vowelstream.learner.scores import agreement, contingency
from vowelstream.streams.opening import built_in_languages, open_source

LEARNERS = ("single-stage", "two-stage", "supervised")
INFANTS, HEARD = 8, 50_000


def peer_scores(tokens):
    x = ((tokens.features - tokens.features.mean()) / tokens.features.std()).to_numpy()
    found = {
        "scikit-learn BIC": peers.sklearn_bic(x),
        "scikit-learn DP": peers.sklearn_dp(x),
        "DBSTREAM": peers.dbstream(x),
    }
    if peers.has_r_package("mclust"):
        found["mclust"] = peers.mclust(x)
    if peers.has_r_package("flexmix"):
        found["flexmix"] = peers.flexmix(
            x, pd.get_dummies(tokens.context.assign(one=1), drop_first=True).to_numpy(float)
        )
    truth = pd.factorize(tokens.keys["phoneme"])[0]
    return {
        name: agreement(contingency(truth + 1, pd.factorize(labels)[0])[1:]).pairwise_f
        for name, labels in found.items()
    }


def our_score(name, tokens, infant):
    batch, phonemes = Batch.of(tokens.features, tokens.context), pd.Categorical(tokens.keys["phoneme"])
    rng, learner = np.random.default_rng(infant), create(name, seed=infant, corpus_size=len(batch))
    rows = np.concatenate([rng.permutation(len(batch)) for _ in range(-(-HEARD // len(batch)))])
    if name == "supervised":
        learner.teach_many(batch[rows], phonemes[rows])
    else:
        learner.learn_many(batch[rows])
    return Exam(batch, phonemes).mark(learner).phonemes.pairwise_f


def scores(source):
    tokens = source.sample(0).tokens(0, source.info.corpus_size or 2500)
    ours = {
        name: np.mean([our_score(name, tokens, infant) for infant in range(INFANTS)]) for name in LEARNERS
    }
    return ours | peer_scores(tokens)


def compare(sources):
    table = []
    for name, source in sources:
        table.append(scores(source))
        if len(table) == 1:
            header("source", *table[0])
        row(name, *(f"{score:.2f}" for score in table[-1].values()))
    row("mean", *(f"{score:.3f}" for score in np.mean([list(each.values()) for each in table], axis=0)))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare((path.stem, open_source(path)) for path in sorted(Path(sys.argv[1]).iterdir()))
    else:
        compare((f"{name} (synthetic)", open_source(name)) for name in built_in_languages())
