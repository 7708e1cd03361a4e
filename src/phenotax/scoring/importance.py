"""Each feature's importance, direction and stability, from its contributions on held-out samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.table import Table
from phenotax.learners.training_set import TrainingSet
from phenotax.model.explain import contributions
from phenotax.model.fusion import Fusion, has_data
from phenotax.taxa.names import short_name

# A split explains at most this many of its test samples, which is plenty for a mean.
MAX_EXPLAINED = 500
# A feature counts toward stability in a split if it is among this many most important there.
LEADING = 20


@dataclass(frozen=True, eq=False)
class Effects:
    """Sums over one split's test samples. The matrices are (the fit's features, its outputs).

    Attributes:
        columns: The fit's features, as positions in the cohort's table.
        outputs: The fit's classes, as positions in the cohort's; or [0].
        y: The labels of the samples that were summed.
        total: Contributions.
        with_label: Contributions times the label: its number, or 1 for the output's own class.
        with_abundance: Contributions times the abundance's distance from its mean, as a fourth root.
        leading: The positions in the table of this split's most important features.
    """

    columns: np.ndarray
    outputs: np.ndarray
    y: np.ndarray
    total: np.ndarray
    with_label: np.ndarray
    with_abundance: np.ndarray
    leading: np.ndarray


def measure_effects(
    fusion: Fusion, training_set: TrainingSet, tested: TrainingSet, columns: np.ndarray, seen: np.ndarray
) -> Effects:
    """Sum a fit's contributions on its test samples. `columns` and `seen` place it in the cohort."""
    step = 1 + (len(tested.y) - 1) // MAX_EXPLAINED
    training, test, y = training_set.profiles, tested.profiles[::step], tested.y[::step]
    targets, usual = tested.target.matrix(y)[:, seen], training_set.target.matrix(training_set.y).mean(axis=0)
    roots = [training[:: 1 + len(training) // 200, span] ** 0.25 for span in training_set.spans()]
    raised = test**0.25 - np.concatenate([one.sum(axis=0) / max(has_data(one).sum(), 1) for one in roots])
    total, with_label, with_abundance = np.zeros((3, len(columns), targets.shape[1]))
    for rows, block in contributions(fusion.explainable(training), test):
        total += block.sum(axis=0)
        with_label += np.einsum("ijk,ik->jk", block, targets[rows])
        with_abundance += np.einsum("ijk,ij->jk", block, raised[rows])
    # Against the training labels' mean, so that a test set of one sample or one class has a ranking too.
    gain = (with_label - total * usual).sum(axis=1)
    order = np.argsort(-gain, kind="stable")[:LEADING]
    leading = columns[order[gain[order] > 0]]
    return Effects(columns, seen, y, total, with_label, with_abundance, leading)


def importance_table(
    cohort: Cohort, effects: Sequence[Effects], panel: np.ndarray | None = None
) -> pd.DataFrame:
    """What importance.tsv holds: every feature or, for a `panel`, those at these positions.

    Importance is the slope of a feature's contribution on the label. For classes that is how much more it adds
    toward a class in that class's samples than in the others', in log-odds, averaged over classes.
    """
    tables, target, k = cohort.tables.values(), cohort.target, cohort.target.outputs
    described = pd.concat([_described(table, cohort) for table in tables], ignore_index=True)
    classes = target.classes
    total, with_label, with_abundance = np.zeros((3, len(described), k))
    stability = np.zeros(len(described))
    for split in effects:
        cells = np.ix_(split.columns, split.outputs)
        total[cells] += split.total
        with_label[cells] += split.with_label
        with_abundance[cells] += split.with_abundance
        stability[split.leading] += 1
    y = np.concatenate([split.y for split in effects])
    targets = target.matrix(y)
    slopes = (with_label - total * targets.mean(axis=0)) / (len(y) * targets.var(axis=0)).clip(1e-12)
    # Centred scores hold only (k - 1) / k of the log-odds of one class against the rest.
    importance = slopes.mean(axis=1) * (k / max(k - 1, 1))
    affected = np.ones(len(slopes), int) if k == 2 else slopes.argmax(axis=1)
    sign = np.sign(with_abundance[np.arange(len(slopes)), affected]).astype(int)
    names = np.array(target.output_names, object)[affected]
    up, down = target.directions
    words = np.where(sign > 0, f"{up} ", f"{down} ")
    columns = {
        "feature": described.pop("feature"),
        "name": described.pop("name"),
        "table": np.repeat(list(cohort.tables), [len(table.features) for table in tables]),
        "importance": importance,
        "direction": np.where(sign != 0, words.astype(object) + names, "none"),
        "class": np.where((sign != 0) & bool(classes), names, ""),
        "sign": sign,
        "stability": stability / len(effects),
    }
    frame = pd.concat([pd.DataFrame(columns), described], axis=1)
    frame = frame if len(tables) > 1 else frame.drop(columns="table")
    frame = frame if panel is None else frame.iloc[panel]
    return frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _described(table: Table, cohort: Cohort) -> pd.DataFrame:
    """Each feature's names, and in each class how often it is found and its mean share or value."""
    columns = {"feature": table.features, "name": list(map(short_name, table.features, table.lineages))}
    values, present = table.relative_abundances() if table.kind.is_relative else table.values, table.present()
    parts = {f"_{name}": cohort.y == c for c, name in enumerate(cohort.target.classes)}
    for suffix, chosen in (parts or {"": present}).items():
        own = values[rows := np.flatnonzero(chosen & present)]
        measured = len(rows)
        if not table.kind.is_relative:
            own, measured = np.nan_to_num(own), np.isfinite(own).sum(axis=0).clip(1)
        columns[f"prevalence{suffix}"] = (own != 0).sum(axis=0) / len(rows)
        columns[f"abundance{suffix}"] = own.sum(axis=0, dtype=np.float64) / measured
    return pd.DataFrame(columns)
