"""Ridge regression for every inner fold, output and penalty at once, on sparse inputs.

One Lanczos recurrence serves all penalties, and folds are masks on one matrix. So inner validation costs
little more than one fit, and the cost is linear in the non-zero cells.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phenotax.learners.ensemble.matrix import Blocks
from phenotax.learners.inner import inner_folds
from phenotax.learners.training_set import TrainingSet

# Enough for the larger penalties to converge. For the smallest, stopping early acts as a little more penalty.
STEPS = 12
# Inner folds stop once this many samples have been held out, which is enough to choose a penalty.
ENOUGH_HELD_OUT = 600
# A cohort smaller than this can afford twice the inner folds, which makes the result depend less on the seed.
SMALL = 150
# 0 would weigh samples equally and 1 classes. Rare classes are otherwise ranked poorly among many.
BALANCE = 0.75
# Added to each input's R² before it becomes a weight, in units of the R² that chance gives.
CHANCE_SHARE = 0.3
ROUNDING = 1e-4
# The share of each study's mean that is taken out of inputs and targets, so that a fit learns from differences
# within studies. Some is left, since a study may hold only one class.
CENTRING = 0.5


@dataclass(frozen=True, eq=False)
class Problem:
    """Targets and the rows that each fit trains on: the inner folds, then all samples.

    Attributes:
        targets: (samples, outputs): a standardised number, 0 or 1, or one-hot classes.
        weights: (samples, fits), with a mean of one over a fit's samples and zero for the rest.
        held: The samples that an inner fold leaves out.
        held_by: That fold, for each of them.
        repeats: Samples for each subject. Repeats add less than new subjects, so penalties grow with it.
        studies: (samples, studies) indicators, if classes are to be told apart in new studies.
    """

    targets: np.ndarray
    weights: np.ndarray
    held: np.ndarray
    held_by: np.ndarray
    repeats: float
    studies: np.ndarray | None = None

    @classmethod
    def of(cls, training: TrainingSet, rng: np.random.Generator) -> "Problem":
        targets = training.target.contrasts(training.scaled_y())
        n = len(targets)
        weight = training.subject_weights() / training.target.class_sizes(training.y) ** BALANCE
        # Synthetic samples were drawn from all the real ones, so no inner fold may see them.
        real = np.arange(n) if training.synthetic is None else np.flatnonzero(~training.synthetic)
        many = targets.shape[1] > 3 or n > ENOUGH_HELD_OUT
        few = targets.shape[1] == 1 and n < SMALL
        fold = inner_folds(training.real(), 5 if many else 20 if few else 10, rng)
        # Studies differ so much that a few of them would calibrate poorly.
        enough = ENOUGH_HELD_OUT if training.studies is None else 3 * ENOUGH_HELD_OUT
        sizes = np.bincount(fold) if fold.any() else np.zeros(0, int)
        folds = min(len(sizes), int(np.searchsorted(sizes.cumsum(), enough)) + 1)
        used = np.zeros((n, folds + 1))
        used[real, :folds], used[:, folds] = fold[:, None] != np.arange(folds), 1
        weights = used * weight[:, None]
        weights *= used.sum(axis=0) / weights.sum(axis=0)
        held, repeats = fold < folds, n / len(np.unique(training.groups))
        studies = None
        # A number such as age differs so much between studies that those differences teach it too.
        if training.studies is not None and training.target.classes:
            studies = (training.studies[:, None] == np.unique(training.studies)).astype(np.float32)
        targets, weights = targets.astype(np.float32), weights.astype(np.float32)
        return cls(targets, weights, real[held], fold[held], repeats, studies)


@dataclass(frozen=True, eq=False)
class Path:
    """A ridge regression at each penalty. Scores are departures from the mean target.

    Attributes:
        coefficients: (penalties, inputs, outputs), fitted on all samples.
        intercepts: (penalties, outputs).
        held_out: (penalties, held samples, outputs), each from the fold that left the sample out.
    """

    coefficients: np.ndarray
    intercepts: np.ndarray
    held_out: np.ndarray


def ridge_path(x: Blocks, problem: Problem, penalties: Sequence[float], focus: int = 0) -> Path:
    """Fit at each penalty, with the inputs scaled to a total variance of one.

    With a `focus`, each fit first weighs every input by that power of its R² with the fit's own targets, which
    suits a signal in a few taxa.
    """
    fits, outputs = problem.weights.shape[1], problem.targets.shape[1]
    sizes = problem.weights.sum(axis=0)
    means = x.sums(problem.weights) / sizes
    variances = np.maximum(x.sums_of_squares(problem.weights) / sizes - means**2, 0)
    # From here a column is one output of one fit.
    roots = np.repeat(np.sqrt(problem.weights), outputs, axis=1)
    shares, targets = np.repeat(problem.weights / sizes, outputs, axis=1), np.tile(problem.targets, fits)
    within = _within_studies(problem.studies, roots)
    targets = within(roots * (targets - np.einsum("ij,ij->j", shares, targets)))
    # Inputs that hardly vary, such as presence in a table with no zeros, must not have their rounding errors scaled up.
    varies = variances > ROUNDING * means**2
    emphasis = np.ones_like(variances)
    if focus:
        covariances = x.sums(roots * within(targets)) / (np.linalg.norm(targets, axis=0) + 1e-9)
        explained = (covariances**2).reshape(-1, fits, outputs).mean(axis=2) / (sizes * variances + 1e-6)
        emphasis = varies * (np.minimum(explained, 1) + CHANCE_SHARE * problem.repeats / sizes) ** focus
    total = (emphasis * variances).sum(axis=0) + 1e-20
    emphasis = np.repeat(varies.any(axis=0) * emphasis / total, outputs, axis=1)

    logits = []

    def kernel(duals: np.ndarray) -> np.ndarray:
        """The samples' inner products times `duals`. Every sample's score on the way is kept, held-out ones too."""
        duals = roots * within(duals)
        score = x.inner(duals, emphasis) if focus else x.inner(duals) * emphasis[0]
        score -= np.einsum("ij,ij->j", shares, score)
        logits.append(score.reshape(-1, fits, outputs)[problem.held, problem.held_by])
        return within(roots * score)

    basis, mixtures = shifted_solve(kernel, targets, np.array(penalties) * problem.repeats)
    # Scores and coefficients are linear in the basis, so no penalty needs a pass of its own over x.
    mixtures = mixtures.reshape(len(penalties), fits, outputs, STEPS)
    held_out = np.einsum("sho,phos->pho", np.array(logits), mixtures[:, problem.held_by])
    duals = np.einsum("sio,pos->ipo", basis[:, :, -outputs:], mixtures[:, -1])
    last = _within_studies(problem.studies, roots[:, -1:])
    duals = last(duals.reshape(len(duals), -1)).reshape(duals.shape) * roots[:, -1:, None]
    coefficients = (emphasis[:, -1:] * x.sums(duals.reshape(len(duals), -1))).reshape(-1, *duals.shape[1:])
    coefficients = coefficients.transpose(1, 0, 2)
    return Path(
        coefficients[:, np.argsort(x.order)], -means[:, -1] @ coefficients, held_out.astype(np.float64)
    )


def _within_studies(studies: np.ndarray | None, roots: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """What takes part of each study's mean out of columns that were multiplied by the `roots` of their weights."""
    if studies is None:
        return lambda columns: columns
    parts = CENTRING / np.maximum(studies.T @ roots**2, 1e-9)
    return lambda columns: columns - roots * (studies @ (parts * (studies.T @ (roots * columns))))


def shifted_solve(
    product: Callable[[np.ndarray], np.ndarray], right: np.ndarray, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Solve (K + shift) x = `right` for each column, where `product` applies each column's own symmetric K.

    Returns:
        The (steps, n, columns) vectors that `product` was given, and each solution as a (shifts, columns, steps)
        mixture of them.
    """
    columns = right.shape[1]
    basis = np.zeros((STEPS, *right.shape), np.float32)
    tridiagonal = np.zeros((columns, STEPS + 1, STEPS + 1))
    length = np.linalg.norm(right, axis=0)
    vector, previous, off = right / (length + 1e-30), 0 * right, 0 * length
    for step in range(STEPS):
        basis[step] = vector
        image = product(vector) - off * previous
        diagonal = np.einsum("ij,ij->j", image, vector)
        image -= diagonal * vector
        off = np.sqrt(np.einsum("ij,ij->j", image, image))
        off[off < 1e-4] = 0  # The solution is complete; what is left is rounding error.
        tridiagonal[:, step, step] = diagonal
        tridiagonal[:, step, step + 1] = tridiagonal[:, step + 1, step] = off
        previous, vector = vector, image / np.where(off > 0, off, np.float32(np.inf))
    systems = tridiagonal[:, :-1, :-1] + shifts[:, None, None, None] * np.eye(STEPS)
    return basis, (np.linalg.solve(systems, np.eye(STEPS)[0]) * length[:, None]).astype(np.float32)
