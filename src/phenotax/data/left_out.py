"""Keeping count of the samples that each step leaves out."""

from collections.abc import Iterable
from typing import NamedTuple

from phenotax.errors import counted, some


class LeftOut(NamedTuple):
    """The samples that one step left out. The reason reads on from '12 samples'."""

    reason: str
    samples: tuple[str, ...]

    @property
    def note(self) -> str:
        return f"Left out {counted(len(self.samples), 'sample')} {self.reason}: {some(self.samples)}."


def left_out(reason: str, samples: Iterable[str]) -> tuple[LeftOut, ...]:
    """The step, if it left anyone out."""
    step = LeftOut(reason, tuple(samples))
    return (step,) if step.samples else ()
