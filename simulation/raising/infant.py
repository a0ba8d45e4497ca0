"""One infant, raised once as each kind of learner on exactly the same tokens."""

from collections.abc import Sequence

import numpy as np

from vowelstream.learner import Learner, Supervised, create, from_bytes
from vowelstream.simulation.raising.ears import Ear, Lesson
from vowelstream.simulation.raising.observation import observe
from vowelstream.simulation.settings import Settings
from vowelstream.simulation.storage.manifest import Manifest, infant_seed
from vowelstream.simulation.storage.records import LearnerState, Record
from vowelstream.streams.errors import InputError

ATTENTION_STREAM = 1  # keeps attention's random numbers apart from the learners'


class Infant:
    """Infant number `index` of the cohort in `manifest`, new or from its learners' saved `states`."""

    def __init__(self, manifest: Manifest, index: int, states: Sequence[LearnerState] = ()) -> None:
        self.index = index
        self._settings, self._total, self._seed = (
            manifest.settings,
            manifest.total,
            infant_seed(manifest.settings.seed, index),
        )
        if (
            "supervised" in self._settings.learners
            and manifest.origin.kind != "clients"
            and not manifest.source.phonemes
        ):
            raise InputError(
                f"The supervised learner needs phoneme labels, and {manifest.source.name} has none. "
                "Name their column with --gold, or leave supervised out of --learners."
            )
        learners = [restore(state) for state in states] or newborn(
            self._settings, self._seed, manifest.source.corpus_size
        )
        self.learners: dict[str, Learner] = dict(zip(self._settings.learners, learners, strict=True))
        self._logged = dict.fromkeys(self.learners, 0) | {
            state.learner: state.events_logged for state in states
        }

    def states(self) -> list[LearnerState]:
        return [
            LearnerState(self.index, name, self._logged[name], learner.to_bytes())
            for name, learner in self.learners.items()
        ]

    def hear(self, ear: Ear, start: int, stop: int, checkpoints: Sequence[int]) -> list[Record]:
        """Learn from tokens `start` to `stop - 1`, and keep a record at each of the `checkpoints`."""
        records = []
        for pause in sorted({*checkpoints, stop}):
            while start < pause:
                end = ear.reach(start, pause)
                self._learn(self._attend(ear.lesson(start, end, "supervised" in self.learners), start, end))
                start = end
            if pause in checkpoints:
                records += self.records(ear, pause)
                self._logged = {name: learner.n_events for name, learner in self.learners.items()}
        return records

    def records(self, ear: Ear, tokens: int) -> list[Record]:
        """Each learner's scores and knowledge as they stand, which changes none of them."""
        exam = ear.exam(tokens, last=tokens == self._total)
        return [
            observe(learner, exam, name=name, infant=self.index, tokens=tokens, logged=self._logged[name])
            for name, learner in self.learners.items()
        ]

    def _attend(self, lesson: Lesson, start: int, stop: int) -> Lesson:
        """Whether token n is taken in depends on the seed and n alone, however the tokens are split up."""
        if self._settings.attention == 1:
            return lesson
        bits = np.random.PCG64([self._seed, ATTENTION_STREAM]).advance(start)
        taken = np.random.Generator(bits).random(stop - start) < self._settings.attention
        return Lesson(lesson.batch[taken], None if lesson.phonemes is None else lesson.phonemes[taken])

    def _learn(self, lesson: Lesson) -> None:
        for name, learner in self.learners.items():
            try:
                if not isinstance(learner, Supervised):
                    learner.learn_many(lesson.batch)
                elif lesson.phonemes is not None:
                    learner.teach_many(lesson.batch, lesson.phonemes)
            except ValueError as error:
                raise InputError(f"The {name} learner cannot take these tokens. {error}") from error


def newborn(settings: Settings, seed: int, corpus_size: int | None) -> list[Learner]:
    try:
        return [
            create(
                name,
                seed=seed,
                corpus_size=corpus_size,
                sensitivity=settings.sensitivity,
                shifts=settings.shifts,
            )
            for name in settings.learners
        ]
    except ValueError as error:
        raise InputError(str(error)) from None


def restore(state: LearnerState) -> Learner:
    try:
        return from_bytes(state.data)
    except ValueError as error:
        raise InputError(f"The run's saved learners cannot be read: {error}") from None
