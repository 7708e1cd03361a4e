"""What phenotax tells a user: errors that stop a run, and findings that qualify its result."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

OUT_OF_MEMORY = "Out of memory. Try fewer --jobs, or a higher --rank."
# How the loader, threads and XLA say that they found no memory, none of which raises MemoryError.
_NO_MEMORY = re.compile(
    "failed to map segment|cannot allocate|bad_alloc|can't start new thread|RESOURCE_EXHAUSTED|without exception set",
    re.IGNORECASE,
)


class InputError(ValueError):
    """Input or options that can't be used. The message names the cause and what to do."""


@dataclass(frozen=True)
class Finding:
    """Something about a result that a researcher should act on. Scripts may rely on `code`."""

    code: str
    message: str


# What each kind of finding means for a score, gravest first. A model file keeps only the codes.
NO_SIGNAL = {
    "chance": "its score can't be told from chance",
    "permutation": "shuffled labels often score as well",
}
COVARIATES_ONLY = "covariates-only"
DOUBTS = {
    COVARIATES_ONLY: "only the covariates beat chance",
    "doubtful-feature": "one feature alone gives the label away",
    "splits-leak": "the given splits may inflate the score",
    "inseparable": "a metadata column can't be told from the label",
    "splits-mix-studies": "the given splits mix studies",
    "studies-mixed": "the studies could not be held out",
    "near-neighbours": "the score depends on samples that are very alike",
    "other-grouping": "the score falls with another grouping of the samples",
    "subject-missing": "many samples had no subject, which may inflate the score",
    "repeated-samples": "repeated samples may inflate the score",
    "depth-confounder": "sequencing depth may explain some or all of this",
    "confounder": "a confounder may explain some or all of this",
}


def is_out_of_memory(error: Exception) -> bool:
    """Whether an error comes from a lack of memory, whichever library raised it."""
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


def is_at_chance(findings: Iterable[Finding]) -> bool:
    """Whether any of these says that there is no signal."""
    return any(finding.code in NO_SIGNAL for finding in findings)


def has_telling_taxa(findings: Iterable[Finding]) -> bool:
    """Whether a model's leading taxa are more than the luckiest."""
    return not any(finding.code in (*NO_SIGNAL, COVARIATES_ONLY) for finding in findings)


def some(names: Iterable[object], most: int = 4) -> str:
    """Quote the first few names and count the rest, so that a message stays short."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text if len(text) <= 80 else "…" + text[-79:]) for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def counted(number: int, noun: str) -> str:
    """'1 sample' or '2 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
