"""A prepared corpus as a source of tokens."""

import numpy as np
import pandas as pd

from vowelstream.streams.arrays import TokenArrays
from vowelstream.streams.blocks import Seeds
from vowelstream.streams.options import SourceOptions
from vowelstream.streams.replay import Pool, Replay
from vowelstream.streams.source import Sample, SourceInfo, Unit
from vowelstream.streams.tokens import Tokens


class Corpus:
    """A tidy table, z-scored within speaker."""

    def __init__(self, name: str, table: pd.DataFrame, options: SourceOptions) -> None:
        names = list(options.features or [name for name in ("F1", "F2", "F3", "duration") if name in table])
        heard = [name for name in table.columns if name.startswith(("before_", "following"))]
        context = table[heard if options.context is None else list(options.context)]
        context = context.astype({name: "category" for name in context if context[name].dtype == "str"})
        keys = table[[name for name in ("phoneme", "phone") if name in table]].astype(str).astype("category")
        voices = table.groupby("speaker")[names]
        features = (table[names] - voices.transform("mean")) / voices.transform("std")
        arrays = TokenArrays.of(Tokens(features, context, keys))
        self._pool = Pool(arrays, np.zeros(len(table), np.intp), shuffle_context=options.shuffle_context)
        sds, means = voices.std().mean(), voices.mean().mean()
        self.info = SourceInfo(
            name=name,
            synthetic=False,
            note="Measured tokens.",
            fingerprint=arrays.digest(),
            units={
                name: Unit("Hz (average speaker)", float(sds[name]), float(means[name])) for name in names
            },
            corpus_size=len(table),
            phonemes=list(keys["phoneme"].value_counts().index),
            phones=dict(zip(keys["phone"], keys["phoneme"], strict=True)) if "phone" in keys else {},
        )

    def sample(self, seed: int, infant: int = 0) -> Sample:
        return Replay(self._pool, Seeds(seed, infant))
