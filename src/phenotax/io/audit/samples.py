"""Columns beside the samples that are no samples: totals, means, spreads and facts about the features."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from phenotax.data.matrices import Matrix, close, dense
from phenotax.data.table import Table
from phenotax.errors import some
from phenotax.io.audit.kinds import is_word
from phenotax.io.audit.sums import is_closed, names_a_total, ranked
from phenotax.io.request import UNNAMED

# So many columns at each end of a table are looked at.
REACH = 8
_LOGARITHM = re.compile(r"log[ _]?(?:2|10)", re.IGNORECASE)


def without_statistics(table: Table, sample_hint: Collection[str]) -> Table:
    """Set aside columns such as p-values and retention times, which would mislead every later judgement."""
    return _without(table, statistics(table.values, table.samples, sample_hint))


def statistics(values: Matrix, samples: Sequence[str], sample_hint: Collection[str]) -> set[int]:
    """The 'samples' at either end that are named by a word, as the rest are not, and hold other kinds of numbers."""
    worded = [is_word(_LOGARITHM.sub("", name)) and name not in sample_hint for name in samples]
    real = np.flatnonzero(np.logical_not(worded))
    if len(real) < 3 or not (worded[0] or worded[-1]):
        return set()
    usual, found = dense(values[real[:: 1 + len(real) // 30]]), set[int]()
    for end in (range(real[0]), range(len(samples) - 1, real[-1], -1)):
        misfits = [k for k, i in enumerate(end) if _misfits(dense(values[[i]])[0], usual)]
        # They stand together, so one tells on those further out.
        found.update(end[: max(misfits, default=-1) + 1])
    return found


def _misfits(own: np.ndarray, usual: np.ndarray) -> bool:
    """Whether a row can't be one more of the usual samples."""
    own, usual = np.nan_to_num(own), np.nan_to_num(usual)
    if own.min() < 0 <= usual.min():
        return True
    has_decimals = bool((own != own.round()).any())
    if (usual == usual.round()).all():
        return has_decimals and not is_closed(own.sum(keepdims=True), 0.02)
    if is_closed(usual.sum(axis=1), 0.02):
        return has_decimals and not is_closed(own.sum(keepdims=True), 0.2)
    if len(own) < 10 or np.mean(own != 0) < 0.75:
        return False
    if has_decimals and own.all() and np.median((usual == 0).sum(axis=1)) >= max(10, len(own) / 4):
        return True
    # Some features are high in every sample and others low, which a p-value or a mass knows nothing of.
    ranks = ranked(np.vstack([own, usual]).T).T
    others = ranks[1:].sum(axis=0) - ranks * (np.arange(len(ranks)) > 0)[:, None]
    likeness = (ranks * others).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-12)
    typical = np.median(likeness[1:])
    return bool(typical > 0.4 and likeness[0] < min(typical / 2, likeness[1:].min()))


def without_false_samples(table: Table, sample_hint: Collection[str]) -> Table:
    """Set aside the 'samples' at either end of a table that have a word for a name, and aren't profiles."""
    samples = table.samples
    ends = [i for i in range(len(samples)) if min(i, len(samples) - 1 - i) < REACH]
    suspects = [i for i in ends if is_word(samples[i]) and samples[i] not in sample_hint]
    if len(samples) < 2 or not suspects:
        return table
    spread = range(0, len(table.features), 1 + len(table.features) // 500)
    taxa = [j for j in spread if not names_a_total(table.features[j])] or list(spread)
    values = dense(table.values[:, taxa]).astype(np.float64)
    level = _level(values, suspects)
    named = {i for i in suspects if names_a_total(samples[i]) or samples[i] == UNNAMED} - level
    found = level | _summaries(values, suspects, level | named)
    if len(rest := np.delete(values, [*found, *named], axis=0)):
        # A named total may be rounded, or some of its samples since removed, so its shares need only be close.
        whole = close(rest.sum(axis=0, keepdims=True))
        found |= {i for i in named if np.abs(close(values[[i]]) - whole).sum() < 0.5}
    return _without(table, found)


def _without(table: Table, found: set[int]) -> Table:
    if not found:
        return table
    kept = table.take(np.setdiff1d(np.arange(len(table.samples)), list(found)))
    return kept.noting(not_samples([table.samples[i] for i in sorted(found)]))


def not_samples(names: Sequence[str]) -> str:
    """The note on columns that were set aside."""
    return f"Set aside as totals or other figures about the features, not samples: {some(names, REACH)}."


def _level(values: np.ndarray, suspects: list[int]) -> set[int]:
    """The suspects that are much the same for every feature, as a length or an identity is and no profile."""
    spread = values.std(axis=1) / np.maximum(values.mean(axis=1), 1e-300)
    if values.shape[1] < 10 or np.median(spread) < 0.8:
        return set()
    return {i for i in suspects if values[i].all() and spread[i] < 0.3}


def _summaries(values: np.ndarray, suspects: list[int], doubted: set[int]) -> set[int]:
    """The suspects that were worked out from the samples. Those that are `doubted` never count as samples."""
    # Summaries stand together, so the samples are what is left without a run of suspects at one end.
    runs = {tuple(side[: n + 1]) for side in (suspects, suspects[::-1]) for n in range(len(suspects))}
    found = set()
    for run in runs:
        if len(real := np.delete(values, [*run, *doubted], axis=0)) >= 3:
            figures = _figures(real)
            found |= {i for i in (*run, *doubted) if _is_among(values[i], figures, real)}
    return found


def _figures(values: np.ndarray) -> np.ndarray:
    """(figures, features): what people work out for each feature."""
    present, spread = (values > 0).sum(axis=0), values.std(axis=0, ddof=1)
    sizes = [values.sum(axis=0), *np.quantile(values, [0, 0.5, 1], axis=0)]
    return np.array([*sizes, spread, spread**2, present])


def _is_among(own: np.ndarray, figures: np.ndarray, real: np.ndarray) -> bool:
    """Whether a row is one of the figures and no copy of a sample.

    Rows are compared as shares, so a mean or a percentage is a sum, and a standard error is a spread.
    """

    def equals_one_of(rows: np.ndarray) -> bool:
        return bool((np.abs(close(rows) - close(own[None])).sum(axis=1) < 0.003).any())

    return len(np.unique(own)) >= 5 and equals_one_of(figures) and not equals_one_of(real)
