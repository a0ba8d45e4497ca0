"""How the learners compare over a cohort. Intervals are 95%, over infants."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

Z = 1.959964
STAGES = {"phones_missed": "phones missed", "phones_wrongly_grouped": "phones wrongly grouped"}


def final_rows(curves: pd.DataFrame, phonemes: int) -> pd.DataFrame:
    """Each learner's latest row, with `converged_at`: the checkpoint from which its count stayed right.

    That is missing for one whose count is wrong at the end, and for all when `phonemes` is 0 (unknown).
    """
    who = [curves["learner"], curves["infant"]]
    wrong = (curves["categories"] != phonemes) | (phonemes == 0)
    last_wrong = curves["tokens"].where(wrong, 0).groupby(who).transform("max")
    converged = curves["tokens"].where(curves["tokens"] > last_wrong).groupby(who).transform("min")
    rows = curves.assign(converged_at=converged.astype("Int64"))
    latest: pd.DataFrame = rows[rows["tokens"] == rows["tokens"].max()]
    return latest.reset_index(drop=True)


def summarise(infants: pd.DataFrame, phonemes: int) -> pd.DataFrame:
    """One row for each learner, from `final_rows`."""
    return pd.DataFrame(
        [_summary(str(name), rows, phonemes) for name, rows in infants.groupby("learner", sort=False)]
    )


def compare(infants: pd.DataFrame, phonemes: int) -> pd.DataFrame:
    """The first learner less each other one, infant by infant: a row for each other learner and measure."""
    columns = ["learner", "other", "measure", "difference", "low", "high", "infants"]
    return pd.DataFrame(list(_differences(infants, phonemes)), columns=columns)


def mean_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean and its Student t interval, which takes two values at least."""
    mean, count = float(np.mean(values)), len(values)
    half = (
        float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(count)
        if count > 1
        else math.nan
    )
    return mean, mean - half, mean + half


def share_interval(differences: np.ndarray) -> tuple[float, float, float]:
    """A paired difference of shares, with Agresti and Min's interval, which has width even if all agree."""
    count = len(differences) + 2
    gained, lost = (differences > 0).sum() + 0.5, (differences < 0).sum() + 0.5
    centre = (gained - lost) / count
    half = Z * math.sqrt(gained + lost - (gained - lost) ** 2 / count) / count
    mean = float(np.mean(differences))
    return mean, max(centre - half, -1.0), min(centre + half, 1.0)


def _summary(learner: str, rows: pd.DataFrame, phonemes: int) -> dict[str, Any]:
    # Infants who never converge count as later than all who do, so they raise the median.
    median = float(np.median(rows["converged_at"].to_numpy(float, na_value=math.inf)))
    pairwise_f, low, high = mean_interval(rows["pairwise_f"].to_numpy())
    return {
        "learner": learner,
        "infants": len(rows),
        "tokens": int(rows["tokens"].max()),
        "median_categories": float(rows["categories"].median()),
        "right_count": float((rows["categories"] == phonemes).mean()) if phonemes else math.nan,
        "median_converged_at": median if median < math.inf else math.nan,
        "never_converged": int(rows["converged_at"].isna().sum()) if phonemes else None,
        "pairwise_f": pairwise_f,
        "pairwise_f_low": float(np.maximum(low, 0)),
        "pairwise_f_high": float(np.minimum(high, 1)),
        "log_likelihood": float(rows["log_likelihood"].mean()),
        **{column: int((rows["failed_stage"] == stage).sum()) for column, stage in STAGES.items()},
    }


def _differences(infants: pd.DataFrame, phonemes: int) -> Iterator[tuple[Any, ...]]:
    measures = {name: infants[name] for name in ("pairwise_f", "log_likelihood")}
    if phonemes:
        measures["right_count"] = infants["categories"] == phonemes
        measures["converged_at"] = infants["converged_at"].fillna(infants["tokens"])
    learners = list(infants["learner"].unique())
    for other in learners[1:]:
        for measure, values in measures.items():
            ours, theirs = (
                values[infants["learner"] == name].to_numpy(float) for name in (learners[0], other)
            )
            if np.isfinite([ours, theirs]).all():
                interval = share_interval if measure == "right_count" else mean_interval
                yield learners[0], other, measure, *interval(ours - theirs), len(ours)
