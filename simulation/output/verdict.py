"""A cohort's results in words, for a terminal."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from vowelstream.simulation.results import cells
from vowelstream.simulation.results.history import History
from vowelstream.simulation.results.summary import compare, summarise
from vowelstream.simulation.storage.manifest import Manifest

MOST_RULES = 8
DIFFERENCES = {
    "pairwise_f": ("pairwise F", "{:+.3f}"),
    "right_count": ("share with the right count", "{:+.0%}"),
    "converged_at": ("tokens to converge", "{:+,.0f}"),
}


def verdict(history: History) -> str:
    """The comparison that `run` prints. `history` needs every infant's last checkpoint."""
    phonemes = len(history.manifest.source.phonemes)
    summary = summarise(history.infants, phonemes).to_dict("records")
    paragraphs = [
        [_heading(history)],
        _table(summary, phonemes),
        list(_differences(history.infants, phonemes)),
        list(_failed_stages(summary)),
        *(list(_rules(history, learner)) for learner in history.manifest.settings.learners),
        list(caveats(history.manifest)),
    ]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in paragraphs if lines)


def caveats(manifest: Manifest) -> Iterator[str]:
    """What a reader must know before generalising from this run."""
    source, tokens = manifest.source, manifest.tokens
    if source.synthetic:
        yield "These tokens are synthetic."
    if source.corpus_size and tokens > source.corpus_size:
        times = tokens / source.corpus_size
        yield f"The {source.corpus_size:,} distinct tokens were replayed, {times:,.1f} times each."
    if not source.synthetic:
        yield "Scores are on the tokens that infants learn from: none is held out."
    if manifest.settings.same_stream or manifest.origin.kind != "source":
        yield "All infants heard one stream, so they differ by seed alone and agree more than samples would."
    yield "Intervals are 95%, over infants. More infants add seeds, not speakers."


def _heading(history: History) -> str:
    source, infants = history.manifest.source, history.manifest.settings.infants
    truth = f"{len(source.phonemes)} phonemes" if source.phonemes else "no answer key"
    cohort = f"{infants:,} infant{'s' * (infants != 1)}"
    return f"{source.name} ({truth}): {cohort} after {history.curves['tokens'].max():,} tokens"


def _table(summary: list[dict[Any, Any]], phonemes: int) -> list[str]:
    header = ["right count", "pairwise F", "median tokens to converge"] if phonemes else ["log-likelihood"]
    rows = [["learner", "categories", *header]]
    for row in summary:
        scores = _keyed_cells(row) if phonemes else [f"{row['log_likelihood']:.3f}"]
        rows.append([row["learner"], f"{row['median_categories']:g}", *scores])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _keyed_cells(row: dict[Any, Any]) -> list[str]:
    never = f" ({row['never_converged']} never did)" if row["never_converged"] else ""
    return [cells.right_count(row), cells.pairwise_f(row), cells.converged_at(row) + never]


def _differences(infants: pd.DataFrame, phonemes: int) -> Iterator[str]:
    for (learner, other), rows in compare(infants, phonemes).groupby(["learner", "other"], sort=False):
        shown = [row for row in rows.to_dict("records") if row["measure"] in DIFFERENCES]
        if shown:
            yield f"{learner} less {other}, mean difference within an infant:"
        unconverged = infants["converged_at"][infants["learner"].isin([learner, other])].isna().any()
        for row in shown:
            label, form = DIFFERENCES[row["measure"]]
            note = (
                ", counting never as the whole run"
                if row["measure"] == "converged_at" and unconverged
                else ""
            )
            yield f"  {label} {cells.with_interval(form, row['difference'], row['low'], row['high'])}{note}"


def _failed_stages(summary: list[dict[Any, Any]]) -> Iterator[str]:
    for row in summary:
        if failures := cells.failed_stages(row):
            yield f"Where {row['learner']} failed: {' and '.join(failures)} of {row['infants']} infants."


def _rules(history: History, learner: str) -> Iterator[str]:
    """The rules of the first infant that holds the commonest set of them."""
    held = {
        one.infant: frozenset((one.names.get(r.category), r.context, r.value) for r in one.rules)
        for one in history.details
        if one.learner == learner
    }
    if not any(held.values()):
        if learner == "single-stage":
            yield f"{learner} found no rules."
        return
    commonest, count = Counter(held.values()).most_common(1)[0]
    share = f"{count} of {len(held)} infants"
    if not commonest:
        yield f"{learner} found no rules in {share}."
        return
    infant = next(infant for infant, rules in held.items() if rules == commonest)
    lines = history.describe_rules(learner, infant)
    yield f"Rules of {learner} infant {infant} ({share} have these rules):"
    yield from (f"  {line}" for line in lines[:MOST_RULES])
    if len(lines) > MOST_RULES:
        yield f"  and {len(lines) - MOST_RULES} more in rules.csv"


def _printable(line: str) -> str:
    """Labels are users' text, and must not drive the terminal."""
    return "".join(c if c.isprintable() else "?" for c in line)
