"""EM, BIC and the Bayes rule, against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.mixture import GaussianMixture

from vowelstream.learner.offline import FAMILIES, Gaussians, fit_mixture, refit, select_by_bic


def scattered(d, size=3, seed=0):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(size, d, d)) / 3 + np.eye(d)
    centres = rng.normal(size=(size, d)) + 4 * np.arange(size)[:, None]
    return Gaussians(rng.dirichlet([20] * size), centres, factors @ factors.transpose(0, 2, 1))


def tokens(d, count=700, **options):
    return scattered(d, **options).sample(count, np.random.default_rng(1))[0]


@pytest.mark.parametrize("d", [1, 2, 5])
@pytest.mark.parametrize(("ours", "theirs"), [("full", "full"), ("tied", "tied"), ("diagonal", "diag")])
def test_em_reaches_scikit_learns_maximum(d, ours, theirs):
    x = tokens(d)
    fit = fit_mixture(x, 3, covariance=ours)
    peer = GaussianMixture(
        3, covariance_type=theirs, tol=1e-9, reg_covar=0, max_iter=5000, random_state=0
    ).fit(x)
    order = np.argsort(-peer.weights_)
    assert fit.log_likelihood == pytest.approx(peer.score(x) * len(x), abs=0.02)
    assert fit.bic == pytest.approx(peer.bic(x), abs=0.04)
    np.testing.assert_allclose(fit.gaussians.means, peer.means_[order], atol=0.05)
    if ours == "full":
        np.testing.assert_allclose(fit.gaussians.covariances, peer.covariances_[order], atol=0.06)


@pytest.mark.parametrize("count", [127, 128, 129, 1000])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_likelihood_reported_is_that_of_the_mixture_returned(count, family):
    x = tokens(3, count)
    fit = fit_mixture(x, 3, covariance=family)
    found = fit.gaussians
    parts = zip(found.weights, found.means, found.covariances, strict=True)
    density = sum(weight * stats.multivariate_normal(mean, cov).pdf(x) for weight, mean, cov in parts)
    assert fit.log_likelihood == pytest.approx(np.log(density).sum(), rel=1e-10)
    np.testing.assert_allclose(found.log_density(x), np.log(density), rtol=1e-10)


def test_bic_finds_the_number_and_the_family():
    assert select_by_bic(tokens(2)).best.components == 3
    round_ones = Gaussians([0.5, 0.5], [[0, 0], [5, 3]], [np.eye(2)] * 2)
    best = select_by_bic(round_ones.sample(1000, np.random.default_rng(0))[0], 4, covariance=FAMILIES).best
    assert (best.components, best.covariance) == (2, "tied-diagonal")


def test_units_and_containers_do_not_matter_and_seeds_repeat():
    x, scale = tokens(2), np.array([1e-6, 1e5])
    plain, moved = fit_mixture(x, 3), fit_mixture(pd.DataFrame(x * scale + [9, 1e9], columns=["a", "b"]), 3)
    np.testing.assert_allclose(moved.gaussians.weights, plain.gaussians.weights, atol=1e-5)
    assert fit_mixture(x.tolist(), 3).log_likelihood == plain.log_likelihood


def test_refit_climbs_from_the_start_given():
    x, truth = tokens(2), scattered(2)
    assert refit(x, truth).log_likelihood > truth.log_density(x).sum()
    with pytest.raises(ValueError, match="features"):
        refit(x, scattered(3))


def test_no_component_collapses_onto_repeated_tokens_or_an_outlier():
    x = np.vstack([tokens(2, 200), [[3.0, -9.0]] * 12, [[400.0, 400.0]]])
    for fit in select_by_bic(x, 6).fits:
        assert np.linalg.eigvalsh(fit.gaussians.covariances).min() > 1e-4
        assert fit.gaussians.weights.min() * len(x) >= 6


@pytest.mark.parametrize(
    ("x", "components", "message"),
    [
        (np.ones((50, 2)), 1, "constant"),
        (np.arange(50.0)[:, None] * [1, 2], 1, "follows from"),
        (tokens(2, 2), 1, "too few"),
        (tokens(2, 10), 4, "Ask for fewer"),
        (tokens(2), 0, "from 1 to 64"),
        ([[1.0, np.nan]] * 9, 1, "finite"),
    ],
)
def test_what_cannot_be_fitted_is_refused(x, components, message):
    with pytest.raises(ValueError, match=message):
        fit_mixture(x, components)


def test_the_bayes_rule_weighs_priors_and_has_the_textbook_error():
    even = Gaussians([0.5, 0.5], [[0], [2]], [[[1]], [[1]]])
    assert even.decide([0.99, 1.01]).tolist() == [0, 1]
    assert even.error_rate() == pytest.approx(stats.norm.cdf(-1), abs=0.002)
    edge = 1 + np.log(9) / 2
    assert Gaussians([0.9, 0.1], even.means, even.covariances).decide(
        [edge - 0.01, edge + 0.01]
    ).tolist() == [0, 1]


def test_samples_have_the_counts_and_shapes_asked_for():
    truth = scattered(2)
    x, labels = truth.sample([30_000, 20_000, 10_000], np.random.default_rng(0))
    found = Gaussians.of_labelled(x, labels)
    np.testing.assert_allclose(found.weights, [3 / 6, 2 / 6, 1 / 6])
    np.testing.assert_allclose(found.means, truth.means, atol=0.04)
    np.testing.assert_allclose(found.covariances, truth.covariances, atol=0.08)
