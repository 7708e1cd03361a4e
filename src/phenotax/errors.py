"""What phenotax tells a user: errors that stop a run, and findings that qualify its result."""

from collections.abc import Iterable
from dataclasses import dataclass


class InputError(ValueError):
    """Input or options that can't be used. The message names the cause and what to do."""


@dataclass(frozen=True)
class Finding:
    """Something about a result that a researcher should act on. Scripts may rely on `code`."""

    code: str
    message: str


def some(names: Iterable[object], most: int = 4) -> str:
    """Quote the first few names and count the rest, so that a message stays short."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text if len(text) <= 80 else "…" + text[-79:]) for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def counted(number: int, noun: str) -> str:
    """'1 sample' or '2 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
