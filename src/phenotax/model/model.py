"""A trained model, and how it scores a new table."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from phenotax import metadata as sheets
from phenotax.covariates import Encoding
from phenotax.errors import InputError, some
from phenotax.files import StrPath
from phenotax.formats import read_metadata, read_table
from phenotax.matching import match, reading_rank
from phenotax.model import archive, calls
from phenotax.model.adjustment import Adjustment
from phenotax.model.explain import pushes
from phenotax.model.guard import Guard, Verdict
from phenotax.model.mix import Mix
from phenotax.model.support_vectors import SupportVectors
from phenotax.table import Matrix, Table, dense
from phenotax.taxonomy import Lineage, short_name
from phenotax.version import __version__

# The file holds a Model and its parts, field by field. CONTRIBUTING.md has the steps for changing one.
FORMAT = 1
# Cells scored at once, so that a large sparse table is never dense.
BLOCK_CELLS = 600_000
TAXA_NAMED = 5


class Scored(NamedTuple):
    """A table's shares of a model's features, with each sample's scores and the guard's verdict."""

    shares: Matrix
    scores: np.ndarray
    verdict: Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts a label from profiles.

    Attributes:
        label: What it predicts.
        classes: Empty for a numeric label. Of two, the second is the positive one.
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
    """

    label: str
    classes: tuple[str, ...]
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    rank: str | None
    keep_host: bool
    mix: Mix
    call_weights: np.ndarray
    typical: tuple[np.ndarray, ...]
    guard: Guard
    adjustment: Adjustment | None = None
    about: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return (
            f"<phenotax {self.about.get('model')} model of {self.label!r} on {len(self.features):,} features>"
        )

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which the positive one is called."""
        return calls.threshold(self.call_weights)

    @property
    def holds_profiles(self) -> bool:
        """Whether training profiles could be recovered from the model."""
        return any(isinstance(member.predictor, SupportVectors) for member in self.mix.members)

    def predict(
        self, table: Any, metadata: Any = None, *, explain: bool = False, **reading: Any
    ) -> pd.DataFrame:
        """Score each sample of a table.

        Args:
            table: Anything that `read_table` takes, with its options in `reading`.
            metadata: The samples' covariates, if the model has any.
            explain: Add `taxa_for` and `taxa_against`, the taxa that pushed each call most.

        Returns:
            `sample_id`, `predicted`, `p_<class>` for each class, `coverage` and `flag`. A sample that
            matches too poorly has no prediction, and its flag says why.

        Raises:
            InputError: If the table as a whole matches poorly.
        """
        table = self.read(table, **reading)
        shares, scores, (coverage, poor, unusual) = self.score(table)
        if self.adjustment:
            scores = self.adjustment.apply(
                scores, self._covariates(table, metadata, self.adjustment.encoding)
            )
        values = calls.answers(scores)
        called = calls.call(values, self.call_weights)
        frame = calls.answer_frame(values, called, self.classes)
        if explain:
            frame[["taxa_for", "taxa_against"]] = self._name_pushes(shares, scores, called)
        frame = frame.mask(pd.Series(poor), axis=0)
        frame.insert(0, "sample_id", table.samples)
        flags = ["no call: no reads", "no call: too few of the model's taxa", "unlike the training samples"]
        position = 2 + len(self.classes)
        frame.insert(position, "coverage", coverage.round(3))
        frame.insert(position + 1, "flag", np.select([table.totals() == 0, poor, unusual], flags, ""))
        return frame

    def read(self, table: Any, **reading: Any) -> Table:
        """Read a table as the training table was read."""
        rank = reading_rank(self.features, self.lineages, self.rank)
        own: dict[str, Any] = {"rank": rank, "keep_host": self.keep_host, "feature_hint": self.features}
        return read_table(table, **own | {name: value for name, value in reading.items() if value})

    def score(self, table: Table, guarded: bool = True) -> Scored:
        """Match a table's features to the model's and score its samples, refusing a poor match if `guarded`."""
        mapping = match(self.features, self.lineages, self.rank, table).astype(np.float32)
        shares = table.shares() @ mapping
        step = 1 + BLOCK_CELLS // len(self.features)

        def score_block(start: int) -> tuple[np.ndarray, ...]:
            block = dense(shares[start : start + step])
            return self.mix.scores(block), *self.guard.judge(block)

        parts = [score_block(0)]
        if shares.shape[0] > step:
            with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
                parts += pool.map(score_block, range(step, shares.shape[0], step))
        scores, *judged = (np.concatenate(part) for part in zip(*parts, strict=True))
        scored = Scored(shares, scores, Verdict(*judged))
        if guarded:
            self._refuse_poor_match(table, scored, named=mapping.nnz)
        return scored

    def save(self, path: StrPath, *, keep_support_vectors: bool = False) -> None:
        """Write the model file. A model that holds training profiles needs `keep_support_vectors`."""
        if self.holds_profiles and not keep_support_vectors:
            raise InputError(
                "An svm's support vectors are training profiles, which can identify their donors. "
                "To save it all the same, pass --keep-support-vectors (keep_support_vectors=True)."
            )
        archive.write(path, {"format": FORMAT, "phenotax": __version__}, self)

    def _refuse_poor_match(self, table: Table, scored: Scored, named: int) -> None:
        """`named` counts the table's features whose names the model knows."""
        rows = np.flatnonzero(table.totals())
        if not len(rows):
            raise InputError(f"{table.source} has no sample with reads. Check the profiler's output.")
        shares = scored.shares if len(rows) == len(table.samples) else scored.shares[rows]
        shown = int(np.count_nonzero(shares.sum(axis=0)))
        if scored.verdict.poor[rows].mean() <= 0.5 and not self.guard.lacks_taxa(shares, shown):
            return
        if named < min(len(table.features), len(self.features)) / 2:
            cause = (
                f"Its names, such as {some(table.features, 2)}, seem to come from another profiler, database or "
                f"rank than the model's, such as {some(self.features, 2)}. Profile the samples as the training "
                "samples were, or add lineages with --taxonomy."
            )
        else:
            cause = (
                "It seems to have been filtered, sequenced too shallowly or taken from another body site. "
                "Give the whole, unfiltered table of samples like those in training."
            )
        raise InputError(
            f"{table.source} matches the model too poorly to be scored: it shows {shown:,} of the model's "
            f"{len(self.features):,} features, and its median coverage is "
            f"{np.median(scored.verdict.coverage[rows]):.0%}. {cause}"
        )

    def _covariates(self, table: Table, metadata: Any, encoding: Encoding) -> pd.DataFrame:
        if metadata is None:
            raise InputError(
                f"The model uses the covariates {some(encoding.columns)}. Give them with --metadata."
            )
        sheet = read_metadata(metadata)
        frame, _ = sheets.align(sheet, table.samples)
        if absent := [sample for sample in table.samples if sample not in frame.index]:
            raise InputError(
                f"{sheet.source} lacks {some(absent)}, whose covariates the model needs. Add them."
            )
        columns = {name: frame[sheets.column(frame, name, "--metadata")] for name in encoding.columns}
        frame = pd.DataFrame(columns).loc[list(table.samples)]
        encoding.check(frame, sheet.source)
        return frame

    def _name_pushes(self, shares: Matrix, scores: np.ndarray, called: np.ndarray | None) -> list[list[str]]:
        """For each sample, the taxa that most favour its call over the runner-up, and the reverse."""
        named = []
        for rows, block in pushes(self.mix, self.typical, shares):
            for row, push in enumerate(block, rows.start):
                toward = push[:, 0]
                if called is not None:
                    rival = next(c for c in np.argsort(-scores[row]) if c != called[row])
                    toward = push[:, called[row]] - push[:, rival]
                order = np.argsort(-toward, kind="stable")
                sides = ((order[:TAXA_NAMED], 1), (order[::-1][:TAXA_NAMED], -1))
                texts = (
                    [self._name(j, toward[j]) for j in side if sign * toward[j] > 0] for side, sign in sides
                )
                named.append(["; ".join(side) for side in texts])
        return named

    def _name(self, feature: int, push: float) -> str:
        return f"{short_name(self.features[feature], self.lineages[feature])} ({push:+.2g})"
