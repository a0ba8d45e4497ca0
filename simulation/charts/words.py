"""The sentences and small tables that go with a run's charts."""

import math
from typing import Any

import pandas as pd

from vowelstream.simulation.results import cells
from vowelstream.simulation.results.history import History
from vowelstream.simulation.results.summary import compare, summarise
from vowelstream.streams.source import SourceInfo
from vowelstream.streams.text import printable

TOO_SMALL = 0.005  # a difference in pairwise F that rounds to nothing


def counted(count: float, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,.10g} {noun if count == 1 else plural}"


def source_name(source: SourceInfo) -> str:
    return printable(source.name) + " (synthetic)" * source.synthetic


def comparison(history: History) -> str:
    """How the learners compare at the latest checkpoint. The ceiling is no competitor."""
    if history.curves.empty:
        return "The learners are compared once they have heard a few tokens."
    phonemes, rows = len(history.manifest.source.phonemes), history.infants
    if rows["learner"].nunique() > 1:
        rows = rows[rows["learner"] != "supervised"]
    summary = summarise(rows, phonemes).to_dict("records")
    opening = f"After {counted(summary[0]['tokens'], 'token')}"
    if not phonemes:
        held = [f"{counted(row['median_categories'], 'category')} as {row['learner']}" for row in summary]
        return (
            f"{opening}, the median infant has {_joined(held)}. There is no answer key to say which is right."
        )
    right = [f"{cells.right_count(row)} {row['learner']}" for row in summary]
    count = f"{opening}, {_joined(right)} infants have the right number of phonemes ({phonemes})."
    return f"{count} {_lead(rows, summary)}".strip()


def summary_table(history: History) -> pd.DataFrame:
    """One row for each learner, in words and round figures."""
    phonemes = len(history.manifest.source.phonemes)
    rows = [
        {"Learner": row["learner"], "Categories (median)": f"{row['median_categories']:g}"}
        | (_keyed_cells(row) if phonemes else {"Log-likelihood": f"{row['log_likelihood']:.3f}"})
        for row in summarise(history.infants, phonemes).to_dict("records")
    ]
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def _lead(rows: pd.DataFrame, summary: list[dict[Any, Any]]) -> str:
    """The two best on pairwise F. An interval that spans 0 names no leader."""
    ranked = sorted(summary, key=lambda row: -row["pairwise_f"])[:2]
    if any(math.isnan(row["pairwise_f"]) for row in ranked):
        return ""
    if len(ranked) == 1:
        return f"Pairwise F is {ranked[0]['pairwise_f']:.2f}."
    (first, best), (second, next_best) = ((row["learner"], row["pairwise_f"]) for row in ranked)
    differences = compare(pd.concat([rows[rows["learner"] == name] for name in (first, second)]), 0)
    gap = differences[differences["measure"] == "pairwise_f"].iloc[0]
    if gap["difference"] < TOO_SMALL or gap["low"] <= 0:
        return f"Pairwise F shows no clear leader: {first} {best:.2f}, {second} {next_best:.2f}."
    form = "{:.3f}" if gap["difference"] < 10 * TOO_SMALL or gap["low"] < TOO_SMALL else "{:.2f}"
    best, next_best, low, high = map(form.format, (best, next_best, gap["low"], gap["high"]))
    interval = "in the one infant" if math.isnan(gap["low"]) else f"95% interval of the gap: {low} to {high}"
    return f"On pairwise F, {first} leads {second}, {best} to {next_best} ({interval})."


def _keyed_cells(row: dict[Any, Any]) -> dict[str, str]:
    return {
        "Right count": cells.right_count(row),
        "Pairwise F (95% interval)": cells.pairwise_f(row),
        "Tokens to converge (median)": cells.converged_at(row),
        "Stage that failed": ", ".join(cells.failed_stages(row)),
    }


def _joined(parts: list[str]) -> str:
    return " and ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 1 else parts)
