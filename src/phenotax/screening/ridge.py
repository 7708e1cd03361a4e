"""Ridge regression of many labels at once.

One eigendecomposition of a view of the profiles serves every penalty and every label, and gives each training subject's
leave-one-out error with no refitting. Each label weighs the views and penalties by those errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from phenotax.data.matrices import Matrix, side_by_side, sum_by
from phenotax.data.privacy import MIN_CARRIERS
from phenotax.data.scaling import as_deviations
from phenotax.data.table import Table
from phenotax.design.points import folded
from phenotax.learners.ensemble.views import clades
from phenotax.model.transform import adder, flatten

# For inputs whose variances sum to one. The last all but predicts the mean.
PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 30, 100, 1e4], np.float32)
# Likelihoods are softened by this, so that nearly equal fits share the weight.
TEMPERATURE = 3
# More inputs are summed at random into this many, so that time grows in proportion to a table's size.
MAX_INPUTS, MAX_RANK = 4096, 768


class Inputs(NamedTuple):
    """One view of a split's training samples, and of its test samples."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Views:
    """A table's values after all that can be done to each sample by itself. Each is `damped`, or left unscaled."""

    table: Table
    values: Sequence[Matrix]
    damped: Sequence[bool]

    @classmethod
    def of(cls, table: Table) -> "Views":
        values = table.kind.normalised(table.values)
        if not table.kind.is_relative:
            return cls(table, [values], [False])
        sums = values @ adder(*flatten(clades(table.lineages)), values.shape[1])
        halves = side_by_side([values, sums]) ** 0.5
        roots = sparse.diags_array(halves.sum(axis=1) ** -0.5) @ halves**0.5
        return cls(table, [(values > 0).astype(np.float32), values**0.5, roots], [True, False, True])

    def inputs(self, train: np.ndarray, test: np.ndarray) -> Iterator[Inputs]:
        """Each view, with features that are chosen and scaled by the training samples alone."""
        for values, is_damped in zip(self.values, self.damped, strict=True):
            values = values[np.concatenate([train, test])]
            if scaling := self.table.kind.learn_scaling(values[: len(train)]):
                values = as_deviations(scaling.apply(values))
            own = values[: len(train)]
            means, squares = own.mean(axis=0), (own * own).mean(axis=0)
            spread = np.sqrt(np.maximum(squares - means**2, 0))
            # In float32, a smaller spread is rounding error.
            kept = np.flatnonzero(((own != 0).sum(axis=0) >= MIN_CARRIERS) & (spread > 1e-2 * np.abs(means)))
            if len(kept):
                scales = 1 / (spread[kept] + np.median(spread[kept])) if is_damped else np.ones(len(kept))
                width = MAX_RANK if len(train) > MAX_RANK else MAX_INPUTS
                x = folded(values[:, kept], width, spread[kept], scales.astype(np.float32))
                yield Inputs(x[: len(train)], x[len(train) :])


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The principal axes of some training samples.

    Attributes:
        axes: (training samples, rank), orthonormal. `variances` has the sum of squares along each.
        test: Each test sample's inner products with the training samples, on those axes.
    """

    axes: np.ndarray
    variances: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, train: np.ndarray, test: np.ndarray) -> "Spectrum":
        centre = train.mean(axis=0)
        size = np.float32(np.linalg.norm(train - centre) / len(train) ** 0.5 + 1e-12)
        train, test = (train - centre) / size, (test - centre) / size
        is_wide = train.shape[1] > len(train)
        variances, vectors = np.linalg.eigh(train @ train.T if is_wide else train.T @ train)
        vectors, variances = vectors[:, variances > 1e-3], variances[variances > 1e-3]
        if is_wide:
            return cls(vectors, variances, test @ train.T @ vectors)
        return cls(train @ vectors / variances**0.5, variances, test @ vectors * variances**0.5)

    def errors(self, y: np.ndarray, known: np.ndarray, blocks: Sequence[np.ndarray]) -> np.ndarray:
        """(penalties, columns): the squared errors of the `known` labels, when each subject is left out in turn.

        Each block is (subjects, samples), the positions of the subjects that have so many samples.
        """
        on_axes, errors = self.axes.T @ y, np.zeros((len(PENALTIES), y.shape[1]))
        for row, penalty in zip(errors, PENALTIES, strict=True):
            shrunk = self.axes * (self.variances / (self.variances + penalty))
            residuals = y - shrunk @ on_axes
            for block in blocks:
                hat = shrunk[block] @ self.axes[block].transpose(0, 2, 1) + 1 / len(y)
                inverse = np.linalg.inv(np.eye(block.shape[1], dtype=np.float32) * 1.00001 - hat)
                left_out = inverse @ residuals[block]
                row += np.einsum("ijk,ijk,ijk->k", left_out, left_out, known[block])
        return errors

    def predict(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The test samples' predictions, summed over the penalties with these (penalties, columns) weights."""
        return self.test @ ((1 / (self.variances[:, None] + PENALTIES) @ weights) * (self.axes.T @ y))


def ridge(
    spectra: Sequence[Spectrum], residuals: np.ndarray, owners: np.ndarray, subjects: np.ndarray
) -> np.ndarray:
    """The test samples' predictions of the training samples' centred `residuals`, which are NaN where unknown.

    `owners` numbers each column's label, since the columns of one label's classes share their weights.
    """
    known, y = np.isfinite(residuals).astype(np.float32), np.nan_to_num(residuals)
    unit = (
        np.sqrt(np.bincount(owners, np.square(y).mean(axis=0)))[owners] + 1e-300
    )  # So that float32 holds any label
    y = (y / unit).astype(np.float32)
    order, sizes = np.argsort(subjects, kind="stable"), np.bincount(subjects)
    blocks = [order[sizes[subjects[order]] == size].reshape(-1, size) for size in np.unique(sizes[sizes > 0])]
    errors = np.vstack([spectrum.errors(y, known, blocks) for spectrum in spectra])
    errors = sum_by(owners, errors.T)[owners].T
    share = known.mean(axis=0).clip(1e-9)
    likelihoods = -np.count_nonzero(sizes) * share / 2 * np.log(errors + 1e-30)
    weights = softmax(likelihoods / TEMPERATURE, axis=0).astype(np.float32)
    parts = zip(spectra, np.split(weights, len(spectra)), strict=True)
    # An unknown label stood in as the mean, which shrinks the fit by its share.
    return sum(spectrum.predict(y, own) for spectrum, own in parts) * unit / share
