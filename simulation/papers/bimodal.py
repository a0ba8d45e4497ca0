"""Do learners tell a continuum's end points apart after hearing two modes on it, and not after one?"""

import altair as alt
import numpy as np
import pandas as pd

from vowelstream.learner import Batch, create
from vowelstream.learner.offline import select_by_bic
from vowelstream.learner.scores import contingency, discrimination
from vowelstream.simulation.charts.figure import Figure
from vowelstream.simulation.charts.style import INK
from vowelstream.simulation.papers.plots import bars, figure
from vowelstream.simulation.papers.study import Estimate, Findings, Study, key, mean

TITLE = "Bimodal and unimodal familiarisation (extension)"
STEPS = np.arange(1, 9)
BLOCKS = {"bimodal": (1, 4, 2, 1, 1, 2, 4, 1), "unimodal": (1, 1, 2, 4, 4, 2, 1, 1)}  # tokens of each step
NOISE = 0.5  # steps. With much less, each step would be a mode of its own
AGES = (64, 640, 6_400)
ONLINE = ("single-stage", "two-stage", "ome")
TESTED = 200  # tokens of each end point
MAX_COMPONENTS = 4


def run(study: Study) -> Findings:
    count = study.size(usual=40, full=200)
    cases = [(condition, infant) for condition in BLOCKS for infant in range(count)]
    rows = pd.concat(study.each("bimodal", lambda case: _infant(study.seed, *case), cases))
    findings, table = Findings("invented"), []
    panels: dict[str, dict[str, Estimate]] = {condition: {} for condition in BLOCKS}
    for learner in ("batch", *ONLINE):
        for tokens in AGES:
            label = f"{learner}, {tokens:,} tokens"
            table.append({"Learner": label})
            for condition in BLOCKS:
                own = rows[
                    (rows["learner"] == learner)
                    & (rows["tokens"] == tokens)
                    & (rows["condition"] == condition)
                ]
                measure, text = (
                    f"{key(learner)}_{{}}_{condition}_{tokens}",
                    f"after {condition} input: {label}",
                )
                panels[condition][label] = findings.add(
                    measure.format("discrimination"),
                    f"Discrimination of the end points {text}",
                    mean(own["discrimination"], 0, 1),
                    headline=learner == "single-stage" and tokens != AGES[-1],
                )
                held = findings.add(
                    measure.format("categories"), f"Categories {text}", mean(own["categories"], 1)
                )
                table[-1][f"Categories, {condition}"] = str(held)
    findings.blocks = [
        "Both papers cite Maye, Werker and Gerken (2002), whose infants discriminated better after a "
        "bimodal distribution of voice onset time than after a unimodal one. Neither simulates it. Here "
        f"{count} learners in each condition hear an eight-step continuum, in shuffled blocks of 16 tokens "
        f"with Gaussian noise of {NOISE} steps, and are tested on steps 1 and 8. The frequencies and the "
        "noise are our choice.",
        _design(),
        bars(
            "Discrimination of the end points",
            "The chance that steps 1 and 8 go to different categories, less that for one step heard twice.",
            "Discrimination",
            {f"After {condition} input": bars for condition, bars in panels.items()},
        ),
        pd.DataFrame(table),
    ]
    return findings


def familiarisation(condition: str, tokens: int, rng: np.random.Generator) -> np.ndarray:
    block = np.repeat(STEPS, BLOCKS[condition])
    steps = rng.permuted(np.tile(block, (tokens // len(block), 1)), axis=1).ravel()
    return rng.normal(steps, NOISE)


def _infant(seed: int, condition: str, infant: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, list(BLOCKS).index(condition), infant])
    heard, ends = Batch.of({"VOT": familiarisation(condition, AGES[-1], rng)}), np.repeat([0, 1], TESTED)
    test = Batch.of({"VOT": rng.normal(STEPS[[0, -1]][ends], NOISE)})
    learners, answers = {name: create(name, seed=seed + infant) for name in ONLINE}, []
    for start, tokens in zip((0, *AGES), AGES, strict=False):
        mixture = select_by_bic(heard[:tokens], MAX_COMPONENTS, seed=seed).best.gaussians
        answers.append(("batch", tokens, len(mixture), mixture.decide(test)))
        for name, learner in learners.items():
            learner.learn_many(heard[start:tokens])
            answers.append((name, tokens, learner.n_categories, learner.predict_many(test)))
    rows = [(condition, *who, discrimination(contingency(ends, found), 0, 1)) for *who, found in answers]
    return pd.DataFrame(rows, columns=["condition", "learner", "tokens", "categories", "discrimination"])


def _design() -> Figure:
    rows = pd.DataFrame(BLOCKS).assign(step=STEPS).melt("step", var_name="condition", value_name="tokens")
    chart = (
        alt.Chart(rows)
        .mark_line(color=INK)
        .encode(
            x=alt.X("step:O", title="Step of voice onset time", axis=alt.Axis(labelAngle=0)),
            y=alt.Y("tokens:Q", title="Tokens in a block", axis=alt.Axis(tickMinStep=1, format="d")),
            strokeDash=alt.StrokeDash("condition:N", title=None),
        )
    )
    return figure("The two conditions", "The end points are equally common in both.", chart, 380, 150)
