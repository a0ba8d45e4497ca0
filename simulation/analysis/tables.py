"""An analysis as tidy frames, in display units. docs/batch.md describes the columns."""

import itertools
from collections.abc import Callable
from typing import Any

import pandas as pd

from vowelstream.learner.scores import agreement
from vowelstream.simulation.analysis.fitting import Analysis, Version
from vowelstream.simulation.analysis.marking import Key

NAMES = ("summary", "fits", "tests", "components", "shifts", "matches")


def tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """The tables by name. Those that do not apply, such as `matches` without an answer key, are left out."""

    def stacked(rows: Callable[[Version], list[dict[Any, Any]]]) -> pd.DataFrame:
        versions = analysis.versions.items()
        return pd.DataFrame([{"input": name} | row for name, version in versions for row in rows(version)])

    units = {f"unit_{name}": unit.name for name, unit in analysis.source.units.items()}
    found = {
        "summary": stacked(lambda version: [_summary(analysis, version)]),
        "fits": stacked(_fits),
        "tests": stacked(_tests),
        "components": stacked(lambda version: _components(analysis, version)).assign(**units),
        "shifts": _shifts(analysis).assign(**units),
        "matches": stacked(lambda version: _matches(analysis, version)),
    }
    if len(matches := found["matches"]):
        found["matches"] = matches.astype({"component": "Int64", "kl_component": "Int64"})
    return {name: frame for name, frame in found.items() if len(frame)}


def keys(analysis: Analysis, version: Version) -> dict[str, Key]:
    answers = analysis.tokens.keys
    return {
        str(name): Key(version.points, column) for name, column in answers.items() if column.notna().any()
    }


def _summary(analysis: Analysis, version: Version) -> dict[str, Any]:
    row: dict[str, Any] = {
        "tokens": len(version.points),
        "components": version.chosen.components,
        "covariance": version.chosen.covariance,
        "by_bic": version.selection.best.components,
    }
    if version.bootstrap:
        row["by_bootstrap"] = version.bootstrap.best.components
    for name, key in keys(analysis, version).items():
        scores, prefix = agreement(key.table(version.gaussians)), "phone_" * (name == "phone")
        row[f"{prefix}pairwise_f"], row[f"{prefix}accuracy"] = scores.pairwise_f, scores.accuracy
        row[f"{prefix}bayes_error"] = key.bayes_error()
    return row


def _fits(version: Version) -> list[dict[str, Any]]:
    columns = ("covariance", "components", "parameters", "log_likelihood", "bic")
    return [{name: getattr(fit, name) for name in columns} for fit in version.selection.fits]


def _tests(version: Version) -> list[dict[str, Any]]:
    return [
        {name: getattr(test, name) for name in ("components", "statistic", "p_value")}
        | {"replicates": len(test.replicates)}
        for test in (version.bootstrap.tests if version.bootstrap else [])
    ]


def _components(analysis: Analysis, version: Version) -> list[dict[str, Any]]:
    found, features = version.gaussians, list(enumerate(analysis.source.units))
    pairs = list(itertools.combinations_with_replacement(features, 2))
    return [
        {"component": k + 1, "weight": found.weights[k]}
        | {f"mean_{name}": found.means[k, i] for i, name in features}
        | {f"cov_{a}_{b}": found.covariances[k, i, j] for (i, a), (j, b) in pairs}
        for k in range(len(found))
    ]


def _shifts(analysis: Analysis) -> pd.DataFrame:
    return pd.DataFrame(
        {"context": each.context, "value": "" if each.value is None else str(each.value)}
        | {f"shift_{name}": shift for name, shift in each.shift.items()}
        for each in analysis.shifts
    )


def _matches(analysis: Analysis, version: Version) -> list[dict[Any, Any]]:
    return [
        {"key": name} | row
        for name, key in keys(analysis, version).items()
        for row in key.matches(version.gaussians).to_dict("records")
    ]
