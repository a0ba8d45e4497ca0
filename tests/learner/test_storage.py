"""Stored learners of every format must open in every later release."""

import zipfile
from pathlib import Path

import msgspec
import numpy as np
import pytest
from support.vowels import THREE, every_context, pairwise_f, raised

from vowelstream.learner import LEARNERS, SingleStage, Supervised, from_bytes
from vowelstream.learner.storage import FORMAT


def stored(version, kind):
    """A learner that heard `every_context(20_000)`, as saved by the release that brought in `version`."""
    with zipfile.ZipFile(Path(__file__).with_name(f"format-{version}.zip")) as archive:
        return archive.read(kind)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("kind", LEARNERS)
def test_every_format_opens_and_goes_on_learning(version, kind):
    learner, more = from_bytes(stored(version, kind)), every_context(3000, 1)
    assert (learner.kind, learner.n_tokens) == (kind, 20_000)
    if kind in ("single-stage", "supervised"):
        means = sorted(list(category.mean.values()) for category in learner.categories)
        np.testing.assert_allclose(means, sorted(THREE.tolist()), atol=15)
        assert len(learner.rules) == 12
    before = pairwise_f(learner, more)
    if isinstance(learner, Supervised):
        learner.teach_many(more.features, more.phoneme.astype(str), more.context)
    else:
        raised(learner, more)
    assert learner.n_tokens == 23_000
    assert pairwise_f(learner, more) > before - 0.1


def test_a_changed_layout_needs_a_new_format():
    def layout(data):
        return {name: array[0] for name, array in msgspec.msgpack.decode(data)["arrays"].items()}

    now = raised(SingleStage(), every_context(100)).to_bytes()
    assert layout(now) == layout(stored(FORMAT, "single-stage"))


def test_other_bytes_are_refused():
    with pytest.raises(ValueError, match="format 99"):
        from_bytes(msgspec.msgpack.encode({"format": 99}))
    with pytest.raises(ValueError, match="not a stored learner"):
        from_bytes(stored(FORMAT, "mixture")[:-10])
