"""How often the single-stage learner solves synthetic languages drawn at random.

uv run python -m benchmarks.invented [SEED]

A language has 2 to 10 vowels in 2 to 6 features, at least 3.2 to 5 standard deviations apart, and up to three
contexts that shift every vowel, one or none. Half have heavy tails, and a third have tracking errors.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.timing import header, row
from vowelstream.learner import Batch, SingleStage, Supervised
from vowelstream.learner.evaluation import Exam

LANGUAGES = 200


class Context(NamedTuple):
    kind: str
    chances: np.ndarray  # (vowels, levels) of each level. The first quarter of the levels act.
    shifts: np.ndarray  # (vowels, features)


def scattered(rng, vowels, d, gap):
    means, box = [], gap * vowels ** (1 / d)
    while len(means) < vowels:
        candidate, box = rng.uniform(0, box, d), box * 1.001
        if all(np.linalg.norm(candidate - mean) > gap for mean in means):
            means.append(candidate)
    return np.array(means)


def random_context(rng, vowels, d):
    def shift():
        direction = rng.normal(size=d)
        return direction / np.linalg.norm(direction) * rng.uniform(1.2, 4)

    kind = rng.choice(["tag", "tag", "levels", "number"])
    share = rng.uniform(0.1, 0.5)
    base = np.array([share, 1 - share]) if kind == "tag" else rng.dirichlet(np.full(rng.integers(4, 25), 5.0))
    chances = base * np.exp(rng.normal(size=(vowels, len(base))) * rng.choice([0, 0.3, 0.6]))
    shared, own = shift(), np.array([shift() for _ in range(vowels)])
    one = np.arange(vowels)[:, None] == rng.integers(vowels)
    shifts = (0 * own, shared + 0 * own, one * own, shared + own / 4)[rng.integers(4)]
    return Context(
        kind, chances / chances.sum(axis=1, keepdims=True), shifts * (0.3 if kind == "number" else 1)
    )


class Language:
    def __init__(self, rng):
        d, vowels = rng.choice([2, 2, 2, 2, 3, 3, 4, 6]), rng.integers(2, 11)
        self.means = scattered(rng, vowels, d, rng.uniform(3.2, 5))
        skews = np.eye(d) + rng.normal(size=(vowels, d, d)) * 0.25 / d**0.5
        self.shapes = skews * rng.uniform(0.75, 1.1, (vowels, 1, 1))
        self.weights = (rng.dirichlet(np.full(vowels, 4.0)) + 0.02) / (1 + 0.02 * vowels)
        self.dof, self.errors = rng.choice([1e6, 1e6, 8, 15]), rng.choice([0, 0, 0.02])
        self.contexts = {f"c{j}": random_context(rng, vowels, d) for j in range(rng.integers(4))}

    def speak(self, n, rng):
        vowel, d = rng.choice(len(self.means), n, p=self.weights), self.means.shape[1]
        noise = rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(self.dof, (n, 1)) / (self.dof - 2))
        x, context = self.means[vowel] + np.einsum("nij,nj->ni", self.shapes[vowel], noise), {}
        for name, (kind, chances, shifts) in self.contexts.items():
            level = (rng.random((n, 1)) > chances.cumsum(axis=1)[vowel, :-1]).sum(axis=1)
            amount = rng.normal(size=n) if kind == "number" else level < max(1, chances.shape[1] // 4)
            context[name] = level.astype(str) if kind == "levels" else amount
            x += amount[:, None] * shifts[vowel]
        wrong = rng.random(n) < self.errors
        x[wrong] = rng.uniform(-4, self.means.max() + 4, (wrong.sum(), d))
        return Batch.of(pd.DataFrame(x), context), vowel.astype(str)


def outcome(rng, tokens, corpus_size):
    language = Language(rng)
    batch, phonemes = language.speak(corpus_size or tokens, rng)
    rows = np.concatenate([rng.permutation(len(batch)) for _ in range(tokens // len(batch))])
    learner, ceiling = SingleStage(corpus_size=corpus_size), Supervised(corpus_size=corpus_size)
    learner.learn_many(batch[rows])
    ceiling.teach_many(batch[rows], phonemes[rows])
    exam = Exam(*language.speak(3000, rng))
    ours, best = (exam.mark(each).phonemes.pairwise_f for each in (learner, ceiling))
    acting = {name for name, context in language.contexts.items() if context.shifts.any()}
    found = {rule.context for rule in learner.rules}
    checks = learner.n_categories == len(language.means), ours > best - 0.05, found <= acting, found >= acting
    return *checks, all(checks)


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    header(
        "input",
        "right count",
        "F within 0.05 of supervised",
        "no false context",
        "no context missed",
        "all four",
    )
    for name, *sizes in (
        ("20,000 tokens", 20_000, None),
        ("1,500 tokens, replayed to 30,000", 30_000, 1_500),
    ):
        results = [outcome(np.random.default_rng([seed, n]), *sizes) for n in range(LANGUAGES)]
        row(name, *(f"{share:.0%}" for share in np.mean(results, axis=0)))
