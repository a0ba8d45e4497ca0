"""What every learner does in the same way: take tokens in, and answer questions about them."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from river import base

from vowelstream.learner.batch import Batch, Frame
from vowelstream.learner.kernels.state import Floats, Ints, Records
from vowelstream.learner.knowledge import Category, Event, Rule
from vowelstream.learner.vocabulary import Shortcut, Vocabulary, no_shortcut

T = TypeVar("T")
Token = Mapping[Any, Any]
UNTRAINED = -1  # the category of every token until one has been heard
QUEUE = 4096  # numbers that `learn_one` collects for one call of the compiled loop
CHUNK = 16384  # tokens classified at once


class Learner(base.Clusterer):
    """An online learner of vowel categories. One learner must not be used by two threads at once."""

    kind: ClassVar[str]

    def __init__(self, seed: int, corpus_size: int | None) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise ValueError(f"seed must be a whole number from 0, not {seed!r}.")
        if corpus_size is not None and (not isinstance(corpus_size, int | np.integer) or corpus_size < 1):
            raise ValueError(f"corpus_size must be None or a whole number from 1, not {corpus_size!r}.")
        self.seed, self.corpus_size = seed, corpus_size
        self._vocabulary = Vocabulary()
        self._heard = 0
        self._queue: list[float] = []
        self._familiar: Shortcut = no_shortcut
        self._views: dict[str, Any] = {}

    # Learning

    def learn_one(self, x: Token, context: Token | None = None) -> None:
        """Learn from one token. A bad token raises ValueError and changes nothing."""
        queue = self._queue
        queue += self._familiar(x, context) or self._meet(x, context)
        if len(queue) >= QUEUE:
            self._catch_up()

    def learn_many(self, features: Frame, context: Frame | None = None) -> None:
        """Learn from each row in turn, exactly as `learn_one` would. One bad row and none is learned."""
        batch = Batch.of(features, context)
        if len(batch):
            self._catch_up()
            self._feed(*self._encode_new(batch))

    def _meet(self, x: Token, context: Token | None) -> list[float]:
        """Check and encode in full a token that brings a new name, or is at fault."""
        row: list[float] = np.hstack(self._encode_new(Batch.of_one(x, context)))[0].tolist()
        self._familiar = self._vocabulary.shortcut()
        return row

    def _encode_new(self, batch: Batch) -> tuple[Floats, Floats]:
        """Encode tokens for learning. Queued tokens are learned first if a new context widens the rows."""
        width = len(self._vocabulary.kinds)
        encoded = self._vocabulary.encode(batch, learning=True)
        if len(self._vocabulary.kinds) != width:
            self._familiar = no_shortcut
            self._catch_up(width)
        return encoded

    def _catch_up(self, width: int | None = None) -> None:
        if self._queue:
            d, columns = len(self._vocabulary.features), len(self._vocabulary.kinds)
            rows = np.fromiter(self._queue, float, len(self._queue)).reshape(
                -1, d + (columns if width is None else width)
            )
            self._queue.clear()
            cells = np.full((len(rows), columns), np.nan)
            cells[:, : rows.shape[1] - d] = rows[:, d:]
            self._feed(rows[:, :d].copy(), cells)

    def _feed(self, features: Floats, cells: Floats) -> None:
        self._views.clear()
        self._learn(features, cells)
        self._heard += len(features)

    def _view(self, name: str, make: Callable[[], T]) -> T:
        """Something derived from the state, kept until the next token is learned."""
        self._catch_up()
        if name not in self._views:
            self._views[name] = make()
        return cast(T, self._views[name])

    def __getstate__(self) -> dict[str, Any]:
        self._catch_up()
        return self.__dict__ | {"_familiar": no_shortcut, "_views": {}, "_queue": []}

    # Perceiving

    def predict_one(self, x: Token, context: Token | None = None) -> int:
        """The id of the likeliest category, or -1 if nothing has been heard."""
        chances = self.predict_proba_one(x, context)
        return max(chances, key=chances.__getitem__, default=UNTRAINED)

    def predict_many(self, features: Frame, context: Frame | None = None) -> Ints:
        return self.perceive(Batch.of(features, context))[0]

    def predict_proba_one(self, x: Token, context: Token | None = None) -> dict[int, float]:
        """Each category's probability for a token. Empty if nothing has been heard."""
        return self._perceive_one(x, context)[0]

    def log_density_one(self, x: Token, context: Token | None = None) -> float:
        """The log of p(x | context), in nats and the caller's units. Minus infinity if untrained."""
        return self._perceive_one(x, context)[1]

    def log_density_many(self, features: Frame, context: Frame | None = None) -> Floats:
        return self.perceive(Batch.of(features, context))[1]

    def perceive(self, batch: Batch) -> tuple[Ints, Floats]:
        """Each token's likeliest category and its log density, in one pass."""
        found, log_density = np.full(len(batch), UNTRAINED), np.full(len(batch), -np.inf)
        for rows, features, cells in self._chunks(batch):
            shares, log_density[rows] = self._classify(features, cells)
            found[rows] = self._ids()[shares.argmax(axis=1)]
        return found, log_density

    def _chunks(self, batch: Batch) -> Iterator[tuple[slice, Floats, Floats]]:
        """A batch in pieces small enough to classify at once. There are none if nothing has been heard."""
        if self.n_tokens:
            features, cells = self._vocabulary.encode(batch, learning=False)
            for start in range(0, len(batch), CHUNK):
                rows = slice(start, start + CHUNK)
                yield rows, features[rows], cells[rows]

    def _perceive_one(self, x: Token, context: Token | None) -> tuple[dict[int, float], float]:
        if row := self._familiar(x, context):
            features, cells = np.array([row[: len(x)]], float), np.array([row[len(x) :]], float)
        else:
            features, cells = self._vocabulary.encode(Batch.of_one(x, context), learning=False)
            if not self.n_tokens:
                return {}, -math.inf
            self._familiar = self._view("shortcut", self._vocabulary.shortcut)
        self._catch_up()
        shares, log_density = self._classify(features, cells)
        return dict(zip(self._ids().tolist(), shares[0].tolist(), strict=True)), float(log_density[0])

    # Knowledge

    @property
    def n_tokens(self) -> int:
        self._catch_up()
        return self._heard

    @property
    def n_categories(self) -> int:
        """Phonemes held now."""
        return len(self._ids()) if self.n_tokens else 0

    @property
    def categories(self) -> list[Category]:
        """The phonemes, in order of id."""
        return sorted(self._described[0], key=lambda category: category.id) if self.n_tokens else []

    @property
    def rules(self) -> list[Rule]:
        """The shifts held to be real: one for each category and level affected."""
        return sorted(self._described[1], key=lambda rule: rule.category) if self.n_tokens else []

    @property
    def events(self) -> list[Event]:
        """The latest changes of structure, at most 256, oldest first."""
        return []

    @property
    def n_events(self) -> int:
        """Changes of structure since the first token."""
        return 0

    def produce(self, category: int, context: Token | None = None) -> dict[str, float]:
        """Pronounce a phoneme in a context, by applying its rules to its elsewhere form."""
        forms = {each.id: dict(each.mean) for each in self.categories}
        if category not in forms:
            raise ValueError(f"There is no category {category!r}. The ids are {list(forms)}.")
        form, context = forms[category], context or {}
        _, cells = self._vocabulary.encode(Batch.of_one(form, context), learning=False)
        for rule in self.rules:
            column = self._vocabulary.contexts.index(rule.context)
            if rule.category == category and not math.isnan(cell := float(cells[0, column])):
                amount = (
                    cell - self._average(column)
                    if rule.value is None
                    else context[rule.context] == rule.value
                )
                for name, shift in rule.shift.items():
                    form[name] += float(amount * shift)
        return form

    @property
    def _described(self) -> tuple[list[Category], list[Rule]]:
        return self._view("described", self._describe)

    def _named(self, vector: Floats) -> dict[str, float]:
        return dict(zip(self._vocabulary.features, vector.tolist(), strict=True))

    # What each kind of learner supplies. All but `_learn` and `_restore` are called only after a token.

    @abstractmethod
    def _learn(self, features: Floats, cells: Floats) -> None: ...

    @abstractmethod
    def _ids(self) -> Ints:
        """The categories' ids, in the order of the columns that `_classify` gives."""

    @abstractmethod
    def _classify(self, features: Floats, cells: Floats) -> tuple[Floats, Floats]:
        """Each token's probability of each category, and its log density."""

    @abstractmethod
    def _describe(self) -> tuple[list[Category], list[Rule]]: ...

    @abstractmethod
    def _arrays(self) -> dict[str, Records]:
        """Everything that has been learned, for storing."""

    @abstractmethod
    def _restore(self, arrays: dict[str, Records]) -> None: ...

    def _average(self, column: int) -> float:
        """The average of a numeric context, for learners that give it rules."""
        raise NotImplementedError

    def to_bytes(self) -> bytes:
        """The whole state, in a versioned format without pickle. `from_bytes` reads it."""
        from vowelstream.learner.storage import to_bytes

        return to_bytes(cast(Any, self))
