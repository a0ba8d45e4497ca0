"""The compiled arithmetic against plain NumPy and SciPy."""

import numba
import numpy as np
import pytest
from scipy import spatial, special, stats
from support.vowels import every_context, lowering, raised

from vowelstream.learner import Batch, SingleStage, Supervised, TwoStage
from vowelstream.learner.kernels import linalg
from vowelstream.learner.kernels import state as layout
from vowelstream.learner.kernels.parts import RIDGE


@numba.njit(_nrt=False)
def linear_algebra(cov, white, vector, swept, out):
    out[0] = linalg.whiten(cov, white)
    out[1] = linalg.squared_length(white, vector)
    out[2] = linalg.power(0.9, 13)
    linalg.sweep(swept, len(swept), 0)
    linalg.sweep(swept, len(swept), 1)


@pytest.mark.parametrize("d", [3, 6])
def test_linear_algebra(d):
    rng = np.random.default_rng(d)
    x, vector = rng.normal(size=(20, d)), rng.normal(size=d)
    cov, white, swept, out = x.T @ x, np.zeros((d, d)), x.T @ x, np.zeros(3)
    linear_algebra(cov, white, vector, swept, out)
    np.testing.assert_allclose(white, np.linalg.inv(np.linalg.cholesky(cov)), atol=1e-12)
    expected = [-np.linalg.slogdet(cov)[1] / 2, vector @ np.linalg.solve(cov, vector), 0.9**13]
    np.testing.assert_allclose(out, expected)
    coefficients = np.linalg.lstsq(x[:, :2], x[:, 2:])[0]
    residuals = x[:, 2:] - x[:, :2] @ coefficients
    np.testing.assert_allclose(swept[:2, 2:], coefficients)
    np.testing.assert_allclose(swept[2:, 2:], residuals.T @ residuals)


def test_the_first_tokens_give_their_mean_and_covariance():
    x = np.random.default_rng(0).normal([500, 1500], [40, 90], (12, 2))
    learner = SingleStage()
    learner.learn_many({"F1": x[:, 0], "F2": x[:, 1]})
    (category,), dof = learner.categories, learner._state.clock["dof"][0]
    np.testing.assert_allclose(list(category.mean.values()), x.mean(axis=0))
    np.testing.assert_allclose(category.covariance * (dof - 2) / dof, np.cov(x.T, bias=True), 1e-5)


def e_step(s, features, cells):
    """Each live seat's joint density, distance and regressors for one token, in plain NumPy."""
    seats, z, heard = s.live[: s.clock["n_live"][0]], np.zeros(s.coef.shape[1]), []
    z[0] = 1
    for column, cell in zip(s.columns, cells, strict=True):
        level, value = column["first"] if np.isnan(cell) else cell, 1.0
        if column["kind"] == layout.NUMBER:
            value = column["mean"] if np.isnan(cell) else cell - column["origin"]
            place = np.clip((value - column["mean"]) / np.sqrt(column["variance"]) * 2 + 4, 0, 7)
            level = column["first"] + place
        if column["kind"] != layout.NUMBER or not np.isnan(cell):
            heard.append(int(level))
        if not np.isnan(level) and s.levels["slot"][int(level)] >= 0:
            z[1 + s.levels["slot"][int(level)]] = value
    parts, x = seats * layout.PARTS_PER_SEAT, features - s.world[layout.ORIGIN]
    prior = s.parts["weight"][parts] * s.favour[heard][:, seats].prod(axis=0)
    shapes = [stats.multivariate_t(z @ s.coef[p], s.cov[p], df=s.clock["dof"][0]) for p in parts]
    distance = np.array([(x - t.loc) @ np.linalg.solve(t.shape, x - t.loc) for t in shapes])
    return prior / prior.sum() * [t.pdf(x) for t in shapes], distance, np.r_[x, z]


def test_densities_are_a_mixture_of_student_regressions():
    heard = every_context(5000)
    learner = raised(SingleStage(), heard)
    assert len({rule.context for rule in learner.rules}) == 3
    batch = Batch.of(heard.features, heard.context)[-60:]
    features, cells = learner._vocabulary.encode(batch, learning=False)
    joint = np.array([e_step(learner._settled, *token)[0] for token in zip(features, cells, strict=True)])
    shares, log_density = learner._classify(features, cells)
    np.testing.assert_allclose(log_density, np.log(joint.sum(axis=1)))
    np.testing.assert_allclose(shares, joint[:, 1:] / joint[:, 1:].sum(axis=1, keepdims=True), atol=1e-12)


def test_a_token_adds_its_weighted_products_to_each_category():
    heard, checked = lowering(3040), 0
    learner = raised(SingleStage(), heard[:3000])
    for n in range(3000, 3040):
        before = learner._state.copy()
        features, cells = learner._vocabulary.encode(
            Batch.of(heard.features, heard.context)[n : n + 1], learning=False
        )
        after = raised(learner, heard[n : n + 1])._state
        if after.clock["last_review"] != before.clock["last_review"]:
            continue
        joint, distance, token = e_step(before, features[0], cells[0])
        dof, shares = before.clock["dof"][0], joint / joint.sum()
        for place, p in enumerate(before.live[: len(joint)] * layout.PARTS_PER_SEAT):
            if place and shares[place] > 1e-3 and after.parts["fresh"][p] > 0:
                added = shares[place] * (dof + 2) / (dof + distance[place]) * np.outer(token, token)
                np.testing.assert_allclose(after.scatter[p] - before.scatter[p], np.tril(added), 1e-6, 1e-6)
                checked += 1
    assert checked > 30


def test_the_m_step_is_least_squares_on_the_sums():
    heard = lowering(3000)
    features = heard.features + np.outer(heard.context["uvular"] * heard.phoneme, [60, 0])
    learner = Supervised()
    learner.teach_many(features, heard.phoneme.astype(str), heard.context)
    s = learner._settled
    own = [p for p in learner._seats() * layout.PARTS_PER_SEAT if s.mode[p, 0] == layout.OWN]
    assert own
    for p in own:
        sums = s.scatter[p] + np.tril(s.scatter[p], -1).T
        expected = np.linalg.solve(sums[2:4, 2:4] + np.diag([0, RIDGE]), sums[2:4, :2])
        np.testing.assert_allclose(s.coef[p, :2], expected)


def test_complementarity_is_the_jensen_shannon_divergence():
    learner = raised(TwoStage(), lowering(20000))
    _, contrasts, contexts, *_ = learner._analysis
    expected = spatial.distance.jensenshannon(contexts[:, None], contexts[None], base=2, axis=2) ** 2
    np.testing.assert_allclose(contrasts[0], np.where(expected > 0.76, expected, 0), atol=0.005)


@pytest.mark.parametrize("learner", [SingleStage(), TwoStage()])
def test_the_density_integrates_to_one(learner):
    heard = lowering(3000)
    learner.learn_many(heard.features[["F1"]], heard.context)
    grid = np.linspace(-3000, 4000, 7001)
    log_density = learner.log_density_many({"F1": grid}, {"uvular": np.ones(len(grid), bool)})
    assert special.logsumexp(log_density) == pytest.approx(0, abs=1e-4)
