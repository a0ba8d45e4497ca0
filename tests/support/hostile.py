"""A small corpus whose every label would do harm if it were read as anything but text."""

import numpy as np
import pandas as pd

IMAGE, SCRIPT = "![x](/leak)", "<script>fetch('/leak')</script>"
FEATURES = ("<img src=/leak>", "F2.[0]\\\"+x'")
CONTEXT, LEVEL = "![c](/leak)", "</text><img src=/leak>"
NAME = "<img src=x onerror=leak()> ![n](leak).csv"


def hostile_table(count=600):
    rng = np.random.default_rng(0)
    vowel, shifted = rng.integers(0, 2, count), rng.random(count) < 0.4
    first, second = rng.normal([400 + 300 * vowel + 100 * shifted, 2200 - 900 * vowel], [[20], [70]])
    return pd.DataFrame(
        {
            FEATURES[0]: first,
            FEATURES[1]: second,
            CONTEXT: np.where(shifted, LEVEL, "__proto__"),
            "phoneme": np.where(vowel, IMAGE, SCRIPT),
        }
    )
