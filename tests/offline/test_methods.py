"""The bootstrap test, the pooled correction, KL and the confusion scores."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import precision_recall_fscore_support

from vowelstream.learner.offline import (
    Gaussians,
    align,
    bootstrap_components,
    kl_divergence,
    pooled_correction,
    precision_recall,
    ratio_test,
)
from vowelstream.learner.scores import contingency

TRIO = Gaussians([0.4, 0.3, 0.3], [[0, 0], [6, 0], [0, 6]], [np.eye(2), [[2, 1], [1, 1]], np.eye(2) / 2])


def test_the_bootstrap_stops_at_the_true_number_but_for_false_alarms():
    samples = [TRIO.sample(240, np.random.default_rng(seed))[0] for seed in range(20)]
    found = [bootstrap_components(x, replicates=19, seed=seed) for seed, x in enumerate(samples)]
    counts = [each.best.components for each in found if each.settled]
    assert min(counts) == 3 and counts.count(3) >= 17


def test_the_bootstrap_is_the_same_on_any_threads_and_says_when_it_was_cut_short():
    x = TRIO.sample(240, np.random.default_rng(0))[0]
    found = bootstrap_components(x, replicates=39)
    assert [test.p_value for test in found.tests[:2]] == [1 / 40] * 2
    with ThreadPoolExecutor(3) as pool:
        again = bootstrap_components(x, replicates=39, map=pool.map)
    np.testing.assert_array_equal(again.tests[-1].replicates, found.tests[-1].replicates)
    capped = bootstrap_components(x, 2, replicates=39)
    assert (capped.best.components, capped.settled) == (2, False)


@pytest.mark.parametrize("seed", range(4))
def test_a_feature_that_separates_nothing_does_not_hide_components(seed):
    row = Gaussians([0.25] * 4, [[0, 0], [7, 0], [20, 0], [27, 0]], [np.eye(2)] * 4)
    x = row.sample(400, np.random.default_rng(seed))[0]
    tests = [ratio_test(x, size, replicates=19, seed=seed) for size in (2, 3)]
    assert all(test.statistic > 3 * test.replicates.max() for test in tests)


def test_p_values_are_uniform_when_the_null_is_true():
    samples = np.random.default_rng(0).normal(size=(80, 120, 2))
    tests = [ratio_test(x, 1, replicates=19, seed=seed) for seed, x in enumerate(samples)]
    p_values = np.array([test.p_value for test in tests if test])
    assert len(p_values) > 70
    assert p_values.mean() == pytest.approx(0.525, abs=0.1)
    assert (p_values <= 0.05).mean() <= 0.125


def test_too_few_replicates_to_reject_anything_are_refused():
    with pytest.raises(ValueError, match="Use more"):
        bootstrap_components(np.random.default_rng(0).normal(size=99), replicates=10)


def test_one_tags_shift_is_the_difference_of_means():
    rng = np.random.default_rng(0)
    x, tag = pd.DataFrame(rng.normal(size=(99, 2)), columns=["F1", "F2"]), rng.random(99) < 0.7
    correction = pooled_correction(x, {"uvular": tag})
    ((context, value, shift),) = correction.shifts
    assert (context, value) == ("uvular", True)
    assert shift == pytest.approx((x[tag].mean() - x[~tag].mean()).to_dict())
    np.testing.assert_array_equal(correction.corrected[~tag], x[~tag])
    np.testing.assert_allclose(correction.corrected[tag].mean(axis=0), x[~tag].mean())


def test_levels_numbers_and_idle_contexts_are_regressed_together():
    rng = np.random.default_rng(0)
    level, rate = rng.choice(["t", "q", "k"], 500, p=[0.3, 0.2, 0.5]), rng.normal(5e6, 1e6, 500)
    f1 = 100 * (level == "q") + 2e-5 * rate + rng.normal(size=500)
    context = {"next": level, "rate": rate, "always": np.ones(500, bool), "unknown": [None] * 500}
    shifts = pooled_correction({"F1": f1}, context).shifts
    peer = LinearRegression().fit(np.column_stack([level == "t", level == "q", rate / 1e6]), f1)
    assert [each[:2] for each in shifts] == [("next", "t"), ("next", "q"), ("rate", None)]
    np.testing.assert_allclose([each.shift["F1"] for each in shifts], peer.coef_ / [1, 1, 1e6])


def test_a_context_given_twice_is_taken_out_once():
    tag = np.arange(50) % 2 == 0
    np.testing.assert_allclose(
        pooled_correction({"x": 3.0 * tag}, {"a": tag, "b": tag}).corrected, 0, atol=1e-9
    )


def test_kl_is_the_mean_log_ratio_under_the_truth():
    p, q = (stats.multivariate_normal(TRIO.means[k], TRIO.covariances[k]) for k in (1, 2))
    x = p.rvs(200_000, random_state=0)
    divergences = kl_divergence(TRIO, TRIO)
    assert divergences[1, 2] == pytest.approx(np.mean(p.logpdf(x) - q.logpdf(x)), rel=0.005)
    np.testing.assert_allclose(divergences.diagonal(), 0, atol=1e-12)


@pytest.mark.parametrize("by", ["centres", "divergence"])
def test_alignment_undoes_a_shuffle_and_leaves_the_missing_unpaired(by):
    partners, divergences = align(TRIO, TRIO.take([2, 0]), by=by)
    assert partners.tolist() == [1, -1, 0]
    np.testing.assert_allclose(divergences, [0, np.nan, 0], atol=1e-12)


def test_precision_and_recall_follow_the_best_relabelling():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=400)
    guess = np.where(rng.random(400) < 0.7, truth, rng.integers(4, size=400))
    match = precision_recall(contingency(truth, np.array([2, 0, 3, 1])[guess]))
    assert match.component.tolist() == [2, 0, 3, 1]
    np.testing.assert_allclose(match[1:], precision_recall_fscore_support(truth, guess)[:2])
    np.testing.assert_array_equal(precision_recall([[9], [1]]), [[0, -1], [0.9, np.nan], [1, 0]])
