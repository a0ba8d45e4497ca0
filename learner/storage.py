"""A learner as bytes: MessagePack around named arrays, with no pickle."""

from typing import Any

import msgspec
import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from vowelstream.learner.base import Learner
from vowelstream.learner.catalogue import create
from vowelstream.learner.vocabulary import Level

FORMAT = 1


class _Version(msgspec.Struct):
    format: int


class _Array(msgspec.Struct, array_like=True):
    dtype: Any
    shape: tuple[int, ...]
    data: bytes


class _Stored(_Version):
    kind: str
    settings: dict[str, Any]
    tokens: int
    features: tuple[Any, ...]
    contexts: list[tuple[Any, int]]
    levels: list[Level]
    arrays: dict[str, _Array]


def to_bytes(learner: Learner) -> bytes:
    vocabulary, tokens = learner._vocabulary, learner.n_tokens
    arrays = {
        name: _Array(dtype_to_descr(array.dtype), array.shape, array.tobytes())
        for name, array in (learner._arrays() if tokens else {}).items()
    }
    contexts = list(vocabulary.kinds.items())
    stored = _Stored(
        FORMAT,
        learner.kind,
        learner._get_params(),
        tokens,
        vocabulary.features,
        contexts,
        vocabulary.levels,
        arrays,
    )
    return msgspec.msgpack.encode(stored, enc_hook=np.generic.item)


def from_bytes(data: bytes) -> Learner:
    """The learner that `to_bytes` stored. It goes on exactly as that one would have."""
    try:
        version = msgspec.msgpack.decode(data, type=_Version).format
        if version != FORMAT:
            raise ValueError(f"This learner has format {version}, which needs a newer vowelstream.")
        stored = msgspec.msgpack.decode(data, type=_Stored)
    except msgspec.DecodeError as error:
        raise ValueError(f"These bytes are not a stored learner: {error}.") from error
    learner = create(stored.kind, **stored.settings)
    learner._vocabulary.features, learner._vocabulary.kinds = stored.features, dict(stored.contexts)
    for level in stored.levels:
        learner._vocabulary.add(level)
    learner._heard = stored.tokens
    if stored.tokens:
        learner._restore(
            {
                name: np.frombuffer(array.data, descr_to_dtype(array.dtype)).reshape(array.shape)
                for name, array in stored.arrays.items()
            }
        )
    return learner
