"""Does a two-stage learner tell [i] from [e] for a while, and a single-stage learner never?"""

import pandas as pd

from vowelstream.simulation.charts.catalogue import View, chart
from vowelstream.simulation.papers.study import Estimate, Findings, Study, key, mean, share
from vowelstream.simulation.settings import Settings
from vowelstream.streams.opening import open_source

TITLE = "The U-shaped curve (extension)"
LEARNERS = ("single-stage", "two-stage", "mixture")
ALLOPHONES, CONTRAST = ("i", "e"), ("i", "a")
TOKENS, CHECKPOINTS = 20_000, 20
HIGH, LOW = 0.5, 0.1  # discrimination that counts as present, and as lost


def run(study: Study) -> Findings:
    settings = Settings(LEARNERS, study.size(usual=50, full=200), TOKENS, study.seed, checkpoints=CHECKPOINTS)
    history = study.cohort("u-shape", open_source("inuktitut"), settings)
    pairs = [history.discrimination(*pair) for pair in (ALLOPHONES, CONTRAST)]
    findings, table = Findings("reconstruction"), {}
    for learner in LEARNERS:
        curves = (
            rows[rows["learner"] == learner].pivot(index="tokens", columns="infant", values="discrimination")
            for rows in pairs
        )
        table[learner] = {
            text: str(
                findings.add(
                    f"{key(learner)}_{name}",
                    f"{text}: {learner}",
                    estimate,
                    headline=name in ("u_shaped", "tokens_apart") and learner != "mixture",
                )
            )
            for name, (text, estimate) in measures(*curves).items()
        }
    findings.blocks = [
        "The 2009 manuscript closes with a prediction that it does not test. A learner that finds phones "
        "first should treat the allophones [i] and [e] as different for a while, and one that goes straight "
        f"to phonemes never should. Here {settings.infants} infants hear reconstructed Inuktitut as each "
        "kind of learner. The two-stage learner groups phones as soon as its counts allow, with no built-in "
        f"delay; mixture is its first stage alone. An infant's curve is U-shaped if it reaches {HIGH} and "
        f"ends under {LOW}. There are {CHECKPOINTS} checkpoints for each tenfold rise in tokens, and a "
        "briefer phase can fall between them.",
        pd.DataFrame(table).reset_index(names="Measure"),
        chart("discrimination", history, View(pair=ALLOPHONES)),
        chart("counts", history),
    ]
    return findings


def measures(allophones: pd.DataFrame, contrast: pd.DataFrame) -> dict[str, tuple[str, Estimate]]:
    """From discrimination with a row for each age and a column for each infant."""
    peak, ever, last = int(allophones.mean(axis=1).argmax()), allophones.max() >= HIGH, allophones.iloc[-1]
    spans = allophones.index.to_series().diff().fillna(0)
    return {
        "u_shaped": ("Share that tell [i] from [e] and then stop", share(ever & (last < LOW))),
        "ever": ("Share that ever tell [i] from [e]", share(ever)),
        "tokens_apart": (
            "Tokens spent telling [i] from [e]",
            mean((allophones >= HIGH).mul(spans, axis=0).sum(), 0),
        ),
        "peak": ("Peak of the cohort's mean discrimination", mean(allophones.iloc[peak], 0, 1)),
        "peak_tokens": ("Tokens at that peak", Estimate(int(allophones.index[peak]))),
        "final": ("Discrimination at the end", mean(last, 0, 1)),
        "final_contrast": ("The same for [i] and [a], a true contrast", mean(contrast.iloc[-1], 0, 1)),
    }
