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
# It stops sooner once what is left unsolved is this small a part of the targets, which no held-out score notices.
TOLERANCE = 0.02
# Inner folds stop once this many samples have been held out, which is enough to choose a penalty.
ENOUGH_HELD_OUT = 600
# More inner folds make the result depend less on the seed. A small cohort needs 20, and a large one does with 5.
SMALL, LARGE = 150, 300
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
        many = targets.shape[1] > 3 or n > LARGE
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
    # From here a column is one output of one fit.
    roots = np.repeat(np.sqrt(problem.weights), outputs, axis=1)
    shares, targets = np.repeat(problem.weights / sizes, outputs, axis=1), np.tile(problem.targets, fits)
    within = _within_studies(problem.studies, roots)
    targets = within(roots * (targets - np.einsum("ij,ij->j", shares, targets)))
    if focus:
        emphasis = _by_relevance(
            x, problem, roots * within(targets) / (np.linalg.norm(targets, axis=0) + 1e-9), focus
        )
    else:
        x.expect(STEPS * fits * outputs)
        emphasis = _alike(x, problem.weights / sizes)
    emphasis = np.repeat(emphasis, outputs, axis=1)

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
    mixtures = mixtures.reshape(len(penalties), fits, outputs, len(basis))
    held_out = np.einsum("sho,phos->pho", np.array(logits), mixtures[:, problem.held_by])
    duals = np.einsum("sio,pos->ipo", basis[:, :, -outputs:], mixtures[:, -1])
    last = _within_studies(problem.studies, roots[:, -1:])
    duals = last(duals.reshape(len(duals), -1)).reshape(duals.shape) * roots[:, -1:, None]
    sums = x.sums(np.column_stack([duals.reshape(len(duals), -1), shares[:, -1]]))
    coefficients = (emphasis[:, -1:] * sums[:, :-1]).reshape(-1, *duals.shape[1:]).transpose(1, 0, 2)
    return Path(coefficients[:, x.places], -sums[:, -1] @ coefficients, held_out.astype(np.float64))


def _alike(x: Blocks, shares: np.ndarray) -> np.ndarray:
    """The (1, fits) weight of every input that gives each fit's samples a total variance of one."""
    squared_means = np.einsum("ij,ij->j", shares, x.inner(shares))
    variances = x.squared_lengths @ shares - squared_means
    # Inputs that hardly vary, such as presence in a table with no zeros, must not have their rounding errors scaled up.
    return ((variances > ROUNDING * squared_means) / (np.abs(variances) + 1e-20))[None]


def _by_relevance(x: Blocks, problem: Problem, targets: np.ndarray, power: int) -> np.ndarray:
    """Such (inputs, fits) weights, in proportion to a power of each input's R² with the weighted unit `targets`."""
    sizes = problem.weights.sum(axis=0)
    sums = x.sums(np.hstack([problem.weights / sizes, targets]))
    squared_means, squared_covariances = np.split(sums**2, [len(sizes)], axis=1)
    variances = np.maximum(x.sums_of_squares(problem.weights / sizes) - squared_means, 0)
    explained = squared_covariances.reshape(*variances.shape, -1).mean(axis=2) / (sizes * variances + 1e-6)
    emphasis = (np.minimum(explained, 1) + CHANCE_SHARE * problem.repeats / sizes) ** power
    emphasis *= variances > ROUNDING * squared_means
    return emphasis / (np.einsum("ij,ij->j", emphasis, variances) + 1e-20)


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
    pivot, unsolved = np.ones(columns), np.ones(columns)
    for step in range(STEPS):
        basis[step] = vector
        image = product(vector) - off * previous
        diagonal = np.einsum("ij,ij->j", image, vector)
        image -= diagonal * vector
        pivot = diagonal + shifts.min() - off**2 / pivot
        off = np.sqrt(np.einsum("ij,ij->j", image, image))
        off[off < 1e-4] = 0  # The solution is complete; what is left is rounding error.
        tridiagonal[:, step, step] = diagonal
        tridiagonal[:, step, step + 1] = tridiagonal[:, step + 1, step] = off
        # The residual of conjugate gradients, at the smallest shift.
        if (unsolved := unsolved * off / pivot).max() < TOLERANCE:
            break
        previous, vector = vector, image / np.where(off > 0, off, np.float32(np.inf))
    identity = np.eye(steps := step + 1)
    systems = tridiagonal[:, :steps, :steps] + shifts[:, None, None, None] * identity
    return basis[:steps], (np.linalg.solve(systems, identity[0]) * length[:, None]).astype(np.float32)
