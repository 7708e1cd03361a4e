"""Columns beside the samples that are no samples: totals, means, spreads and facts about the features."""

from collections.abc import Collection

import numpy as np

from phenotax.data.table import Table, close, dense
from phenotax.errors import some
from phenotax.io.audit.kinds import is_word
from phenotax.io.audit.sums import names_a_total
from phenotax.io.request import UNNAMED

# So many columns at each end of a table are looked at.
REACH = 8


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
    if not found:
        return table
    names = some((samples[i] for i in sorted(found)), REACH)
    kept = table.take(np.setdiff1d(np.arange(len(samples)), list(found)))
    return kept.noting(f"Set aside as totals or other figures about the features, not samples: {names}.")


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
