"""The papers' batch methods, which see all the tokens at once. docs/batch.md describes them."""

from vowelstream.learner.offline.bootstrap import Bootstrap, RatioTest, bootstrap_components, ratio_test
from vowelstream.learner.offline.comparison import Match, align, kl_divergence, precision_recall
from vowelstream.learner.offline.correction import Correction, PooledShift, pooled_correction
from vowelstream.learner.offline.fitting import FAMILIES, Fit, Selection, fit_mixture, refit, select_by_bic
from vowelstream.learner.offline.gaussians import Gaussians

__all__ = [
    "FAMILIES",
    "Bootstrap",
    "Correction",
    "Fit",
    "Gaussians",
    "Match",
    "PooledShift",
    "RatioTest",
    "Selection",
    "align",
    "bootstrap_components",
    "fit_mixture",
    "kl_divergence",
    "pooled_correction",
    "precision_recall",
    "ratio_test",
    "refit",
    "select_by_bic",
]
