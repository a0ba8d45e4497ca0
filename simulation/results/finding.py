"""What a run shows, in a few sentences that are the same in a terminal, a report and the dashboard."""

import math

import pandas as pd

from vowelstream.simulation.results import cells
from vowelstream.simulation.results.cells import Row
from vowelstream.simulation.results.history import History
from vowelstream.simulation.results.summary import compare, summarise
from vowelstream.simulation.wording import counted, joined

TOO_SMALL = 0.005  # a difference in pairwise F that rounds to nothing


def finding(history: History) -> str:
    """First how soon and how surely each learner finds the phonemes, and then how well it groups tokens."""
    if history.curves.empty:
        return "The learners are compared once they have heard a few tokens."
    summary, phonemes = rivals(history), len(history.manifest.source.phonemes)
    after = counted(summary[0]["tokens"], "token")
    if not phonemes:
        held = [f"{counted(row['median_categories'], 'category')} as {row['learner']}" for row in summary]
        unknown = "There is no answer key to say which is right."
        return f"After {after}, the median infant has {joined(held)}. {unknown}"
    truth = f"the {counted(phonemes, 'phoneme')}"
    shares = joined([f"{cells.found(row)} {row['learner']}" for row in summary])
    if not has_leader(history):
        most = (
            "most infants' categories are" if any(row["found"] for row in summary) else "the categories are"
        )
        yet = "" if summary[0]["tokens"] == history.manifest.total else " yet"
        opening = f"After {after}, {most} not{yet} the phonemes: {shares} infants have found {truth}."
        return f"{opening} {_scores(history, summary)}".strip()
    soon = _how_soon(summary, truth) if history.is_timed else ""
    sure = f"After {after}, {shares} infants have {'them' if soon else truth}."
    return f"{soon} {sure} {_lead(history, summary)}".strip()


def rivals(history: History) -> list[Row]:
    """The summary of each learner. One that is told the answers is left out, unless all are."""
    traits = history.manifest.traits
    summary = summarise(history.infants, len(history.manifest.source.phonemes)).to_dict("records")
    return [row for row in summary if not traits[row["learner"]].taught] or summary


def has_leader(history: History) -> bool:
    """Learners are ranked only if most infants of at least one kind have found the phonemes."""
    return any(row["found"] > 0.5 for row in rivals(history))


def _how_soon(summary: list[Row], truth: str) -> str:
    first, *others = sorted(
        (row for row in summary if row["found"] > 0.5), key=lambda row: row["median_converged_at"]
    )
    sentence = f"The median {first['learner']} infant finds {truth} after {cells.converged_at(first)} tokens"
    if others:
        sentence += " against " + joined(
            [f"{cells.converged_at(row)} for {row['learner']}" for row in others]
        )
    if late := [row["learner"] for row in summary if row["found"] <= 0.5]:
        sentence += (
            f"; the median {joined(late)} infant{' has' if len(late) == 1 else 's have'} not found them"
        )
    return sentence + "."


def _lead(history: History, summary: list[Row]) -> str:
    """The two best on pairwise F. An interval that spans 0 names no leader."""
    ranked = sorted(summary, key=lambda row: -row["pairwise_f"])[:2]
    if len(ranked) == 1 or not ranked[0]["found"] > 0.5:
        return _scores(history, summary)
    rows = history.infants
    pair = pd.concat([rows[rows["learner"] == row["learner"]] for row in ranked])
    differences = compare(pair, 0, history.manifest.source.resampled)
    gap = differences[differences["measure"] == "pairwise_f"].iloc[0]
    if gap["difference"] < TOO_SMALL or gap["low"] <= 0:
        return _scores(history, summary, ", with no clear leader")
    form = "{:.3f}" if gap["difference"] < 10 * TOO_SMALL or gap["low"] < TOO_SMALL else "{:.2f}"
    first, second = (cells.marked(history, row["learner"]) for row in ranked)
    best, next_best, low, high = map(
        form.format, (*(row["pairwise_f"] for row in ranked), gap["low"], gap["high"])
    )
    interval = "in the one infant" if math.isnan(gap["low"]) else f"95% interval of the gap {low} to {high}"
    lead = f"On mean pairwise F, {first} leads {second}, {best} to {next_best}"
    return f"{lead} ({interval}; {_bounds(history, ranked[0])})."


def _scores(history: History, summary: list[Row], remark: str = "") -> str:
    if math.isnan(summary[0]["pairwise_f"]):
        return ""
    scores = [f"{row['pairwise_f']:.2f} for {cells.marked(history, row['learner'])}" for row in summary]
    return f"Mean pairwise F is {joined(scores)}{remark} ({_bounds(history, summary[0])})."


def _bounds(history: History, row: Row) -> str:
    """The ceiling is not told the words, so a learner that is may pass it."""
    ceiling = f", supervised ceiling {row['pairwise_f_ceiling']:.2f}" * (
        not math.isnan(row["pairwise_f_ceiling"])
    )
    if ceiling and any(traits.words for traits in history.manifest.traits.values()):
        ceiling += " without words"
    return f"floor {row['pairwise_f_floor']:.2f}{ceiling}"
