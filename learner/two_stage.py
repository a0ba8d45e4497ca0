"""The learner that finds phones first, and then groups them into phonemes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vowelstream.learner.allophones import group_phones, peculiarity
from vowelstream.learner.base import UNTRAINED
from vowelstream.learner.batch import Batch, Frame
from vowelstream.learner.kernels import state as layout
from vowelstream.learner.kernels.state import Floats, Ints, State
from vowelstream.learner.knowledge import Category, Rule
from vowelstream.learner.mixture import Mixture


class Analysis(NamedTuple):
    """Stage two's reading of the present counts. Phones are numbered as the engine lists them."""

    state: State
    contrasts: Floats  # (context, phone, phone) how complementary, or 0 if not enough
    contexts: Floats  # (phone, level) P(level | phone)
    groups: list[list[int]]  # each phoneme's phones, the elsewhere one first
    ids: Ints  # each phoneme takes the id of its elsewhere phone


class TwoStage(Mixture):
    """Clusters sounds into phones with context withheld, then groups phones that never share a context.

    Stage one is the engine of `SingleStage`. Stage two follows Peperkamp et al. (2006), and reads the
    present counts whenever it is asked. Takes `seed`, `corpus_size` and `sensitivity` as `SingleStage` does.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> uvular = rng.random(4000) < 0.4
    >>> f1 = rng.normal(rng.choice([300, 800], 4000) + 150 * uvular, 25)
    >>> infant = TwoStage(seed=0)
    >>> infant.learn_many({"F1": f1}, context={"uvular": uvular})
    >>> infant.n_phones, infant.n_categories
    (4, 2)
    """

    kind = "two-stage"

    @property
    def n_phones(self) -> int:
        return len(self._seats()) if self.n_tokens else 0

    @property
    def phones(self) -> list[Category]:
        """The categories of stage one, in order of id. `events` are about these."""
        return (
            sorted(self._view("phones", super()._describe)[0], key=lambda phone: phone.id)
            if self.n_tokens
            else []
        )

    @property
    def groups(self) -> dict[int, tuple[int, ...]]:
        """Each phoneme's phones by id, the elsewhere one first."""
        if not self.n_tokens:
            return {}
        ids = super()._ids()
        return dict(
            sorted((int(ids[group[0]]), tuple(ids[group].tolist())) for group in self._analysis.groups)
        )

    def predict_phones_many(self, features: Frame, context: Frame | None = None) -> Ints:
        """The id of each token's likeliest phone."""
        return self.perceive_phones(Batch.of(features, context))[2]

    def perceive_phones(self, batch: Batch) -> tuple[Ints, Floats, Ints]:
        """What `perceive` gives, and each token's likeliest phone, in one pass."""
        found, phones = np.full((2, len(batch)), UNTRAINED)
        log_density = np.full(len(batch), -np.inf)
        for rows, features, cells in self._chunks(batch):
            shares, log_density[rows] = super()._classify(features, cells)
            phones[rows] = super()._ids()[shares.argmax(axis=1)]
            found[rows] = self._ids()[self._by_phoneme(shares).argmax(axis=1)]
        return found, log_density, phones

    @property
    def _analysis(self) -> Analysis:
        return self._view("analysis", self._analyse)

    @property
    def _settled(self) -> State:
        return self._analysis.state

    def _analyse(self) -> Analysis:
        seats = self._seats()
        parts = seats * layout.PARTS_PER_SEAT
        contrasts = np.zeros((len(self._vocabulary.kinds), len(seats), len(seats)))
        s = self._settle(contrasts)
        complementary = contrasts.max(axis=0, initial=0.0) > 0
        counts = s.tally[seats, :, layout.COUNT]
        groups = [[phone] for phone in range(len(seats))]
        if complementary.any():
            same_column = s.levels["column"][:, None] == s.levels["column"]
            counts = counts / (counts @ same_column + 1e-300)
            places = np.linalg.solve(np.linalg.cholesky(s.pooled), s.coef[parts, 0].T).T
            distance = ((places[:, None] - places) ** 2).sum(axis=2)
            groups = group_phones(complementary, distance, peculiarity(counts, s.parts["weight"][parts]))
            groups = [self._untagged_first(group, contrasts, counts) for group in groups]
        return Analysis(s, contrasts, counts, groups, s.seats["id"][seats[[group[0] for group in groups]]])

    def _untagged_first(self, group: list[int], contrasts: Floats, contexts: Floats) -> list[int]:
        """The elsewhere phone is the least peculiar, unless a tag that tells them apart is true of it."""
        deciding = {int(contrasts[:, a, b].argmax()) for a in group for b in group if a != b}
        tags = [
            n
            for n, level in enumerate(self._vocabulary.levels)
            if level.value is True and level.column in deciding
        ]
        return sorted(group, key=lambda phone: int((contexts[phone, tags] > 0.5).sum()))

    def _ids(self) -> Ints:
        return self._analysis.ids

    def _classify(self, features: Floats, cells: Floats) -> tuple[Floats, Floats]:
        shares, log_density = super()._classify(features, cells)
        return self._by_phoneme(shares), log_density

    def _by_phoneme(self, shares: Floats) -> Floats:
        summed = shares[:, [group[0] for group in self._analysis.groups]]
        for phoneme, group in enumerate(self._analysis.groups):
            for phone in group[1:]:
                summed[:, phoneme] += shares[:, phone]
        return summed

    def _describe(self) -> tuple[list[Category], list[Rule]]:
        phones, categories, rules = self._view("phones", super()._describe)[0], [], []
        for group in self._analysis.groups:
            weight = sum(phones[phone].weight for phone in group)
            form = replace(phones[group[0]], weight=weight)
            for number, allophone in enumerate(group[1:]):
                form, found = self._relate(form, phones, group[0], allophone)
                rules += [replace(rule, group=number) for rule in found]
            categories.append(form)
        return categories, rules

    def _relate(
        self, form: Category, phones: list[Category], base: int, allophone: int
    ) -> tuple[Category, list[Rule]]:
        """The rules that give an allophone, in the context that best tells it from the elsewhere phone."""
        s, contrasts, contexts = self._analysis[:3]
        j = int(contrasts[:, base, allophone].argmax())
        name, levels = self._vocabulary.contexts[j], self._vocabulary.levels_of(j)
        pair, d = self._seats()[[base, allophone]], len(form.mean)
        parts = pair * layout.PARTS_PER_SEAT
        heard = np.minimum(s.scatter[parts, d, d], s.parts["weight"][parts] * s.clock["distinct"])
        shift = s.coef[parts[1], 0] - s.coef[parts[0], 0]
        error = np.sqrt((1.0 / heard) @ s.cov[parts].diagonal(axis1=1, axis2=2))
        values = [
            self._vocabulary.levels[level].value
            for level in levels[1:]
            if phones[allophone].weight * contexts[allophone, level]
            > phones[base].weight * contexts[base, level]
        ]
        if self._vocabulary.kinds[name] == layout.NUMBER:
            sums = s.tally[pair][:, levels].sum(axis=1)
            here, there = sums[:, layout.NUMBER_SUM] / (sums[:, layout.RECENT] + 1e-300)
            if here == there:
                return form, []
            shift, error, values = shift / (there - here), error / abs(there - here), [None]
            at_average = np.array(list(form.mean.values())) + shift * (s.columns["mean"][j] - here)
            form = replace(form, mean=self._named(at_average))
        named = self._named(shift), self._named(error)
        return form, [Rule(form.id, name, value, *named) for value in values]
