"""Scoring new samples with a trained model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.matrices import Matrix, dense, membership, side_by_side
from phenotax.data.metadata import Metadata
from phenotax.data.table import Table, Tables
from phenotax.data.target import Target
from phenotax.errors import InputError
from phenotax.model.abundance_model import BLOCK_CELLS, AbundanceModel
from phenotax.model.covariates import read_covariates
from phenotax.model.explain import contributions
from phenotax.model.fitted import FittedModel
from phenotax.model.reference import Reference
from phenotax.model.shift.verdict import Verdict
from phenotax.model.table_model import Examined, TableModel
from phenotax.notices.notice import Notice, notes_of
from phenotax.taxa.names import short_name

FEATURES_NAMED = 5


class Flag(StrEnum):
    """Why a sample has no prediction, or one that is in doubt. Users' scripts rely on these words."""

    NONE = ""
    NO_READS = "no call: no reads"
    NO_VALUES = "no call: no values"
    FEW_TAXA = "no call: too few of the model's taxa"
    POOR_VALUES = "no call: values missing or out of range"
    UNLIKE = "unlike the training samples"
    DEPENDS_ON_MIX = "depends on the unknown class mix"
    LEVEL_UNKNOWN = "level not set by labels"


class Contribution(NamedTuple):
    """How far one feature moved a sample toward its prediction. `column` is its position in its table's model."""

    table: str
    column: int
    name: str
    size: float


class Explanation(NamedTuple):
    """The features that most favour a sample's prediction over the runner-up, and the reverse."""

    toward: tuple[Contribution, ...] = ()
    against: tuple[Contribution, ...] = ()


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a model makes of each sample. Every array has a row for each.

    Attributes:
        probabilities: Or the numbers. These and `predictions` mean nothing where `is_called` is false.
        used: (samples, tables), which tables each was scored from.
        by_genus: Which were scored by the model's genus model.
        percentiles: For a ready-made model, each one's place among the controls of its studies.
        explanations: If they were asked for.
        refusal: The reason, if the table matches too poorly for these predictions to be given out.
    """

    tables: Tables
    target: Target
    probabilities: np.ndarray
    predictions: np.ndarray
    coverage: np.ndarray
    flags: np.ndarray
    used: np.ndarray
    by_genus: np.ndarray
    percentiles: np.ndarray | None = None
    explanations: Sequence[Explanation] | None = None
    notices: tuple[Notice, ...] = ()
    refusal: Notice | None = None

    @property
    def is_called(self) -> np.ndarray:
        return np.asarray(self.used.any(axis=1))

    def accepted(self) -> "Predictions":
        """The same predictions, unless the table is refused."""
        if self.refusal:
            raise InputError(str(self.refusal))
        return self

    def in_spite_of_refusal(self) -> "Predictions":
        """The same predictions, all flagged if the table is refused."""
        if not self.refusal:
            return self
        flags = np.array([flag or Flag.UNLIKE for flag in self.flags], object)
        return replace(self, flags=flags, notices=(Notice("poor-match", refusal=self.refusal), *self.notices))

    def flag_texts(self) -> np.ndarray:
        """Each sample's flag as users see it, with any tables that it was scored without."""
        lacks = np.where(self.is_called, self.tables.lacking(self.used), "")
        parts = zip(self.flags, lacks, strict=True)
        return np.array(
            ["; ".join(filter(None, [flag, gap and f"scored without {gap}"])) for flag, gap in parts], object
        )

    def to_frame(self) -> pd.DataFrame:
        """The table that users get."""
        frame = pd.DataFrame(self.target.columns(self.probabilities, self.predictions))
        if self.percentiles is not None:
            frame["percentile"] = self.percentiles
        frame.loc[~self.is_called] = np.nan
        frame.insert(0, "sample_id", self.tables.samples)
        frame = frame.assign(coverage=self.coverage.round(3), flag=self.flag_texts())
        if len(self.tables) > 1:
            frame["lacks"] = self.tables.lacking(self.used)
        if self.explanations is not None:
            frame[["taxa_for", "taxa_against"]] = [
                list(map(self._listed, sides)) for sides in self.explanations
            ]
            frame.loc[~self.is_called, ["taxa_for", "taxa_against"]] = np.nan
        return frame

    def _listed(self, side: Sequence[Contribution]) -> str:
        names = (
            f"{contribution.name} [{contribution.table}]" if len(self.tables) > 1 else contribution.name
            for contribution in side
        )
        return "; ".join(
            f"{name} ({contribution.size:+.2g})" for name, contribution in zip(names, side, strict=True)
        )


def predict(
    model: FittedModel, tables: Tables, sheet: Metadata | None = None, explain: bool = False
) -> Predictions:
    """Score tables that were read as the training tables were. `sheet` has any covariates."""
    if not tables.present().any():
        raise InputError(f"{tables.first.source} has no sample with reads. Check the profiler's output.")
    by_genus = model.needs_genera(tables)
    if not by_genus.any():
        made = predict_with(model, tables, sheet, explain)
    elif by_genus.all():
        made = predict_with(model.by_genus(), tables, sheet, explain)
        made = replace(made, notices=(model.genus_notice(tables.first), *made.notices))
    else:
        made = _predict_apart(model, tables, by_genus, sheet, explain)
    return replace(made, by_genus=by_genus, notices=(*tables.notes, *made.notices, *model.card.notices))


def _predict_apart(
    model: FittedModel, tables: Tables, by_genus: np.ndarray, sheet: Metadata | None, explain: bool
) -> Predictions:
    """Score some samples by genus and the rest in full."""
    rows = [np.flatnonzero(~by_genus), np.flatnonzero(by_genus)]
    full = predict_with(model, tables.take(rows[0]), sheet, explain)
    genera = predict_with(model.by_genus(), tables.take(rows[1]), sheet, explain)
    order = np.argsort(np.concatenate(rows))
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(full, name), getattr(genera, name)])[order]
        for name in ("probabilities", "predictions", "coverage", "flags", "used", "percentiles")
        if getattr(full, name) is not None
    }
    explanations = [*(full.explanations or ()), *(genera.explanations or ())]
    # The larger part speaks for the table, so that a few odd samples can't have it flagged or refused.
    larger, smaller = (genera, full) if by_genus.mean() > 1 / 2 else (full, genera)
    notices = (
        *larger.notices,
        model.genus_notice(genera.tables.first, "by-genus/some"),
        *notes_of(smaller.notices),
    )
    return replace(
        larger,
        tables=tables,
        explanations=[explanations[i] for i in order] if explain else None,
        notices=notices,
        **arrays,
    )


def predict_with(
    model: FittedModel, tables: Tables, sheet: Metadata | None = None, explain: bool = False
) -> Predictions:
    """Score every sample with one model. A table that is too poor for a sample is taken as lacking."""
    reference = model.card.unadapted_reference
    examined = [_examine(part, tables[name], reference) for name, part in model.tables.items()]
    used = np.column_stack([~one.verdict.poor for one in examined])
    # A sample that no table suits gets no prediction, but an estimator must still give it logits.
    scored = used | ~used.any(axis=1, keepdims=True)
    profiles = side_by_side([_only(one.profiles, rows) for one, rows in zip(examined, scored.T, strict=True)])

    def logits_of(part: int, rows: np.ndarray) -> np.ndarray:
        if part < len(examined):
            return examined[part].logits[rows]
        assert model.weighting.joint
        blocks = np.array_split(rows, 1 + len(rows) * profiles.shape[1] // BLOCK_CELLS)
        return np.vstack([model.weighting.joint.logits(dense(profiles[block])) for block in blocks])

    logits = model.weighting.combine(scored, logits_of)
    notices = [notice for one in examined for notice in one.notices]
    if model.adjustment:
        covariates, codes = read_covariates(tables.first, sheet, model.adjustment.encoding)
        logits, notices = model.adjustment.apply(logits, covariates), notices + codes
    if is_guessed := bool(model.card.adapted and model.card.adapted.rests_on_guess):
        notices.append(Notice("level-unknown" if model.target.classes else "level-unknown/number"))

    probabilities = model.target.probabilities(logits)
    predictions = model.target.predict(probabilities, model.decision_weights)
    coverages = np.column_stack([one.verdict.coverage for one in examined])
    is_unusual = (np.column_stack([one.verdict.unusual for one in examined]) & used).any(axis=1)
    return Predictions(
        tables,
        model.target,
        probabilities,
        predictions,
        coverage=np.minimum(np.where(used, coverages, 1).min(axis=1), coverages.max(axis=1)),
        flags=_flags(model, tables, used, is_unusual, is_guessed),
        used=used,
        by_genus=np.zeros(len(used), bool),
        percentiles=reference.percentiles(probabilities[:, 1]) if reference else None,
        explanations=list(_explanations(model, profiles, logits, predictions)) if explain else None,
        notices=tuple(notices),
        refusal=next((one.refusal for one in examined if one.refusal), None),
    )


def _examine(part: TableModel, table: Table, reference: Reference | None) -> Examined:
    """`TableModel.examine`, also for a table that was not given."""
    if reference and isinstance(part, AbundanceModel):
        return part.examine_community(table, reference)
    if table.present().any():
        return part.examine(table)
    n = len(table.samples)
    profiles = np.zeros((n, len(part.features)), np.float32)
    return Examined(
        profiles, part.ensemble.logits(profiles), Verdict(np.zeros(n), np.ones(n, bool), {}, None, n)
    )


def _only(profiles: Matrix, chosen: np.ndarray) -> Matrix:
    """The profiles with zeros in all but the chosen rows."""
    rows = np.flatnonzero(chosen)
    return (
        profiles if chosen.all() else membership(rows, rows, (len(chosen),) * 2).astype(np.float32) @ profiles
    )


def _flags(
    model: FittedModel, tables: Tables, used: np.ndarray, is_unusual: np.ndarray, is_guessed: bool
) -> np.ndarray:
    present, of_reads = tables.present(), np.array([table.kind.is_relative for table in tables.values()])
    flags = np.empty(len(used), object)
    # Each flag overrules those before it.
    flags[:] = (
        (Flag.DEPENDS_ON_MIX if model.target.classes else Flag.LEVEL_UNKNOWN) if is_guessed else Flag.NONE
    )
    flags[is_unusual] = Flag.UNLIKE
    flags[~used.any(axis=1)] = Flag.POOR_VALUES
    flags[~used.any(axis=1) & present[:, of_reads].any(axis=1)] = Flag.FEW_TAXA
    flags[~present.any(axis=1)] = Flag.NO_READS if of_reads.any() else Flag.NO_VALUES
    return flags


def _explanations(
    model: FittedModel, profiles: Matrix, logits: np.ndarray, predictions: np.ndarray
) -> Iterator[Explanation]:
    features = [
        Contribution(name, j, short_name(feature, part.lineages[j]), 0.0)
        for name, part in model.tables.items()
        for j, feature in enumerate(part.features)
    ]
    for rows, block in contributions(model.fusion, profiles):
        block = model.adjustment.contributions(block) if model.adjustment else block
        for row, contribution in enumerate(block, rows.start):
            sizes = contribution @ model.target.toward(logits[row], predictions[row])
            order = np.argsort(-sizes, kind="stable")
            toward = (features[j]._replace(size=sizes[j]) for j in order[:FEATURES_NAMED] if sizes[j] > 0)
            against = (
                features[j]._replace(size=sizes[j]) for j in order[::-1][:FEATURES_NAMED] if sizes[j] < 0
            )
            yield Explanation(tuple(toward), tuple(against))
