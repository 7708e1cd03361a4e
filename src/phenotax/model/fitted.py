"""A trained model, and how it scores a new table."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.beside import lacking
from phenotax.data.scaling import Scaling
from phenotax.data.sheet import Sheet, align, column, note_codes, upright
from phenotax.data.table import ASSAY, TAXA, Matrix, Table, count_taxa
from phenotax.data.target import Classes, Target
from phenotax.errors import DOUBTS, NO_SIGNAL, Finding, InputError, some
from phenotax.model.covariates import Adjustment, Encoding, are_far_codes
from phenotax.model.explain import all_pushes
from phenotax.model.fusion import Fusion, Weighing
from phenotax.model.genera import BY_GENUS, is_finer, lacks_finer, some_by_genus
from phenotax.model.guard import Guard
from phenotax.model.guard.levels import LevelGuard
from phenotax.model.mix import Mix
from phenotax.model.predictors.support_vectors import SupportVectors
from phenotax.model.scored import Scored, score_levels, score_shares, score_tables
from phenotax.model.unsure import unsure_calls, unsure_findings
from phenotax.options import Values
from phenotax.taxa.matching import match
from phenotax.taxa.names import short_name
from phenotax.taxa.ranks import Lineage

TAXA_NAMED = 5
NO_READS, FEW_TAXA = "no call: no reads", "no call: too few of the model's taxa"
NO_VALUES, POOR_VALUES = "no call: no values", "no call: values missing or out of range"
UNLIKE = "unlike the training samples"
WITHOUT = "scored without "


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """Predicts a label from profiles.

    Attributes:
        target: What it predicts.
        features: The features it knows.
        lineages: One for each feature.
        rank: The rank its table was read at, if any.
        keep_host: Whether host reads were a feature.
        mix: The predictors.
        call_weights: It calls the class with the largest probability times this weight.
        typical: Each predictor's median input, which explanations start from.
        guard: What tells a poor match from a good one.
        adjustment: The covariates' part, if it has one.
        about: Its name, settings, cross-validated scores and provenance.
        usual: Its training samples' class shares, or their mean label. Format 1 lacks it.
        companion: The model of genera that scores tables which lack its finer features.
        name: What its table is called.
        scaling: What turns values that are no shares into levels.
        also: A model of each other table, of which only the features, scaling, mix and guard are used.
        weighing: How those tables' scores and its own become one.
    """

    target: Target
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    rank: str | None
    keep_host: bool
    mix: Mix
    call_weights: np.ndarray
    typical: tuple[np.ndarray, ...]
    guard: Guard | LevelGuard
    adjustment: Adjustment | None = None
    about: dict[str, Any] = field(default_factory=dict)
    usual: np.ndarray | None = None
    companion: "FittedModel | None" = None
    name: str = TAXA
    scaling: Scaling | None = None
    also: tuple["FittedModel", ...] = ()
    weighing: Weighing | None = None

    @property
    def kind(self) -> Values:
        """The kind of values that its own table holds."""
        if not self.scaling:
            return "shares"
        return "transformed" if self.scaling.reference is None else "intensities"

    @property
    def share_guard(self) -> Guard:
        """The guard of a model of shares."""
        assert isinstance(self.guard, Guard)
        return self.guard

    @property
    def each(self) -> tuple["FittedModel", ...]:
        """The model of each of its tables."""
        return (replace(self, also=(), weighing=None), *self.also) if self.also else (self,)

    @property
    def scorer(self) -> Mix | Fusion:
        """What scores all its tables."""
        if not self.weighing:
            return self.mix
        return Fusion(
            tuple(m.mix for m in self.each), tuple(len(m.features) for m in self.each), self.weighing
        )

    def scored_by(self, scorer: Mix | Fusion) -> "FittedModel":
        """The same model with another `scorer` of the same features."""
        if isinstance(scorer, Mix):
            return replace(self, mix=scorer)
        also = tuple(replace(model, mix=mix) for model, mix in zip(self.also, scorer.mixes[1:], strict=True))
        return replace(self, mix=scorer.mixes[0], also=also, weighing=scorer.weighing)

    @property
    def training(self) -> dict[str, Any]:
        """What its file says of its training, before any adapting."""
        return self.about.get("origin", self.about)

    @property
    def doubts(self) -> dict[str, str]:
        """The code and meaning of each doubt that its training raised, gravest first."""
        raised = self.about.get("findings", ())
        return {code: text for code, text in (NO_SIGNAL | DOUBTS).items() if code in raised}

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those doubts, which hold for its predictions too."""
        advice = "Read its report before relying on these calls."
        return tuple(
            Finding(code, f"The model's training found that {text}. {advice}")
            for code, text in self.doubts.items()
        )

    @property
    def holds_profiles(self) -> bool:
        """Whether training profiles could be recovered from the model."""
        mixes = [self.mix] if isinstance(scorer := self.scorer, Mix) else [mix for mix, _ in scorer.parts()]
        return any(isinstance(member.predictor, SupportVectors) for mix in mixes for member in mix.members)

    def find(self, table: Table) -> np.ndarray:
        """The position of each of a table's features among the model's, or -1."""
        return match(
            self.features, self.lineages, self.rank, zip(table.features, table.lineages, strict=True)
        )

    def scorers(self, table: Table) -> list[tuple["FittedModel", np.ndarray]]:
        """This model and its companion, each with the rows that it scores, if any. The one with more comes first.

        A sample's own taxa decide, so it has the same model in any company.
        """
        rows = np.arange(len(table.samples))
        if not self.companion:
            return [(self, rows)]
        found, present = self.find(table), table.values > 0
        shared = np.array([j >= 0 and is_finer(self.features[j], self.lineages[j]) for j in found])
        by_genus = count_taxa(present[:, shared]) < 3 / 4 * count_taxa(present)
        if by_genus.any():  # Most tables are spared a second matching.
            coarse = (found < 0) & ~np.array(list(map(is_finer, table.features, table.lineages)))
            by_genus &= lacks_finer(present, shared, coarse, self.companion.find(table))
        # A sample with no reads gets no call from either, so it goes with the majority.
        is_mostly = 2 * by_genus.sum() > (has_reads := table.present()).sum()
        by_genus[~has_reads] = is_mostly
        about = {name: value for name, value in self.about.items() if name not in ("scores", "intervals")}
        companion = replace(self.companion, about=about | {"model": "genus companion", "settings": {}})
        both = [(self, rows[~by_genus]), (companion, rows[by_genus])]
        return [(model, own) for model, own in (both[::-1] if is_mostly else both) if len(own)]

    def for_table(self, table: Table) -> "FittedModel":
        """The model that scores most of a table's samples: this one or its companion."""
        return self.scorers(table)[0][0]

    def predict(
        self, table: Table, sheet: Sheet | None = None, explain: bool = False, guarded: bool = True
    ) -> pd.DataFrame:
        """A row for each sample of a table that was read as the training table was. `sheet` has any covariates."""
        (model, rows), *rest = self.scorers(table)
        if not rest:
            return model._predict(table if model is self else table.noting(BY_GENUS), sheet, explain, guarded)
        other, its_rows = rest[0]
        # The larger part speaks for the table, so that a few odd samples can't have it refused.
        most = model._predict(table.take(rows), sheet, explain, guarded)
        few = other._predict(replace(table.take(its_rows), notes=()), sheet, explain, guarded=False)
        frame = pd.concat([most.set_axis(rows), few.set_axis(its_rows)]).sort_index().reset_index(drop=True)
        by_genus = some_by_genus([table.samples[i] for i in (its_rows if model is self else rows)])
        notes = dict.fromkeys([*most.attrs["notes"], by_genus, *few.attrs["notes"]])
        frame.attrs = {"notes": list(notes), "findings": most.attrs["findings"]}
        return frame

    def _predict(self, table: Table, sheet: Sheet | None, explain: bool, guarded: bool) -> pd.DataFrame:
        shares, scores, verdict, notes, findings, used = self.score(table, guarded)
        coverage, poor, unusual = verdict.coverage, verdict.poor, verdict.unusual
        if self.adjustment:
            covariates, codes = read_covariates(table, sheet, self.adjustment.encoding)
            scores, notes = self.adjustment.apply(scores, covariates), (*notes, *codes)
        answers = self.target.answers(scores)
        calls = self.target.call(answers, self.call_weights)
        frame = pd.DataFrame(self.target.columns(answers, calls))
        frame.loc[poor] = np.nan
        unsure, doubt = unsure_calls(self.about, self.target, answers, calls)
        findings += unsure_findings(self.about, self.target, int((unsure & ~poor).sum()))
        of_shares = [one for one in table.each if one.kind == "shares"]
        has_reads = np.any([one.present() for one in of_shares], axis=0)
        no_calls = NO_READS if of_shares else NO_VALUES, np.where(has_reads, FEW_TAXA, POOR_VALUES)
        frame["coverage"] = coverage.round(3)
        frame["flag"] = np.select(
            [~table.present_in_any(), poor, unusual, unsure],
            [*no_calls, UNLIKE, doubt],
            "",
        )
        if used is not None:
            frame["lacks"] = lacks = lacking([model.name for model in self.each], used)
            marked = np.where(frame["flag"] == "", "", frame["flag"] + "; ") + (WITHOUT + lacks)
            frame["flag"] = np.where(poor | (lacks == ""), frame["flag"], marked)
        if explain:
            frame[["taxa_for", "taxa_against"]] = self._name_pushes(shares, scores, calls)
            frame.loc[poor, ["taxa_for", "taxa_against"]] = np.nan
        frame.insert(0, "sample_id", table.samples)
        frame.attrs["notes"] = [*(note for one in table.each for note in one.notes), *notes]
        frame.attrs["findings"] = list(map(asdict, (*findings, *self.findings)))
        return frame

    def score(self, table: Table, guarded: bool = True) -> Scored:
        """Match a table's features to the model's and score its samples, refusing a poor match if `guarded`."""
        if self.also:
            return score_tables(self, table, guarded)
        return (score_levels if self.scaling else score_shares)(self, table, guarded)

    def resembles_training(self, table: Table) -> bool:
        """Whether a table seems to be the training samples, or most of them, so that its scores validate nothing."""
        if table.format == ASSAY:
            return False
        if self.also:
            return any(
                model.resembles_training(one) for model, one in zip(self.each, table.each, strict=True)
            )
        if not len(rows := np.flatnonzero(table.present())):
            return False
        if self.scaling and self.kind == "transformed" and _was_centred(self.scaling, self.guard.samples):
            return False
        model = self.for_table(table)
        return model.guard.resembles_training(model.score(table, guarded=False).shares[rows])

    def _name_pushes(self, shares: Matrix, scores: np.ndarray, calls: np.ndarray) -> list[list[str]]:
        """For each sample, the taxa that most favour its call over the runner-up, and the reverse."""
        named, names = [], self.feature_names()
        joint = [self.weighing.typical] if self.weighing and self.weighing.joint else []
        for rows, block in all_pushes(self.scorer, (*(model.typical for model in self.each), *joint), shares):
            block = self.adjustment.pushes(block) if self.adjustment else block
            for row, push in enumerate(block, rows.start):
                toward = push[:, 0]
                if isinstance(self.target, Classes):
                    rival = next(c for c in np.argsort(-scores[row]) if c != calls[row])
                    toward = push[:, calls[row]] - push[:, rival]
                order = np.argsort(-toward, kind="stable")
                helping = [j for j in order[:TAXA_NAMED] if toward[j] > 0]
                opposing = [j for j in order[::-1][:TAXA_NAMED] if toward[j] < 0]
                named.append(
                    [
                        "; ".join(f"{names[j]} ({toward[j]:+.2g})" for j in side)
                        for side in (helping, opposing)
                    ]
                )
        return named

    def feature_names(self) -> list[str]:
        """The short name of every table's features, with its table's if there are several."""
        return [
            short_name(feature, lineage) + (f" [{model.name}]" if self.also else "")
            for model in self.each
            for feature, lineage in zip(model.features, model.lineages, strict=True)
        ]


def _was_centred(scaling: Scaling, samples: int) -> bool:
    """Whether the training means were as near zero as z-scores' are. Every cohort's z-scores have those means."""
    return bool(np.mean((scaling.centre / scaling.spread) ** 2) < 4 / samples)


def read_covariates(table: Table, sheet: Sheet | None, encoding: Encoding) -> tuple[pd.DataFrame, list[str]]:
    """The samples' covariates, and a note on any numbers that were taken as missing."""
    if sheet is None:
        raise InputError(
            f"The model uses the covariates {some(encoding.columns)}. Give them with --metadata."
        )
    known = [level for _, levels in encoding.text for level in levels]
    frame, _ = align(sheet, table.samples, known, table.id_heading)
    if absent := [sample for sample in table.samples if sample not in frame.index]:
        raise InputError(f"{sheet.source} lacks {some(absent)}, whose covariates the model needs. Add them.")
    headings = [column(frame, name, "--metadata") for name in encoding.columns]
    frame = frame[headings].set_axis(encoding.columns, axis=1)
    encoding.check(frame, sheet.source)
    for (name, mean, deviation), heading in zip(encoding.numeric, headings, strict=False):
        # Only the other rows make these look like codes, so a sample by itself would get another answer.
        codes = pd.Series(sorted(upright(sheet, table.samples).codes(heading)), dtype=object)
        if len(unsure := codes[~are_far_codes(codes, mean, deviation)]):
            raise InputError(
                f"{sheet.source}: {unsure.iloc[0]!r} in {name!r} may be an amount, or a code for a missing one. Leave"
                " such cells blank if they are missing, or else add a #q2:missing row that says blank."
            )
    return frame, note_codes(upright(sheet, table.samples), headings)
