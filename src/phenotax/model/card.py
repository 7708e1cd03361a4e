"""What a model says of itself: how it was made, and how it scored. It names no sample and no file."""

from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from phenotax.model.gap import Usual
from phenotax.model.reference import Reference
from phenotax.notices.notice import Notice, doubts
from phenotax.options import PANEL

# These still hold once a model is adapted. The rest describe its origin.
STILL_TRUE = (
    "model",
    "settings",
    "simulated",
    "findings",
    "set_aside",
    "kept_features",
    "wanted_specificity",
    "reference",
    "ahead",
)


@dataclass(frozen=True)
class Adaptation:
    """How a model was adapted to one laboratory.

    Attributes:
        labelled: How many samples had a label, in each class if there are classes.
        assumed: What was assumed of the others, in words.
        rests_on_guess: Whether a guess did more than the labels to set the level of the predictions.
        class_mix: The class shares under which the probabilities hold.
    """

    date: str
    phenotax: str
    samples: int
    labelled: dict[str, int] | int
    assumed: str
    rests_on_guess: bool = False
    class_mix: dict[str, float] | None = None
    unit: str | None = None

    @property
    def labels(self) -> int:
        return sum(self.labelled.values()) if isinstance(self.labelled, dict) else self.labelled


@dataclass(frozen=True)
class Card:
    """The record of a model's training. An estimator's has only its name and settings, and older files lack some.

    Attributes:
        scores, intervals: Each metric in cross-validation.
        held_out: The held-out predictions in a few wide bands, as `scoring.bands` gives them.
        findings: The codes of the findings, whose text could name samples.
        set_aside, kept_features: The rows or columns that were taken for metadata, and those that the user kept.
        profiler: The tool that wrote the training profiles, if their format showed it.
        reference: Only a ready-made model has one.
        ahead: How many samples later the label that it predicts is, if it is not the sample's own.
        usual: For a number, its held-out predictions at each true value.
    """

    model: str = "model"
    settings: dict[str, Any] = field(default_factory=dict)
    samples: int | None = None
    subjects: int | None = None
    unit: str | None = None
    profiler: str | None = None
    validation: str | None = None
    seed: int | None = None
    simulated: bool = False
    versions: dict[str, str] | None = None
    wanted_specificity: float | None = None
    trained: str | None = None
    intervals: dict[str, list[float]] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    class_sizes: list[int] = field(default_factory=list)
    studies: int = 0
    held_out: dict[str, Any] | None = None
    findings: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    kept_features: list[str] = field(default_factory=list)
    relabel: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    reference: Reference | None = None
    ahead: int | None = None
    usual: Usual | None = None
    adapted: Adaptation | None = None

    @property
    def is_panel(self) -> bool:
        return self.model == PANEL

    @property
    def unadapted_reference(self) -> Reference | None:
        """Its `reference`, if it is a ready-made model that no laboratory has made its own."""
        return None if self.adapted else self.reference

    @property
    def doubts(self) -> dict[str, str]:
        """The code and meaning of each doubt that its training raised, gravest first."""
        return doubts(self.findings)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What qualifies its every prediction."""
        notices = [Notice("trained", original=code, doubt=doubt) for code, doubt in self.doubts.items()]
        if reference := self.unadapted_reference:
            notices.append(Notice("not-adapted", name=reference.name, population=reference.population))
        return tuple(notices)

    def to_dict(self) -> dict[str, Any]:
        """As users and the model file have it. An adapted model's scores are not its own, so they go under `origin`."""
        plain = asdict(self)
        if not (adapted := plain.pop("adapted")):
            return plain
        still_true = {name: plain.pop(name) for name in STILL_TRUE}
        return still_true | {"unit": adapted.pop("unit"), "adapted": adapted, "origin": plain}

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> "Card":
        """The reverse of `to_dict`."""
        entries = deepcopy(plain | plain.get("origin", {}))
        if "adapted" in plain:
            entries["adapted"] = Adaptation(**entries["adapted"], unit=plain["unit"])
        if plain.get("reference"):
            entries["reference"] = Reference.from_dict(entries["reference"])
        if entries.get("usual"):
            entries["usual"] = Usual(**entries["usual"])
        return cls(**{one.name: entries[one.name] for one in fields(cls) if one.name in entries})
