"""A notice, and the registry that words each kind."""

from collections.abc import Iterable
from typing import Any

from phenotax.notices import of_cohorts, of_models, of_reading, of_scores
from phenotax.notices.wording import Gravity, Wording, Writer

# A key is a code, or a code and one of its variants, as in 'left-out/no-label'. Findings of one gravity stand in the
# order in which a verdict would name them.
REGISTRY: dict[str, Wording] = (
    of_reading.WORDINGS | of_scores.WORDINGS | of_cohorts.WORDINGS | of_models.WORDINGS
)


class Notice:
    """A key of the registry, with the values that its sentence needs. A value may be another notice."""

    def __init__(self, key: str, **values: Any) -> None:
        self.key, self.values = key, values

    @property
    def code(self) -> str:
        """What scripts may rely on. A notice that repeats another from elsewhere keeps its `original` code."""
        return self.values.get("original") or self.key.partition("/")[0]

    @property
    def wording(self) -> Wording:
        return REGISTRY[self.key]

    @property
    def gravity(self) -> Gravity:
        return self.wording.gravity

    @property
    def brief(self) -> str:
        return Writer(shared=False).format(self.wording.brief, **self.values)

    def text(self, shared: bool = False) -> str:
        """Its sentences. Those for a file that gets `shared` name no sample."""
        return Writer(shared).format(self.wording.text, **self.values)

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "message": self.text()}

    def having(self, **values: Any) -> "Notice":
        """The same notice with some other values."""
        return Notice(self.key, **self.values | values)

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Notice({self.key!r}, **{self.values!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notice) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))


def notes_of(notices: Iterable[Notice]) -> list[Notice]:
    """Each note once."""
    return list(dict.fromkeys(notice for notice in notices if notice.gravity is Gravity.NOTE))


def findings_of(notices: Iterable[Notice]) -> list[Notice]:
    return [notice for notice in notices if notice.gravity > Gravity.NOTE]


def is_at_chance(notices: Iterable[Notice]) -> bool:
    return any(notice.gravity is Gravity.NO_SIGNAL for notice in notices)


def has_telling_taxa(notices: Iterable[Notice]) -> bool:
    """Whether a model's leading taxa are more than the luckiest."""
    return not any(
        notice.gravity is Gravity.NO_SIGNAL or notice.code == "covariates-only" for notice in notices
    )


def doubts(codes: Iterable[str]) -> dict[str, str]:
    """What each of these codes means for a score, gravest first. Codes that cast no doubt are left out."""
    raised = set(codes)
    kinds = ((key.partition("/")[0], wording) for key, wording in REGISTRY.items())
    grave = [
        (code, one) for code, one in kinds if code in raised and one.gravity >= Gravity.DOUBT and one.brief
    ]
    return {code: one.brief for code, one in sorted(grave, key=lambda pair: -pair[1].gravity)}


def left_out(reason: str, samples: Iterable[str], **values: Any) -> tuple[Notice, ...]:
    """The notice of a step that left out these samples, if there are any."""
    samples = list(samples)
    return (Notice(f"left-out/{reason}", samples=samples, **values),) if samples else ()
