"""The errors that stop a run, and how their messages name things."""

import re
from collections.abc import Iterable

OUT_OF_MEMORY = "Out of memory. Try fewer --jobs, or a higher --rank."
# How the loader, threads and XLA say that they found no memory, none of which raises MemoryError.
_NO_MEMORY = re.compile(
    "failed to map segment|cannot allocate|bad_alloc|can't start new thread|RESOURCE_EXHAUSTED|without exception set",
    re.IGNORECASE,
)


class InputError(ValueError):
    """Input or options that can't be used. The message names the cause and what to do.

    Attributes:
        file: The input that it is about, if it is about one.
    """

    file: str | None = None


def is_out_of_memory(error: Exception) -> bool:
    """Whether an error comes from a lack of memory, whichever library raised it."""
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


def some(names: Iterable[object], maximum: int = 4) -> str:
    """Quote the first few names and count the rest, so that a message stays short."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text if len(text) <= 80 else "…" + text[-79:]) for text in texts[:maximum])
    return shown if len(texts) <= maximum else f"{shown} and {len(texts) - maximum:,} more"


def counted(number: int, noun: str) -> str:
    """'1 sample' or '2 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
