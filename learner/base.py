"""What every learner does in the same way: take tokens in, and answer questions about them."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, ClassVar, cast

import numpy as np
from river import base

from vowelstream.learner.batch import Batch, Frame
from vowelstream.learner.kernels.state import Floats, Ints, Records
from vowelstream.learner.knowledge import Category, Event, Rule
from vowelstream.learner.limits import MAX_MAGNITUDE
from vowelstream.learner.vocabulary import Vocabulary

Token = Mapping[Any, Any]
UNTRAINED = -1  # the category of every token until one has been heard
QUEUE = 4096  # numbers that `learn_one` collects for one call of the compiled loop
KNOWN_CONTEXTS = 4096  # context dicts whose encoding `learn_one` remembers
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
        self._contexts: dict[Any, list[float]] = {}
        self._features_of: Callable[[Token], tuple[float, ...]] | None = None
        self._views: dict[str, Any] = {}

    # Learning

    def learn_one(self, x: Token, context: Token | None = None) -> None:
        """Learn from one token. A bad token raises ValueError and changes nothing."""
        try:
            values = self._features_of(x)  # type: ignore[misc]
            cells = self._contexts[tuple(context.items()) if context else None]
            familiar = math.hypot(*values) < MAX_MAGNITUDE and len(x) == len(values)
        except (KeyError, TypeError, IndexError, AttributeError, OverflowError):
            familiar = False
        if not familiar:
            values, cells = self._meet(x, context)
        queue = self._queue
        queue += values
        queue += cells
        if len(queue) >= QUEUE:
            self._catch_up()

    def learn_many(self, features: Frame, context: Frame | None = None) -> None:
        """Learn from each row in turn, exactly as `learn_one` would. One bad row and none is learned."""
        batch = Batch.of(features, context)
        if len(batch):
            self._catch_up()
            self._feed(*self._encode_new(batch))

    def _meet(self, x: Token, context: Token | None) -> tuple[Any, list[float]]:
        """Check and encode a token in full, and remember how for the next like it."""
        features, cells = self._encode_new(Batch.of_one(x, context))
        names, row = self._vocabulary.features, cells[0].tolist()
        self._features_of = itemgetter(*names) if len(names) > 1 else _OneFeature(names[0])
        repeatable = not context or all(
            isinstance(value, str | bool | np.bool_ | None) for value in context.values()
        )
        if repeatable and len(self._contexts) < KNOWN_CONTEXTS:
            self._contexts[tuple(context.items()) if context else None] = row
        return features[0].tolist(), row

    def _encode_new(self, batch: Batch) -> tuple[Floats, Floats]:
        """Encode tokens for learning. Queued tokens are learned first if a new context widens the rows."""
        width = len(self._vocabulary.kinds)
        encoded = self._vocabulary.encode(batch, learning=True)
        if len(self._vocabulary.kinds) != width:
            self._contexts.clear()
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

    def _view(self, name: str, make: Callable[[], Any]) -> Any:
        """Something derived from the state, kept until the next token is learned."""
        self._catch_up()
        if name not in self._views:
            self._views[name] = make()
        return self._views[name]

    def __getstate__(self) -> dict[str, Any]:
        self._catch_up()
        return self.__dict__ | {"_contexts": {}, "_features_of": None, "_views": {}, "_queue": []}

    # Perceiving

    def predict_one(self, x: Token, context: Token | None = None) -> int:
        """The id of the likeliest category, or -1 if nothing has been heard."""
        return int(self.perceive(Batch.of_one(x, context))[0][0])

    def predict_many(self, features: Frame, context: Frame | None = None) -> Ints:
        return self.perceive(Batch.of(features, context))[0]

    def predict_proba_one(self, x: Token, context: Token | None = None) -> dict[int, float]:
        """Each category's probability for a token. Empty if nothing has been heard."""
        batch = Batch.of_one(x, context)
        if not self.n_tokens:
            return {}
        shares, _ = self._classify(*self._vocabulary.encode(batch, learning=False))
        return dict(zip(self._ids().tolist(), shares[0].tolist(), strict=True))

    def log_density_one(self, x: Token, context: Token | None = None) -> float:
        """The log of p(x | context), in nats and the caller's units. Minus infinity if untrained."""
        return float(self.perceive(Batch.of_one(x, context))[1][0])

    def log_density_many(self, features: Frame, context: Frame | None = None) -> Floats:
        return self.perceive(Batch.of(features, context))[1]

    def perceive(self, batch: Batch) -> tuple[Ints, Floats]:
        """Each token's likeliest category and its log density, in one pass."""
        return self._perceive(batch, self._classify, self._ids)

    def _perceive(
        self,
        batch: Batch,
        classify: Callable[[Floats, Floats], tuple[Floats, Floats]],
        ids: Callable[[], Ints],
    ) -> tuple[Ints, Floats]:
        found, log_density = np.full(len(batch), UNTRAINED), np.full(len(batch), -np.inf)
        if self.n_tokens:
            features, cells = self._vocabulary.encode(batch, learning=False)
            for start in range(0, len(batch), CHUNK):
                rows = slice(start, start + CHUNK)
                shares, log_density[rows] = classify(features[rows], cells[rows])
                found[rows] = ids()[shares.argmax(axis=1)]
        return found, log_density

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
        return sorted(self._describe()[0], key=lambda category: category.id) if self.n_tokens else []

    @property
    def rules(self) -> list[Rule]:
        """The shifts held to be real: one for each category and level affected."""
        return sorted(self._describe()[1], key=lambda rule: rule.category) if self.n_tokens else []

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


class _OneFeature:
    """`itemgetter` for a single name, but giving a tuple as it does for several."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, x: Token) -> tuple[float, ...]:
        return (x[self.name],)
