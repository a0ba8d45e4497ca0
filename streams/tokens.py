"""A run of vowel tokens, with the answer keys kept apart from what learners hear."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Tokens:
    """Three frames with one row for each token, in the order heard.

    Attributes:
        features: finite float64 measurements.
        context: bool columns (tags), string categoricals (levels) and float64 columns (continuous
            contexts). It may have no columns. A missing level or number means "not known".
        keys: the answer keys, as the string categoricals `phoneme` and `phone`. Either may be absent.
    """

    features: pd.DataFrame
    context: pd.DataFrame
    keys: pd.DataFrame

    def __len__(self) -> int:
        return len(self.features)
