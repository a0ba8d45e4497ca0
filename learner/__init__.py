"""Online learners of vowel categories and context shifts."""

from vowelstream.learner.base import Learner
from vowelstream.learner.batch import Batch
from vowelstream.learner.catalogue import LEARNERS, create
from vowelstream.learner.knowledge import Category, Event, Rule
from vowelstream.learner.mixture import Mixture
from vowelstream.learner.ome import OME
from vowelstream.learner.pooled import Pooled
from vowelstream.learner.single_stage import SingleStage
from vowelstream.learner.storage import from_bytes
from vowelstream.learner.supervised import Supervised
from vowelstream.learner.two_stage import TwoStage
from vowelstream.learner.wording import describe_rules

__all__ = [
    "LEARNERS",
    "OME",
    "Batch",
    "Category",
    "Event",
    "Learner",
    "Mixture",
    "Pooled",
    "Rule",
    "SingleStage",
    "Supervised",
    "TwoStage",
    "create",
    "describe_rules",
    "from_bytes",
]
