"""Which sentences and tables a page is made of."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from phenotax.report.focus import Focus
from phenotax.report.pieces import Listing
from phenotax.report.text import answer
from phenotax.report.text.methods import methods
from phenotax.report.text.tables import tables


class Text(NamedTuple):
    """The parts of a page that depend on the kind of run.

    Attributes:
        context: Sentences to go under the headline scores.
        methods: Given the names of the figures, the paragraphs and their references.
        source: A sentence on where the predictions come from.
    """

    verdict: Callable[[Focus], str]
    context: Callable[[Focus], list[str]]
    tables: Callable[[Focus], Iterator[Listing]]
    methods: Callable[[Focus, set[str]], tuple[list[str], list[str]]]
    source: str


TRAINING = Text(
    answer.verdict,
    answer.ranking,
    tables,
    methods,
    "Each prediction comes from a model that had not seen the sample.",
)
