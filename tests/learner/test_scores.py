"""Scores against scikit-learn and brute force, and rules as text."""

import doctest
import itertools

import numpy as np
import pytest
from sklearn import metrics
from support.vowels import THREE, lowering, raised, speak

from vowelstream.learner import (
    Batch,
    Rule,
    SingleStage,
    TwoStage,
    describe_rules,
    single_stage,
    two_stage,
    wording,
)
from vowelstream.learner.evaluation import Exam
from vowelstream.learner.scores import agreement, contingency, discrimination


@pytest.mark.parametrize(("true", "found"), [(3, 3), (4, 2), (2, 5), (1, 3), (3, 1), (1, 1)])
def test_agreement(true, found):
    rng = np.random.default_rng(true * found)
    truth = rng.integers(true, size=60)
    guess = np.where(rng.random(60) < 0.6, truth % found, rng.integers(found, size=60))
    pairs = np.array(
        [(truth[a] == truth[b], guess[a] == guess[b]) for a, b in itertools.combinations(range(60), 2)]
    )
    accuracy = max(np.mean(np.array(order)[guess] == truth) for order in itertools.permutations(range(5)))
    expected = [
        *metrics.precision_recall_fscore_support(*pairs.T, average="binary")[:3],
        metrics.v_measure_score(truth, guess),
        metrics.adjusted_rand_score(truth, guess),
        accuracy,
    ]
    np.testing.assert_allclose(agreement(contingency(truth, guess)), expected, atol=1e-9)


def test_discrimination_by_counting_pairs():
    a, b = np.array([0, 0, 0, 1, 2]), np.array([1, 1, 0, 1])

    def apart(one, other):
        return np.mean(one[:, None] != other)

    table = contingency([0] * 5 + [1] * 4, [*a, *b], (3, 3))
    assert discrimination(table, 0, 1) == pytest.approx(apart(a, b) - (apart(a, a) + apart(b, b)) / 2)
    assert np.isnan(discrimination(table, 0, 2))


def exam(heard):
    phonemes = np.array(list("iau"))[heard.phoneme]
    phones = np.char.add(phonemes, np.where(heard.context["uvular"], "q", ""))
    return Exam(Batch.of(heard.features, heard.context), phonemes, phones)


def test_an_exam_marks_phonemes_and_phones():
    heard = lowering(6000)
    learner = raised(SingleStage(), heard)
    marks = exam(heard).mark(learner)
    assert marks.phonemes.pairwise_f > 0.99
    assert marks.phones.pairwise_precision == pytest.approx(0.35**2 + 0.65**2, abs=0.02)
    assert sorted(marks.names.values()) == ["a", "i", "u"]
    assert marks.log_likelihood == learner.log_density_many(heard.features, heard.context).mean()
    assert exam(heard).mark(TwoStage()).ids == [-1]


def test_unlabelled_tokens_are_left_out():
    heard = lowering(100)
    marks = Exam(Batch.of(heard.features), ["i"] * 40 + [None] * 60, [None] * 100).mark(
        raised(SingleStage(), heard)
    )
    assert (marks.phoneme_table.sum(), marks.phones) == (40, None)


def test_the_stage_that_failed():
    heard, rng = lowering(10000), np.random.default_rng(1)
    assert exam(heard).mark(raised(TwoStage(), heard)).failed_stage is None
    assert exam(heard).mark(raised(TwoStage(), heard[:50])).failed_stage == "phones missed"
    shuffled = speak(
        THREE, heard.phoneme, rng, np.outer(heard.context, [140, -290]), uvular=rng.random(10000) < 0.3
    )
    assert exam(heard).mark(raised(TwoStage(), shuffled)).failed_stage == "phones wrongly grouped"


@pytest.mark.parametrize(
    ("context", "value", "text"),
    [
        ("before_r", True, "before r"),
        ("uvular", True, "when uvular"),
        ("pre_seg", "N", "after N"),
        ("stress", "1", "when stress is 1"),
        ("rate", None, "for each unit of rate"),
    ],
)
def test_environments(context, value, text):
    rule = Rule(4, context, value, {"F1": 0.4251, "duration": -12.0}, {"F1": 0.03})
    assert describe_rules([rule], units={"duration": "ms"}) == [
        f"category 4: F1 +0.43 ± 0.03, duration -12.0 ms {text}"
    ]


@pytest.mark.parametrize("module", [single_stage, two_stage, wording])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert result.attempted
    assert not result.failed
