"""Ready-made models: where they are, and what their cards say beyond an ordinary model's."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from phenotax.errors import InputError
from phenotax.files import StrPath

PREFIX = "public:"
FOLDER = Path(__file__).parents[1] / "public"
PERCENTILES = np.arange(0, 101, 2)


@dataclass(frozen=True)
class StudyScore:
    """A study that was `held out` of the training studies in its turn, or an `outside` one that never trained it."""

    study: str
    test: Literal["held out", "outside"]
    sequencing: Literal["shotgun", "16S"]
    samples: int
    auc: float


@dataclass(frozen=True)
class Reference:
    """What a user needs to know of a model that someone else trained.

    Attributes:
        case: What its cases have.
        population: Whose samples it is for.
        reacts_to: For other conditions, the mean AUC against the other people of their own studies.
        controls: The probability of a case at each of `PERCENTILES`, among controls of studies that were held out.
    """

    name: str
    case: str
    population: str
    credit: str
    studies: list[StudyScore]
    reacts_to: dict[str, float]
    controls: list[float]

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> "Reference":
        return replace(cls(**plain), studies=[StudyScore(**study) for study in plain["studies"]])

    def percentiles(self, probabilities: np.ndarray) -> np.ndarray:
        """The percentage of those controls who score lower than each sample."""
        return np.interp(probabilities, self.controls, PERCENTILES).round()

    def groups(self) -> dict[tuple[str, str], list[StudyScore]]:
        """The studies by their kind of test and of sequencing."""
        groups: dict[tuple[str, str], list[StudyScore]] = {}
        for study in self.studies:
            groups.setdefault((study.test, study.sequencing), []).append(study)
        return groups


def mean_auc(studies: list[StudyScore]) -> float:
    return float(np.mean([study.auc for study in studies]))


def public_names() -> list[str]:
    return sorted(PREFIX + path.stem for path in FOLDER.glob("*.phenotax"))


def is_public(name: StrPath) -> bool:
    return str(name).lower().startswith(PREFIX)


def model_path(name: StrPath) -> Path:
    """The file behind a ready-made model's name, or else the file that was named."""
    if not is_public(name):
        return Path(name)
    if (known := str(name).lower()) not in public_names():
        raise InputError(f"There is no ready-made model {name}. There are {', '.join(public_names())}.")
    return FOLDER / f"{known.removeprefix(PREFIX)}.phenotax"
