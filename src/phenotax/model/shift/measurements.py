"""The shift detector of intensities and transformed values, which have no depth and make no whole."""

from dataclasses import dataclass

import numpy as np

from phenotax.data.scaling import REACH, SPAN, as_deviations
from phenotax.data.table import Table
from phenotax.model.ensemble import Ensemble
from phenotax.model.explain import ensemble_contributions
from phenotax.model.shift import tables
from phenotax.model.shift.abundances import MAX_PAIRED, large_classes, numbered, some_of
from phenotax.model.shift.samples import FALSE_ALARMS, HARMLESS_COVERAGE, upper_limit
from phenotax.model.shift.tables import MIN_EFFECTIVE_SIZE, Means
from phenotax.model.shift.verdict import Fault, Verdict
from phenotax.notices.notice import Notice

# A sample gets no call if its values lie this far out on average, as they do in another unit.
FOREIGN = 0.6 * REACH**2
# The share of the model's weight that a sample may lack. One ordinary blank cell can take a quarter.
MAX_LOST = 1 / 3


@dataclass(frozen=True, eq=False)
class MeasurementDetector:
    """Summaries of the training samples' scaled values, none of which describes one sample.

    Attributes:
        samples: How many there were.
        min_coverage: The share of the features that a sample should have values for. It needs half that for a call.
        max_distance: The limit of a sample's mean squared deviation.
        means: How far a table's mean may lie from a mix of the classes.
    """

    samples: int
    min_coverage: float
    max_distance: float
    means: Means

    @classmethod
    def learn(
        cls, scaled: np.ndarray, classes: np.ndarray, subjects: np.ndarray, studies: np.ndarray | None
    ) -> "MeasurementDetector":
        """As `AbundanceDetector.learn`."""
        n, view, subjects = len(scaled), as_deviations(scaled), numbered(subjects)
        classes, (coverage, distance) = large_classes(classes, subjects), _measure(view)
        means = Means.learn(view, classes, subjects, some_of(np.arange(n), MAX_PAIRED))
        if studies is not None:
            means = means.across(view, classes, subjects, studies)
        # A new sample had no part in the means and deviations, so it lies a little further out.
        maximum = upper_limit(np.log(distance + 0.1), classes, FALSE_ALARMS / 2) + 4 / n
        minimum = round(HARMLESS_COVERAGE * float(np.quantile(coverage, 0.05)), 2)
        return cls(n, minimum, float(np.exp(maximum)), means.rounded())

    def judge(self, scaled: np.ndarray, lost: np.ndarray | float = 0) -> Verdict:
        """Judge each sample and the whole table. `lost` is the `reliance` on the features that each sample lacks."""
        coverage, distance = _measure(view := as_deviations(scaled))
        is_far = distance > self.max_distance
        poor = (coverage <= self.min_coverage / 2) | (is_far & (distance > FOREIGN))
        sparse = ~poor & ((coverage < self.min_coverage) | (lost > MAX_LOST))
        faults = {Fault.TAXA: sparse, Fault.ABUNDANCES: ~poor & ~sparse & is_far}
        if not len(judged := view[some_of(np.flatnonzero(~poor), MAX_PAIRED)]):
            return Verdict(coverage, poor, faults, None, 1.0)
        effective_size = tables.estimate_effective_size(judged - judged.mean(axis=0), judged, 1.0)
        is_shifted = self.means.is_shifted(judged, max(effective_size - 1, 0.5))
        return Verdict(coverage, poor, faults, Fault.ABUNDANCES if is_shifted else None, effective_size)

    @property
    def telling(self) -> np.ndarray:
        """Which features differ at all between the classes' means, as none can that an adapted model's table lacked."""
        return np.count_nonzero(self.means.centres, axis=0) > 0

    def reliance(self, ensemble: Ensemble) -> np.ndarray:
        """Each feature's share of a score's variance, were they independent. Only the `telling` ones count."""
        probes = (0.5 + np.outer([-1, 1], self.telling) / SPAN).astype(np.float32)
        low, high = ensemble_contributions(ensemble, probes)
        variances = np.square(high - low).sum(axis=1)
        return variances / (variances.sum() + 1e-30)

    def resembles_training(self, scaled: np.ndarray) -> bool:
        """As `AbundanceDetector.resembles_training`."""
        if len(scaled) < 2 * MIN_EFFECTIVE_SIZE:
            return False
        gap = (
            as_deviations(scaled).mean(axis=0)
            - self.means.effective_size @ self.means.centres / self.means.effective_size.sum()
        )
        by_chance = self.means.variance * (1 / len(scaled) + 1 / self.samples)
        return bool(
            gap @ gap < by_chance * tables.chi_squared(tables.EACH_TEST, self.means.degrees_of_freedom)
        )


def _measure(view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's share of features with a value, and their mean squared deviation. A missing one is exactly 0."""
    measured = np.count_nonzero(view, axis=1)
    return measured / view.shape[1], np.square(view).sum(axis=1) / measured.clip(1)


def refusal(table: Table, verdict: Verdict, features: tuple[str, ...], values: np.ndarray) -> Notice:
    """Why a table can't be scored at all, given its `values` of the model's features."""
    matched = int(np.isfinite(values).any(axis=0).sum())
    return Notice(
        "refused/features" if 2 * matched < len(features) else "refused/values",
        source=table.source,
        matched=matched,
        coverage=float(np.median(verdict.coverage[table.present()])),
        theirs=table.features,
        ours=features,
        adapt=Notice("may-adapt"),
    )


def remarks(table: Table, verdict: Verdict) -> tuple[Notice, ...]:
    """Why the whole table was flagged, or else why single samples were."""
    if verdict.shift:
        return (Notice("shifted-table/values", source=table.source),)
    signs = {Fault.TAXA: "More values are missing", Fault.ABUNDANCES: "The values lie further out"}
    flagged = {
        fault: [table.samples[i] for i in np.flatnonzero(has)] for fault, has in verdict.faults.items()
    }
    return tuple(
        Notice("unusual-samples/values", sign=signs[fault], fault=fault, samples=samples, source=table.source)
        for fault, samples in flagged.items()
        if samples
    )
