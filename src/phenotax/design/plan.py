"""A list of splits, however they were made."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.errors import InputError, counted, some
from phenotax.notices.notice import Notice

ROLES = ("train", "test", "validation")


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of the samples that one model is trained on, tested on and, optionally, tuned on."""

    name: str
    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """Splits, with a phrase that describes them and what the user should know of them."""

    splits: tuple[Split, ...]
    description: str
    notices: tuple[Notice, ...] = ()

    def leak(self, groups: np.ndarray) -> float:
        """The share of test samples whose group also has a sample that their model is trained or tuned on."""
        leaked = []
        for split in self.splits:
            seen = split.train if split.validation is None else np.append(split.train, split.validation)
            leaked.append(np.isin(groups[split.test], groups[seen]))
        return float(np.concatenate(leaked).mean())

    def to_frame(self, samples: Sequence[str]) -> pd.DataFrame:
        """The form of splits.tsv: `sample_id`, then each split's roles, blank where a sample is unused."""
        roles = np.full((len(samples), len(self.splits)), "", object)
        for number, split in enumerate(self.splits):
            for role in ROLES:
                if (rows := getattr(split, role)) is not None:
                    roles[rows, number] = role
        frame = pd.DataFrame(roles, columns=[split.name for split in self.splits])
        frame.insert(0, "sample_id", list(samples))
        return frame


def check_training(cohort: Cohort, splits: Sequence[Split], remedy: str) -> tuple[Notice, ...]:
    """Refuse splits that leave too little to learn from, and report those that test a class they can't learn."""
    lacking = {split.name: names for split in splits if (names := _unlearned(cohort, split, remedy))}
    if not lacking:
        return ()
    classes = sorted({name for names in lacking.values() for name in names})
    return (Notice("class-not-trained", classes=classes, splits=list(lacking)),)


def _unlearned(cohort: Cohort, split: Split, remedy: str) -> list[str]:
    if len(split.train) < 2:
        raise InputError(
            f"Split {split.name!r} has {counted(len(split.train), 'sample')} to train on. {remedy}"
        )
    target, seen = cohort.target, cohort.target.seen(cohort.y[split.train])
    absent = np.setdiff1d(np.arange(target.outputs), seen)
    if len(absent) and len(seen) < 2:
        raise InputError(
            f"Split {split.name!r} has no training sample of class {some(target.decode(absent))}. {remedy}"
        )
    return list(target.decode(absent[np.isin(absent, cohort.y[split.test])]))
