"""The guard of intensities and transformed values, which have no depth and make no whole."""

from dataclasses import dataclass

import numpy as np

from phenotax.data.scaling import REACH, SPAN, as_deviations
from phenotax.data.table import Table
from phenotax.errors import Finding, InputError, counted, some
from phenotax.model.explain import pushes
from phenotax.model.guard import tables
from phenotax.model.guard.causes import ADAPT
from phenotax.model.guard.judging import MOST_PAIRED, large_classes, numbered, some_of
from phenotax.model.guard.samples import FALSE_ALARMS, HARMLESS_COVERAGE, upper_limit
from phenotax.model.guard.tables import FEWEST_PEOPLE, Means
from phenotax.model.guard.verdict import Fault, Verdict
from phenotax.model.mix import Mix

# A sample gets no call if its values lie this far out on average, as they do in another unit.
FOREIGN = 0.6 * REACH**2
# The share of the model's weight that a sample may lack. One ordinary blank cell can take a quarter.
MOST_LOST = 1 / 3


@dataclass(frozen=True, eq=False)
class LevelGuard:
    """Summaries of the training samples' levels, none of which describes one sample.

    Attributes:
        samples: How many there were.
        least_coverage: The share of the features that a sample should have values for. It needs half that for a call.
        most_distance: The limit of a sample's mean squared deviation.
        means: How far a table's mean may lie from a mix of the classes.
    """

    samples: int
    least_coverage: float
    most_distance: float
    means: Means

    @classmethod
    def learn(
        cls, levels: np.ndarray, classes: np.ndarray, subjects: np.ndarray, studies: np.ndarray | None
    ) -> "LevelGuard":
        """As `Guard.learn`."""
        n, view, subjects = len(levels), as_deviations(levels), numbered(subjects)
        classes, (coverage, distance) = large_classes(classes, subjects), _measure(view)
        means = Means.learn(view, classes, subjects, some_of(np.arange(n), MOST_PAIRED))
        if studies is not None:
            means = means.across(view, classes, subjects, studies)
        # A new sample had no part in the means and deviations, so it lies a little further out.
        most = upper_limit(np.log(distance + 0.1), classes, FALSE_ALARMS / 2) + 4 / n
        least = round(HARMLESS_COVERAGE * float(np.quantile(coverage, 0.05)), 2)
        return cls(n, least, float(np.exp(most)), means.rounded())

    def judge(self, levels: np.ndarray, lost: np.ndarray | float = 0) -> Verdict:
        """Judge each sample and the whole table. `lost` is the `reliance` on the features that each sample lacks."""
        coverage, distance = _measure(view := as_deviations(levels))
        is_far = distance > self.most_distance
        poor = (coverage <= self.least_coverage / 2) | (is_far & (distance > FOREIGN))
        sparse = ~poor & ((coverage < self.least_coverage) | (lost > MOST_LOST))
        faults = {Fault.TAXA: sparse, Fault.ABUNDANCES: ~poor & ~sparse & is_far}
        if not len(judged := view[some_of(np.flatnonzero(~poor), MOST_PAIRED)]):
            return Verdict(coverage, poor, faults, None, 1.0)
        people = tables.count_people(judged - judged.mean(axis=0), judged, 1.0)
        is_shifted = self.means.is_shifted(judged, max(people - 1, 0.5))
        return Verdict(coverage, poor, faults, Fault.ABUNDANCES if is_shifted else None, people)

    @property
    def telling(self) -> np.ndarray:
        """Which features differ at all between the classes' means, as none can that an adapted model's table lacked."""
        return np.count_nonzero(self.means.centres, axis=0) > 0

    def reliance(self, mix: Mix, typical: tuple[np.ndarray, ...]) -> np.ndarray:
        """Each feature's share of a score's variance, were they independent. Only the `telling` ones count."""
        probes = (0.5 + np.outer([-1, 1], self.telling) / SPAN).astype(np.float32)
        low, high = np.concatenate([push for _, push in pushes(mix, typical, probes)])
        variances = np.square(high - low).sum(axis=1)
        return variances / (variances.sum() + 1e-30)

    def resembles_training(self, levels: np.ndarray) -> bool:
        """As `Guard.resembles_training`."""
        if len(levels) < 2 * FEWEST_PEOPLE:
            return False
        gap = (
            as_deviations(levels).mean(axis=0)
            - self.means.people @ self.means.centres / self.means.people.sum()
        )
        by_chance = self.means.variance * (1 / len(levels) + 1 / self.samples)
        return bool(gap @ gap < by_chance * tables.chi_squared(tables.EACH_TEST, self.means.freedom))


def _measure(view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's share of features with a value, and their mean squared deviation. A missing one is exactly 0."""
    measured = np.count_nonzero(view, axis=1)
    return measured / view.shape[1], np.square(view).sum(axis=1) / measured.clip(1)


def refusal(table: Table, verdict: Verdict, features: tuple[str, ...], values: np.ndarray) -> InputError:
    """The error for a table that can't be scored at all, given its `values` of the model's features."""
    matched = int(np.isfinite(values).any(axis=0).sum())
    if 2 * matched < len(features):
        cause = (
            f"it has {matched:,} of the model's {len(features):,} features. Its names are like"
            f" {some(table.features, 2)}, and the model's like {some(features, 2)}. Name them as in training."
        )
    else:
        cause = (
            f"it has values for {np.median(verdict.coverage[table.present()]):.0%} of the model's features, and those"
            " are too few or far outside the training range. Check that they have the unit and the transform that"
            f" they had in training. If it is another laboratory's, try {ADAPT}."
        )
    return InputError(f"{table.source} matches the model too poorly to be scored: {cause}")


def note_lacking(table: Table, features: tuple[str, ...], lacking: np.ndarray, reliance: np.ndarray) -> str:
    """Name the features at the positions `lacking`, with those that the model relies on most first."""
    names = [features[j] for j in lacking[np.argsort(-reliance[lacking], kind="stable")]]
    return (
        f"{table.source} has no value for {counted(len(names), 'feature')}, with {reliance[lacking].sum():.0%} of the"
        f" model's weight: {some(names)}. If they were measured, name them as in training."
    )


def remarks(table: Table, verdict: Verdict) -> tuple[tuple[str, ...], tuple[Finding, ...]]:
    """Notes on why single samples were flagged, and a finding if the whole table was."""
    signs = {Fault.TAXA: "More values are missing", Fault.ABUNDANCES: "The values lie further out"}
    notes = tuple(
        f"{signs[fault]} than in training, in {counted(int(has.sum()), 'sample')} of {table.source}:"
        f" {some(table.samples[i] for i in np.flatnonzero(has))}."
        for fault, has in verdict.faults.items()
        if has.any() and not verdict.shift
    )
    message = (
        f"Every call is flagged, since the values of {table.source} are shifted from those in training, so calls may"
        " lean to one side. The likely cause is another instrument, batch, unit or transform. Process the samples as"
        f" in training. Failing that, run {ADAPT} to make a model for tables like this one."
    )
    return notes, (Finding("shifted-table", message),) if verdict.shift else ()
